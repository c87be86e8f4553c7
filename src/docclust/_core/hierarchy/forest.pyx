"""Linear passes over merges and trees, none of them recursive."""

from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np


cdef inline int64_t _find(int64_t* parents, int64_t node) noexcept nogil:
    """The root of a node in a union-find forest, with path halving."""
    while parents[node] != node:
        parents[node] = parents[parents[node]]
        node = parents[node]
    return node


def make_monotonic(const int64_t[:, ::1] pairs, float[::1] similarities):
    """Remove the inversions that rounding has made: no merge stays more similar than the merges under it.

    A pair holds the representatives of two clusters, and the second goes on to represent their union.
    """
    cdef float[::1] latest = np.full(pairs.shape[0] + 1, np.inf, np.float32)
    cdef Py_ssize_t merge
    with nogil:
        for merge in range(pairs.shape[0]):
            similarities[merge] = min(similarities[merge], latest[pairs[merge, 0]], latest[pairs[merge, 1]])
            latest[pairs[merge, 1]] = similarities[merge]


def label_merges(const int64_t[:, ::1] pairs, double[:, ::1] linkage_out):
    """Write the children and sizes of SciPy's linkage matrix. A pair holds any member of each cluster."""
    cdef Py_ssize_t merge, a, b, n = pairs.shape[0] + 1
    cdef int64_t[::1] parents = np.arange(2 * n - 1, dtype=np.int64)
    cdef double[::1] sizes = np.ones(2 * n - 1)
    with nogil:
        for merge in range(n - 1):
            a, b = _find(&parents[0], pairs[merge, 0]), _find(&parents[0], pairs[merge, 1])
            parents[a] = parents[b] = n + merge
            linkage_out[merge, 0], linkage_out[merge, 1] = min(a, b), max(a, b)
            linkage_out[merge, 3] = sizes[n + merge] = sizes[a] + sizes[b]


def union_components(const int64_t[:, ::1] edges, int32_t[::1] components, uint8_t[::1] used_out):
    """Unite the components at the ends of each edge, and write whether they were still apart.

    A component is labelled by its lowest vertex, before and after.
    """
    cdef int64_t[::1] parents = np.array(components, np.int64)
    cdef Py_ssize_t edge, vertex, a, b
    with nogil:
        for edge in range(edges.shape[0]):
            a, b = _find(&parents[0], edges[edge, 0]), _find(&parents[0], edges[edge, 1])
            used_out[edge] = a != b
            parents[max(a, b)] = min(a, b)
        for vertex in range(components.shape[0]):
            components[vertex] = _find(&parents[0], vertex)


def lay_out(const int64_t[:, ::1] children, int64_t[::1] sizes_out, int64_t[::1] first_leaves_out):
    """Write each node's number of leaves, and the position of the first of them in the leaf order."""
    cdef Py_ssize_t merge, left, right, n = children.shape[0] + 1
    with nogil:
        sizes_out[:n] = 1
        for merge in range(n - 1):
            sizes_out[n + merge] = sizes_out[children[merge, 0]] + sizes_out[children[merge, 1]]
        first_leaves_out[2 * n - 2] = 0
        for merge in range(n - 2, -1, -1):
            left, right = children[merge, 0], children[merge, 1]
            first_leaves_out[left] = first_leaves_out[n + merge]
            first_leaves_out[right] = first_leaves_out[n + merge] + sizes_out[left]
