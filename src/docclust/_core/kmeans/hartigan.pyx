"""Hartigan's method for k-means: move one document at a time, whenever that raises the objective.

See Hartigan (1975), and for the spherical case the first variations of Dhillon, Guan and Kogan (2002).

With S the sum of a cluster's n rows, the objective is the total of |S| (spherical; rows have length 1) or
of |S|² / n (Euclidean; this is the total of |x|² less the inertia). With weights, S is the weighted sum and
n the total weight.
"""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t

from docclust._core.kmeans.gains cimport norm_gain
from docclust._core.simd cimport cpu
from docclust._core.simd.lanes cimport dc_lane_of, dc_top
from docclust._core.sparse.rows cimport Row, Rows, dot, row_of, squared_norm
from docclust._core.sparse.center_table cimport BATCH, Table, score

import numpy as np

# A gain must exceed this share of the scores' scale, or rounding could move a document to and fro for ever.
cdef double ROUNDING = 1e-6


cdef struct Sweep:
    Py_ssize_t start, stop
    float max_margin
    bint commit
    float* gains
    float* dots  # the products of each document of a batch
    Py_ssize_t n_gaining


@cython.final
cdef class Partition:
    """Starts with every document outside (label -1) and `table` empty.

    `margins[doc]` is by how much the document preferred its cluster to any other when it was last scored.
    An empty cluster takes no document by a move, and no move empties one. `weights` has a positive number for
    each row. `sizes` counts each cluster's rows, and `masses` adds up their weights.
    """

    cdef readonly Rows rows
    cdef readonly Table table
    cdef readonly bint euclidean
    cdef readonly object weights, labels, sizes, masses, squares, margins
    cdef Rows _scaled  # each row times its weight
    cdef bint _is_weighted
    cdef const float[::1] _weights
    cdef double[::1] _masses
    cdef int32_t[::1] _labels
    cdef int64_t[::1] _sizes
    cdef double[::1] _squares  # |S|²
    cdef float[::1] _margins
    # By lane. Spherical: |S|, and 0. Euclidean: 1 / (n + 1), and -|S|² / (n (n + 1)); with weights, n and
    # -|S|² / n.
    cdef float[::1] _factors, _offsets

    def __init__(self, Rows rows, Table table, bint euclidean, weights=None):
        self.rows, self.table, self.euclidean = rows, table, euclidean
        self._scaled, self._is_weighted = rows, weights is not None
        self._weights = self.weights = weights
        if self._is_weighted:
            data = rows.data * np.repeat(weights, np.diff(rows.indptr))
            self._scaled = Rows(data, rows.indices, rows.indptr, rows.n_columns, rows.dense)
        self._masses = self.masses = np.zeros(table.n_clusters)
        self._labels = self.labels = np.full(rows.n_rows, -1, np.int32)
        self._sizes = self.sizes = np.zeros(table.n_clusters, np.int64)
        self._squares = self.squares = np.zeros(table.n_clusters)
        self._margins = self.margins = np.zeros(rows.n_rows, np.float32)
        self._factors = np.zeros(table.width, np.float32)
        self._offsets = np.full(table.width, -INFINITY, np.float32)

    def objective(self):
        cdef Py_ssize_t cluster
        cdef double total = 0
        for cluster in range(self.table.n_clusters):
            if self._sizes[cluster]:
                total += (self._squares[cluster] / self._masses[cluster] if self.euclidean
                          else sqrt(self._squares[cluster]))
        return total

    def relabel(self, const int32_t[::1] labels, Py_ssize_t start, Py_ssize_t stop):
        """Put documents [start, stop) where `labels` says; return how many moved."""
        cdef Py_ssize_t doc, n_moved = 0
        with nogil:
            for doc in range(start, stop):
                if labels[doc] != self._labels[doc]:
                    self._move(doc, labels[doc])
                    self._margins[doc] = 0
                    n_moved += 1
        return n_moved

    def sweep(self, Py_ssize_t start, Py_ssize_t stop, float max_margin, bint commit):
        """Score those of documents [start, stop) whose margin is under `max_margin`.

        With `commit`, each moves to its best cluster at once. Without it only margins are written, a
        negative one where a move would gain, so threads may share the work. Return how many gain.
        """
        cdef float[:, ::1] buffers = np.empty((BATCH + 1, self.table.width), np.float32)
        cdef Sweep sweep = Sweep(start, stop, max_margin, commit, &buffers[0, 0], &buffers[1, 0], 0)
        with nogil:
            if cpu.avx2:
                _sweep_avx2(self, &sweep)
            else:
                self._sweep(&sweep)
        return sweep.n_gaining

    def products(self, const int64_t[::1] members, const int64_t[::1] bounds,
                 Py_ssize_t start, Py_ssize_t stop, double[:, ::1] products_out):
        """Add the products of the sums of clusters [start, stop) with every sum, given their members."""
        cdef Py_ssize_t cluster, first, count, at, lane
        cdef float[:, ::1] dots = np.empty((BATCH, self.table.width), np.float32)
        with nogil:
            for cluster in range(start, stop):
                first = bounds[cluster]
                while first < bounds[cluster + 1]:
                    count = min(bounds[cluster + 1] - first, <Py_ssize_t>BATCH)
                    self.table.score_batch(self._scaled, &members[first], count, &dots[0, 0])
                    for at in range(count):
                        for lane in range(self.table.n_clusters):
                            products_out[cluster, lane] += dots[at, lane]
                    first += count

    cdef void _sweep(self, Sweep* sweep) noexcept nogil:
        cdef Py_ssize_t at, count, left, doc = sweep.start
        # Each move costs a product with every later row of its batch.
        cdef Py_ssize_t batch_size = 8 if sweep.commit and self.rows.dense else BATCH
        cdef float* dots
        cdef int64_t docs[BATCH]
        while doc < sweep.stop:
            count = 0
            while doc < sweep.stop and count < batch_size:
                docs[count] = doc
                count += (self._labels[doc] >= 0) & (self._margins[doc] < sweep.max_margin)
                doc += 1
            if sweep.commit and not self.rows.dense:
                for at in range(count):  # a move changes the sums, so each is scored just before its turn
                    score(self.table, row_of(self._scaled, docs[at]), sweep.dots)
                    self._consider(docs[at], sweep.dots, sweep)
                continue
            self.table.score_batch(self._scaled, docs, count, sweep.dots)
            for at in range(count):
                dots, left = sweep.dots + at * self.table.width, self._labels[docs[at]]
                self._consider(docs[at], dots, sweep)
                if self._labels[docs[at]] != left:
                    self._update_batch(docs + at, count - at, left, dots)

    cdef inline void _update_batch(self, const int64_t* docs, Py_ssize_t count, Py_ssize_t left,
                                   float* dots) noexcept nogil:
        """The first of these dense rows has left a cluster: bring the scores of the others up to date."""
        cdef Py_ssize_t at, joined = self._labels[docs[0]]
        cdef Row moved = row_of(self._scaled, docs[0])
        cdef float product
        for at in range(1, count):
            product = dot(moved.data, row_of(self._scaled, docs[at]).data, moved.size)
            dots[at * self.table.width + left] -= product
            dots[at * self.table.width + joined] += product

    cdef inline void _consider(self, Py_ssize_t doc, const float* dots, Sweep* sweep) noexcept nogil:
        """The margin is what leaving costs, less what joining the best other cluster gains."""
        cdef Py_ssize_t own = self._labels[doc], width = self.table.width
        cdef double cost, step, rest, rounding, square = self._squares[own], mass = self._masses[own]
        cdef float weight = self._weight(doc), row_square = weight * weight
        if self._sizes[own] == 1:
            self._margins[doc] = 0
            return
        if self.euclidean:
            row_square, rest = <float>squared_norm(row_of(self._scaled, doc)), max(mass - weight, 1e-30)
            cost = (2 * dots[own] - row_square - weight * square / mass) / rest
            rounding = ROUNDING * (row_square + weight * weight * square / mass / mass)
            cost += rounding / min(rest, weight) if self._is_weighted else rounding
        else:
            # sqrt(q) - sqrt(q - d) is written d / (sqrt(q - d) + sqrt(q)), which does not cancel.
            step = 2 * <double>dots[own] - row_square
            cost = step / (sqrt(max(square - step, 0)) + self._factors[own] + 1e-30) + ROUNDING * weight
        self._join_gains(dots, row_square, weight, <int>own, sweep.gains)
        cdef float gain = dc_top(cpu.avx2, sweep.gains, width), margin = <float>min(cost - gain, 3e38)
        sweep.n_gaining += margin < 0
        if sweep.commit and margin < 0:
            self._move(doc, dc_lane_of(cpu.avx2, sweep.gains, width, gain))
            margin = -margin
        self._margins[doc] = margin

    cdef inline void _join_gains(self, const float* dots, float row_square, float weight, int own,
                                 cpu.restrict_floats gains_out) noexcept nogil:
        """Write what each cluster but its `own` gains if a row joins it. The row is scaled by `weight`."""
        cdef const float* factors = &self._factors[0]
        cdef const float* offsets = &self._offsets[0]
        cdef int lane, width = <int>self.table.width & -8  # this tells the compiler that no lane is left over
        cdef float gain, barred = -INFINITY
        # To overwrite one lane afterwards would stall the vector load that follows, so each loop selects.
        if not self.euclidean:
            for lane in range(width):
                gain = norm_gain(factors[lane], row_square + <float>2 * dots[lane]) + offsets[lane]
                gains_out[lane] = gain + (barred if lane == own else <float>0)
        elif self._is_weighted:
            for lane in range(width):
                gain = <float>2 * dots[lane] + row_square + weight * offsets[lane]
                gain /= factors[lane] + weight
                gains_out[lane] = gain + (barred if lane == own else <float>0)
        else:
            for lane in range(width):
                gain = (<float>2 * dots[lane] + row_square) * factors[lane] + offsets[lane]
                gains_out[lane] = gain + (barred if lane == own else <float>0)

    cdef inline void _move(self, Py_ssize_t doc, Py_ssize_t cluster) noexcept nogil:
        if self._labels[doc] >= 0:
            self._change(doc, self._labels[doc], -1)
        if cluster >= 0:
            self._change(doc, cluster, 1)
        self._labels[doc] = <int32_t>cluster

    cdef inline void _change(self, Py_ssize_t doc, Py_ssize_t cluster, int sign) noexcept nogil:
        cdef double change = self.table.add(row_of(self._scaled, doc), cluster, sign)
        cdef double square = max(self._squares[cluster] + change, 0)
        cdef int64_t size = self._sizes[cluster] + sign
        cdef double mass = max(self._masses[cluster] + sign * self._weight(doc), 1e-30) if size else 0
        self._squares[cluster], self._sizes[cluster], self._masses[cluster] = square, size, mass
        if size == 0:
            self._factors[cluster], self._offsets[cluster] = 1, -INFINITY
        elif not self.euclidean:
            self._factors[cluster], self._offsets[cluster] = <float>sqrt(square), 0
        elif self._is_weighted:
            self._factors[cluster], self._offsets[cluster] = <float>mass, <float>(-square / mass)
        else:
            self._factors[cluster] = <float>(1 / (mass + 1))
            self._offsets[cluster] = <float>(-square / mass / (mass + 1))

    cdef inline float _weight(self, Py_ssize_t doc) noexcept nogil:
        return self._weights[doc] if self._is_weighted else 1


cdef cpu.void_avx2 _sweep_avx2(Partition partition, Sweep* sweep) noexcept nogil:
    partition._sweep(sweep)
