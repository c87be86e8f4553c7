"""Greedy best-pair merging by the generic algorithm, with one subclass for each source of similarities.

The algorithm is from Müllner (2011), "Modern hierarchical, agglomerative clustering algorithms". Here a pair
of clusters is owned by the younger of the two, or by the lower at equal age. A cluster's priority is the
similarity of the best pair that it owns. A merge only takes pairs away from older clusters, so their
priorities stay upper bounds, and are corrected when they reach the top of the queue. A growing hub is always
the youngest, so it costs one search per merge and not one per neighbour.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, pow, sqrt
from libc.stdint cimport INT32_MAX, int32_t, int64_t
from libc.string cimport memmove

from docclust._core.hierarchy.lance_williams cimport (
    CENTROID, GROUP_AVERAGE, WARD, Merge, Method, lance_williams,
)
from docclust._core.simd cimport cpu
from docclust._core.simd.pair_simd cimport clip_cosine, dc_find_above

import numpy as np

CRITERIA = ("spherical", "euclidean", "affinity", "relative")
cdef enum:
    SPHERICAL, EUCLIDEAN, AFFINITY, RELATIVE

cdef enum:
    # Every step down a column is a cache miss, so the entry this many rows ahead is prefetched.
    PREFETCH_ROWS = 32
    # The similarities that are read between two checks for Ctrl-C.
    SIGNAL_INTERVAL = 1 << 21


cdef class Merger:
    """The priority queue and the main loop. A subclass implements `_find_nearest` and `_merge`."""

    cdef Py_ssize_t n_clusters, n_active, n_leaves, clock
    cdef readonly Py_ssize_t n_steps
    # The clusters that still exist, ascending. Valid padding follows them, for the prefetches.
    cdef int32_t[::1] active
    # The time at which each cluster formed, or INT32_MAX once it is gone.
    cdef int32_t[::1] formed_at
    # The other end of the pair that gave each cluster its priority, or -1 before its first search.
    cdef int32_t[::1] nearest
    cdef double[::1] priorities
    cdef int64_t[::1] tie_breakers
    # A tournament tree: node i holds the best cluster under it, and cluster c is node n_leaves + c.
    cdef int32_t[::1] winners

    def __init__(self, Py_ssize_t n_clusters):
        cdef Py_ssize_t node
        self.n_clusters = self.n_active = n_clusters
        self.n_leaves = 1 << int(n_clusters - 1).bit_length()
        self.active = np.arange(n_clusters + PREFETCH_ROWS, dtype=np.int32) % max(n_clusters, 1)
        self.formed_at, self.nearest = np.zeros(n_clusters, np.int32), np.full(n_clusters, -1, np.int32)
        self.tie_breakers = np.arange(self.n_leaves, dtype=np.int64)
        self.priorities = np.full(self.n_leaves, -np.inf)
        self.priorities[:n_clusters] = INFINITY
        self.winners = np.arange(-self.n_leaves, self.n_leaves, dtype=np.int32)
        for node in range(self.n_leaves - 1, 0, -1):
            self.winners[node] = self.winners[2 * node]

    def run(self, Py_ssize_t n_merges):
        """Return the pairs (absorbed, kept) and the similarities of the merges. The lower cluster is kept."""
        result = np.empty((n_merges, 2), np.int32), np.empty(n_merges)
        cdef int32_t[:, ::1] pairs = result[0]
        cdef double[::1] similarities = result[1]
        cdef Py_ssize_t owner, other, kept, absorbed, n_done = 0
        cdef Py_ssize_t steps_per_check = SIGNAL_INTERVAL // (self.n_clusters + 1) + 1
        with nogil:
            while n_done < n_merges:
                self.n_steps += 1
                if self.n_steps % steps_per_check == 0:
                    with gil:
                        PyErr_CheckSignals()
                owner = self.winners[1]
                if self.priorities[owner] == -INFINITY:
                    raise ValueError("The clusters cannot be merged: their products are not finite.")
                other = self.nearest[owner]
                if other < 0 or self.formed_at[other] > self.formed_at[owner]:
                    self._find_nearest(owner)
                    continue
                kept, absorbed = min(owner, other), max(owner, other)
                pairs[n_done, 0], pairs[n_done, 1] = absorbed, kept
                similarities[n_done] = self.priorities[owner]
                n_done += 1
                self._remove(absorbed)
                self._make_youngest(kept)
                self._merge(kept, absorbed)
        return result

    cdef int _find_nearest(self, Py_ssize_t cluster) except -1 nogil:
        """Queue the cluster by the best pair that it owns."""
        raise NotImplementedError

    cdef int _merge(self, Py_ssize_t kept, Py_ssize_t absorbed) except -1 nogil:
        """Turn `kept` into the union of the two, and queue it."""
        raise NotImplementedError

    @cython.final
    cdef inline bint _owns(self, Py_ssize_t cluster, Py_ssize_t other) noexcept nogil:
        if self.formed_at[cluster] == self.formed_at[other]:
            return cluster < other
        return self.formed_at[cluster] > self.formed_at[other]

    @cython.final
    cdef void _queue(self, Py_ssize_t cluster, Py_ssize_t nearest, double priority,
                     int64_t tie_breaker) noexcept nogil:
        """Set a cluster's priority. Of equal priorities, that with the lower `tie_breaker` comes first."""
        cdef Py_ssize_t rival, winner = cluster, node = self.n_leaves + cluster
        self.nearest[cluster] = nearest
        self.priorities[cluster] = priority
        self.tie_breakers[cluster] = tie_breaker
        while node > 1:
            rival = self.winners[node ^ 1]
            if self.priorities[rival] > priority or (
                self.priorities[rival] == priority and self.tie_breakers[rival] < self.tie_breakers[winner]
            ):
                winner, priority = rival, self.priorities[rival]
            node //= 2
            self.winners[node] = winner

    @cython.final
    cdef void _make_youngest(self, Py_ssize_t cluster) noexcept nogil:
        self.clock += 1
        self.formed_at[cluster] = self.clock

    @cython.final
    cdef void _remove(self, Py_ssize_t cluster) noexcept nogil:
        cdef Py_ssize_t at = 0, step = self.n_leaves
        while step:  # a binary search
            if at + step < self.n_active and self.active[at + step] <= cluster:
                at += step
            step //= 2
        self.n_active -= 1
        memmove(&self.active[at], &self.active[at + 1], (self.n_active - at) * sizeof(int32_t))
        self.formed_at[cluster] = INT32_MAX
        self._queue(cluster, -1, -INFINITY, cluster)


