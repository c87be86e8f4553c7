"""An inverted index and its products with sparse queries, and the writing of tiles of cosines."""

cimport cython
from libc.math cimport fabsf
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.string cimport memcpy

from docclust._core.simd cimport cpu
from docclust._core.simd.pair_simd cimport clip_cosine, dc_transpose
from docclust._core.sparse.rows cimport Row, Rows, row_of

import numpy as np


cdef inline void _clip(const float* cosines, Py_ssize_t size, float* out) noexcept nogil:
    cdef Py_ssize_t at
    for at in range(size):
        out[at] = clip_cosine(cosines[at])


cdef cpu.void_avx2 _clip_avx2(const float* cosines, Py_ssize_t size, float* out) noexcept nogil:
    _clip(cosines, size, out)


cdef void clip_cosines(const float* cosines, Py_ssize_t size, float* out) noexcept nogil:
    if cpu.avx2:
        _clip_avx2(cosines, size, out)
    else:
        _clip(cosines, size, out)


@cython.final
cdef class InvertedIndex:
    """The posting list of each term."""

    def __init__(self, Rows rows, doc_frequencies):
        cdef Py_ssize_t doc, entry, term
        cdef Row row
        indptr = np.zeros(rows.n_columns + 1, np.int64)
        np.cumsum(doc_frequencies + 1, out=indptr[1:])
        self.n_docs, self.indptr = rows.n_rows, indptr
        self.posting_buffer = np.empty(self.indptr[rows.n_columns] + 1, np.int64)
        self.postings = <Posting*>&self.posting_buffer[0]
        cdef int64_t[::1] ends = indptr.copy()
        with nogil:
            for doc in range(rows.n_rows):
                row = row_of(rows, doc)
                for entry in range(row.size):
                    term = row.indices[entry]
                    if row.data[entry] != 0:
                        self.postings[ends[term]] = Posting(<int32_t>doc, row.data[entry])
                        ends[term] += 1
            for term in range(rows.n_columns):
                self.postings[ends[term]] = Posting(INT32_MAX, 0)


def multiply_postings(InvertedIndex index, Rows queries, Py_ssize_t start, Py_ssize_t stop,
                      float[:, ::1] out):
    """Write the cosines of queries [start, stop) into rows of zeros."""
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
                clip_cosines(scores + low, high - low, scores + low)


def write_tile(const float[:, ::1] tile, Py_ssize_t low, const int64_t[::1] first_columns,
               const int64_t[::1] row_starts, float[::1] out):
    """Write a tile of products with the documents from `low` on, as `PanelMultiplier` writes its own."""
    cdef Py_ssize_t query, first, high = low + tile.shape[1]
    with nogil:
        for query in range(tile.shape[0]):
            first = max(low, first_columns[query])
            if first < high:
                clip_cosines(&tile[query, first - low], high - first, &out[row_starts[query] + first])


def write_symmetric(const float[:, ::1] tile, Py_ssize_t top, Py_ssize_t left, float[:, ::1] out):
    """Write a tile at (top, left) as far as the diagonal block, and mirror the part left of that block."""
    cdef Py_ssize_t row, height = tile.shape[0], width = tile.shape[1]
    cdef Py_ssize_t n_copied = min(width, top + height - left), n_mirrored = min(width, top - left)
    with nogil:
        for row in range(height):
            memcpy(&out[top + row, left], &tile[row, 0], n_copied * sizeof(float))
        dc_transpose(cpu.avx2, &tile[0, 0], height, n_mirrored, width, &out[left, top], out.shape[1])
