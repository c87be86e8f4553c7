"""Incremental EM for a mixture of multinomials, with a leave-one-out E-step (Neal and Hinton, 1998).

A cluster with sum S and mass N (the total of S) gives term w the probability (S[w] + m p[w]) / (N + m). Here
p is the collection's distribution, and m = smoothing * N + mu, which combines Jelinek-Mercer and Dirichlet
smoothing. A document's score for a cluster is the mean, over its words, of log2 of that probability over
p[w]. The document's own part is taken out of S and N first, so that it cannot vouch for itself.
"""

cimport cython
from libc.math cimport INFINITY, fabsf
from libc.stdint cimport int32_t

from docclust._core.simd cimport cpu
from docclust._core.simd.lanes cimport dc_best, dc_lift, dc_logs, dc_powers, dc_spread, dc_top
from docclust._core.sparse.rows cimport Row, Rows, row_of

import numpy as np

# Responsibilities that would change by less than this stay as they are, which saves writing to the sums.
cdef float MIN_CHANGE = 0.02
# A document has converged once the odds for its best cluster exceed this.
cdef float MIN_ODDS = 1000


@cython.final
cdef class Mixture:
    """`responsibilities[doc]` is the posterior over the clusters. `table` holds their sums, by term."""

    cdef Rows rows
    cdef readonly object responsibilities
    cdef float[:, ::1] _responsibilities, table
    cdef const float[::1] inverse_probabilities  # 1 / p
    cdef double[::1] masses, sizes
    cdef float[::1] masks, row_inverses
    cdef float[:, ::1] buffers
    cdef unsigned char[::1] converged
    cdef float smoothing, mu
    cdef Py_ssize_t n_clusters, width

    def __init__(self, Rows rows, const int32_t[::1] labels, Py_ssize_t n_clusters, float[:, ::1] table,
                 const float[::1] inverse_probabilities, float smoothing, float mu):
        self.rows, self.table, self.inverse_probabilities = rows, table, inverse_probabilities
        self.smoothing, self.mu, self.n_clusters, self.width = smoothing, mu, n_clusters, table.shape[1]
        padded = np.zeros((rows.n_rows, self.width), np.float32)
        self._responsibilities, self.responsibilities = padded, padded[:, :n_clusters]
        self.masses, self.sizes = np.zeros(self.width), np.zeros(self.width)
        self.masks, self.buffers = np.zeros(self.width, np.float32), np.empty((5, self.width), np.float32)
        self.converged = np.zeros(rows.n_rows, np.uint8)
        cdef Py_ssize_t doc, cluster, longest = 1
        cdef Row row
        with nogil:
            for doc in range(rows.n_rows):
                row, cluster = row_of(rows, doc), labels[doc]
                longest = max(longest, row.size)
                self._responsibilities[doc, cluster] = 1
                self.masses[cluster] += _mass(row)
                self.sizes[cluster] += 1
            for cluster in range(self.width):
                self.masks[cluster] = 0 if self.sizes[cluster] else -INFINITY
        self.row_inverses = np.empty(longest, np.float32)

    def mean_margin(self, Py_ssize_t step):
        """By how much a document's best score leads its second best, averaged over every `step`-th one."""
        cdef Py_ssize_t doc = 0, best, count = 0
        cdef float* scores = &self.buffers[0, 0]
        cdef double total = 0
        with nogil:
            while doc < self.rows.n_rows:
                self._log_likelihoods(doc)
                best = dc_best(cpu.avx2, scores, self.width)
                total += scores[best]
                scores[best] = -INFINITY
                total -= dc_top(cpu.avx2, scores, self.width)
                doc += step
                count += 1
        return total / count

    def sweep(self, float inverse_temperature, Py_ssize_t start, Py_ssize_t stop, bint all_documents=True):
        """Update documents [start, stop): a responsibility is size * 2 ** (inverse_temperature * score).

        Return the total of their best scores. Without `all_documents`, those that have converged are skipped.
        """
        cdef Py_ssize_t doc, lane
        cdef float* scores = &self.buffers[0, 0]
        cdef float* log_sizes = &self.buffers[3, 0]
        cdef double total = 0
        with nogil:
            for doc in range(start, stop):
                if self.converged[doc] and not all_documents:
                    continue
                self._log_likelihoods(doc)
                total += dc_top(cpu.avx2, scores, self.width)
                for lane in range(self.width):
                    scores[lane] = inverse_temperature * scores[lane] + log_sizes[lane]
                dc_powers(cpu.avx2, scores, self.width, dc_top(cpu.avx2, scores, self.width))
                self._m_step(doc, scores)
        return total

    cdef inline void _log_likelihoods(self, Py_ssize_t doc) noexcept nogil:
        """Leave the scores in buffers[0], and log2 of the clusters' other members in buffers[3]."""
        cdef Row row = row_of(self.rows, doc)
        cdef float* responsibilities = &self._responsibilities[doc, 0]
        cdef float* scores = &self.buffers[0, 0]
        cdef float* scales = &self.buffers[1, 0]
        cdef float* log_norms = &self.buffers[2, 0]
        cdef float* sizes = &self.buffers[3, 0]
        cdef float others, mass = _mass(row)
        cdef Py_ssize_t lane, entry
        for entry in range(row.size):
            self.row_inverses[entry] = self.inverse_probabilities[row.indices[entry]]
            cpu.prefetch(&self.table[row.indices[entry], 0])
            cpu.prefetch(&self.table[row.indices[entry], min(self.width - 1, 23)])
        for lane in range(self.width):
            others = fabsf(<float>self.masses[lane] - responsibilities[lane] * mass)
            scales[lane] = 1 / (self.smoothing * others + self.mu)
            log_norms[lane] = 1 + others * scales[lane]
            sizes[lane] = fabsf(<float>self.sizes[lane] - responsibilities[lane]) + <float>0.5
        dc_logs(cpu.avx2, log_norms, 2 * self.width)  # and `sizes`, which follows it
        for lane in range(0, self.width, 8):
            dc_lift(cpu.avx2, row.data, row.indices, row.size, &self.row_inverses[0], &self.table[0, lane],
                    self.width, responsibilities + lane, scales + lane, scores + lane)
        mass = 1 / mass
        for lane in range(self.width):
            scores[lane] = scores[lane] * mass - log_norms[lane] + self.masks[lane]

    cdef inline void _m_step(self, Py_ssize_t doc, const float* weights) noexcept nogil:
        cdef Row row = row_of(self.rows, doc)
        cdef float* responsibilities = &self._responsibilities[doc, 0]
        cdef float* changes = &self.buffers[4, 0]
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
        self.converged[doc] = (scale - 1) * MIN_ODDS < 1  # the largest weight is 1
        scale = 1 / scale
        for lane in range(self.width):
            changes[lane] = weights[lane] * scale - responsibilities[lane]
            changed |= fabsf(changes[lane]) > MIN_CHANGE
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
                    responsibilities[lane] += changes[lane]
                    self.masses[lane] += mass * changes[lane]
                    self.sizes[lane] += changes[lane]

    def overlaps(self):
        """Clusters by clusters: the total over documents of the product of their two responsibilities."""
        overlaps = np.zeros((self.n_clusters, self.n_clusters))
        cdef double[:, ::1] out = overlaps
        cdef Py_ssize_t doc, a, b
        with nogil:
            for doc in range(self.rows.n_rows):
                for a in range(self.n_clusters):
                    if self._responsibilities[doc, a] > 1e-4:
                        for b in range(self.n_clusters):
                            out[a, b] += self._responsibilities[doc, a] * self._responsibilities[doc, b]
        return overlaps


cdef inline float _mass(Row row) noexcept nogil:
    cdef Py_ssize_t entry
    cdef float total = 0
    for entry in range(row.size):
        total += row.data[entry]
    return total