cdef class _LinkageMerger(Merger):
    """Clusters of unit rows under one of the six linkages. `squared_norms` are those of their sums."""

    cdef Method method
    cdef float[::1] sizes
    cdef double[::1] squared_norms
    # For group-average linkage, the total similarity of the ordered pairs inside each cluster.
    cdef float[::1] inner_totals
    # For centroid linkage, 1 over the norm of each cluster's mean, or 0 if its rows cancel out.
    cdef float[::1] inverse_norms

    def __init__(self, int method, sizes, squared_norms):
        cdef Py_ssize_t cluster
        super().__init__(len(sizes))
        self.method = <Method>method
        self.sizes, self.squared_norms = np.array(sizes, np.float32), np.array(squared_norms, np.float64)
        self.inner_totals, self.inverse_norms = np.zeros((2, len(sizes)), np.float32)
        for cluster in range(self.n_clusters):
            self._summarize(cluster)
            # Searches rely on the similarity of two clusters of age 0 being their entry itself.
            if method >= GROUP_AVERAGE and self.sizes[cluster] > 1:
                self._make_youngest(cluster)

    @cython.final
    cdef void _summarize(self, Py_ssize_t cluster) noexcept nogil:
        cdef double squared_norm = self.squared_norms[cluster], size = self.sizes[cluster]
        self.inner_totals[cluster] = squared_norm - size
        self.inverse_norms[cluster] = size / sqrt(squared_norm) if squared_norm > 1e-6 else 0

    @cython.final
    cdef void _add(self, Py_ssize_t kept, Py_ssize_t absorbed, double mean_product) noexcept nogil:
        cdef double cross_term = 2 * mean_product * self.sizes[kept] * self.sizes[absorbed]
        self.squared_norms[kept] += self.squared_norms[absorbed] + cross_term
        self.sizes[kept] += self.sizes[absorbed]
        self._summarize(kept)

    @cython.final
    cdef inline float _similarity(self, Py_ssize_t a, Py_ssize_t b, float entry) noexcept nogil:
        cdef float size, total
        if self.method == CENTROID:
            return clip_cosine(entry * self.inverse_norms[a] * self.inverse_norms[b])
        if self.method == GROUP_AVERAGE:
            size = self.sizes[a] + self.sizes[b]
            entry *= 2 * self.sizes[a] * self.sizes[b]
            total = self.inner_totals[a] + self.inner_totals[b] + entry
            return clip_cosine(total / (size * (size - 1)))
        return entry


