"""Counts the terms and the phrases of groups of documents. Group g is members[bounds[g]:bounds[g + 1]]."""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from docclust._core.labeling.joins cimport BOUND_JOIN, BREAK_JOIN, FREE_JOIN
from docclust._core.simd.top cimport id_of, key_of, replace_worst, sort_best_first
from docclust._core.sparse.rows cimport Row, Rows, member_row

import numpy as np

BREAK, FREE, BOUND = BREAK_JOIN, FREE_JOIN, BOUND_JOIN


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


def find_terms(const int32_t[::1] wanted, const int64_t[::1] bounds, const int32_t[::1] terms,
               const int64_t[::1] indptr, Py_ssize_t n_terms):
    """Return the position in `terms` of each of `wanted`, or -1. Those of group g are sought in its row."""
    found = np.full(wanted.shape[0], -1, np.int32)
    cdef int32_t[::1] found_out = found
    cdef int32_t[::1] positions = np.full(n_terms, -1, np.int32)
    cdef Py_ssize_t group, i
    with nogil:
        for group in range(bounds.shape[0] - 1):
            for i in range(indptr[group], indptr[group + 1]):
                positions[terms[i]] = <int32_t>i
            for i in range(bounds[group], bounds[group + 1]):
                if wanted[i] >= 0 and positions[wanted[i]] >= indptr[group]:
                    found_out[i] = positions[wanted[i]]
    return found


def top_positions(const double[::1] scores, const int64_t[::1] indptr, Py_ssize_t n):
    """Return the positions of each row's `n` highest positive scores, best first, and padded with -1.

    Scores are compared in single precision, and the first wins a tie.
    """
    top = np.empty((indptr.shape[0] - 1, n), np.int32)
    cdef int32_t[:, ::1] top_out = top
    cdef uint64_t[::1] heap = np.empty(n, np.uint64)
    cdef Py_ssize_t row, i
    cdef uint64_t key
    with nogil:
        for row in range(top_out.shape[0]):
            heap[:] = 0
            for i in range(indptr[row], indptr[row + 1]):
                key = key_of(<float>scores[i], <int32_t>i)
                if scores[i] > 0 and key > heap[0]:
                    replace_worst(&heap[0], n, key)
            sort_best_first(&heap[0], n)
            for i in range(n):
                top_out[row, i] = id_of(heap[i])
    return top


def weighted_modes(const int32_t[::1] values, const double[::1] weights, const int64_t[::1] indptr,
                   Py_ssize_t n_values):
    """Return the position of each row's value with the most weight, where it has its heaviest single weight.

    Rows are not empty, weights are positive, and the first position wins a tie.
    """
    modes = np.empty(indptr.shape[0] - 1, np.int64)
    cdef int64_t[::1] modes_out = modes
    cdef double[::1] totals = np.zeros(n_values)
    cdef Py_ssize_t row, i, best
    with nogil:
        for row in range(modes_out.shape[0]):
            for i in range(indptr[row], indptr[row + 1]):
                totals[values[i]] += weights[i]
            best = indptr[row]
            for i in range(indptr[row], indptr[row + 1]):
                if totals[values[i]] > totals[values[best]]:
                    best = i
                elif values[i] == values[best] and weights[i] > weights[best]:
                    best = i
            modes_out[row] = best
            for i in range(indptr[row], indptr[row + 1]):
                totals[values[i]] = 0
    return modes


