"""Rounds of merges between reciprocal nearest neighbours, on a condensed matrix of similarities.

Entry (i, j), i < j, is data[row_starts[i] + j]. The union of a and b, a < b, is built in row b. So the rows
that go are only read, and each row that stays is rewritten in place by one task.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from docclust._core.hierarchy.lance_williams cimport Merge, Method, lance_williams
from docclust._core.simd cimport cpu
from docclust._core.simd.pair_simd cimport dc_compact, dc_find_above, dc_maximum

import numpy as np


cdef inline void _update_maxima(const float* row, Py_ssize_t cluster, Py_ssize_t n_clusters,
                                float* maxima) noexcept nogil:
    """Count each entry of the cluster's row toward the maximum of both of its ends."""
    cdef Py_ssize_t other = cluster
    dc_maximum(cpu.avx2, row + cluster + 1, n_clusters - cluster - 1, maxima + cluster + 1)
    while True:
        other = dc_find_above(cpu.avx2, row, other + 1, n_clusters, maxima[cluster])
        if other == n_clusters:
            return
        maxima[cluster] = row[other]


def row_maxima(const float[::1] data, const int64_t[::1] row_starts, Py_ssize_t start, Py_ssize_t stop):
    """Return each cluster's largest entry among those stored in rows [start, stop)."""
    result = np.full(row_starts.shape[0], -INFINITY, np.float32)
    cdef float[::1] maxima = result
    cdef Py_ssize_t cluster
    with nogil:
        for cluster in range(start, stop):
            _update_maxima(&data[0] + row_starts[cluster], cluster, row_starts.shape[0], &maxima[0])
    return result


def reciprocal_pairs(const float[::1] data, const int64_t[::1] row_starts, const float[::1] maxima):
    """Return disjoint pairs (a, b), a < b, ascending in b, whose entry is the maximum of both.

    Only clusters with equal maxima can form such a pair, so no others are compared.
    """
    cdef int64_t[::1] order = np.argsort(maxima, kind="stable").astype(np.int64, copy=False)
    result = np.full(maxima.shape[0], -1, np.int64)
    cdef int64_t[::1] lower_partners = result
    cdef Py_ssize_t at, later, a, b
    with nogil:
        for at in range(order.shape[0]):
            a = order[at]
            if lower_partners[a] >= 0:
                continue
            for later in range(at + 1, order.shape[0]):
                b = order[later]
                if maxima[b] != maxima[a]:
                    break
                if lower_partners[b] < 0 and data[row_starts[a] + b] == maxima[a]:
                    lower_partners[b] = a
                    break
    higher = np.flatnonzero(result >= 0)
    return np.column_stack([result[higher], higher])


cdef struct Pair:
    int64_t row_start_a
    int32_t a, b
    Merge merge


cdef inline int64_t _position(int64_t row_start_i, int64_t i, int64_t row_start_j, int64_t j) noexcept nogil:
    """The position in `data` of the entry of two clusters, given in either order."""
    cdef int64_t in_row_i = row_start_i + j, in_row_j = row_start_j + i
    return in_row_i if i < j else in_row_j


