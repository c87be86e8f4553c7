"""Soft clustering in which each document is judged by the other documents only.

A cluster with sum S and mass N (the total of S) gives term w the probability (S[w] + m p[w]) / (N + m),
where p is the collection's distribution and m = borrowed * N + floor. A document's *fit* to a cluster is
the mean, over its terms, of log2 of that probability over p[w], with its own share taken out of S and N.
"""

cimport cython
from libc.math cimport INFINITY, fabsf
from libc.stdint cimport int32_t

from docclust._core.simd cimport cpu
from docclust._core.simd.lanes cimport dc_best, dc_lift, dc_logs, dc_powers, dc_spread, dc_top
from docclust._core.sparse.rows cimport Row, Rows, row_of

import numpy as np

# Shares that would change by less than this stay as they are, which saves writing to the sums.
cdef float SETTLED = 0.02
# A document that wants its cluster more than all the others together by this factor is sure of it.
cdef float SURE = 1000


@cython.final
cdef class Mixture:
    """`shares[doc]` says how the document divides among the clusters. `table` holds their sums, by term."""

    cdef Rows rows
    cdef readonly object shares
    cdef float[:, ::1] _shares, table
    cdef const float[::1] rarities  # 1 / p
    cdef double[::1] masses, sizes
    cdef float[::1] barred, row_rarities
    cdef float[:, ::1] lanes
    cdef unsigned char[::1] sure
    cdef float borrowed, floor
    cdef Py_ssize_t n_clusters, width

    def __init__(self, Rows rows, const int32_t[::1] labels, Py_ssize_t n_clusters, float[:, ::1] table,
                 const float[::1] rarities, float borrowed, float floor):
        self.rows, self.table, self.rarities = rows, table, rarities
        self.borrowed, self.floor, self.n_clusters, self.width = borrowed, floor, n_clusters, table.shape[1]
        self._shares = self.shares = np.zeros((rows.n_rows, self.width), np.float32)
        self.masses, self.sizes = np.zeros(self.width), np.zeros(self.width)
        self.barred, self.lanes = np.zeros(self.width, np.float32), np.empty((5, self.width), np.float32)
        self.sure = np.zeros(rows.n_rows, np.uint8)
        cdef Py_ssize_t doc, cluster, longest = 1
        cdef Row row
        with nogil:
            for doc in range(rows.n_rows):
                row, cluster = row_of(rows, doc), labels[doc]
                longest = max(longest, row.size)
                self._shares[doc, cluster] = 1
                self.masses[cluster] += _mass(row)
                self.sizes[cluster] += 1
            for cluster in range(self.width):
                self.barred[cluster] = 0 if self.sizes[cluster] else -INFINITY
        self.row_rarities = np.empty(longest, np.float32)

    def mean_lead(self, Py_ssize_t step):
        """By how much a document's best fit leads its second best, averaged over every `step`-th one."""
        cdef Py_ssize_t doc = 0, best, count = 0
        cdef float* fits = &self.lanes[0, 0]
        cdef double total = 0
        with nogil:
            while doc < self.rows.n_rows:
                self._fit(doc)
                best = dc_best(cpu.avx2, fits, self.width)
                total += fits[best]
                fits[best] = -INFINITY
                total -= dc_top(cpu.avx2, fits, self.width)
                doc += step
                count += 1
        return total / count

    def sweep(self, float sharpness, Py_ssize_t start, Py_ssize_t stop, bint everyone=True):
        """Give each of documents [start, stop) shares in proportion to size * 2 ** (sharpness * fit).

        Return the total of their best fits. Without `everyone`, those that were sure last time are skipped.
        """
        cdef Py_ssize_t doc, lane
        cdef float* scores = &self.lanes[0, 0]
        cdef float* log_sizes = &self.lanes[3, 0]
        cdef double total = 0
        with nogil:
            for doc in range(start, stop):
                if self.sure[doc] and not everyone:
                    continue
                self._fit(doc)
                total += dc_top(cpu.avx2, scores, self.width)
                for lane in range(self.width):
                    scores[lane] = sharpness * scores[lane] + log_sizes[lane]
                dc_powers(cpu.avx2, scores, self.width, dc_top(cpu.avx2, scores, self.width))
                self._share_out(doc, scores)
        return total

    cdef inline void _fit(self, Py_ssize_t doc) noexcept nogil:
        """Leave the fits in lanes[0], and log2 of the clusters' sizes without this document in lanes[3]."""
        cdef Row row = row_of(self.rows, doc)
        cdef float* shares = &self._shares[doc, 0]
        cdef float* fits = &self.lanes[0, 0]
        cdef float* scales = &self.lanes[1, 0]
        cdef float* unseen = &self.lanes[2, 0]
        cdef float* sizes = &self.lanes[3, 0]
        cdef float others, mass = _mass(row)
        cdef Py_ssize_t lane, entry
        for entry in range(row.size):
            self.row_rarities[entry] = self.rarities[row.indices[entry]]
            cpu.prefetch(&self.table[row.indices[entry], 0])
            cpu.prefetch(&self.table[row.indices[entry], min(self.width - 1, 23)])
        for lane in range(self.width):
            others = fabsf(<float>self.masses[lane] - shares[lane] * mass)
            scales[lane] = 1 / (self.borrowed * others + self.floor)
            unseen[lane] = 1 + others * scales[lane]
            sizes[lane] = fabsf(<float>self.sizes[lane] - shares[lane]) + <float>0.5
        dc_logs(cpu.avx2, unseen, 2 * self.width)  # and `sizes`, which follows it
        for lane in range(0, self.width, 8):
            dc_lift(cpu.avx2, row.data, row.indices, row.size, &self.row_rarities[0], &self.table[0, lane],
                    self.width, shares + lane, scales + lane, fits + lane)
        mass = 1 / mass
        for lane in range(self.width):
            fits[lane] = fits[lane] * mass - unseen[lane] + self.barred[lane]

    cdef inline void _share_out(self, Py_ssize_t doc, const float* weights) noexcept nogil:
        cdef Row row = row_of(self.rows, doc)
        cdef float* shares = &self._shares[doc, 0]
        cdef float* changes = &self.lanes[4, 0]
        cdef float sums[8]
        cdef float mass, scale = 0
        cdef Py_ssize_t first, lane
        cdef int changed = 0
        for lane in range(8):
            sums[lane] = 0
        for first in range(0, self.width, 8):
            for lane in range(8):
                sums[lane] += weights[first + lane]
        for lane in range(8):
            scale += sums[lane]
        self.sure[doc] = (scale - 1) * SURE < 1  # the largest weight is 1
        scale = 1 / scale
        for lane in range(self.width):
            changes[lane] = weights[lane] * scale - shares[lane]
            changed |= fabsf(changes[lane]) > SETTLED
        if not changed:
            return
        mass = _mass(row)
        for first in range(0, self.width, 8):
            changed = 0
            for lane in range(first, first + 8):
                changed |= changes[lane] != 0
            if changed:
                dc_spread(cpu.avx2, row.data, row.indices, row.size, changes + first, &self.table[0, first],
                          self.width)
                for lane in range(first, first + 8):
                    shares[lane] += changes[lane]
                    self.masses[lane] += mass * changes[lane]
                    self.sizes[lane] += changes[lane]

    def overlaps(self):
        """Clusters by clusters: the total over documents of the product of their two shares."""
        overlaps = np.zeros((self.n_clusters, self.n_clusters))
        cdef double[:, ::1] out = overlaps
        cdef Py_ssize_t doc, a, b
        with nogil:
            for doc in range(self.rows.n_rows):
                for a in range(self.n_clusters):
                    if self._shares[doc, a] > 1e-4:
                        for b in range(self.n_clusters):
                            out[a, b] += self._shares[doc, a] * self._shares[doc, b]
        return overlaps


cdef inline float _mass(Row row) noexcept nogil:
    cdef Py_ssize_t entry
    cdef float total = 0
    for entry in range(row.size):
        total += row.data[entry]
    return total
