"""Rounds of merges between clusters that are each other's nearest, on a triangle of similarities.

Entry (i, j), i < j, is values[starts[i] + j]. In a round, the union of a and b, a < b, is built in slot b.
Then the rows that go are only read, and each row that stays is rewritten in place by one task.
"""

cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, int64_t

from docclust._core.simd cimport cpu
from docclust._core.hierarchy.linkages cimport Merge, Method, merged_entry
from docclust._core.simd.pair_simd cimport dc_compact, dc_find_above, dc_raise

import numpy as np


cdef inline void _note_row(const float* row, Py_ssize_t slot, Py_ssize_t n_slots, float* best) noexcept nogil:
    cdef Py_ssize_t other = slot
    dc_raise(cpu.avx2, row + slot + 1, n_slots - slot - 1, best + slot + 1)
    while True:
        other = dc_find_above(cpu.avx2, row, other + 1, n_slots, best[slot])
        if other == n_slots:
            return
        best[slot] = row[other]


def largest_entries(const float[::1] values, const int64_t[::1] starts, Py_ssize_t start, Py_ssize_t stop):
    """Return each slot's largest entry among those in rows [start, stop)."""
    result = np.full(starts.shape[0], -INFINITY, np.float32)
    cdef float[::1] best = result
    cdef Py_ssize_t slot
    with nogil:
        for slot in range(start, stop):
            _note_row(&values[0] + starts[slot], slot, starts.shape[0], &best[0])
    return result


def pair_off(const float[::1] values, const int64_t[::1] starts, const float[::1] best):
    """Return disjoint pairs (a, b), a < b, ascending in b, whose entry is the largest of both.

    Such slots have equal `best`, so only those are compared. Tied clusters pair off all at once.
    """
    cdef int64_t[::1] order = np.argsort(best, kind="stable").astype(np.int64, copy=False)
    partners = np.full(best.shape[0], -1, np.int64)
    cdef int64_t[::1] lower = partners
    cdef Py_ssize_t at, later, a, b
    with nogil:
        for at in range(order.shape[0]):
            a = order[at]
            if lower[a] >= 0:
                continue
            for later in range(at + 1, order.shape[0]):
                b = order[later]
                if best[b] != best[a]:
                    break
                if lower[b] < 0 and values[starts[a] + b] == best[a]:
                    lower[b] = a
                    break
    higher = np.flatnonzero(partners >= 0)
    return np.column_stack([partners[higher], higher])


cdef struct Pair:
    int64_t start_a
    int32_t a, b
    Merge merge


@cython.final
cdef class Round:
    """Merges the `pairs` from `pair_off`. `starts` gives the new rows of the slots that stay."""

    cdef Method method
    cdef float[::1] values
    cdef const float[::1] sizes
    cdef const int64_t[::1] old_starts
    cdef int32_t[::1] ranks, kept_slots
    cdef Pair* pairs
    cdef Py_ssize_t n_pairs
    cdef object _memory
    cdef readonly object starts

    def __init__(self, int method, float[::1] values, const int64_t[::1] starts, const float[::1] sizes,
                 const int64_t[:, ::1] pairs):
        cdef Py_ssize_t at, a, b
        cdef unsigned char[::1] memory = np.empty((pairs.shape[0] + 1) * sizeof(Pair), np.uint8)
        self.method, self.values, self.old_starts, self.sizes = <Method>method, values, starts, sizes
        self._memory, self.pairs, self.n_pairs = memory, <Pair*>&memory[0], pairs.shape[0]
        stays = np.ones(starts.shape[0] + 1, np.int32)
        cdef int32_t[::1] stays_view = stays
        for at in range(self.n_pairs):
            a, b = pairs[at, 0], pairs[at, 1]
            self.pairs[at] = Pair(starts[a], a, b, Merge(sizes[a], sizes[b], values[starts[a] + b]))
            stays_view[a] = 0
        self.ranks = np.cumsum(stays, dtype=np.int32) - stays
        kept = np.flatnonzero(stays[:starts.shape[0]])
        self.kept_slots = np.concatenate([kept, np.zeros(8, np.int32)], dtype=np.int32)
        # A row's first entry stays at its address.
        self.starts = np.asarray(starts)[kept] + kept - np.arange(len(kept))

    def rewrite(self, Py_ssize_t start, Py_ssize_t stop):
        """Make the new rows [start, stop), and return what `largest_entries` would for them."""
        cdef Py_ssize_t new_slot, slot, later = 0, n_slots = self.old_starts.shape[0]
        cdef Py_ssize_t n_kept = n_slots - self.n_pairs
        result = np.full(n_kept, -INFINITY, np.float32)
        cdef float[::1] best = result
        cdef float* row
        cdef float* new_row
        with nogil:
            for new_slot in range(start, stop):
                slot = self.kept_slots[new_slot]
                row = &self.values[0] + self.old_starts[slot]
                new_row = row + slot - new_slot
                while later < self.n_pairs and self.pairs[later].b < slot:
                    later += 1
                if later < self.n_pairs and self.pairs[later].b == slot:
                    self._update_union(row, later)
                else:
                    self._update_bystander(row, slot, later)
                dc_compact(cpu.avx2, row, slot + 1, n_slots, &self.ranks[0], &self.kept_slots[0], new_row)
                _note_row(new_row, new_slot, n_kept, &best[0])
        return result

    cdef inline void _update_bystander(self, float* row, Py_ssize_t slot, Py_ssize_t later) noexcept nogil:
        """Update the entries with the unions from number `later` on, which are those after `slot`."""
        cdef const float* values = &self.values[0]
        cdef int64_t start = self.old_starts[slot], where
        cdef float size = self.sizes[slot]
        cdef Method method = self.method
        cdef Py_ssize_t at
        cdef Pair pair
        for at in range(later, self.n_pairs):
            pair = self.pairs[at]
            where = _entry(start, slot, pair.start_a, pair.a)
            row[pair.b] = merged_entry(method, pair.merge, values[where], row[pair.b], size)

    cdef inline void _update_union(self, float* row, Py_ssize_t number) noexcept nogil:
        """Merge in the partner's row, and then update the entries with later unions."""
        cdef const float* values = &self.values[0]
        cdef const float* sizes = &self.sizes[0]
        cdef Pair pair, own = self.pairs[number]
        cdef const float* partner = values + own.start_a
        cdef float to_a, size = own.merge.size_a + own.merge.size_b
        cdef Method method = self.method
        cdef Py_ssize_t at, other
        for other in range(own.b + 1, self.old_starts.shape[0]):
            row[other] = merged_entry(method, own.merge, partner[other], row[other], sizes[other])
        for at in range(number + 1, self.n_pairs):
            pair = self.pairs[at]
            if pair.a > own.b:
                to_a = row[pair.a]
            else:
                to_a = values[_entry(own.start_a, own.a, pair.start_a, pair.a)]
                to_a = merged_entry(method, own.merge, to_a, values[pair.start_a + own.b], pair.merge.size_a)
            row[pair.b] = merged_entry(method, pair.merge, to_a, row[pair.b], size)


cdef inline int64_t _entry(int64_t start_i, int64_t i, int64_t start_j, int64_t j) noexcept nogil:
    """Where the entry of two slots is, in either order."""
    cdef int64_t in_row_i = start_i + j, in_row_j = start_j + i
    return in_row_i if i < j else in_row_j
