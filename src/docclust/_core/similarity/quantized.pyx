"""Compares dense rows by their scalar quantisation to 8 bits.

The score of two rows is minus half the squared distance between their quantised forms. For unit rows that is
about their cosine minus 1. Its error shrinks with the distance, so close neighbours are still told apart.
"""

cimport cython
from libc.math cimport INFINITY, fabsf
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcpy

from docclust._core.simd cimport cpu
from docclust._core.simd.pair_simd cimport dc_find_above
from docclust._core.simd.top cimport id_of, sort_best_first
from docclust._core.similarity.graph cimport EdgeBuffer, NeighborGraph, offer_edge, select_largest

import numpy as np


cdef extern from "int8_simd.h" nogil:
    void dc_multiply_int8(bint avx2, bint vnni, const int8_t* codes, const int64_t* ids, Py_ssize_t n_ids,
                          Py_ssize_t n_groups, const uint8_t* table, Py_ssize_t width, int32_t* out)


cdef enum:
    # The rows that are multiplied with a table in one call.
    BATCH = 16
    # A table is laid out in panels of this many columns, and in groups of this many dimensions.
    PANEL = 32
    GROUP = 4
    # A table holds 7 bits: half of a row's code, plus this.
    TABLE_OFFSET = 64

# Below every score, since no two unit rows are further apart than 2. Thresholds must start finite, at this.
MIN_SCORE = -4.0


