"""Finds each row's nearest row in another group, in a tile of products or in a triangle."""

from libc.math cimport INFINITY, nextafterf
from libc.stdint cimport int32_t, int64_t

from docclust._core.simd cimport cpu
from docclust._core.simd.pair_simd cimport dc_find_above, dc_offer, dc_settled, dc_ward
from docclust._core.sparse.rows cimport Rows, row_of, squared_norm

import numpy as np


def squared_lengths(Rows rows):
    """Return the squared length of each row, none of which is longer than 1."""
    result = np.empty(rows.n_rows, np.float32)
    cdef float[::1] squares = result
    cdef Py_ssize_t doc
    with nogil:
        for doc in range(rows.n_rows):
            squares[doc] = dc_settled(<float>squared_norm(row_of(rows, doc)))
    return result


def to_ward(const float[::1] squares, const float[::1] inverse_sizes, const int64_t[::1] slots,
            const int64_t[::1] firsts, Py_ssize_t stop, const int64_t[::1] starts, float[::1] values):
    """Turn products of means into Ward's closeness, in place.

    That of slots[q] with each slot t in [firsts[q], stop) is at values[starts[q] + t].
    """
    cdef Py_ssize_t query, first
    with nogil:
        for query in range(slots.shape[0]):
            first = firsts[query]
            if first < stop:
                dc_ward(cpu.avx2, &squares[first], &inverse_sizes[first], stop - first,
                        squares[slots[query]], inverse_sizes[slots[query]], &values[starts[query] + first])


def search_tile(const float[:, ::1] tile, const int64_t[::1] slots, Py_ssize_t first,
                const int32_t[::1] groups, float[::1] best, int32_t[::1] nearest):
    """Improve `best` and `nearest` of `slots` with their closeness to the slots from `first` on.

    A tie goes to the pair whose slots have the least exclusive or. Both ends of a pair agree on that order,
    and under it a crowd of equals pairs off, where the lowest slot would be the nearest of them all.
    """
    cdef Py_ssize_t line, at, width = tile.shape[1]
    cdef int32_t slot, group, other, chosen
    cdef const float* row
    cdef float closeness
    with nogil:
        for line in range(slots.shape[0]):
            slot, row, at = slots[line], &tile[line, 0], 0
            group, closeness, chosen = groups[slot], best[slot], nearest[slot]
            while at < width:
                at = dc_find_above(cpu.avx2, row, at, width, nextafterf(closeness, -INFINITY))
                while at < width and row[at] >= closeness:
                    other = first + at
                    if (row[at] > closeness or slot ^ other < slot ^ chosen) and groups[other] != group:
                        closeness, chosen = row[at], other
                    at += 1
            best[slot], nearest[slot] = closeness, chosen


def search_triangle(const float[::1] values, const int64_t[::1] starts, const int32_t[::1] groups,
                    Py_ssize_t start, Py_ssize_t stop):
    """Return each slot's (best closeness, nearest slot) in another group, among rows [start, stop)."""
    cdef Py_ssize_t slot, other, n = starts.shape[0]
    result = np.full(n, -INFINITY, np.float32), np.arange(n, dtype=np.int32)
    cdef float[::1] best = result[0]
    cdef int32_t[::1] nearest = result[1]
    cdef const float* row
    with nogil:
        for slot in range(start, min(stop, n - 1)):
            row, other = &values[0] + starts[slot], slot + 1
            dc_offer(cpu.avx2, row + other, &groups[other], n - other, slot, groups[slot],
                     &best[other], &nearest[other])
            while other < n:
                other = dc_find_above(cpu.avx2, row, other, n, best[slot])
                while other < n and row[other] > best[slot]:
                    if groups[other] != groups[slot]:
                        best[slot], nearest[slot] = row[other], other
                    other += 1
    return result
