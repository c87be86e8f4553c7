"""Cluster sums, term-major, so that one pass over a document scores it against every cluster."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint16_t, uint32_t
from libc.string cimport memset

from docclust._core.simd cimport cpu
from docclust._core.sparse.rows cimport Row, Rows, prefetch_row, row_of, score_row, unit_scale

import numpy as np


cdef extern from "dense_simd.h" nogil:
    void dc_score_dense(bint avx2, bint avx512, const float* values, const int64_t* docs, Py_ssize_t n_docs,
                        Py_ssize_t n_terms, const float* table, Py_ssize_t width, float* scores)

cdef extern from "row_simd.h" nogil:
    enum: LOOKAHEAD "DC_LOOKAHEAD"
    void dc_score_ahead(bint avx2, const float* data, const int32_t* indices, Py_ssize_t size,
                        const float* table, Py_ssize_t width, float* scores)
    void dc_add_scores(bint avx2, const float* data, const int32_t* indices, const int32_t* indptr,
                       Py_ssize_t n_rows, const float* table, Py_ssize_t width, float* scores)

MAX_CLUSTERS = 65535

cdef enum:
    # The nonzeros with a dense row that are scored together.
    QUEUED = 8192
    # The nonzeros of a row that are queued at a time.
    PIECE = 256
    # A table without postings is prefetched if it is this wide, and has more cells than CACHED_CELLS.
    MIN_PREFETCHED_WIDTH = 24
    CACHED_CELLS = 1 << 18


cdef struct Queue:
    float* scores  # of the first queued row
    # The terms that have a dense row, as a CSR matrix whose columns are those rows. `n_rows` are finished.
    Py_ssize_t n_rows, nnz
    float data[QUEUED]
    int32_t indices[QUEUED + LOOKAHEAD]
    int32_t indptr[BATCH + 1]
    # The terms that have postings.
    Py_ssize_t n_rare
    float rare_data[2 * PIECE]
    Slot rare_slots[2 * PIECE]
    int32_t rare_rows[2 * PIECE]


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
                        if row.data[entry] != 0:  # centres of texts are mostly zeros, even as an array
                            lane[row.indices[entry] * width] = <float>(row.data[entry] * scale)
                    continue
                for entry in range(row.size):
                    slot, value = self.slots + row.indices[entry], <float>(row.data[entry] * scale)
                    if slot.size < 0:
                        lane[slot.start * width] = value
                    elif value != 0:
                        self.postings[slot.start + slot.size] = Posting(value, cluster, 1)
                        slot.size += 1

    cdef void _score_by_slots(self, const Row* rows, Py_ssize_t n_rows, float* scores_out) noexcept nogil:
        """Score up to BATCH rows. Their terms are queued, so that memory can be read ahead of its use.

        A row's rare terms are added before its dense ones. Only a row that overflows the queue by itself is
        added in parts, so no score depends on the other rows.
        """
        cdef Queue queue
        cdef Py_ssize_t at, piece, first, size
        memset(scores_out, 0, n_rows * self.width * sizeof(float))
        queue.scores, queue.indptr[0] = scores_out, 0
        queue.n_rows = queue.nnz = queue.n_rare = 0
        for at in range(n_rows):
            prefetch_row(rows[min(at + 2, n_rows - 1)])
            if queue.nnz + rows[at].size > QUEUED:
                _flush(self, &queue)
            for piece in range((rows[at].size + PIECE - 1) // PIECE):
                first = piece * PIECE
                size = min(rows[at].size - first, <Py_ssize_t>PIECE)
                if queue.nnz + size > QUEUED:
                    _flush(self, &queue)
                _enqueue(self, Row(rows[at].data + first, rows[at].indices + first, size), &queue)
                if queue.n_rare > PIECE:
                    _flush_rare(self, &queue)
            queue.n_rows += 1
            queue.indptr[queue.n_rows] = <int32_t>queue.nnz
        _flush(self, &queue)

    cdef void score_batch(self, Rows rows, const int64_t* docs, Py_ssize_t n_docs,
                          float* scores_out) noexcept nogil:
        """Write the scores of up to BATCH `docs`, one after another. They do not depend on the batch."""
        cdef Row batch[BATCH]
        cdef Py_ssize_t at
        if self.slots != NULL:
            for at in range(n_docs):
                batch[at] = row_of(rows, docs[at])
            self._score_by_slots(batch, n_docs, scores_out)
        elif rows.dense:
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
    """Prefetching reads on into the matrix's next row, so it is done only if most of those are scored."""
    cdef Py_ssize_t at, width = table.width, nnz = rows._indptr[rows.n_rows]
    cdef bint is_run = n_docs > 0 and docs[n_docs - 1] - docs[0] < 2 * n_docs
    cdef bint prefetches = is_run and width >= MIN_PREFETCHED_WIDTH and table.n_terms * width > CACHED_CELLS
    cdef Row row
    for at in range(n_docs):
        row = row_of(rows, docs[at])
        if prefetches and rows._indptr[docs[at] + 1] + LOOKAHEAD <= nnz:
            dc_score_ahead(cpu.avx2, row.data, row.indices, row.size, table.dense, width,
                           scores_out + at * width)
        else:
            score_row(row, table.dense, width, scores_out + at * width)