def frequent_phrases(const int32_t[::1] symbols, const uint8_t[::1] joins, const int32_t[::1] docs,
                     const int64_t[::1] bounds, const int64_t[::1] min_documents, Py_ssize_t max_length,
                     Py_ssize_t n_symbols):
    """Find each group's symbols, and its longer runs of symbols that `min_documents[g]` documents hold.

    Group g has the tokens bounds[g]:bounds[g + 1]. `docs` ascends, and a document's first token follows a
    BREAK. Phrases grow to the right one token at a time, as in PrefixSpan (Pei et al., 2001).

    Return (indptr, lengths, document frequencies, extensions, offsets, occurrences). Group g has the phrases
    indptr[g]:indptr[g + 1], and phrase p starts at the tokens occurrences[offsets[p]:offsets[p + 1]].
    `extensions` is the most occurrences that are BOUND to one same symbol on one side.
    """
    cdef _PhraseMiner miner = _PhraseMiner(symbols, joins, docs, max_length, n_symbols)
    indptr = np.zeros(bounds.shape[0], np.int64)
    cdef int64_t[::1] indptr_out = indptr
    cdef int64_t[::1] tokens = np.arange(symbols.shape[0] + 1, dtype=np.int64)
    cdef Py_ssize_t group, phrase = 0, length, n_starts
    cdef int64_t* starts
    with nogil:
        for group in range(bounds.shape[0] - 1):
            miner.grow(&tokens[bounds[group]], bounds[group + 1] - bounds[group], 0, 1)
            # The phrases found so far are the queue of those still to be grown.
            while phrase < miner.n_phrases:
                starts, length = &miner.occurrences[miner.offsets[phrase]], miner.lengths[phrase]
                n_starts = miner.offsets[phrase + 1] - miner.offsets[phrase]
                miner.extensions[phrase] = miner.most_bound(starts, n_starts, 0, -1)
                if length < max_length:
                    miner.extensions[phrase] = max(
                        miner.extensions[phrase], miner.most_bound(starts, n_starts, length, length)
                    )
                    if miner.frequencies[phrase] >= min_documents[group]:
                        miner.grow(starts, n_starts, length, min_documents[group])
                phrase += 1
            indptr_out[group + 1] = phrase
    found = (miner.lengths[:phrase], miner.frequencies[:phrase], miner.extensions[:phrase],
             miner.offsets[:phrase + 1], miner.occurrences[:miner.offsets[phrase]])
    return indptr, *map(np.asarray, found)


def find_successions(const int64_t[:, ::1] pairs, const int64_t[::1] lengths, const int64_t[::1] offsets,
                     const int64_t[::1] occurrences, const int64_t[::1] clauses, Py_ssize_t max_gap):
    """Find where the second phrase of each pair follows the first in a clause, at most `max_gap` tokens on.

    `clauses` numbers each token's clause, and the other arrays come from `frequent_phrases`. Return
    (indptr, gaps): pair p has the rows indptr[p]:indptr[p + 1], each the range of tokens between the two.
    """
    cdef Py_ssize_t pair, first, second, i, j, end, n_found = 0, capacity = 0
    for pair in range(pairs.shape[0]):
        capacity += offsets[pairs[pair, 0] + 1] - offsets[pairs[pair, 0]]
    indptr, gaps = np.zeros(pairs.shape[0] + 1, np.int64), np.empty((capacity, 2), np.int64)
    cdef int64_t[::1] indptr_out = indptr
    cdef int64_t[:, ::1] gaps_out = gaps
    with nogil:
        for pair in range(pairs.shape[0]):
            first, second = pairs[pair, 0], pairs[pair, 1]
            j = offsets[second]
            for i in range(offsets[first], offsets[first + 1]):
                end = occurrences[i] + lengths[first]
                while j < offsets[second + 1] and occurrences[j] < end:
                    j += 1
                if j == offsets[second + 1]:
                    break
                if occurrences[j] <= end + max_gap and clauses[occurrences[j]] == clauses[occurrences[i]]:
                    gaps_out[n_found, 0], gaps_out[n_found, 1] = end, occurrences[j]
                    n_found += 1
            indptr_out[pair + 1] = n_found
    return indptr, gaps[:n_found]


cdef struct SymbolTally:
    int32_t n_occurrences
    int32_t n_documents
    int32_t last_doc
    int32_t phrase


