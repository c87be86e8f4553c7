"""How much of a document's vocabulary its cluster uses, which is the words' part of the outlier rule."""

from libc.stdint cimport int64_t

from docclust._core.sparse.rows cimport Row, Rows, member_row, row_of, unit_scale

import numpy as np


def used_shares(Rows counts, const float[::1] idf, const double[::1] unknown_idfs, Rows sums, float half_sum,
                bint leave_one_out, const int64_t[::1] members, const int64_t[::1] bounds,
                Py_ssize_t start, Py_ssize_t stop, float[::1] shares_out):
    """Write the IDF-weighted mean of s / (s + half_sum) over the terms of each member of [start, stop).

    Here s is the term's entry in the cluster's row of `sums`. With `leave_one_out`, the member's own counts,
    at length 1, are taken from s first. `unknown_idfs` is, for each document, the weight of its words that
    have no column, and which are so never used. Cluster c is members[bounds[c]:bounds[c + 1]].
    """
    cdef float[::1] scattered = np.zeros(counts.n_columns + 1, np.float32)
    cdef Py_ssize_t cluster, at, entry
    cdef float used, total, others, own_scale
    cdef Row row, center
    with nogil:
        for cluster in range(start, stop):
            if bounds[cluster] == bounds[cluster + 1]:
                continue
            center = row_of(sums, cluster)
            for entry in range(center.size):
                scattered[center.indices[entry]] = center.data[entry]
            for at in range(bounds[cluster], bounds[cluster + 1]):
                row = member_row(counts, members, at)
                own_scale = <float>unit_scale(row) if leave_one_out and row.size else 0
                used, total = 0, <float>unknown_idfs[members[at]]
                for entry in range(row.size):
                    others = max(scattered[row.indices[entry]] - own_scale * row.data[entry], <float>0)
                    used += idf[row.indices[entry]] * others / (others + half_sum)
                    total += idf[row.indices[entry]]
                shares_out[members[at]] = used / total if total > 0 else 0
            for entry in range(center.size):
                scattered[center.indices[entry]] = 0