cdef cpu.void_avx2 _score_each_avx2(Table table, Rows rows, const int64_t* docs, Py_ssize_t n_docs,
                                    float* scores_out) noexcept nogil:
    _score_each(table, rows, docs, n_docs, scores_out)


cdef inline void _enqueue(Table table, Row piece, Queue* queue) noexcept nogil:
    """Each term is written to both lists, and kept in one: that is cheaper than a branch."""
    cdef Py_ssize_t entry, nnz = queue.nnz, n_rare = queue.n_rare
    cdef const Slot* slots = table.slots
    cdef Slot slot
    cdef float value
    for entry in range(piece.size):
        slot, value = slots[piece.indices[entry]], piece.data[entry]
        queue.data[nnz], queue.indices[nnz] = value, slot.start
        queue.rare_data[n_rare], queue.rare_slots[n_rare] = value, slot
        nnz += slot.size < 0
        n_rare += slot.size > 0
    for entry in range(queue.n_rare, n_rare):
        queue.rare_rows[entry] = <int32_t>queue.n_rows
        cpu.prefetch(table.postings + queue.rare_slots[entry].start)
    queue.nnz, queue.n_rare = nnz, n_rare


cdef void _flush_rare(Table table, Queue* queue) noexcept nogil:
    cdef Py_ssize_t at, entry
    cdef const Posting* postings
    cdef float* scores
    cdef float value
    for at in range(queue.n_rare):
        postings = table.postings + queue.rare_slots[min(at + 4, queue.n_rare - 1)].start
        cpu.prefetch(postings + 7)
        cpu.prefetch(postings + 15)
        postings, value = table.postings + queue.rare_slots[at].start, queue.rare_data[at]
        scores = queue.scores + queue.rare_rows[at] * table.width
        for entry in range(queue.rare_slots[at].size):
            scores[postings[entry].cluster] += value * postings[entry].value
    queue.n_rare = 0


cdef void _flush(Table table, Queue* queue) noexcept nogil:
    """Add all that is queued to the scores. An unfinished row becomes the queue's first."""
    cdef Py_ssize_t n_rows = queue.n_rows
    _flush_rare(table, queue)
    if queue.nnz > queue.indptr[n_rows]:
        n_rows += 1
        queue.indptr[n_rows] = <int32_t>queue.nnz
    memset(&queue.indices[queue.nnz], 0, LOOKAHEAD * sizeof(int32_t))
    dc_add_scores(cpu.avx2, queue.data, queue.indices, queue.indptr, n_rows, table.dense, table.width,
                  queue.scores)
    queue.scores += queue.n_rows * table.width
    queue.n_rows = queue.nnz = 0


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