@cython.final
cdef class CondensedMerger(_LinkageMerger):
    """Merges on a condensed matrix, which it overwrites. Entry (i, j), i < j, is data[row_starts[i] + j]."""

    cdef float[::1] data
    cdef const int64_t[::1] row_starts

    def __init__(self, int method, sizes, squared_norms, float[::1] data, const int64_t[::1] row_starts):
        super().__init__(method, sizes, squared_norms)
        self.data, self.row_starts = data, row_starts

    cdef int _find_nearest(self, Py_ssize_t cluster) except -1 nogil:
        cdef Py_ssize_t at, other = cluster, nearest = -1
        cdef const float* data = &self.data[0]
        cdef const float* row = data + self.row_starts[cluster]
        cdef float entry, similarity, best = -INFINITY
        if self.formed_at[cluster] == 0:
            # All the pairs that it owns lie in its own row.
            while True:
                other = dc_find_above(cpu.avx2, row, other + 1, self.n_clusters, best)
                if other == self.n_clusters:
                    break
                if self.formed_at[other] == 0:
                    best, nearest = row[other], other
        else:
            for at in range(self.n_active):
                other = self.active[at]
                if other < cluster:
                    cpu.prefetch(data + self.row_starts[self.active[at + PREFETCH_ROWS]] + cluster)
                    entry = data[self.row_starts[other] + cluster]
                elif other > cluster:
                    entry = row[other]
                else:
                    continue
                similarity = self._similarity(cluster, other, entry)
                if similarity > best and self._owns(cluster, other):
                    best, nearest = similarity, other
        self._queue(cluster, nearest, best, cluster)
        return 0

    cdef int _merge(self, Py_ssize_t kept, Py_ssize_t absorbed) except -1 nogil:
        cdef Py_ssize_t at, other, nearest = -1
        cdef const int32_t* active = &self.active[0]
        cdef const int64_t* row_starts = &self.row_starts[0]
        cdef float* data = &self.data[0]
        cdef float* kept_row = data + row_starts[kept]
        cdef float* absorbed_row = data + row_starts[absorbed]
        cdef float* row_ahead
        cdef float* entry
        cdef float to_absorbed, similarity, best = -INFINITY
        cdef Method method = self.method
        cdef Merge merge = Merge(self.sizes[kept], self.sizes[absorbed], kept_row[absorbed])
        self._add(kept, absorbed, merge.a_to_b)
        for at in range(self.n_active):
            other = active[at]
            if other == kept:
                continue
            entry = kept_row + other
            if other > absorbed:
                to_absorbed = absorbed_row[other]
            else:
                row_ahead = data + row_starts[active[at + PREFETCH_ROWS]]
                cpu.prefetch(row_ahead + absorbed)
                to_absorbed = data[row_starts[other] + absorbed]
                if other < kept:
                    cpu.prefetch(row_ahead + kept)
                    entry = data + row_starts[other] + kept
            entry[0] = lance_williams(method, merge, entry[0], to_absorbed, self.sizes[other])
            similarity = self._similarity(kept, other, entry[0])
            if similarity > best:
                best, nearest = similarity, other
        self._queue(kept, nearest, best, kept)
        return 0


@cython.final
cdef class MatrixFreeMerger(_LinkageMerger):
    """Merges on rows of the matrix that are computed when needed.

    `source.row(cluster)` gives the products of a cluster's mean with every mean. `source.merge(kept,
    absorbed)` merges two clusters, and returns the product of their means. `nearest` and `similarities` are
    the result of a first search.
    """

    cdef object source

    def __init__(self, int method, sizes, squared_norms, source, const int32_t[::1] nearest,
                 const float[::1] similarities):
        cdef Py_ssize_t cluster
        super().__init__(method, sizes, squared_norms)
        self.source = source
        for cluster in range(self.n_clusters):
            if self.formed_at[cluster] == 0:
                self._queue(cluster, nearest[cluster], similarities[cluster], cluster)

    cdef int _find_nearest(self, Py_ssize_t cluster) except -1 with gil:
        cdef const double[::1] products = self.source.row(cluster)
        cdef Py_ssize_t at, other, nearest = -1
        cdef float similarity, best = -INFINITY
        for at in range(self.n_active):
            other = self.active[at]
            if self.method == WARD:
                similarity = self._ward_similarity(cluster, other, products[other])
            else:
                similarity = self._similarity(cluster, other, products[other])
            if similarity > best and self._owns(cluster, other):
                best, nearest = similarity, other
        self._queue(cluster, nearest, best, cluster)
        return 0

    cdef int _merge(self, Py_ssize_t kept, Py_ssize_t absorbed) except -1 with gil:
        self._add(kept, absorbed, self.source.merge(kept, absorbed))
        return self._find_nearest(kept)

    cdef inline float _ward_similarity(self, Py_ssize_t a, Py_ssize_t b, double product) noexcept nogil:
        """`to_ward` for one pair, in double precision because large clusters magnify its rounding."""
        cdef double size_a = self.sizes[a], size_b = self.sizes[b]
        cdef double squared_norms = self.squared_norms[a] / size_a**2 + self.squared_norms[b] / size_b**2
        return min(1 - (squared_norms - 2 * product) / (1 / size_a + 1 / size_b), 1)


