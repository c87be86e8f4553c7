"""Products of sparse rows with every row of an indexed collection.

A frequent term is a dense line, which is multiplied eight documents at a time with the sums in registers.
A rare term is a list of postings. Documents are taken a panel at a time, so that both stay in cache.
"""

cimport cython
from libc.math cimport fabsf
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.string cimport memcpy, memset

from docclust._core.simd cimport cpu
from docclust._core.simd.pair_simd cimport dc_settle, dc_transpose
from docclust._core.sparse.rows cimport Row, Rows, row_of, score_row

import numpy as np


cdef enum:
    # `score_row` adds full groups of this many lanes in entry order, so x.y and y.x have the same bits.
    GROUP = 112
    PANEL = 18 * GROUP
    LOOK_AHEAD = 8


cdef _aligned_zeros(Py_ssize_t size):
    """Floats that start a cache line."""
    memory = np.zeros(size + 16, np.float32)
    cdef float[::1] view = memory
    cdef Py_ssize_t skip = (16 - <size_t>&view[0] // 4 % 16) % 16
    return memory[skip:skip + size]


@cython.final
cdef class Index:
    """The rows by term. `frequencies` counts the rows that hold each term; `frequent` ones get a line."""

    def __init__(self, Rows rows, frequencies, const int64_t[::1] frequent):
        cdef Py_ssize_t doc, entry, term, lane, panel
        cdef Row row
        self.n_docs, self.n_lines = rows.n_rows, frequent.shape[0]
        self.width = min(<Py_ssize_t>PANEL, (rows.n_rows // GROUP + 1) * GROUP)
        shape = (rows.n_rows // self.width + 1, self.n_lines, self.width)
        self.panels = _aligned_zeros(shape[0] * shape[1] * shape[2]).reshape(shape)
        lines, sizes = np.full(rows.n_columns, -1, np.int32), frequencies + 1
        lines[frequent], sizes[frequent] = np.arange(self.n_lines), 1
        starts = np.zeros(rows.n_columns + 1, np.int64)
        np.cumsum(sizes, out=starts[1:])
        self.lines, self.starts = lines, starts
        cdef int64_t[::1] ends = starts.copy()
        cdef int64_t[::1] memory = np.empty(self.starts[rows.n_columns] + 1, np.int64)
        self._memory, self.postings = memory, <Posting*>&memory[0]
        with nogil:
            for doc in range(rows.n_rows):
                row, panel, lane = row_of(rows, doc), doc // self.width, doc % self.width
                for entry in range(row.size):
                    term = row.indices[entry]
                    if self.lines[term] >= 0:
                        self.panels[panel, self.lines[term], lane] = row.data[entry]
                    elif row.data[entry] != 0:
                        self.postings[ends[term]] = Posting(<int32_t>doc, row.data[entry])
                        ends[term] += 1
            for term in range(rows.n_columns):
                self.postings[ends[term]] = Posting(INT32_MAX, 0)


cdef inline int64_t _seek(Index index, Py_ssize_t term, Py_ssize_t doc) noexcept nogil:
    """Where the term's postings reach `doc`."""
    cdef int64_t low = index.starts[term], size = index.starts[term + 1] - low, half
    if doc == 0:
        return low
    while size > 1:
        half = size // 2
        low += half * (index.postings[low + half - 1].doc < doc)
        size -= half
    return low


@cython.final
cdef class Sweep:
    """Multiplies rows `docs` of `queries` with the indexed rows, one panel after another, from `panel` on."""

    cdef Index index
    cdef Py_ssize_t panel, n_queries
    # Each query's entries in two parts: frequent terms as lines, rare ones as cursors into their postings.
    cdef int64_t[::1] line_bounds, cursor_bounds, cursors
    cdef int32_t[::1] lines
    cdef float[::1] line_values, cursor_values, scores

    def __init__(self, Index index, Rows queries, const int64_t[::1] docs, Py_ssize_t panel):
        cdef Py_ssize_t query, entry, term, room = LOOK_AHEAD, n_lines = 0, n_cursors = 0
        cdef Row row
        self.index, self.panel, self.n_queries = index, panel, docs.shape[0]
        for query in range(self.n_queries):
            room += row_of(queries, docs[query]).size
        self.line_bounds, self.cursor_bounds = np.zeros((2, self.n_queries + 1), np.int64)
        self.line_values, self.cursor_values = np.empty((2, room), np.float32)
        self.lines, self.cursors = np.empty(room, np.int32), np.zeros(room, np.int64)
        self.scores = _aligned_zeros(index.width)
        with nogil:
            for query in range(self.n_queries):
                row = row_of(queries, docs[query])
                for entry in range(row.size):
                    term = row.indices[entry]
                    if index.lines[term] >= 0:
                        self.lines[n_lines], self.line_values[n_lines] = index.lines[term], row.data[entry]
                        n_lines += 1
                    else:
                        self.cursors[n_cursors] = _seek(index, term, panel * index.width)
                        self.cursor_values[n_cursors] = row.data[entry]
                        n_cursors += index.postings[self.cursors[n_cursors]].doc != INT32_MAX
                self.line_bounds[query + 1], self.cursor_bounds[query + 1] = n_lines, n_cursors

    def advance(self, const int64_t[::1] firsts, const int64_t[::1] starts, float[::1] out):
        """Write query q's cosine with the next panel's docs from firsts[q] on to out[starts[q] + doc]."""
        cdef Py_ssize_t query, first, low = self.panel * self.index.width
        cdef Py_ssize_t high = min(low + self.index.width, self.index.n_docs)
        with nogil:
            for query in range(self.n_queries):
                self._score(query, low, high)
                first = max(low, firsts[query])
                if first < high:
                    dc_settle(cpu.avx2, &self.scores[first - low], high - first, &out[starts[query] + first])
        self.panel += 1

    cdef inline void _score(self, Py_ssize_t query, Py_ssize_t low, Py_ssize_t high) noexcept nogil:
        cdef Py_ssize_t entry, first = self.line_bounds[query], size = self.line_bounds[query + 1] - first
        cdef float* scores = &self.scores[0]
        cdef int64_t* cursors = &self.cursors[0]
        cdef const Posting* postings = self.index.postings
        cdef const Posting* posting
        cdef float value
        if size:
            score_row(Row(&self.line_values[first], &self.lines[first], size),
                      &self.index.panels[self.panel, 0, 0], self.index.width, scores)
        else:
            memset(scores, 0, self.index.width * sizeof(float))
        for entry in range(self.cursor_bounds[query], self.cursor_bounds[query + 1]):
            cpu.prefetch(postings + cursors[entry + LOOK_AHEAD])
            posting, value = postings + cursors[entry], self.cursor_values[entry]
            while posting.doc < high:
                scores[posting.doc - low] += value * posting.value
                posting += 1
            cursors[entry] = posting - postings


def scatter(Index index, Rows queries, Py_ssize_t start, Py_ssize_t stop, float[:, ::1] out):
    """Write the cosines of queries [start, stop) into lines of zeros. The index has no frequent terms."""
    cdef Py_ssize_t query, entry, low, high
    cdef Row row
    cdef const Posting* posting
    cdef float* line
    cdef float value, total
    with nogil:
        for query in range(start, stop):
            row, line, low, high = row_of(queries, query), &out[query, 0], index.n_docs, 0
            for entry in range(row.size):
                posting, value = index.postings + index.starts[row.indices[entry]], row.data[entry]
                while posting.doc != INT32_MAX:
                    line[posting.doc] = total = line[posting.doc] + value * posting.value
                    if fabsf(total) > <float>0.9999:  # only these may need settling
                        low, high = min(low, posting.doc), max(high, posting.doc + 1)
                    posting += 1
            if low < high:
                dc_settle(cpu.avx2, line + low, high - low, line + low)


def place(const float[:, ::1] products, Py_ssize_t low, const int64_t[::1] firsts, const int64_t[::1] starts,
          float[::1] out):
    """Write ready products with the docs from `low` on, as `Sweep.advance` writes its own."""
    cdef Py_ssize_t query, first, high = low + products.shape[1]
    with nogil:
        for query in range(products.shape[0]):
            first = max(low, firsts[query])
            if first < high:
                dc_settle(cpu.avx2, &products[query, first - low], high - first, &out[starts[query] + first])


def place_both_ways(const float[:, ::1] tile, Py_ssize_t top, Py_ssize_t left, float[:, ::1] square):
    """Write a tile at (top, left), as far right as its own last row, and mirror what is left of its first."""
    cdef Py_ssize_t row, height = tile.shape[0], width = tile.shape[1]
    cdef const float* values = &tile[0, 0]
    with nogil:
        for row in range(height):
            memcpy(&square[top + row, left], values + row * width,
                   min(width, top + height - left) * sizeof(float))
        dc_transpose(cpu.avx2, values, height, min(width, top - left), width, &square[left, top],
                     square.shape[1])
