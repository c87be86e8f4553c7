"""Finds each cluster's nearest neighbour in another component, in a tile or in a condensed matrix."""

from libc.math cimport INFINITY, nextafterf
from libc.stdint cimport int32_t, int64_t

from docclust._core.simd cimport cpu
from docclust._core.simd.pair_simd cimport clip_cosine, dc_find_above
from docclust._core.sparse.rows cimport Rows, row_of, squared_norm

import numpy as np


def self_products(Rows rows):
    """Return the product of each row with itself, clipped as the products with other rows are."""
    result = np.empty(rows.n_rows, np.float32)
    cdef float[::1] products = result
    cdef Py_ssize_t doc
    with nogil:
        for doc in range(rows.n_rows):
            products[doc] = clip_cosine(<float>squared_norm(row_of(rows, doc)))
    return result


cdef inline void _ward(const float* squared_norms, const float* inverse_sizes, Py_ssize_t cluster,
                       Py_ssize_t start, Py_ssize_t stop, cpu.restrict_floats row) noexcept nogil:
    """Ward's similarity is 1 minus the rise in the sum of squares."""
    cdef float squared_distance, own_square = squared_norms[cluster], own_inverse = inverse_sizes[cluster]
    cdef Py_ssize_t j
    for j in range(start, stop):
        squared_distance = own_square + squared_norms[j] - <float>2 * row[j]
        row[j] = <float>1 - squared_distance / (own_inverse + inverse_sizes[j])


cdef cpu.void_avx2 _ward_avx2(const float* squared_norms, const float* inverse_sizes, Py_ssize_t cluster,
                              Py_ssize_t start, Py_ssize_t stop, float* row) noexcept nogil:
    _ward(squared_norms, inverse_sizes, cluster, start, stop, row)


def to_ward(const float[::1] squared_norms, const float[::1] inverse_sizes, const int64_t[::1] clusters,
            const int64_t[::1] first_columns, Py_ssize_t stop, const int64_t[::1] row_starts,
            float[::1] data):
    """Turn products of cluster means into Ward similarities, in place.

    The entry of clusters[i] with each cluster j in [first_columns[i], stop) is data[row_starts[i] + j].
    """
    cdef Py_ssize_t i
    cdef float* row
    with nogil:
        for i in range(clusters.shape[0]):
            if first_columns[i] >= stop:
                continue
            row = &data[0] + row_starts[i]
            if cpu.avx2:
                _ward_avx2(&squared_norms[0], &inverse_sizes[0], clusters[i], first_columns[i], stop, row)
            else:
                _ward(&squared_norms[0], &inverse_sizes[0], clusters[i], first_columns[i], stop, row)


def search_tile(const float[:, ::1] tile, const int64_t[::1] queries, Py_ssize_t first_column,
                const int32_t[::1] components, float[::1] similarities, int32_t[::1] nearest):
    """Improve `similarities` and `nearest` of the `queries`, each of which has a row in the tile.

    A tie goes to the pair whose ids have the least exclusive or. Both ends of a pair agree on that order, so
    equal clusters form many reciprocal pairs. If the lowest id won, they would form only one.
    """
    cdef Py_ssize_t i, j, width = tile.shape[1]
    cdef int32_t query, component, other, chosen
    cdef const float* row
    cdef float best
    with nogil:
        for i in range(queries.shape[0]):
            query, row, j = queries[i], &tile[i, 0], 0
            component, best, chosen = components[query], similarities[query], nearest[query]
            while j < width:
                j = dc_find_above(cpu.avx2, row, j, width, nextafterf(best, -INFINITY))
                while j < width and row[j] >= best:
                    other = first_column + j
                    if (row[j] > best or query ^ other < query ^ chosen) and components[other] != component:
                        best, chosen = row[j], other
                    j += 1
            similarities[query], nearest[query] = best, chosen


cdef inline void _offer_to_later(const float* row, const int32_t* components, Py_ssize_t cluster,
                                 Py_ssize_t n, cpu.restrict_floats similarities,
                                 int32_t* nearest) noexcept nogil:
    """Make `cluster` the nearest of each later one in another component that has none as similar yet."""
    cdef int32_t better, component = components[cluster]
    cdef float new, old
    cdef Py_ssize_t j
    for j in range(cluster + 1, n):
        new, old = row[j], similarities[j]
        # A mask of all ones or all zeros leaves the loop without a branch, so that it is vectorised.
        better = -<int32_t>((new > old) & (components[j] != component))
        nearest[j] = (<int32_t>cluster & better) | (nearest[j] & ~better)
        similarities[j] = new if better else old


cdef cpu.void_avx2 _offer_to_later_avx2(const float* row, const int32_t* components, Py_ssize_t cluster,
                                        Py_ssize_t n, float* similarities, int32_t* nearest) noexcept nogil:
    _offer_to_later(row, components, cluster, n, similarities, nearest)


def search_condensed(const float[::1] data, const int64_t[::1] row_starts, const int32_t[::1] components,
                     Py_ssize_t start, Py_ssize_t stop):
    """Return each cluster's (similarity, nearest cluster) among the entries stored in rows [start, stop)."""
    cdef Py_ssize_t cluster, other, n = row_starts.shape[0]
    result = np.full(n, -INFINITY, np.float32), np.arange(n, dtype=np.int32)
    cdef float[::1] similarities = result[0]
    cdef int32_t[::1] nearest = result[1]
    cdef const float* row
    with nogil:
        for cluster in range(start, min(stop, n - 1)):
            row, other = &data[0] + row_starts[cluster], cluster + 1
            if cpu.avx2:
                _offer_to_later_avx2(row, &components[0], cluster, n, &similarities[0], &nearest[0])
            else:
                _offer_to_later(row, &components[0], cluster, n, &similarities[0], &nearest[0])
            while other < n:
                other = dc_find_above(cpu.avx2, row, other, n, similarities[cluster])
                while other < n and row[other] > similarities[cluster]:
                    if components[other] != components[cluster]:
                        similarities[cluster], nearest[cluster] = row[other], other
                    other += 1
    return result
