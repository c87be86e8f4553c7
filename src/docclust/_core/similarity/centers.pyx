"""How near members lie to their cluster's centre. Cluster c is members[bounds[c]:bounds[c + 1]]."""

from libc.math cimport sqrt
from libc.stdint cimport int64_t
from libc.string cimport memset

from docclust._core.sparse.rows cimport Row, Rows, member_row, row_of

import numpy as np


def center_similarities(Rows weights, const int64_t[::1] members, const int64_t[::1] bounds,
                        const int64_t[::1] clusters, float[::1] similarities_out):
    """Write, for each member of `clusters`, the cosine of its unit row and their sum; 0 if that is zero."""
    cdef double[::1] total = np.zeros(weights.n_columns)
    cdef Py_ssize_t cluster, at, entry, first, last, n_entries
    cdef double product, squared
    cdef Row row
    with nogil:
        for cluster in range(clusters.shape[0]):
            first, last = bounds[clusters[cluster]], bounds[clusters[cluster] + 1]
            squared, n_entries = 0, 0
            for at in range(first, last):
                row = member_row(weights, members, at)
                n_entries += row.size
                for entry in range(row.size):
                    total[row.indices[entry]] += row.data[entry]
            # The members' products with their sum add up to its squared length.
            for at in range(first, last):
                row, product = row_of(weights, members[at]), 0
                for entry in range(row.size):
                    product += total[row.indices[entry]] * row.data[entry]
                similarities_out[members[at]] = <float>product
                squared += product
            for at in range(first, last):
                similarities_out[members[at]] *= <float>(1 / sqrt(squared)) if squared > 1e-12 else 0
            if 8 * n_entries > weights.n_columns:
                memset(&total[0], 0, weights.n_columns * sizeof(double))
                continue
            for at in range(first, last):
                row = member_row(weights, members, at)
                for entry in range(row.size):
                    total[row.indices[entry]] = 0
