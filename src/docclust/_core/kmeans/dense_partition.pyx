"""Hartigan's method on many dense rows: 8-bit products screen the moves, and exact ones decide them.

The objective is that of `Partition`. A row x of weight w has a *score* for each cluster, whose other members
have the sum S and the total weight m. It is (|S + w x| - |S|) / w for the spherical objective, and
-m / (m + w) |x - S / m|² for the Euclidean. A move to a cluster with a higher score raises the objective.
"""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int8_t, int32_t, int64_t, uint8_t
from libc.string cimport memcpy, memset

from docclust._core.simd cimport cpu
from docclust._core.simd.lanes cimport dc_lane_of, dc_top
from docclust._core.simd.pair_simd cimport dc_find_above
from docclust._core.sparse.rows cimport (
    Row, Rows, dc_add_scaled, dot, prefetch_dense_row, row_of, squared_norm,
)

import numpy as np


cdef extern from "int8_simd.h" nogil:
    float dc_quantize(bint avx2, bint vnni, const float* values, Py_ssize_t size, int limit, int8_t* codes,
                      int32_t* code_sum)
    void dc_multiply_int8(bint avx2, bint vnni, const int8_t* codes, const int64_t* ids, Py_ssize_t n_ids,
                          Py_ssize_t n_groups, const uint8_t* table, Py_ssize_t width, int32_t* out)

cdef extern from "screening_simd.h" nogil:
    ctypedef struct RowScale "dc_row_scale":
        float step, norm, origin_product
        int32_t offset
    ctypedef struct ClusterScales "dc_cluster_scales":
        float* steps
        float* radii
        float* slopes
        float* intercepts
        float* inverse_masses
    float dc_product_bound(int32_t product, RowScale row, float step, float radius, float sign)
    void dc_join_bounds(bint avx2, bint avx512, bint euclidean, const int32_t* products, RowScale row,
                        float weight, int own, ClusterScales clusters, Py_ssize_t width, float* bounds)


cdef enum:
    # The rows that are multiplied with the table in one call.
    BATCH = 16
    # The table is laid out in panels of this many clusters, and in groups of this many dimensions.
    PANEL = 32
    GROUP = 4
    # Clusters are scored in multiples of this.
    HALF_PANEL = 16
    # A row's codes have 8 bits. A cluster's have 7, and are stored with TABLE_OFFSET added.
    ROW_LIMIT = 127
    TABLE_LIMIT = 63
    TABLE_OFFSET = 64
    CACHE_LINE = 64

# With more columns, a sum of 8-bit products could overflow.
MAX_COLUMNS = (2**31 - 1) // (ROW_LIMIT * (TABLE_OFFSET + TABLE_LIMIT))
# A gain must exceed this share of the scores' scale, or rounding could move a document to and fro for ever.
cdef double ROUNDING = 1e-6