@cython.final
cdef class MergeRound:
    """Merges the `reciprocal_pairs`, and compacts the matrix. `row_starts` is that of the new matrix."""

    cdef readonly object row_starts
    cdef Method method
    cdef float[::1] data
    cdef const float[::1] sizes
    cdef const int64_t[::1] old_row_starts
    # The clusters that stay, and the number of them below each cluster, as `dc_compact` takes them.
    cdef int32_t[::1] kept, ranks
    cdef Py_ssize_t n_pairs
    cdef Pair* pairs
    cdef unsigned char[::1] pair_buffer

    def __init__(self, int method, float[::1] data, const int64_t[::1] row_starts, const float[::1] sizes,
                 const int64_t[:, ::1] pairs):
        cdef Py_ssize_t at, a, b
        self.method, self.data, self.old_row_starts, self.sizes = <Method>method, data, row_starts, sizes
        self.n_pairs = pairs.shape[0]
        self.pair_buffer = np.empty((self.n_pairs + 1) * sizeof(Pair), np.uint8)
        self.pairs = <Pair*>&self.pair_buffer[0]
        for at in range(self.n_pairs):
            a, b = pairs[at, 0], pairs[at, 1]
            self.pairs[at] = Pair(row_starts[a], a, b, Merge(sizes[a], sizes[b], data[row_starts[a] + b]))
        stays = np.ones(row_starts.shape[0], bool)
        stays[np.asarray(pairs)[:, 0]] = False
        kept = np.flatnonzero(stays)
        self.kept = np.concatenate([kept, np.zeros(8, np.int32)], dtype=np.int32)
        self.ranks = np.concatenate([[0], np.cumsum(stays)], dtype=np.int32)
        # The first entry of a row stays at its address.
        self.row_starts = np.asarray(row_starts)[kept] + kept - np.arange(len(kept))

    def rewrite(self, Py_ssize_t start, Py_ssize_t stop):
        """Make the new rows [start, stop), and return their `row_maxima`."""
        cdef Py_ssize_t new_id, cluster, next_pair = 0, n_clusters = self.old_row_starts.shape[0]
        cdef Py_ssize_t n_kept = n_clusters - self.n_pairs
        result = np.full(n_kept, -INFINITY, np.float32)
        cdef float[::1] maxima = result
        cdef float* row
        cdef float* new_row
        with nogil:
            for new_id in range(start, stop):
                cluster = self.kept[new_id]
                row = &self.data[0] + self.old_row_starts[cluster]
                while next_pair < self.n_pairs and self.pairs[next_pair].b < cluster:
                    next_pair += 1
                if next_pair < self.n_pairs and self.pairs[next_pair].b == cluster:
                    self._update_union(row, next_pair)
                else:
                    self._update_unmerged(row, cluster, next_pair)
                new_row = row + cluster - new_id
                dc_compact(cpu.avx2, row, cluster + 1, n_clusters, &self.ranks[0], &self.kept[0], new_row)
                _update_maxima(new_row, new_id, n_kept, &maxima[0])
        return result

    cdef inline void _update_unmerged(self, float* row, Py_ssize_t cluster,
                                      Py_ssize_t next_pair) noexcept nogil:
        """Update a cluster's entries with the unions after it, which are those from `next_pair` on."""
        cdef const float* data = &self.data[0]
        cdef int64_t row_start = self.old_row_starts[cluster]
        cdef float to_a, size = self.sizes[cluster]
        cdef Method method = self.method
        cdef Py_ssize_t at
        cdef Pair pair
        for at in range(next_pair, self.n_pairs):
            pair = self.pairs[at]
            to_a = data[_position(row_start, cluster, pair.row_start_a, pair.a)]
            row[pair.b] = lance_williams(method, pair.merge, to_a, row[pair.b], size)

    cdef inline void _update_union(self, float* row, Py_ssize_t own_pair) noexcept nogil:
        """Merge row a of a pair into its row b, and then update the entries with the later unions."""
        cdef const float* data = &self.data[0]
        cdef const float* sizes = &self.sizes[0]
        cdef Pair pair, own = self.pairs[own_pair]
        cdef const float* absorbed_row = data + own.row_start_a
        cdef float to_a, from_own_a, from_own_b, size = own.merge.size_a + own.merge.size_b
        cdef Method method = self.method
        cdef Py_ssize_t at, other
        for other in range(own.b + 1, self.old_row_starts.shape[0]):
            row[other] = lance_williams(method, own.merge, absorbed_row[other], row[other], sizes[other])
        for at in range(own_pair + 1, self.n_pairs):
            pair = self.pairs[at]
            if pair.a > own.b:
                to_a = row[pair.a]
            else:
                from_own_a = data[_position(own.row_start_a, own.a, pair.row_start_a, pair.a)]
                from_own_b = data[pair.row_start_a + own.b]
                to_a = lance_williams(method, own.merge, from_own_a, from_own_b, pair.merge.size_a)
            row[pair.b] = lance_williams(method, pair.merge, to_a, row[pair.b], size)
