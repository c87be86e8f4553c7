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


def is_tree(const double[:, :] linkage):
    """Whether each node but the root is a child in exactly one merge, which comes after its own."""
    cdef Py_ssize_t merge, side, n = linkage.shape[0] + 1
    cdef uint8_t[::1] has_parent = np.zeros(2 * n, np.uint8)
    cdef double child
    for merge in range(n - 1):
        for side in range(2):
            child = linkage[merge, side]
            if not 0 <= child < n + merge or child != <int64_t>child or has_parent[<int64_t>child]:
                return False
            has_parent[<int64_t>child] = True
    return True


def subtree_sums(const int64_t[:, ::1] children, int64_t[::1] values):
    """Given a value for each leaf, write the sum over the leaves of each later node."""
    cdef Py_ssize_t merge, n = children.shape[0] + 1
    with nogil:
        for merge in range(n - 1):
            values[n + merge] = values[children[merge, 0]] + values[children[merge, 1]]


def first_leaves(const int64_t[:, ::1] children, const int64_t[::1] sizes, int64_t[::1] positions_out):
    """Write the position of each node's first leaf in the leaf order. `sizes` counts each node's leaves."""
    cdef Py_ssize_t merge, left, right, n = children.shape[0] + 1
    with nogil:
        positions_out[2 * n - 2] = 0
        for merge in range(n - 2, -1, -1):
            left, right = children[merge, 0], children[merge, 1]
            positions_out[left] = positions_out[n + merge]
            positions_out[right] = positions_out[n + merge] + sizes[left]


def cut(const int64_t[:, ::1] children, const int64_t[::1] undone, const uint8_t[::1] unassigned,
        int32_t[::1] labels_out, int64_t[::1] roots_out):
    """Undo these merges and all those above them. Label each leaf by its subtree, and write those subtrees.

    Clusters are numbered by their first leaf, and unassigned leaves get -1. Return the number of clusters.
    """
    cdef Py_ssize_t at, merge, node, left, right, leaf, n_clusters = 0, n = children.shape[0] + 1
    cdef uint8_t[::1] is_undone = np.zeros(2 * n - 1, np.uint8)
    cdef int64_t[::1] root_of = np.arange(2 * n - 1, dtype=np.int64)
    cdef int32_t[::1] label_of = np.full(2 * n - 1, -1, np.int32)
    with nogil:
        for at in range(undone.shape[0]):
            is_undone[n + undone[at]] = True
        for merge in range(n - 1):
            is_undone[n + merge] |= is_undone[children[merge, 0]] | is_undone[children[merge, 1]]
        for merge in range(n - 2, -1, -1):
            node, left, right = n + merge, children[merge, 0], children[merge, 1]
            if not is_undone[node]:
                root_of[left] = root_of[right] = root_of[node]
        for leaf in range(n):
            if unassigned[leaf]:
                labels_out[leaf] = -1
                continue
            node = root_of[leaf]
            if label_of[node] < 0:
                label_of[node] = n_clusters
                roots_out[n_clusters] = node
                n_clusters += 1
            labels_out[leaf] = label_of[node]
    return n_clusters