@cython.final
cdef class DensePartition:
    """Has the attributes of `Partition`, and starts like it. `quantize` must first be run on every row.

    A move is missed only if rounding errors line up, and then it gains less than they add up to.
    Means are quantised less `origin`, so the nearer that is to them, the fewer exact products are needed.
    """

    cdef readonly Rows rows
    cdef readonly bint euclidean
    cdef readonly object weights, labels, sizes, masses, squares, margins, targets
    cdef const float[::1] _weights, _origin
    cdef int32_t[::1] _labels
    cdef int32_t[::1] _targets
    cdef float[::1] _margins
    cdef int64_t[::1] _sizes
    cdef double[::1] _masses, _squares, _row_squares
    cdef float[:, ::1] _sums
    cdef int8_t[:, ::1] _codes
    cdef RowScale* _row_scales
    # The quantised means. Every method that changes a cluster marks it stale, and ends by refreshing those.
    cdef uint8_t* _table
    cdef Py_ssize_t _width
    cdef Py_ssize_t _used_width  # the clusters from here on are empty, and are not scored
    cdef ClusterScales _scales
    cdef uint8_t[::1] _is_stale
    cdef float[::1] _scratch
    cdef int8_t[::1] _scratch_codes
    cdef object _owners

    def __init__(self, Rows rows, Py_ssize_t n_clusters, bint euclidean, const float[::1] origin,
                 weights=None):
        cdef Py_ssize_t n_rows = rows.n_rows, n_codes = (rows.n_columns + GROUP - 1) // GROUP * GROUP
        self.rows, self.euclidean, self._origin, self.weights = rows, euclidean, origin, weights
        self._weights = np.ones(n_rows, np.float32) if weights is None else weights
        self._labels = self.labels = np.full(n_rows, -1, np.int32)
        self._targets = self.targets = np.zeros(n_rows, np.int32)
        self._margins = self.margins = np.zeros(n_rows, np.float32)
        self._sizes = self.sizes = np.zeros(n_clusters, np.int64)
        self._masses = self.masses = np.zeros(n_clusters)
        self._squares = self.squares = np.zeros(n_clusters)
        self._row_squares = np.empty(n_rows)
        self._sums = np.zeros((n_clusters, rows.n_columns), np.float32)
        self._codes = np.zeros((n_rows, n_codes), np.int8)
        self._width = (n_clusters + PANEL - 1) // PANEL * PANEL
        self._used_width = HALF_PANEL
        self._is_stale = np.zeros(n_clusters, np.uint8)
        self._scratch, self._scratch_codes = np.empty(rows.n_columns, np.float32), np.zeros(n_codes, np.int8)
        cdef int32_t[:, ::1] row_scales = np.empty((n_rows, sizeof(RowScale) // 4), np.int32)
        cdef uint8_t[::1] table = np.zeros(self._width * n_codes + CACHE_LINE, np.uint8)
        cdef float[:, ::1] scales = np.zeros((5, self._width), np.float32)
        scales[3, :] = -INFINITY
        self._owners = row_scales, table, scales
        self._row_scales = <RowScale*>&row_scales[0, 0]
        self._table = &table[-<size_t>&table[0] % CACHE_LINE]
        self._scales = ClusterScales(&scales[0, 0], &scales[1, 0], &scales[2, 0], &scales[3, 0],
                                     &scales[4, 0])

    def __reduce__(self):
        raise TypeError("A DensePartition is derived data; keep its rows and labels.")

    def quantize(self, Py_ssize_t start, Py_ssize_t stop):
        """Compute the codes and scales of rows [start, stop)."""
        cdef Py_ssize_t doc
        cdef Row row
        cdef RowScale* scale
        with nogil:
            for doc in range(start, stop):
                prefetch_dense_row(row_of(self.rows, min(doc + 2, stop - 1)))
                row, scale = row_of(self.rows, doc), self._row_scales + doc
                self._row_squares[doc] = squared_norm(row)
                scale.norm = <float>sqrt(self._row_squares[doc])
                scale.origin_product = dot(row.data, &self._origin[0], row.size)
                scale.step = dc_quantize(cpu.avx2, cpu.vnni, row.data, row.size, ROW_LIMIT,
                                         &self._codes[doc, 0], &scale.offset)
                scale.offset *= TABLE_OFFSET

    def objective(self):
        filled = self.sizes > 0
        squares = self.squares[filled]
        return float((squares / self.masses[filled] if self.euclidean else np.sqrt(squares)).sum())

    def relabel(self, const int32_t[::1] labels, Py_ssize_t start, Py_ssize_t stop):
        """Put documents [start, stop) where `labels` says; return how many moved."""
        cdef Py_ssize_t doc, n_moved = 0
        with nogil:
            for doc in range(start, stop):
                if doc + 2 < stop and labels[doc + 2] != self._labels[doc + 2]:
                    prefetch_dense_row(row_of(self.rows, doc + 2))
                if labels[doc] != self._labels[doc]:
                    self._move(doc, labels[doc])
                    self._margins[doc] = 0
                    n_moved += 1
            self._refresh()
        return n_moved

    def propose(self, const int64_t[::1] docs):
        """Write each document's margin, and where that is negative its target, the best cluster to move to.

        One that is in no cluster always gets a target. No cluster changes, so threads may share the work.
        """
        cdef int32_t[:, ::1] products = np.empty((BATCH, self._width), np.int32)
        cdef float[:, ::1] bounds = np.empty((BATCH, self._width), np.float32)
        with nogil:
            if cpu.avx2:
                _propose_avx2(self, docs, &products[0, 0], &bounds[0, 0])
            else:
                self._propose(docs, &products[0, 0], &bounds[0, 0])

    def commit(self, Py_ssize_t start, Py_ssize_t stop):
        """Make, in order, the moves proposed for documents [start, stop) that still gain; return how many."""
        cdef int64_t[::1] docs = np.flatnonzero(self.margins[start:stop] < 0) + start
        cdef Py_ssize_t at, doc, own, target, n_moved = 0
        cdef double own_product, target_product, gain
        with nogil:
            for at in range(docs.shape[0]):
                prefetch_dense_row(row_of(self.rows, docs[min(at + 2, docs.shape[0] - 1)]))
                doc = docs[at]
                own, target = self._labels[doc], self._targets[doc]
                own_product, target_product = self._product(doc, own), self._product(doc, target)
                gain = self._join_score(doc, target, target_product) - self._own_score(doc, own_product)
                self._margins[doc] = <float>abs(gain) if self._sizes[own] > 1 else 0
                if gain > 0 and self._sizes[own] > 1:
                    self._squares[own] = self._square_after(doc, own, own_product, -1)
                    self._squares[target] = self._square_after(doc, target, target_product, 1)
                    self._move(doc, target)
                    n_moved += 1
            self._refresh()
        return n_moved

    def products(self, const int64_t[::1] members, const int64_t[::1] bounds,
                 Py_ssize_t start, Py_ssize_t stop, double[:, ::1] products_out):
        """Add the products of the sums of clusters [start, stop) with every sum, given their members."""
        cdef Py_ssize_t cluster, other, at, n_columns = self.rows.n_columns
        cdef float[::1] total = np.empty(n_columns, np.float32)
        with nogil:
            for cluster in range(start, stop):
                if bounds[cluster] == bounds[cluster + 1]:
                    continue
                memset(&total[0], 0, n_columns * sizeof(float))
                for at in range(bounds[cluster], bounds[cluster + 1]):
                    dc_add_scaled(cpu.avx2, row_of(self.rows, members[at]).data, self._weights[members[at]],
                                  n_columns, &total[0])
                for other in range(self._sums.shape[0]):
                    products_out[cluster, other] += dot(&total[0], &self._sums[other, 0], n_columns)

    cdef void _propose(self, const int64_t[::1] docs, int32_t* products, float* bounds) noexcept nogil:
        """A batch is rescored only after the next one's product, by when its rows have come from memory."""
        cdef Py_ssize_t at, count, first = 0, n_close = 0, width = self._used_width
        cdef int64_t close_calls[BATCH]
        while first < docs.shape[0] or n_close:
            count = min(docs.shape[0] - first, <Py_ssize_t>BATCH)
            if count:
                self._multiply(docs, first, products)
            for at in range(n_close):
                self._rescore(close_calls[at], bounds + at * width)
            n_close = 0
            for at in range(count):
                self._screen(docs[first + at], products + at * width, bounds + n_close * width)
                if self._margins[docs[first + at]] < 0:
                    prefetch_dense_row(row_of(self.rows, docs[first + at]))
                    close_calls[n_close] = docs[first + at]
                    n_close += 1
            first += count

    cdef inline void _multiply(self, const int64_t[::1] docs, Py_ssize_t first,
                               int32_t* products_out) noexcept nogil:
        """Multiply the batch that starts at `first` with the table, and start loading the next."""
        cdef Py_ssize_t at, line, later, last = docs.shape[0] - 1, n_codes = self._codes.shape[1]
        cdef int64_t batch[BATCH]
        for at in range(BATCH):
            batch[at], later = docs[min(first + at, last)], docs[min(first + BATCH + at, last)]
            cpu.prefetch(self._row_scales + later)
            for line in range(0, n_codes, 64):
                cpu.prefetch(&self._codes[later, line])
        dc_multiply_int8(cpu.avx2, cpu.vnni, &self._codes[0, 0], batch, BATCH, n_codes // GROUP, self._table,
                         self._used_width, products_out)

    cdef inline void _screen(self, Py_ssize_t doc, const int32_t* products, float* bounds_out) noexcept nogil:
        """Write upper bounds on the scores of the other clusters, and a lower bound on the margin."""
        cdef Py_ssize_t own = self._labels[doc]
        cdef RowScale scale = self._row_scales[doc]
        cdef double own_score = -INFINITY
        cdef float low
        if own >= 0 and self._sizes[own] == 1:
            self._margins[doc] = 0
            return
        dc_join_bounds(cpu.avx2, cpu.avx512, self.euclidean, products, scale, self._weights[doc], <int>own,
                       self._scales, self._used_width, bounds_out)
        if own >= 0:
            low = dc_product_bound(products[own], scale, self._scales.steps[own], self._scales.radii[own], -1)
            own_score = self._own_score(doc, low * self._masses[own])
        self._margins[doc] = <float>min(own_score - dc_top(cpu.avx2, bounds_out, self._used_width), 3e38)

    cdef inline void _rescore(self, Py_ssize_t doc, float* bounds) noexcept nogil:
        """Score exactly the cluster with the highest bound, and then each that could still be the best."""
        cdef double score, own_score = -INFINITY
        if self._labels[doc] >= 0:
            own_score = self._own_score(doc, self._product(doc, self._labels[doc]))
        cdef Py_ssize_t cluster = -1, width = self._used_width
        cdef Py_ssize_t target = dc_lane_of(cpu.avx2, bounds, width, dc_top(cpu.avx2, bounds, width))
        cdef double best = self._join_score(doc, target, self._product(doc, target))
        bounds[target] = -INFINITY
        while True:
            cluster = dc_find_above(cpu.avx2, bounds, cluster + 1, width, <float>max(best, own_score))
            if cluster == width:
                break
            score = self._join_score(doc, cluster, self._product(doc, cluster))
            if score > best:
                best, target = score, cluster
        self._targets[doc], self._margins[doc] = <int32_t>target, <float>(own_score - best)

    cdef inline double _product(self, Py_ssize_t doc, Py_ssize_t cluster) noexcept nogil:
        return dot(row_of(self.rows, doc).data, &self._sums[cluster, 0], self.rows.n_columns)

    cdef inline double _join_score(self, Py_ssize_t doc, Py_ssize_t cluster, double product) noexcept nogil:
        return self._score(doc, cluster, product, 1, 0)

    cdef inline double _own_score(self, Py_ssize_t doc, double product) noexcept nogil:
        return self._score(doc, self._labels[doc], product, -1, ROUNDING)

    cdef inline double _score(self, Py_ssize_t doc, Py_ssize_t cluster, double product, int sign,
                              double tolerance) noexcept nogil:
        """The row would join the cluster (sign 1) or leave it (-1). `product` is the row's with the sum."""
        cdef double scale, weight = sign * self._weights[doc], row_square = self._row_squares[doc]
        cdef double square = self._squares[cluster], mass = self._masses[cluster]
        if self.euclidean:
            scale = mass * mass * row_square + square
            return (2 * mass * product - (1 - tolerance) * scale) / (mass * max(mass + weight, 1e-30))
        # sqrt(q + d) - sqrt(q) is written d / (sqrt(q + d) + sqrt(q)), which does not cancel.
        scale = sqrt(self._square_after(doc, cluster, product, sign)) + sqrt(square) + 1e-30
        return (2 * product + weight * row_square) / scale + tolerance

    cdef inline double _square_after(self, Py_ssize_t doc, Py_ssize_t cluster, double product,
                                     int sign) noexcept nogil:
        cdef double weight = sign * self._weights[doc]
        return max(self._squares[cluster] + weight * (2 * product + weight * self._row_squares[doc]), 0)

    cdef inline void _move(self, Py_ssize_t doc, Py_ssize_t cluster) noexcept nogil:
        if self._labels[doc] >= 0:
            self._add(doc, self._labels[doc], -1)
        if cluster >= 0:
            self._add(doc, cluster, 1)
        self._labels[doc] = <int32_t>cluster

    cdef inline void _add(self, Py_ssize_t doc, Py_ssize_t cluster, int sign) noexcept nogil:
        cdef Row row = row_of(self.rows, doc)
        cdef float weight = sign * self._weights[doc]
        self._sizes[cluster] += sign
        self._is_stale[cluster] = True
        if self._sizes[cluster]:
            dc_add_scaled(cpu.avx2, row.data, weight, row.size, &self._sums[cluster, 0])
            self._masses[cluster] = max(self._masses[cluster] + weight, 1e-30)
        else:
            memset(&self._sums[cluster, 0], 0, row.size * sizeof(float))
            self._masses[cluster] = 0

    cdef void _refresh(self) noexcept nogil:
        cdef Py_ssize_t cluster
        for cluster in range(self._sums.shape[0]):
            if self._is_stale[cluster]:
                self._squares[cluster] = squared_norm(Row(&self._sums[cluster, 0], NULL, self.rows.n_columns))
                self._quantize_mean(cluster)
                self._is_stale[cluster] = False
            if self._sizes[cluster]:
                self._used_width = (cluster // HALF_PANEL + 1) * HALF_PANEL

    cdef void _quantize_mean(self, Py_ssize_t cluster) noexcept nogil:
        cdef Py_ssize_t at, n_columns = self.rows.n_columns, n_codes = self._codes.shape[1]
        cdef double mass = self._masses[cluster], square = self._squares[cluster]
        cdef const float* total = &self._sums[cluster, 0]
        cdef const float* origin = &self._origin[0]
        cdef float* mean = &self._scratch[0]
        cdef int8_t* codes = &self._scratch_codes[0]
        cdef uint8_t* column = self._table + cluster // PANEL * PANEL * n_codes + cluster % PANEL * GROUP
        cdef int32_t code_sum
        if self._sizes[cluster] == 0:
            self._scales.intercepts[cluster], self._scales.inverse_masses[cluster] = -INFINITY, 0
            return
        cdef float inverse_mass = <float>(1 / mass)
        for at in range(n_columns):
            mean[at] = total[at] * inverse_mass - origin[at]
        self._scales.steps[cluster] = dc_quantize(cpu.avx2, cpu.vnni, mean, n_columns, TABLE_LIMIT, codes,
                                                  &code_sum)
        self._scales.radii[cluster] = <float>sqrt(squared_norm(Row(mean, NULL, n_columns)))
        self._scales.slopes[cluster] = <float>(mass / max(sqrt(square), 1e-15))
        self._scales.intercepts[cluster] = <float>(-square / mass / mass) if self.euclidean else 0
        self._scales.inverse_masses[cluster] = inverse_mass
        for at in range(n_columns):
            codes[at] += TABLE_OFFSET
        for at in range(n_codes // GROUP):
            memcpy(column + at * PANEL * GROUP, codes + at * GROUP, GROUP)


cdef cpu.void_avx2 _propose_avx2(DensePartition partition, const int64_t[::1] docs, int32_t* products,
                                 float* bounds) noexcept nogil:
    partition._propose(docs, products, bounds)
