"""Cluster sums, term-major, so that one pass over a document scores it against every cluster."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t

from docclust._core.simd cimport cpu
from docclust._core.sparse.rows cimport Row, Rows, row_of, score_row, unit_scale

import numpy as np


cdef extern from "dense_simd.h" nogil:
    void dc_score_dense(bint avx2, bint avx512, const float* values, const int64_t* docs, Py_ssize_t n_docs,
                        Py_ssize_t n_terms, const float* table, Py_ssize_t width, float* scores)

MAX_CLUSTERS = 65535

cdef enum:
    # The nonzeros of a row that are sorted into dense and rare terms at a time.
    GATHERED = 256


@cython.final
cdef class Table:
    """Terms by clusters. A frequent term has a dense row, with a lane per cluster; a rare one has postings.

    `dense` is zeros, a multiple of 8 wide. Without `capacities`, term t has dense row t. With them, the terms
    whose capacity is -1 take the dense rows in order, and no other term is ever in more than capacities[t] of
    the rows added. A value that has underflowed to 0 takes no posting.
    """

    def __init__(self, float[:, ::1] dense, Py_ssize_t n_terms, Py_ssize_t n_clusters,
                 const int64_t[::1] capacities=None):
        self.n_terms, self.n_clusters, self.width = n_terms, n_clusters, dense.shape[1]
        self.dense, self.owners = &dense[0, 0], dense
        if capacities is None:
            return
        cdef Py_ssize_t term, n_dense = 0, n_postings = 0
        cdef uint32_t[:, ::1] slots = np.empty((n_terms + 1, 2), np.uint32)
        self.slots = <Slot*>&slots[0, 0]
        for term in range(n_terms):
            self.slots[term] = Slot(n_dense, -1) if capacities[term] < 0 else Slot(n_postings, 0)
            n_dense += capacities[term] < 0
            n_postings += max(capacities[term], 0)
        if n_postings >> 32:
            raise MemoryError("The clusters hold over 4 billion rare terms; raise min_df.")
        cdef int64_t[::1] postings = np.empty(n_postings + 1, np.int64)
        self.postings, self.owners = <Posting*>&postings[0], (dense, slots, postings)

    def __reduce__(self):
        raise TypeError("A Table is derived data; keep the rows that it was made from.")

    def fill(self, Rows centers, Py_ssize_t start, Py_ssize_t stop, bint unit=False):
        """Add each of rows [start, stop) to the cluster of the same number, which must be empty.

        With `unit`, each is scaled to length 1.
        """
        cdef Py_ssize_t cluster, entry, width = self.width
        cdef Row row
        cdef Slot* slot
        cdef double scale
        cdef float value
        cdef float* lane
        with nogil:
            for cluster in range(start, stop):
                row, lane = row_of(centers, cluster), self.dense + cluster
                scale = unit_scale(row) if unit else 1
                if self.slots == NULL:
                    for entry in range(row.size):
                        lane[row.indices[entry] * width] = <float>(row.data[entry] * scale)
                    continue
                for entry in range(row.size):
                    slot, value = self.slots + row.indices[entry], <float>(row.data[entry] * scale)
                    if slot.size < 0:
                        lane[slot.start * width] = value
                    elif value != 0:
                        self.postings[slot.start + slot.size] = Posting(value, cluster, 1)
                        slot.size += 1

    cdef void _score_by_slots(self, Row row, float* scores_out) noexcept nogil:
        cdef float values[GATHERED]
        cdef int32_t dense[GATHERED]
        cdef int32_t rare[GATHERED]
        cdef Py_ssize_t entry, at, n_dense, n_rare, first = 0
        cdef Slot slot
        cdef Posting* posting
        cdef float value
        while True:
            n_dense = n_rare = 0
            for entry in range(first, min(first + GATHERED, row.size)):
                slot = self.slots[row.indices[entry]]
                values[n_dense], dense[n_dense], rare[n_rare] = row.data[entry], slot.start, <int32_t>entry
                n_dense += slot.size < 0
                n_rare += slot.size > 0
            if first == 0:
                score_row(Row(&values[0], &dense[0], n_dense), self.dense, self.width, scores_out)
            else:
                for entry in range(n_dense):
                    _add_scaled(self.dense + dense[entry] * self.width, values[entry], self.width, scores_out)
            for entry in range(n_rare):
                slot, value = self.slots[row.indices[rare[entry]]], row.data[rare[entry]]
                posting = self.postings + slot.start
                for at in range(slot.size):
                    scores_out[posting[at].cluster] += value * posting[at].value
            first += GATHERED
            if first >= row.size:
                return

    cdef void score_batch(self, Rows rows, const int64_t* docs, Py_ssize_t n_docs,
                          float* scores_out) noexcept nogil:
        """Write the scores of each of `docs`, one after another. They do not depend on the batch."""
        if rows.dense and self.slots == NULL:
            dc_score_dense(cpu.avx2, cpu.avx512, rows._data, docs, n_docs, rows.n_columns, self.dense,
                           self.width, scores_out)
        elif cpu.avx2:
            _score_each_avx2(self, rows, docs, n_docs, scores_out)
        else:
            _score_each(self, rows, docs, n_docs, scores_out)

    cdef double add(self, Row row, Py_ssize_t cluster, int sign) noexcept nogil:
        """Add the row to a cluster (sign 1) or take it out again (-1); return the change in |sum|²."""
        cdef Py_ssize_t entry, width = self.width
        cdef double change = 0, other = 0  # two totals, so that no addition waits for the one before
        cdef float* lane = self.dense + cluster
        cdef float factor = sign
        cdef Slot* slot
        if self.slots == NULL:
            for entry in range(0, row.size - 1, 2):
                change += _add_to_cell(lane + row.indices[entry] * width, factor * row.data[entry])
                other += _add_to_cell(lane + row.indices[entry + 1] * width, factor * row.data[entry + 1])
            if row.size % 2:
                change += _add_to_cell(lane + row.indices[row.size - 1] * width,
                                       factor * row.data[row.size - 1])
            return change + other
        for entry in range(row.size):
            slot = self.slots + row.indices[entry]
            if slot.size < 0:
                change += _add_to_cell(lane + slot.start * width, factor * row.data[entry])
            else:
                change += _add_to_postings(self.postings + slot.start, slot, <uint16_t>cluster,
                                           factor * row.data[entry], sign)
        return change


cdef inline double _add_to_cell(float* cell, float value) noexcept nogil:
    """Return the change in the cell's square."""
    cdef double old = cell[0]
    cell[0] += value
    return (cell[0] - old) * (cell[0] + old)


