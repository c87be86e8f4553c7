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
    GATHERED = 256


@cython.final
cdef class Table:
    """Terms by clusters. A frequent term has a line with a lane per cluster; a rare one has postings.

    `lines` are zeros, a multiple of 8 wide. Without `room`, term t has line t. With it, the terms whose
    room is -1 take the lines in order, and no other term is ever in more than room[t] of the rows added.
    A value that has underflowed to 0 takes no room.
    """

    def __init__(self, float[:, ::1] lines, Py_ssize_t n_terms, Py_ssize_t n_clusters,
                 const int64_t[::1] room=None):
        self.n_terms, self.n_clusters, self.width = n_terms, n_clusters, lines.shape[1]
        self.lines, self.owners = &lines[0, 0], lines
        if room is None:
            return
        cdef Py_ssize_t term, n_lines = 0, n_postings = 0
        cdef uint32_t[:, ::1] places = np.empty((n_terms + 1, 2), np.uint32)
        self.places = <Place*>&places[0, 0]
        for term in range(n_terms):
            self.places[term] = Place(n_lines, -1) if room[term] < 0 else Place(n_postings, 0)
            n_lines += room[term] < 0
            n_postings += max(room[term], 0)
        if n_postings >> 32:
            raise MemoryError("The clusters hold over 4 billion rare terms; raise min_df.")
        cdef int64_t[::1] postings = np.empty(n_postings + 1, np.int64)
        self.postings, self.owners = <Posting*>&postings[0], (lines, places, postings)

    def __reduce__(self):
        raise TypeError("A Table is derived data; keep the rows that it was made from.")

    def fill(self, Rows centers, Py_ssize_t start, Py_ssize_t stop, bint unit=False):
        """Add each of rows [start, stop) to the cluster of the same number, which must be empty.

        With `unit`, each is scaled to length 1.
        """
        cdef Py_ssize_t cluster, entry, width = self.width
        cdef Row row
        cdef Place* place
        cdef double scale
        cdef float value
        cdef float* lane
        with nogil:
            for cluster in range(start, stop):
                row, lane = row_of(centers, cluster), self.lines + cluster
                scale = unit_scale(row) if unit else 1
                if self.places == NULL:
                    for entry in range(row.size):
                        lane[row.indices[entry] * width] = <float>(row.data[entry] * scale)
                    continue
                for entry in range(row.size):
                    place, value = self.places + row.indices[entry], <float>(row.data[entry] * scale)
                    if place.size < 0:
                        lane[place.start * width] = value
                    elif value != 0:
                        self.postings[place.start + place.size] = Posting(value, cluster, 1)
                        place.size += 1

    cdef void _score_by_places(self, Row row, float* scores_out) noexcept nogil:
        cdef float values[GATHERED]
        cdef int32_t lines[GATHERED]
        cdef int32_t rare[GATHERED]
        cdef Py_ssize_t entry, at, n_lines, n_rare, first = 0
        cdef Place place
        cdef Posting* posting
        cdef float value
        while True:
            n_lines = n_rare = 0
            for entry in range(first, min(first + GATHERED, row.size)):
                place = self.places[row.indices[entry]]
                values[n_lines], lines[n_lines], rare[n_rare] = row.data[entry], place.start, <int32_t>entry
                n_lines += place.size < 0
                n_rare += place.size > 0
            if first == 0:
                score_row(Row(&values[0], &lines[0], n_lines), self.lines, self.width, scores_out)
            else:
                for entry in range(n_lines):
                    _add_line(self.lines + lines[entry] * self.width, values[entry], self.width, scores_out)
            for entry in range(n_rare):
                place, value = self.places[row.indices[rare[entry]]], row.data[rare[entry]]
                posting = self.postings + place.start
                for at in range(place.size):
                    scores_out[posting[at].cluster] += value * posting[at].value
            first += GATHERED
            if first >= row.size:
                return

    cdef void score_batch(self, Rows rows, const int64_t* docs, Py_ssize_t n_docs,
                          float* scores_out) noexcept nogil:
        """Write the scores of each of `docs`, one line after another. They do not depend on the batch."""
        if rows.dense and self.places == NULL:
            dc_score_dense(cpu.avx2, cpu.avx512, rows._data, docs, n_docs, rows.n_columns, self.lines,
                           self.width, scores_out)
        elif cpu.avx2:
            _score_each_avx2(self, rows, docs, n_docs, scores_out)
        else:
            _score_each(self, rows, docs, n_docs, scores_out)

    cdef double add(self, Row row, Py_ssize_t cluster, int sign) noexcept nogil:
        """Add the row to a cluster (sign 1) or take it out again (-1); return the change in |sum|²."""
        cdef Py_ssize_t entry, width = self.width
        cdef double change = 0, other = 0  # two totals, so that no addition waits for the one before
        cdef float* lane = self.lines + cluster
        cdef float factor = sign
        cdef Place* place
        if self.places == NULL:
            for entry in range(0, row.size - 1, 2):
                change += _raise(lane + row.indices[entry] * width, factor * row.data[entry])
                other += _raise(lane + row.indices[entry + 1] * width, factor * row.data[entry + 1])
            if row.size % 2:
                change += _raise(lane + row.indices[row.size - 1] * width, factor * row.data[row.size - 1])
            return change + other
        for entry in range(row.size):
            place = self.places + row.indices[entry]
            if place.size < 0:
                change += _raise(lane + place.start * width, factor * row.data[entry])
            else:
                change += _post(self.postings + place.start, place, <uint16_t>cluster,
                                factor * row.data[entry], sign)
        return change


cdef inline double _raise(float* cell, float value) noexcept nogil:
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


cdef inline void _add_line(const float* line, float value, Py_ssize_t width, float* scores) noexcept nogil:
    cdef Py_ssize_t lane
    for lane in range(width):
        scores[lane] += value * line[lane]


cdef inline double _post(Posting* postings, Place* place, uint16_t cluster, float value,
                         int sign) noexcept nogil:
    cdef Py_ssize_t at = 0
    if value == 0:
        return 0
    while at < place.size and postings[at].cluster != cluster:
        at += 1
    if at == place.size:
        postings[at] = Posting(0, cluster, 0)
        place.size += 1
    cdef double old = postings[at].value
    postings[at].value += value
    postings[at].n_rows += sign
    cdef double new = postings[at].value if postings[at].n_rows else 0
    if postings[at].n_rows == 0:
        place.size -= 1
        postings[at] = postings[place.size]
    return (new - old) * (new + old)
