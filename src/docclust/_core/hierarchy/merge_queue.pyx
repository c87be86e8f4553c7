"""The priority-queue merge loop, for all six linkages, on a triangle of similarities.

Entry (i, j), i < j, is values[starts[i] + j]. Each pair of clusters belongs to the younger of the two, or
to the lower slot at equal age. A cluster is queued by the closest pair that it owns. Merges only take pairs
away from older clusters, so their keys stay upper bounds, and are corrected when they reach the top.
A growing hub is always the youngest, so it costs one scan per merge and not one per neighbour.
"""

cimport cython
from libc.math cimport INFINITY, sqrt
from libc.stdint cimport int32_t, int64_t

from docclust._core.simd cimport cpu
from docclust._core.hierarchy.linkages cimport CENTROID, GROUP_AVERAGE, Merge, Method, merged_entry
from docclust._core.simd.pair_simd cimport dc_find_above, dc_settled

import numpy as np


cdef enum:
    GONE = 0x7FFFFFFF
    # Rows ahead of the walk down a column, in which every entry is a cache miss.
    LOOK_AHEAD = 32


@cython.final
cdef class MergeQueue:
    """Merges clusters of the given sizes, whose sums have the given squared lengths. Overwrites `values`."""

    cdef Method method
    cdef float[::1] values
    cdef const int64_t[::1] starts
    cdef float[::1] sizes, keys
    # A cluster's own part in its closeness to others: see `_closeness`.
    cdef float[::1] traits
    cdef double[::1] squares
    # The time at which each slot's cluster formed, or GONE. At time 0, closeness is the entry itself.
    cdef int32_t[::1] births
    # The other end of the pair that gave a slot its key, or -1 before its first scan.
    cdef int32_t[::1] nearest
    # The slots in use, ascending, and then LOOK_AHEAD valid ones.
    cdef int32_t[::1] live
    # A tournament: node i holds the slot with the best key under it, and slot s is node n_leaves + s.
    cdef int32_t[::1] winners
    cdef Py_ssize_t n_slots, n_live, n_leaves, clock
    # Entries read so far.
    cdef readonly int64_t work

    def __init__(self, int method, float[::1] values, const int64_t[::1] starts, sizes, squares):
        cdef Py_ssize_t slot, n = starts.shape[0]
        self.method, self.values, self.starts = <Method>method, values, starts
        self.n_slots = self.n_live = n
        self.n_leaves = 1 << int(n - 1).bit_length()
        self.sizes, self.squares = np.array(sizes, np.float32), np.array(squares, np.float64)
        self.traits, self.keys = np.zeros(n, np.float32), np.full(self.n_leaves, -np.inf, np.float32)
        self.births, self.nearest = np.zeros(n, np.int32), np.full(n, -1, np.int32)
        self.live = np.arange(n + LOOK_AHEAD, dtype=np.int32) % n
        self.winners = np.arange(-self.n_leaves, self.n_leaves, dtype=np.int32)
        for slot in range(n):
            self.keys[slot] = INFINITY
            self._set_trait(slot)
            if method >= GROUP_AVERAGE and self.sizes[slot] > 1:
                self.clock += 1
                self.births[slot] = self.clock
        for slot in range(self.n_leaves - 1, 0, -1):
            self._play(slot)

    def run(self, int64_t work, int32_t[:, ::1] pairs_out, float[::1] closeness_out):
        """Read about `work` more entries, and return whether one cluster is left.

        Merge m goes to row m, as the slot that it frees and the slot of the union.
        """
        cdef Py_ssize_t owner, other, done
        cdef int64_t limit = self.work + work
        with nogil:
            while self.n_live > 1 and self.work < limit:
                owner = self.winners[1]
                other = self.nearest[owner]
                if other < 0 or self.births[other] > self.births[owner]:
                    self._scan(owner)
                    continue
                done = self.n_slots - self.n_live
                pairs_out[done, 0], pairs_out[done, 1] = max(owner, other), min(owner, other)
                closeness_out[done] = self.keys[owner]
                self._merge(min(owner, other), max(owner, other))
        return self.n_live <= 1

    cdef inline void _play(self, Py_ssize_t node) noexcept nogil:
        cdef int32_t left = self.winners[2 * node], right = self.winners[2 * node + 1]
        # Strict ">" keeps the lowest slot on a tie.
        self.winners[node] = right if self.keys[right] > self.keys[left] else left

    cdef inline void _queue(self, Py_ssize_t slot, float key, Py_ssize_t nearest) noexcept nogil:
        cdef Py_ssize_t node = (self.n_leaves + slot) // 2
        self.keys[slot], self.nearest[slot] = key, nearest
        while node:
            self._play(node)
            node //= 2

    cdef inline void _set_trait(self, Py_ssize_t slot) noexcept nogil:
        cdef double square = self.squares[slot]
        if self.method == GROUP_AVERAGE:  # the total similarity of the ordered pairs inside
            self.traits[slot] = square - self.sizes[slot]
        elif self.method == CENTROID:  # 1 over the length of the mean, unless the rows cancel out
            self.traits[slot] = self.sizes[slot] / sqrt(square) if square > 1e-6 else 0

    cdef inline float _closeness(self, Py_ssize_t a, Py_ssize_t b, float entry) noexcept nogil:
        cdef float size
        if self.method == CENTROID:
            return dc_settled(entry * self.traits[a] * self.traits[b])
        if self.method == GROUP_AVERAGE:
            size = self.sizes[a] + self.sizes[b]
            entry *= 2 * self.sizes[a] * self.sizes[b]
            return dc_settled((self.traits[a] + self.traits[b] + entry) / (size * (size - 1)))
        return entry

    cdef void _scan(self, Py_ssize_t slot) noexcept nogil:
        """Queue a cluster by the closest pair that it owns."""
        cdef Py_ssize_t at, other = slot, nearest = -1
        cdef float* values = &self.values[0]
        cdef float* row = values + self.starts[slot]
        cdef float closeness, best = -INFINITY
        if self.births[slot] == 0:
            self.work += self.n_slots - slot
            while True:
                other = dc_find_above(cpu.avx2, row, other + 1, self.n_slots, best)
                if other == self.n_slots:
                    break
                if self.births[other] == 0:
                    best, nearest = row[other], other
        else:
            self.work += self.n_live
            for at in range(self.n_live):
                other = self.live[at]
                if other < slot:
                    cpu.prefetch(values + self.starts[self.live[at + LOOK_AHEAD]] + slot)
                    closeness = self._closeness(slot, other, values[self.starts[other] + slot])
                elif other > slot:
                    closeness = self._closeness(slot, other, row[other])
                else:
                    continue
                if closeness > best and self.births[other] < self.births[slot]:
                    best, nearest = closeness, other
        self._queue(slot, best, nearest)

    cdef void _merge(self, Py_ssize_t a, Py_ssize_t b) noexcept nogil:
        """Put the union of a and b, a < b, in slot a, where less of it lies in a column."""
        cdef Py_ssize_t at, other, nearest = -1, n_live = 0
        cdef float* values = &self.values[0]
        cdef float* row_a = values + self.starts[a]
        cdef float* row_b = values + self.starts[b]
        cdef float* ahead
        cdef float* to_a
        cdef int32_t* live = &self.live[0]
        cdef const int64_t* starts = &self.starts[0]
        cdef float to_b, closeness, best = -INFINITY
        cdef Method method = self.method
        cdef Merge merge = Merge(self.sizes[a], self.sizes[b], row_a[b])
        self.squares[a] += self.squares[b] + 2.0 * merge.between * merge.size_a * merge.size_b
        self.sizes[a] += self.sizes[b]
        self._set_trait(a)
        for at in range(self.n_live):
            other = live[at]
            live[n_live] = other
            n_live += other != b
            if other == a or other == b:
                continue
            if other > b:
                to_a, to_b = row_a + other, row_b[other]
            else:
                ahead = values + starts[live[at + LOOK_AHEAD]]
                cpu.prefetch(ahead + b)
                to_a, to_b = row_a + other, values[starts[other] + b]
                if other < a:
                    cpu.prefetch(ahead + a)
                    to_a = values + starts[other] + a
            to_a[0] = merged_entry(method, merge, to_a[0], to_b, self.sizes[other])
            closeness = self._closeness(a, other, to_a[0])
            if closeness > best:
                best, nearest = closeness, other
        self.work += 2 * n_live
        self.n_live = n_live
        self.clock += 1
        self.births[a], self.births[b] = self.clock, GONE
        self._queue(b, -INFINITY, -1)
        self._queue(a, best, nearest)
