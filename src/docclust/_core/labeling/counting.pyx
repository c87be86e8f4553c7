"""Counts the terms of groups of documents. Group g is members[bounds[g]:bounds[g + 1]]."""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memset

from docclust._core.simd.top cimport id_of, key_of, replace_worst, sort_best_first
from docclust._core.sparse.rows cimport Row, Rows, member_row

import numpy as np


cdef struct Tally:
    int32_t n_documents
    float total


def count_terms(Rows counts, const int64_t[::1] members, const int64_t[::1] bounds, double min_fraction):
    """Return (the number of terms of each group, the terms, their document frequencies, their totals).

    Terms are in order of first use. One is left out if both its numbers are under `min_fraction` of the
    group's highest document frequency.
    """
    cdef Py_ssize_t group, at, i, n_met, highest, nnz = 0, capacity = 0, n_groups = bounds.shape[0] - 1
    for at in range(bounds[0], bounds[n_groups]):
        capacity += counts._indptr[members[at] + 1] - counts._indptr[members[at]]
    capacity = min(capacity, n_groups * counts.n_columns)
    sizes = np.zeros(n_groups, np.int64)
    terms, frequencies = np.empty(capacity, np.int32), np.empty(capacity, np.int32)
    totals = np.empty(capacity, np.float32)
    cdef int64_t[::1] sizes_out = sizes
    cdef int32_t[::1] terms_out = terms, frequencies_out = frequencies
    cdef float[::1] totals_out = totals
    cdef int32_t[::1] met = np.empty(counts.n_columns + 1, np.int32)
    cdef int32_t[:, ::1] tally_memory = np.zeros((counts.n_columns + 1, 2), np.int32)
    cdef Tally* tallies = <Tally*>&tally_memory[0, 0]
    cdef Tally* tally
    cdef Row row
    with nogil:
        for group in range(n_groups):
            n_met = highest = 0
            for at in range(bounds[group], bounds[group + 1]):
                row = member_row(counts, members, at)
                for i in range(row.size):
                    if row.data[i] > 0:
                        tally = tallies + row.indices[i]
                        # The term stays in the list only if it is new. A branch here is hard to predict.
                        met[n_met] = row.indices[i]
                        n_met += tally.n_documents == 0
                        tally.n_documents += 1
                        tally.total += row.data[i]
            for i in range(n_met):
                highest = max(highest, tallies[met[i]].n_documents)
            for i in range(n_met):
                tally = tallies + met[i]
                if max(tally.n_documents, tally.total) >= min_fraction * highest:
                    terms_out[nnz], frequencies_out[nnz] = met[i], tally.n_documents
                    totals_out[nnz] = tally.total
                    sizes_out[group] += 1
                    nnz += 1
                tally[0] = Tally(0, 0)
    return sizes, terms[:nnz], frequencies[:nnz], totals[:nnz]


def term_bitsets(Rows counts, const int64_t[::1] members, const int64_t[::1] bounds,
                 const int32_t[::1] terms, const int64_t[::1] indptr, Py_ssize_t n_limbs):
    """Return a row of `n_limbs` integers for each of `terms`; bit i says whether member i holds the term.

    Group g has the distinct terms[indptr[g]:indptr[g + 1]], and at most 64 * `n_limbs` members.
    """
    bitsets = np.zeros((terms.shape[0], n_limbs), np.uint64)
    cdef uint64_t[:, ::1] bitsets_out = bitsets
    cdef int32_t[::1] positions = np.full(counts.n_columns, -1, np.int32)
    cdef Py_ssize_t group, member, i
    cdef Row row
    with nogil:
        for group in range(bounds.shape[0] - 1):
            for i in range(indptr[group], indptr[group + 1]):
                positions[terms[i]] = <int32_t>i
            for member in range(bounds[group + 1] - bounds[group]):
                row = member_row(counts, members, bounds[group] + member)
                for i in range(row.size):
                    if positions[row.indices[i]] >= indptr[group] and row.data[i] > 0:
                        bitsets_out[positions[row.indices[i]], member // 64] |= <uint64_t>1 << member % 64
    return bitsets


def top_positions(const double[::1] scores, const int64_t[::1] indptr, Py_ssize_t n):
    """Return the positions of each row's `n` highest positive scores, best first, and padded with -1.

    Scores are compared in single precision, and the first wins a tie.
    """
    top = np.empty((indptr.shape[0] - 1, n), np.int32)
    cdef int32_t[:, ::1] top_out = top
    cdef uint64_t[::1] heap = np.empty(n, np.uint64)
    cdef Py_ssize_t row, i
    with nogil:
        for row in range(top_out.shape[0]):
            _select_top(scores, indptr[row], indptr[row + 1], &heap[0], n)
            sort_best_first(&heap[0], n)
            for i in range(n):
                top_out[row, i] = id_of(heap[i])
    return top


def top_union(const int64_t[::1] indptr, rankings):
    """Return (positions, their offsets by row): those that `top_positions` gives for any of the `rankings`.

    A ranking is a pair of scores and n. Each row's positions ascend.
    """
    cdef Py_ssize_t row, i, n, n_found = 0, n_rows = indptr.shape[0] - 1
    cdef uint8_t[::1] is_found = np.zeros(indptr[n_rows], np.uint8)
    cdef const double[::1] scores
    cdef uint64_t[::1] heap
    for scores, n in rankings:
        heap = np.empty(n, np.uint64)
        with nogil:
            for row in range(n_rows):
                _select_top(scores, indptr[row], indptr[row + 1], &heap[0], n)
                for i in range(n):
                    if heap[i]:
                        is_found[id_of(heap[i])] = True
    positions, offsets = np.empty(indptr[n_rows], np.int64), np.zeros(n_rows + 1, np.int64)
    cdef int64_t[::1] positions_out = positions, offsets_out = offsets
    with nogil:
        for row in range(n_rows):
            for i in range(indptr[row], indptr[row + 1]):
                if is_found[i]:
                    positions_out[n_found] = i
                    n_found += 1
            offsets_out[row + 1] = n_found
    return positions[:n_found], offsets


cdef inline void _select_top(const double[::1] scores, Py_ssize_t start, Py_ssize_t stop, uint64_t* heap_out,
                             Py_ssize_t n) noexcept nogil:
    """Fill a heap with the keys of the `n` highest positive scores in this range."""
    cdef Py_ssize_t i
    cdef uint64_t key
    memset(heap_out, 0, n * sizeof(uint64_t))
    for i in range(start, stop):
        key = key_of(<float>scores[i], <int32_t>i)
        if scores[i] > 0 and key > heap_out[0]:
            replace_worst(heap_out, n, key)
