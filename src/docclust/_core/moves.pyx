"""A partition of documents that moves them one at a time, whenever that raises the objective.

With S the sum of a cluster's n rows, the objective is the total of |S| (spherical; rows have length 1) or
of |S|² / n (Euclidean; this is the total of |x|² less the inertia).
"""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t

from docclust._core cimport cpu
from docclust._core.lanes cimport dc_best, dc_growth
from docclust._core.rows cimport Row, Rows, row_of, squared_length
from docclust._core.table cimport BATCH, Table

import numpy as np

# A gain must exceed this share of the scores' scale, or rounding could move a document to and fro for ever.
cdef double ROUNDING = 1e-6


@cython.final
cdef class Partition:
    """Starts with every document outside (label -1) and `table` empty.

    `margins[doc]` is by how much the document preferred its cluster to any other when it was last scored.
    An empty cluster takes no document by a move, and no move empties one.
    """

    cdef readonly Rows rows
    cdef readonly Table table
    cdef readonly bint euclidean
    cdef readonly object labels, sizes, squares, margins
    cdef int32_t[::1] _labels
    cdef int64_t[::1] _sizes
    cdef double[::1] _squares  # |S|²
    cdef float[::1] _margins
    # By lane. Spherical: |S|, and 0. Euclidean: 1 / (n + 1), and -|S|² / (n (n + 1)).
    cdef float[::1] _factors, _offsets

    def __init__(self, Rows rows, Table table, bint euclidean):
        self.rows, self.table, self.euclidean = rows, table, euclidean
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
                total += (self._squares[cluster] / self._sizes[cluster] if self.euclidean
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

    def sweep(self, Py_ssize_t start, Py_ssize_t stop, float below, bint commit):
        """Score those of documents [start, stop) whose margin is under `below`.

        With `commit`, each moves to its best cluster at once. Without it only margins are written, a
        negative one where a move would gain, so threads may share the work. Return how many gain.
        """
        cdef Py_ssize_t at, doc, best, count, n_gaining = 0
        # A move changes the sums, so then each document is scored just before its turn.
        cdef Py_ssize_t room = 1 if commit else BATCH
        cdef int64_t docs[BATCH]
        cdef float[:, ::1] lanes = np.empty((room + 1, self.table.width), np.float32)
        cdef float margin
        with nogil:
            while start < stop:
                count = 0
                while start < stop and count < room:
                    docs[count] = start
                    count += (self._labels[start] >= 0) & (self._margins[start] < below)
                    start += 1
                if not commit:
                    self.table.score_batch(self.rows, docs, count, &lanes[0, 0])
                elif count:
                    self.table.score(row_of(self.rows, docs[0]), &lanes[0, 0])
                for at in range(count):
                    doc = docs[at]
                    margin = self._best_move(doc, &lanes[at, 0], &lanes[room, 0], &best)
                    if margin < 0:
                        n_gaining += 1
                        if commit:
                            self._move(doc, best)
                            margin = -margin
                    self._margins[doc] = margin
        return n_gaining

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
                    self.table.score_batch(self.rows, &members[first], count, &dots[0, 0])
                    for at in range(count):
                        for lane in range(self.table.n_clusters):
                            products_out[cluster, lane] += dots[at, lane]
                    first += count

    cdef inline float _best_move(self, Py_ssize_t doc, const float* dots, float* gains,
                                 Py_ssize_t* best_out) noexcept nogil:
        """Return what leaving costs, less what joining the best other cluster gains."""
        cdef Row row = row_of(self.rows, doc)
        cdef Py_ssize_t lane, own = self._labels[doc], size = self._sizes[own]
        cdef double cost, step, square = self._squares[own]
        cdef float row_square
        if size == 1:
            return 0
        if self.euclidean:
            row_square = <float>squared_length(row)
            for lane in range(self.table.width):
                gains[lane] = (2 * dots[lane] + row_square) * self._factors[lane] + self._offsets[lane]
            cost = (2 * dots[own] - row_square - square / size) / (size - 1)
            cost += ROUNDING * (row_square + square / size / size)
        else:
            # sqrt(q + d) - sqrt(q) is written d / (sqrt(q + d) + sqrt(q)), which does not cancel.
            dc_growth(cpu.avx2, dots, &self._factors[0], &self._offsets[0], self.table.width, gains)
            step = 2 * <double>dots[own] - 1
            cost = step / (sqrt(max(square - step, 0)) + self._factors[own] + 1e-30) + ROUNDING
        gains[own] = -INFINITY
        best_out[0] = dc_best(cpu.avx2, gains, self.table.width)
        return <float>min(cost - gains[best_out[0]], 3e38)

    cdef inline void _move(self, Py_ssize_t doc, Py_ssize_t cluster) noexcept nogil:
        if self._labels[doc] >= 0:
            self._change(doc, self._labels[doc], -1)
        if cluster >= 0:
            self._change(doc, cluster, 1)
        self._labels[doc] = <int32_t>cluster

    cdef inline void _change(self, Py_ssize_t doc, Py_ssize_t cluster, int sign) noexcept nogil:
        cdef double change = self.table.add(row_of(self.rows, doc), cluster, sign)
        cdef double square = max(self._squares[cluster] + change, 0)
        cdef int64_t size = self._sizes[cluster] + sign
        self._squares[cluster], self._sizes[cluster] = square, size
        self._factors[cluster] = <float>(1.0 / (size + 1) if self.euclidean else sqrt(square))
        if size == 0:
            self._offsets[cluster] = -INFINITY
        else:
            self._offsets[cluster] = <float>(-square / size / (size + 1)) if self.euclidean else 0
