"""Linear passes over merges and trees, none of them recursive."""

from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np


cdef inline int64_t _root(int64_t* parents, int64_t node) noexcept nogil:
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


def cap_by_children(const int64_t[:, ::1] pairs, float[::1] closeness):
    """Lower each merge's closeness to that of the merges under it, which rounding may have left below.

    A pair holds the documents that stand for two clusters; the second goes on to stand for their union.
    """
    cdef float[::1] latest = np.full(pairs.shape[0] + 1, np.inf, np.float32)
    cdef Py_ssize_t merge
    with nogil:
        for merge in range(pairs.shape[0]):
            closeness[merge] = min(closeness[merge], latest[pairs[merge, 0]], latest[pairs[merge, 1]])
            latest[pairs[merge, 1]] = closeness[merge]


def number_merges(const int64_t[:, ::1] pairs, double[:, ::1] linkage_out):
    """Write the children and sizes of SciPy's linkage matrix. A pair holds any member of each cluster."""
    cdef Py_ssize_t merge, a, b, n = pairs.shape[0] + 1
    cdef int64_t[::1] parents = np.arange(2 * n - 1, dtype=np.int64)
    with nogil:
        for merge in range(n - 1):
            a, b = _root(&parents[0], pairs[merge, 0]), _root(&parents[0], pairs[merge, 1])
            parents[a] = parents[b] = n + merge
            linkage_out[merge, 0], linkage_out[merge, 1] = min(a, b), max(a, b)
            linkage_out[merge, 3] = ((1 if a < n else linkage_out[a - n, 3])
                                     + (1 if b < n else linkage_out[b - n, 3]))


def join_groups(const int64_t[:, ::1] pairs, int32_t[::1] groups, uint8_t[::1] joined_out):
    """Unite the groups of each pair of documents, and write whether they were still apart.

    A document's group is the lowest document in it, before and after.
    """
    cdef int64_t[::1] parents = np.array(groups, np.int64)
    cdef Py_ssize_t at, a, b
    with nogil:
        for at in range(pairs.shape[0]):
            a, b = _root(&parents[0], pairs[at, 0]), _root(&parents[0], pairs[at, 1])
            joined_out[at] = a != b
            parents[max(a, b)] = min(a, b)
        for at in range(groups.shape[0]):
            groups[at] = _root(&parents[0], at)


def lay_out(const int64_t[:, ::1] children, int64_t[::1] sizes_out, int64_t[::1] firsts_out):
    """Write each node's number of leaves, and the place of the first of them from the left."""
    cdef Py_ssize_t node, merge, n = children.shape[0] + 1
    with nogil:
        for node in range(n):
            sizes_out[node] = 1
        for merge in range(n - 1):
            sizes_out[n + merge] = sizes_out[children[merge, 0]] + sizes_out[children[merge, 1]]
        firsts_out[2 * n - 2] = 0
        for merge in range(n - 2, -1, -1):
            firsts_out[children[merge, 0]] = firsts_out[n + merge]
            firsts_out[children[merge, 1]] = firsts_out[n + merge] + sizes_out[children[merge, 0]]
