"""Products of sparse queries with every document of an inverted index.

A frequent term is held as a dense row, and multiplied with the sums in registers. A rare term is held as a
posting list. Documents are taken a panel at a time, so that both stay in cache.
"""

cimport cython
from libc.math cimport fabsf
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.string cimport memcpy, memset

from docclust._core.simd cimport cpu
from docclust._core.simd.pair_simd cimport clip_cosine, dc_transpose
from docclust._core.sparse.rows cimport Row, Rows, row_of, score_row

import numpy as np


cdef enum:
    # If a panel's width is a multiple of this, `score_row` adds in term order, so x.y and y.x are equal.
    WIDTH_STEP = 112
    MAX_PANEL_WIDTH = 18 * WIDTH_STEP
    # The posting list of the term this far ahead is prefetched.
    PREFETCH_TERMS = 8


cdef inline void _clip(const float* cosines, Py_ssize_t size, float* out) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(size):
        out[at] = clip_cosine(cosines[at])


cdef cpu.void_avx2 _clip_avx2(const float* cosines, Py_ssize_t size, float* out) noexcept nogil:
    _clip(cosines, size, out)


cdef inline void _clip_cosines(const float* cosines, Py_ssize_t size, float* out) noexcept nogil:
    if cpu.avx2:
        _clip_avx2(cosines, size, out)
    else:
        _clip(cosines, size, out)