@cython.final
cdef class GramMerger(Merger):
    """Merges on the Gram matrix of the clusters' sums, by one of `CRITERIA`. It overwrites both arrays.

    Only the upper triangle is read. The lowest pair wins a tie, and clusters of size 0 take no part.
    """

    cdef int criterion
    cdef double size_power
    cdef double[:, ::1] gram
    # A cluster's objective is its term in the objective of spherical or Euclidean k-means. For the relative
    # criterion, it is the cluster's size times the root of the mean similarity within it.
    cdef double[::1] sizes, squared_norms, objectives

    def __init__(self, int criterion, double[::1] sizes, double[:, ::1] gram, double size_power=1):
        cdef Py_ssize_t cluster
        super().__init__(sizes.shape[0])
        self.criterion, self.sizes, self.gram, self.size_power = criterion, sizes, gram, size_power
        self.squared_norms, self.objectives = np.empty((2, self.n_clusters))
        for cluster in range(self.n_clusters):
            self._set_squared_norm(cluster, gram[cluster, cluster])
            if not sizes[cluster] > 0:
                self._remove(cluster)

    cdef inline double _objective(self, double squared_norm, double size) noexcept nogil:
        if self.criterion == RELATIVE:
            return size * sqrt(max(squared_norm / (size * (size - 1)), 1e-6)) if size > 1 else 1
        return sqrt(max(squared_norm, 0)) if self.criterion == SPHERICAL else squared_norm / size

    cdef inline void _set_squared_norm(self, Py_ssize_t cluster, double squared_norm) noexcept nogil:
        self.squared_norms[cluster] = max(squared_norm, 0)
        self.objectives[cluster] = self._objective(self.squared_norms[cluster], self.sizes[cluster])

    cdef inline double _union_squared_norm(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        return self.squared_norms[a] + self.squared_norms[b] + 2 * self.gram[a, b]

    cdef inline double _gain(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        cdef double objective, similarity, size
        if self.criterion == RELATIVE:
            similarity = min(self.gram[a, b] / (self.objectives[a] * self.objectives[b]), 1)
            size = self.sizes[a] * self.sizes[b] / (self.sizes[a] + self.sizes[b])
            # Among clusters that cannot be told apart, the smallest merge first.
            return (similarity - 1.02) * pow(size, self.size_power)
        if self.criterion == AFFINITY:
            return self.gram[a, b] / (self.sizes[a] * self.sizes[b])
        objective = self._objective(self._union_squared_norm(a, b), self.sizes[a] + self.sizes[b])
        return objective - self.objectives[a] - self.objectives[b]

    cdef int _find_nearest(self, Py_ssize_t cluster) except -1 nogil:
        cdef Py_ssize_t at, other, nearest = -1
        cdef double gain, best = -INFINITY
        for at in range(self.n_active):
            other = self.active[at]
            if self._owns(cluster, other):
                gain = self._gain(min(cluster, other), max(cluster, other))
                if gain > best:
                    best, nearest = gain, other
        self._queue(cluster, nearest, best, min(cluster, nearest) * self.n_clusters + max(cluster, nearest))
        return 0

    cdef int _merge(self, Py_ssize_t kept, Py_ssize_t absorbed) except -1 nogil:
        cdef Py_ssize_t at, other
        cdef double to_absorbed
        self.sizes[kept] += self.sizes[absorbed]
        self._set_squared_norm(kept, self._union_squared_norm(kept, absorbed))
        for at in range(self.n_active):
            other = self.active[at]
            if other != kept:
                to_absorbed = self.gram[min(absorbed, other), max(absorbed, other)]
                self.gram[min(kept, other), max(kept, other)] += to_absorbed
        return self._find_nearest(kept)
