"""The cosine of each row with its cluster's centre. Cluster c is members[bounds[c]:bounds[c + 1]]."""

from libc.math cimport sqrt
from libc.stdint cimport int64_t
from libc.string cimport memset

from docclust._core.sparse.rows cimport Row, Rows, dot, member_row, row_of

import numpy as np


def center_similarities(Rows rows, const int64_t[::1] members, const int64_t[::1] bounds,
                        Py_ssize_t start, Py_ssize_t stop, float[::1] similarities_out):
    """Write, for clusters [start, stop), the cosine of each member's unit row with their sum, or 0."""
    cdef double[::1] total = np.zeros(rows.n_columns)
    cdef Py_ssize_t cluster, at, entry, nnz
    cdef double product, squared_norm
    cdef float scale
    cdef Row row
    with nogil:
        for cluster in range(start, stop):
            squared_norm, nnz = 0, 0
            for at in range(bounds[cluster], bounds[cluster + 1]):
                row = member_row(rows, members, at)
                nnz += row.size
                for entry in range(row.size):
                    total[row.indices[entry]] += row.data[entry]
            # The members' products with their sum add up to its squared norm.
            for at in range(bounds[cluster], bounds[cluster + 1]):
                row, product = row_of(rows, members[at]), 0
                for entry in range(row.size):
                    product += total[row.indices[entry]] * row.data[entry]
                similarities_out[members[at]] = <float>product
                squared_norm += product
            scale = 1 / sqrt(squared_norm) if squared_norm > 1e-12 else 0
            for at in range(bounds[cluster], bounds[cluster + 1]):
                similarities_out[members[at]] *= scale
            # Clear the sum: whole for a large cluster, and term by term for a small one.
            if 8 * nnz > rows.n_columns:
                memset(&total[0], 0, rows.n_columns * sizeof(double))
                continue
            for at in range(bounds[cluster], bounds[cluster + 1]):
                row = member_row(rows, members, at)
                for entry in range(row.size):
                    total[row.indices[entry]] = 0


def own_products(Rows rows, Rows centers, const int64_t[::1] members, const int64_t[::1] bounds,
                 Py_ssize_t start, Py_ssize_t stop, double[::1] products_out):
    """Write, for each member of clusters [start, stop), the product of its row and its cluster's centre."""
    cdef float[::1] scattered = np.zeros(rows.n_columns + 1, np.float32)
    cdef Py_ssize_t cluster, at, entry
    cdef double product
    cdef Row row, center
    with nogil:
        for cluster in range(start, stop):
            if bounds[cluster] == bounds[cluster + 1]:
                continue
            center = row_of(centers, cluster)
            for entry in range(center.size):
                scattered[center.indices[entry]] = center.data[entry]
            for at in range(bounds[cluster], bounds[cluster + 1]):
                row, product = member_row(rows, members, at), 0
                if rows.dense:
                    product = dot(row.data, &scattered[0], row.size)
                else:
                    for entry in range(row.size):
                        product += scattered[row.indices[entry]] * row.data[entry]
                products_out[members[at]] = product
            for entry in range(center.size):
                scattered[center.indices[entry]] = 0