@cython.final
cdef class _PhraseMiner:
    cdef const int32_t[::1] symbols, docs
    cdef const uint8_t[::1] joins
    cdef int32_t[:, ::1] tally_memory
    cdef SymbolTally* tallies  # by symbol; all zeros between calls
    cdef int32_t[::1] met
    cdef int64_t[::1] lengths, frequencies, extensions, offsets, occurrences
    cdef Py_ssize_t n_phrases

    def __init__(self, symbols, joins, docs, Py_ssize_t max_length, Py_ssize_t n_symbols):
        self.symbols, self.joins, self.docs = symbols, joins, docs
        self.tally_memory = np.zeros((n_symbols + 1, 4), np.int32)
        self.tallies = <SymbolTally*>&self.tally_memory[0, 0]
        self.met = np.empty(n_symbols + 1, np.int32)
        # A token starts at most one phrase of each length.
        self.lengths, self.frequencies, self.extensions, self.offsets, self.occurrences = np.empty(
            (5, len(symbols) * max_length + 1), np.int64
        )
        self.offsets[0] = 0

    cdef inline bint continues(self, int64_t start, Py_ssize_t length) noexcept nogil:
        """Whether the phrase of this length at this token can take in the next token."""
        cdef int64_t token = start + length
        return length == 0 or (token < self.joins.shape[0] and self.joins[token] != BREAK_JOIN)

    cdef void grow(self, const int64_t* starts, Py_ssize_t n_starts, Py_ssize_t length,
                   Py_ssize_t min_documents) noexcept nogil:
        """Append the phrases that are one token longer, by a counting sort of the occurrences."""
        cdef Py_ssize_t i, n_met = 0
        cdef SymbolTally* tally
        for i in range(n_starts):
            if self.continues(starts[i], length):
                tally = self.tallies + self.symbols[starts[i] + length]
                if tally.n_occurrences == 0:
                    self.met[n_met] = self.symbols[starts[i] + length]
                    n_met += 1
                if tally.n_occurrences == 0 or tally.last_doc != self.docs[starts[i]]:
                    tally.n_documents += 1
                tally.last_doc = self.docs[starts[i]]
                tally.n_occurrences += 1
        for i in range(n_met):
            tally = self.tallies + self.met[i]
            if tally.n_documents >= min_documents:
                tally.phrase = <int32_t>self.n_phrases
                self.lengths[tally.phrase], self.frequencies[tally.phrase] = length + 1, tally.n_documents
                self.offsets[tally.phrase + 1] = self.offsets[tally.phrase] + tally.n_occurrences
                self.n_phrases += 1
        for i in range(n_starts):
            if self.continues(starts[i], length):
                tally = self.tallies + self.symbols[starts[i] + length]
                if tally.n_documents >= min_documents:
                    self.occurrences[self.offsets[tally.phrase + 1] - tally.n_occurrences] = starts[i]
                    tally.n_occurrences -= 1
        for i in range(n_met):
            self.tallies[self.met[i]] = SymbolTally(0, 0, 0, 0)

    cdef Py_ssize_t most_bound(self, const int64_t* starts, Py_ssize_t n_starts, Py_ssize_t join,
                               Py_ssize_t neighbor) noexcept nogil:
        """How often one same symbol stands at `neighbor` across a BOUND `join`; both count from a start."""
        cdef Py_ssize_t i, most = 0, n_met = 0
        cdef SymbolTally* tally
        for i in range(n_starts):
            if starts[i] + join < self.joins.shape[0] and self.joins[starts[i] + join] == BOUND_JOIN:
                tally = self.tallies + self.symbols[starts[i] + neighbor]
                if tally.n_occurrences == 0:
                    self.met[n_met] = self.symbols[starts[i] + neighbor]
                    n_met += 1
                tally.n_occurrences += 1
                most = max(most, tally.n_occurrences)
        for i in range(n_met):
            self.tallies[self.met[i]].n_occurrences = 0
        return most
