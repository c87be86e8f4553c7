"""Assigns search results to groups."""

from libc.math cimport sqrt
from libc.stdint cimport int32_t

from docclust._core.sparse.rows cimport Row, Rows, row_of, score_row

import numpy as np

# A score must exceed this, so that rounding error alone never puts a result in a group.
cdef double MIN_SCORE = 1e-5


def group_similarities(Rows rows, const int32_t[::1] labels, Py_ssize_t n_groups):
    """Return rows by groups: the sum of each row's dot products with the group's members, itself left out."""
    # `score_row` needs a table whose width is a multiple of 8.
    cdef Py_ssize_t width = (n_groups + 7) // 8 * 8
    result = np.empty((rows.n_rows, width), np.float32)
    cdef float[:, ::1] totals = result
    # Terms by groups. The spare row gives the table an address even if there are no terms.
    cdef float[:, ::1] group_sums = np.zeros((rows.n_columns + 1, width), np.float32)
    cdef Py_ssize_t doc, i
    cdef float leave_one_out, value
    cdef Row row
    with nogil:
        for doc in range(rows.n_rows):
            if labels[doc] >= 0:
                row = row_of(rows, doc)
                for i in range(row.size):
                    group_sums[row.indices[i], labels[doc]] += row.data[i]
        for doc in range(rows.n_rows):
            row = row_of(rows, doc)
            score_row(row, &group_sums[0, 0], width, &totals[doc, 0])
            if labels[doc] >= 0:
                leave_one_out = 0
                for i in range(row.size):
                    value = row.data[i]
                    leave_one_out += value * (group_sums[row.indices[i], labels[doc]] - value)
                totals[doc, labels[doc]] = leave_one_out
    return result[:, :n_groups]


def assign_groups(const float[:, :] totals, const int32_t[::1] labels, double chance,
                  double min_second_similarity, double second_score_ratio):
    """Return (each row's best group, its second), with -1 for none and the lower group on a tie.

    `totals` are the `group_similarities` under `labels`. For a group with m members other than the row,
    the score is (total - chance * m) / m ** 0.25, and it must be positive. The exponent lies between 0,
    which favours the largest group, and 1, which favours the smallest. A second group needs a mean
    similarity above `min_second_similarity`, and `second_score_ratio` times the best score.
    """
    cdef Py_ssize_t n_rows = totals.shape[0], n_groups = totals.shape[1]
    result = np.empty((2, n_rows), np.int32)
    cdef int32_t[:, ::1] chosen = result
    cdef double[::1] sizes = np.zeros(n_groups)
    # 1 / m ** 0.25 for each group, as a row outside it sees it, and as a member does.
    cdef double[::1] outsider_scales = np.empty(n_groups)
    cdef double[::1] member_scales = np.empty(n_groups)
    cdef Py_ssize_t doc, group, best, second
    cdef double score, best_score, second_score, n_others
    with nogil:
        for doc in range(n_rows):
            if labels[doc] >= 0:
                sizes[labels[doc]] += 1
        for group in range(n_groups):
            outsider_scales[group] = 1 / sqrt(sqrt(max(sizes[group], 1)))
            member_scales[group] = 1 / sqrt(sqrt(max(sizes[group] - 1, 1)))
        for doc in range(n_rows):
            best = second = -1
            best_score = second_score = MIN_SCORE
            for group in range(n_groups):
                if group == labels[doc]:
                    score = (totals[doc, group] - chance * (sizes[group] - 1)) * member_scales[group]
                else:
                    score = (totals[doc, group] - chance * sizes[group]) * outsider_scales[group]
                if score > best_score:
                    second, second_score = best, best_score
                    best, best_score = group, score
                elif score > second_score:
                    second, second_score = group, score
            if second >= 0:
                n_others = sizes[second] - 1 if second == labels[doc] else sizes[second]
                if (second_score < second_score_ratio * best_score
                        or totals[doc, second] <= min_second_similarity * n_others):
                    second = -1
            chosen[0, doc] = <int32_t>best
            chosen[1, doc] = <int32_t>second
    return result[0], result[1]