@cython.final
cdef class QuantizedRows:
    """Rows less a common `origin`, each as a scale times codes from -126 to 126. `fill` computes them."""

    cdef int8_t[:, ::1] codes
    cdef float[::1] scales, half_norms
    cdef int32_t[::1] code_sums

    def __init__(self, Py_ssize_t n_rows, Py_ssize_t n_columns):
        self.codes = np.zeros((n_rows, (n_columns + GROUP - 1) // GROUP * GROUP), np.int8)
        self.scales, self.half_norms = np.zeros((2, n_rows), np.float32)
        self.code_sums = np.zeros(n_rows, np.int32)

    def fill(self, const float[:, ::1] rows, const float[::1] origin, Py_ssize_t start, Py_ssize_t stop):
        """Quantise rows [start, stop)."""
        cdef Py_ssize_t doc, j, n_columns = rows.shape[1]
        cdef const float* row
        cdef int8_t* codes
        cdef float largest, factor
        cdef int32_t code, total, squares
        with nogil:
            for doc in range(start, stop):
                row, codes, largest = &rows[doc, 0], &self.codes[doc, 0], 1e-12
                for j in range(n_columns):
                    largest = max(largest, fabsf(row[j] - origin[j]))
                factor, total, squares = 126 / largest, 0, 0
                for j in range(n_columns):
                    # The cast truncates, so it rounds to the nearest only on positive numbers.
                    code = <int32_t>((row[j] - origin[j]) * factor + <float>128.5) - 128
                    codes[j] = code
                    total += code
                    squares += code * code
                self.scales[doc], self.code_sums[doc] = 1 / factor, total
                self.half_norms[doc] = squares / (2 * factor * factor)


@cython.final
cdef class QuantizedTable:
    """Rows `members` as the columns of a table, in the layout of `dc_multiply_int8`."""

    cdef const int64_t[::1] members
    cdef Py_ssize_t width, n_groups
    cdef uint8_t[::1] buffer
    cdef uint8_t* codes
    # A padding column has an infinite norm, and so the lowest score.
    cdef float[::1] scales, half_norms

    def __init__(self, QuantizedRows rows, const int64_t[::1] members):
        cdef Py_ssize_t j, at, group, n_columns = rows.codes.shape[1]
        cdef uint8_t[::1] halved_buffer = np.empty(n_columns, np.uint8)
        cdef uint8_t* halved = &halved_buffer[0]
        cdef uint8_t* column
        cdef const int8_t* codes
        cdef int32_t code, squares
        self.members, self.n_groups = members, n_columns // GROUP
        self.width = (members.shape[0] + PANEL - 1) // PANEL * PANEL
        self.buffer = np.zeros(self.width * n_columns + 64, np.uint8)
        self.codes = &self.buffer[-<size_t>&self.buffer[0] % 64]  # on a cache line
        self.scales = np.zeros(self.width, np.float32)
        self.half_norms = np.full(self.width, np.inf, np.float32)
        with nogil:
            for j in range(members.shape[0]):
                codes, squares = &rows.codes[members[j], 0], 0
                for at in range(n_columns):
                    code = codes[at]
                    code = (code + (code >> 1 & 1)) >> 1  # half, rounded to even
                    halved[at] = code + TABLE_OFFSET
                    squares += code * code
                column = self.codes + j // PANEL * PANEL * n_columns + j % PANEL * GROUP
                for group in range(self.n_groups):
                    memcpy(column + group * PANEL * GROUP, halved + group * GROUP, GROUP)
                self.scales[j] = 2 * rows.scales[members[j]]
                self.half_norms[j] = squares * self.scales[j] * self.scales[j] / 2

    cdef Py_ssize_t _score_batch(self, QuantizedRows rows, const int64_t[::1] queries, Py_ssize_t start,
                                 int32_t* products, float* scores_out) noexcept nogil:
        """Score up to BATCH queries from `start` on, and return how many. `products` is scratch space."""
        cdef Py_ssize_t i, line, query, last = queries.shape[0] - 1
        cdef Py_ssize_t size = min(<Py_ssize_t>BATCH, queries.shape[0] - start)
        cdef int64_t batch[BATCH]
        for i in range(BATCH):
            batch[i] = queries[min(start + i, last)]
            query = queries[min(start + BATCH + i, last)]
            cpu.prefetch(&rows.scales[query])
            cpu.prefetch(&rows.half_norms[query])
            cpu.prefetch(&rows.code_sums[query])
            for line in range(0, rows.codes.shape[1], 64):
                cpu.prefetch(&rows.codes[query, line])
        dc_multiply_int8(cpu.avx2, cpu.vnni, &rows.codes[0, 0], batch, BATCH, self.n_groups,
                         self.codes, self.width, products)
        for i in range(size):
            if cpu.avx2:
                _dequantize_avx2(self, rows, batch[i], products + i * self.width, scores_out + i * self.width)
            else:
                _dequantize(self, rows, batch[i], products + i * self.width, scores_out + i * self.width)
        return size

    def nearest_columns(self, QuantizedRows rows, const int64_t[::1] queries, int32_t[:, ::1] nearest_out):
        """Write the columns with the best scores for each query, best first."""
        cdef Py_ssize_t i, rank, size, start = 0, n_nearest = nearest_out.shape[1]
        cdef int32_t[:, ::1] products = np.empty((BATCH, self.width), np.int32)
        cdef float[:, ::1] scores = np.empty((BATCH, self.width), np.float32)
        cdef uint64_t[::1] keys = np.empty(n_nearest, np.uint64)
        cdef float min_score = MIN_SCORE
        with nogil:
            while start < queries.shape[0]:
                size = self._score_batch(rows, queries, start, &products[0, 0], &scores[0, 0])
                for i in range(size):
                    select_largest(&scores[i, 0], self.width, min_score, 0, &keys[0], n_nearest)
                    sort_best_first(&keys[0], n_nearest)
                    for rank in range(n_nearest):
                        nearest_out[start + i, rank] = id_of(keys[rank])
                start += size

    def search(self, QuantizedRows rows, const int64_t[::1] queries, bint symmetric, NeighborGraph graph):
        """Offer each query to each member as a neighbour. If `symmetric`, offer the members to it too."""
        cdef Py_ssize_t i, j, size, query, start = 0
        cdef int32_t[:, ::1] products = np.empty((BATCH, self.width), np.int32)
        cdef float[:, ::1] scores = np.empty((BATCH, self.width), np.float32)
        cdef float[::1] thresholds = np.zeros(self.width, np.float32)
        cdef float[::1] margins = np.empty(self.width, np.float32)
        cdef float threshold
        cdef EdgeBuffer buffer
        buffer.size = 0
        with nogil:
            while start < queries.shape[0]:
                size = self._score_batch(rows, queries, start, &products[0, 0], &scores[0, 0])
                for j in range(self.members.shape[0]):
                    thresholds[j] = graph.thresholds[self.members[j]]
                for i in range(size):
                    query, j = queries[start + i], -1
                    threshold = graph.thresholds[query] if symmetric else INFINITY
                    if cpu.avx2:
                        _margins_avx2(&scores[i, 0], &thresholds[0], self.width, threshold, &margins[0])
                    else:
                        _margins(&scores[i, 0], &thresholds[0], self.width, threshold, &margins[0])
                    while True:
                        # A tie with a threshold must pass too, or the graph would depend on the order.
                        j = dc_find_above(cpu.avx2, &margins[0], j + 1, self.width, -1e-30)
                        if j == self.width:
                            break
                        offer_edge(graph, &buffer, self.members[j], query, scores[i, j])
                        if symmetric:
                            offer_edge(graph, &buffer, query, self.members[j], scores[i, j])
                start += size
            graph.flush(&buffer)


cdef inline void _dequantize(QuantizedTable table, QuantizedRows rows, Py_ssize_t query,
                             const int32_t* products, float* scores_out) noexcept nogil:
    """Turn a row's integer products into minus half its squared distances to the columns."""
    cdef const float* scales = &table.scales[0]
    cdef const float* half_norms = &table.half_norms[0]
    cdef int32_t offset = TABLE_OFFSET * rows.code_sums[query]
    cdef float scale = rows.scales[query], half_norm = rows.half_norms[query]
    cdef Py_ssize_t j
    for j in range(table.width):
        scores_out[j] = (products[j] - offset) * scale * scales[j] - half_norms[j] - half_norm


cdef cpu.void_avx2 _dequantize_avx2(QuantizedTable table, QuantizedRows rows, Py_ssize_t query,
                                    const int32_t* products, float* scores_out) noexcept nogil:
    _dequantize(table, rows, query, products, scores_out)


cdef inline void _margins(const float* scores, const float* thresholds, Py_ssize_t size, float threshold,
                          float* margins_out) noexcept nogil:
    """Write how far each score is above the lower of its own threshold and the common one."""
    cdef Py_ssize_t j
    for j in range(size):
        margins_out[j] = scores[j] - min(threshold, thresholds[j])


cdef cpu.void_avx2 _margins_avx2(const float* scores, const float* thresholds, Py_ssize_t size,
                                 float threshold, float* margins_out) noexcept nogil:
    _margins(scores, thresholds, size, threshold, margins_out)
