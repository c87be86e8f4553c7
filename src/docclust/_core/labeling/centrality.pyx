"""Finds each cluster's central members. Cluster c is members[bounds[c]:bounds[c + 1]]."""

from libc.math cimport INFINITY
from libc.stdint cimport int64_t, uint8_t

from docclust._core.sparse.rows cimport Row, Rows, row_of

import numpy as np

cdef enum:
    N_CENTRAL = 5  # at most 8: each has a bit of a byte

# Documents that share this much of the longer one's terms are near-copies.
cdef double COPY_SHARE = 0.7


def central_members(Rows counts, const float[::1] similarities, const int64_t[::1] members,
                    const int64_t[::1] bounds, const int64_t[::1] clusters):
    """Return (central, cohesions): a row of positions padded with -1, and the mean similarity, per cluster.

    Each is the most similar member that is no near-copy of one before it; the first on a tie.
    """
    central, cohesions = np.full((clusters.shape[0], N_CENTRAL), -1, np.int64), np.zeros(clusters.shape[0])
    cdef int64_t[:, ::1] central_out = central
    cdef double[::1] cohesions_out = cohesions
    cdef uint8_t[::1] holders = np.zeros(counts.n_columns + 1, np.uint8)  # a bit for each central member
    cdef Py_ssize_t cluster, at, entry, first, last, n_chosen
    cdef int64_t* chosen
    cdef double best
    cdef Row row
    with nogil:
        for cluster in range(clusters.shape[0]):
            first, last = bounds[clusters[cluster]], bounds[clusters[cluster] + 1]
            chosen = &central_out[cluster, 0]
            for at in range(first, last):
                cohesions_out[cluster] += similarities[members[at]]
            cohesions_out[cluster] /= max(last - first, 1)
            for n_chosen in range(N_CENTRAL):
                best = -INFINITY
                for at in range(first, last):
                    if similarities[members[at]] > best and not _is_copy(
                        counts, members[at], &holders[0], chosen, n_chosen
                    ):
                        best, chosen[n_chosen] = similarities[members[at]], members[at]
                if chosen[n_chosen] < 0:
                    break
                row = row_of(counts, chosen[n_chosen])
                for entry in range(row.size):
                    holders[row.indices[entry]] |= 1 << n_chosen
            for at in range(N_CENTRAL):
                if chosen[at] >= 0:
                    row = row_of(counts, chosen[at])
                    for entry in range(row.size):
                        holders[row.indices[entry]] = 0
    return central, cohesions


cdef bint _is_copy(Rows counts, int64_t doc, const uint8_t* holders, const int64_t* chosen,
                   Py_ssize_t n_chosen) noexcept nogil:
    cdef Row row = row_of(counts, doc)
    cdef Py_ssize_t at, entry, shared
    cdef double needed
    for at in range(n_chosen):
        needed, shared = COPY_SHARE * max(row.size, row_of(counts, chosen[at]).size), 0
        if min(row.size, row_of(counts, chosen[at]).size) >= needed:
            for entry in range(row.size):
                shared += holders[row.indices[entry]] >> at & 1
            if shared >= needed:
                return True
    return False
