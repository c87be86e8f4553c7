"""Ties search results to groups, and finds the words that mark each group."""

from libc.math cimport sqrt
from libc.stdint cimport int32_t, int64_t

from docclust._core.labeling.glossary cimport AVOIDED_BIT, BARRED_BIT, N_LISTED, Glossary, has_flag, is_feeble
from docclust._core.sparse.rows cimport Row, Rows, row_of, score_row

import numpy as np

# A group is chosen only if a result's tie to it is more than rounding.
cdef double FAINT = 1e-5
cdef double LAST_RESORT = 1e-4


def ties(Rows rows, const int32_t[::1] labels, Py_ssize_t n_groups):
    """Return rows by groups: the total of each row's products with the group's members other than itself."""
    cdef Py_ssize_t doc, entry, width = (n_groups + 7) // 8 * 8
    result = np.empty((rows.n_rows, width), np.float32)
    cdef float[:, ::1] out = result
    cdef float[:, ::1] sums_by_term = np.zeros((rows.n_columns + 1, width), np.float32)
    cdef float own, value
    cdef Row row
    with nogil:
        for doc in range(rows.n_rows):
            if labels[doc] >= 0:
                row = row_of(rows, doc)
                for entry in range(row.size):
                    sums_by_term[row.indices[entry], labels[doc]] += row.data[entry]
        for doc in range(rows.n_rows):
            row, own = row_of(rows, doc), 0
            score_row(row, &sums_by_term[0, 0], width, &out[doc, 0])
            if labels[doc] >= 0:
                for entry in range(row.size):
                    value = row.data[entry]
                    own += value * (sums_by_term[row.indices[entry], labels[doc]] - value)
                out[doc, labels[doc]] = own
    return result[:, :n_groups]


def choose_groups(const float[:, :] ties, const int32_t[::1] labels, double least, double least_second,
                  double nearly):
    """Return (each row's best group, its second), with -1 for none and the lower group on a tie.

    A group's appeal is what the tie has beyond `least` for each other member, over the fourth root of their
    number: between the total, which feeds the largest group, and the mean, which feeds the smallest. It must
    be positive. A second group needs a mean tie above `least_second`, and `nearly` times the best appeal.
    """
    cdef Py_ssize_t doc, group, n_groups = ties.shape[1]
    result = np.full((2, ties.shape[0]), -1, np.int32)
    cdef int32_t[:, ::1] chosen = result
    cdef double[::1] sizes = np.zeros(n_groups)
    # Line 0 is for a result outside the group, and line 1 for a member.
    cdef double[:, ::1] factors = np.empty((2, n_groups))
    cdef double appeal, best, second
    cdef bint inside
    with nogil:
        for doc in range(ties.shape[0]):
            if labels[doc] >= 0:
                sizes[labels[doc]] += 1
        for group in range(n_groups):
            factors[0, group] = 1 / sqrt(sqrt(max(sizes[group], 1)))
            factors[1, group] = 1 / sqrt(sqrt(max(sizes[group] - 1, 1)))
        for doc in range(ties.shape[0]):
            best = second = FAINT
            for group in range(n_groups):
                inside = labels[doc] == group
                appeal = (ties[doc, group] - least * (sizes[group] - inside)) * factors[<int>inside, group]
                if appeal > best:
                    best, second = appeal, best
                    chosen[0, doc], chosen[1, doc] = <int32_t>group, chosen[0, doc]
                elif appeal > second:
                    second, chosen[1, doc] = appeal, <int32_t>group
            group = chosen[1, doc]
            if group >= 0 and (second < nearly * best
                               or ties[doc, group] <= least_second * (sizes[group] - (labels[doc] == group))):
                chosen[1, doc] = -1
    return result[0], result[1]


def marking_words(Rows counts, Glossary glossary, const int64_t[::1] members, const int64_t[::1] bounds,
                  Py_ssize_t n_words):
    """Return (words, worths) of each group, best first, in rows as `Passages.study` takes them.

    A word's worth is its recall times its precision as a test of membership. No two of a group's words are
    forms of one word, and none is avoided; numbers and vague words are a last resort.
    """
    cdef Py_ssize_t group, at, entry, slot, n_met, size, n_groups = bounds.shape[0] - 1
    words, worths = np.full((n_groups, N_LISTED), -1, np.int32), np.zeros((n_groups, n_words))
    cdef int32_t[:, ::1] words_out = words
    cdef double[:, ::1] worths_out = worths
    cdef int32_t[::1] inside = np.zeros(counts.n_columns, np.int32)
    cdef int32_t[::1] met = np.empty(counts.n_columns + 1, np.int32)
    cdef double[::1] worth = np.empty(counts.n_columns)
    cdef int32_t word
    cdef Row row
    with nogil:
        for group in range(n_groups):
            n_met, size = 0, bounds[group + 1] - bounds[group]
            for at in range(bounds[group], bounds[group + 1]):
                row = row_of(counts, members[at])
                for entry in range(row.size):
                    word = met[n_met] = row.indices[entry]
                    n_met += inside[word] == 0
                    inside[word] += 1
            for at in range(n_met):
                worth[at], inside[met[at]] = _worth(glossary, met[at], inside[met[at]], size), 0
            slot = 0
            while slot < n_words and (at := _largest(&worth[0], n_met)) >= 0:
                for entry in range(slot):
                    if glossary.twins(met[at], words_out[group, entry]):
                        break
                else:
                    words_out[group, slot], worths_out[group, slot] = met[at], worth[at]
                    slot += 1
                worth[at] = 0
    return words, worths


cdef inline double _worth(Glossary glossary, int32_t word, int64_t inside, int64_t size) noexcept nogil:
    cdef double worth = <double>(inside * inside) / (size * glossary._frequencies[word])
    if has_flag(glossary, word, AVOIDED_BIT):
        return 0
    if inside == 1 or has_flag(glossary, word, BARRED_BIT) or is_feeble(glossary, word, inside, size):
        return worth * LAST_RESORT
    return worth


cdef inline Py_ssize_t _largest(const double* values, Py_ssize_t size) noexcept nogil:
    """The first place of the largest value, or -1 if none is above 0."""
    cdef Py_ssize_t at, best = -1
    cdef double most = 0
    for at in range(size):
        if values[at] > most:
            best, most = at, values[at]
    return best