cdef void _score_each(Table table, Rows rows, const int64_t* docs, Py_ssize_t n_docs,
                      float* scores_out) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(n_docs):
        score(table, row_of(rows, docs[at]), scores_out + at * table.width)


cdef cpu.void_avx2 _score_each_avx2(Table table, Rows rows, const int64_t* docs, Py_ssize_t n_docs,
                                    float* scores_out) noexcept nogil:
    _score_each(table, rows, docs, n_docs, scores_out)


cdef inline void _add_scaled(const float* addend, float value, Py_ssize_t width,
                             float* scores) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(width):
        scores[lane] += value * addend[lane]


cdef inline double _add_to_postings(Posting* postings, Slot* slot, uint16_t cluster, float value,
                                    int sign) noexcept nogil:
    cdef Py_ssize_t at = 0
    if value == 0:
        return 0
    while at < slot.size and postings[at].cluster != cluster:
        at += 1
    if at == slot.size:
        postings[at] = Posting(0, cluster, 0)
        slot.size += 1
    cdef double old = postings[at].value
    postings[at].value += value
    postings[at].n_rows += sign
    cdef double new = postings[at].value if postings[at].n_rows else 0
    if postings[at].n_rows == 0:
        slot.size -= 1
        postings[at] = postings[slot.size]
    return (new - old) * (new + old)