cdef _aligned_zeros(Py_ssize_t size):
    """Floats that start on a cache line."""
    memory = np.zeros(size + 16, np.float32)
    cdef float[::1] view = memory
    cdef Py_ssize_t skip = (16 - <size_t>&view[0] // 4 % 16) % 16
    return memory[skip:skip + size]


@cython.final
cdef class InvertedIndex:
    """The rows by term. The `frequent` terms go into dense panels, and the others into posting lists."""

    def __init__(self, Rows rows, doc_frequencies, const int64_t[::1] frequent):
        cdef Py_ssize_t doc, entry, term, panel, column, n_frequent = frequent.shape[0]
        cdef Row row
        self.n_docs = rows.n_rows
        self.panel_width = min(<Py_ssize_t>MAX_PANEL_WIDTH, (rows.n_rows // WIDTH_STEP + 1) * WIDTH_STEP)
        shape = (rows.n_rows // self.panel_width + 1, n_frequent, self.panel_width)
        self.panels = _aligned_zeros(shape[0] * shape[1] * shape[2]).reshape(shape)
        panel_rows = np.full(rows.n_columns, -1, np.int32)
        panel_rows[frequent] = np.arange(n_frequent)
        lengths = doc_frequencies + 1
        lengths[frequent] = 1
        indptr = np.zeros(rows.n_columns + 1, np.int64)
        np.cumsum(lengths, out=indptr[1:])
        self.panel_rows, self.indptr = panel_rows, indptr
        self.posting_buffer = np.empty(self.indptr[rows.n_columns] + 1, np.int64)
        self.postings = <Posting*>&self.posting_buffer[0]
        cdef int64_t[::1] ends = indptr.copy()
        with nogil:
            for doc in range(rows.n_rows):
                row = row_of(rows, doc)
                panel, column = doc // self.panel_width, doc % self.panel_width
                for entry in range(row.size):
                    term = row.indices[entry]
                    if self.panel_rows[term] >= 0:
                        self.panels[panel, self.panel_rows[term], column] = row.data[entry]
                    elif row.data[entry] != 0:
                        self.postings[ends[term]] = Posting(<int32_t>doc, row.data[entry])
                        ends[term] += 1
            for term in range(rows.n_columns):
                self.postings[ends[term]] = Posting(INT32_MAX, 0)


cdef inline int64_t _seek(InvertedIndex index, Py_ssize_t term, Py_ssize_t doc) noexcept nogil:
    """The position of the term's first posting at or after `doc`, by a binary search without branches."""
    cdef int64_t half, low = index.indptr[term], size = index.indptr[term + 1] - low
    if doc == 0:
        return low
    while size > 1:
        half = size // 2
        low += half if index.postings[low + half - 1].doc < doc else 0
        size -= half
    return low


@cython.final
cdef class PanelMultiplier:
    """Multiplies rows `ids` of `queries` with the index, one panel after another, starting at `panel`."""

    cdef InvertedIndex index
    cdef Py_ssize_t panel, n_queries
    # The queries as two CSR matrices. A frequent term has its panel row, and a rare one a posting cursor.
    cdef int64_t[::1] frequent_indptr, rare_indptr, cursors
    cdef int32_t[::1] panel_rows
    cdef float[::1] frequent_data, rare_data, scores

    def __init__(self, InvertedIndex index, Rows queries, const int64_t[::1] ids, Py_ssize_t panel):
        cdef Py_ssize_t query, entry, term, capacity = PREFETCH_TERMS, n_frequent = 0, n_rare = 0
        cdef Row row
        self.index, self.panel, self.n_queries = index, panel, ids.shape[0]
        for query in range(self.n_queries):
            capacity += row_of(queries, ids[query]).size
        self.frequent_indptr, self.rare_indptr = np.zeros((2, self.n_queries + 1), np.int64)
        self.frequent_data, self.rare_data = np.empty((2, capacity), np.float32)
        self.panel_rows, self.cursors = np.empty(capacity, np.int32), np.zeros(capacity, np.int64)
        self.scores = _aligned_zeros(index.panel_width)
        with nogil:
            for query in range(self.n_queries):
                row = row_of(queries, ids[query])
                for entry in range(row.size):
                    term = row.indices[entry]
                    if index.panel_rows[term] >= 0:
                        self.panel_rows[n_frequent] = index.panel_rows[term]
                        self.frequent_data[n_frequent] = row.data[entry]
                        n_frequent += 1
                    else:
                        self.cursors[n_rare] = _seek(index, term, panel * index.panel_width)
                        self.rare_data[n_rare] = row.data[entry]
                        if index.postings[self.cursors[n_rare]].doc != INT32_MAX:
                            n_rare += 1
                self.frequent_indptr[query + 1], self.rare_indptr[query + 1] = n_frequent, n_rare

    def next_panel(self, const int64_t[::1] first_columns, const int64_t[::1] row_starts, float[::1] out):
        """Write query i's cosine with each document j >= first_columns[i] to out[row_starts[i] + j]."""
        cdef Py_ssize_t query, first, low = self.panel * self.index.panel_width
        cdef Py_ssize_t high = min(low + self.index.panel_width, self.index.n_docs)
        with nogil:
            for query in range(self.n_queries):
                self._score(query, low, high)
                first = max(low, first_columns[query])
                if first < high:
                    _clip_cosines(&self.scores[first - low], high - first, &out[row_starts[query] + first])
        self.panel += 1

    cdef inline void _score(self, Py_ssize_t query, Py_ssize_t low, Py_ssize_t high) noexcept nogil:
        cdef Py_ssize_t entry, first = self.frequent_indptr[query]
        cdef Py_ssize_t n_frequent = self.frequent_indptr[query + 1] - first
        cdef float* scores = &self.scores[0]
        cdef int64_t* cursors = &self.cursors[0]
        cdef const Posting* postings = self.index.postings
        cdef const Posting* posting
        cdef float weight
        if n_frequent:
            score_row(Row(&self.frequent_data[first], &self.panel_rows[first], n_frequent),
                      &self.index.panels[self.panel, 0, 0], self.index.panel_width, scores)
        else:
            memset(scores, 0, self.index.panel_width * sizeof(float))
        for entry in range(self.rare_indptr[query], self.rare_indptr[query + 1]):
            cpu.prefetch(postings + cursors[entry + PREFETCH_TERMS])
            posting, weight = postings + cursors[entry], self.rare_data[entry]
            while posting.doc < high:
                scores[posting.doc - low] += weight * posting.weight
                posting += 1
            cursors[entry] = posting - postings


def multiply_postings(InvertedIndex index, Rows queries, Py_ssize_t start, Py_ssize_t stop,
                      float[:, ::1] out):
    """Write the cosines of queries [start, stop) into rows of zeros. The index has no frequent terms."""
    cdef Py_ssize_t query, entry, low, high
    cdef Row row
    cdef const Posting* posting
    cdef float* scores
    cdef float weight, score
    with nogil:
        for query in range(start, stop):
            row, scores = row_of(queries, query), &out[query, 0]
            low, high = index.n_docs, 0  # the range of scores that may need clipping
            for entry in range(row.size):
                posting, weight = index.postings + index.indptr[row.indices[entry]], row.data[entry]
                while posting.doc != INT32_MAX:
                    scores[posting.doc] = score = scores[posting.doc] + weight * posting.weight
                    if fabsf(score) > <float>0.9999:
                        low, high = min(low, posting.doc), max(high, posting.doc + 1)
                    posting += 1
            if low < high:
                _clip_cosines(scores + low, high - low, scores + low)


def write_tile(const float[:, ::1] tile, Py_ssize_t low, const int64_t[::1] first_columns,
               const int64_t[::1] row_starts, float[::1] out):
    """Write a tile of products with the documents from `low` on, as `next_panel` writes its own."""
    cdef Py_ssize_t query, first, high = low + tile.shape[1]
    with nogil:
        for query in range(tile.shape[0]):
            first = max(low, first_columns[query])
            if first < high:
                _clip_cosines(&tile[query, first - low], high - first, &out[row_starts[query] + first])


def write_symmetric(const float[:, ::1] tile, Py_ssize_t top, Py_ssize_t left, float[:, ::1] out):
    """Write a tile at (top, left) as far as the diagonal block, and mirror the part left of that block."""
    cdef Py_ssize_t row, height = tile.shape[0], width = tile.shape[1]
    cdef Py_ssize_t n_copied = min(width, top + height - left), n_mirrored = min(width, top - left)
    with nogil:
        for row in range(height):
            memcpy(&out[top + row, left], &tile[row, 0], n_copied * sizeof(float))
        dc_transpose(cpu.avx2, &tile[0, 0], height, n_mirrored, width, &out[left, top], out.shape[1])
