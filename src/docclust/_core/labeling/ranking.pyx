"""Scores the terms and phrases that could name each group, and offers them by maximal marginal relevance."""

cimport cython
from libc.math cimport pow, sqrt
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from docclust._core.labeling.phrases cimport Phrase, PhraseIndex
from docclust._core.simd.bits cimport popcount

import numpy as np

cdef enum:
    # Each group has at most this many terms as candidates, and as many phrases.
    N_BEST = 8
    # A phrase has at most this many words, apart from those that a headline leaves out.
    MAX_PHRASE_WORDS = 4
    # The members that hold a candidate are tracked in a sample of this many, as the bits of one integer.
    N_BITS = 64
N_TRACKED = N_BITS

# A term's weight in a phrase is scaled by the share of its uses that are in the phrase, to this power.
cdef double DISCOUNT_POWER = 0.6
# Words that go together are no independent evidence, so all but a phrase's best count for this fraction.
cdef double FURTHER_WEIGHT = 0.5
# Each further word scales a phrase's score by this factor, so it has to earn its place.
cdef double LENGTH_PENALTY = 0.9
# A later part must gain this fraction of the first one's score while the name describes no member well,
cdef double MIN_GAIN_AT_START = 0.12
# and this fraction once it holds for all the members and for no other document.
cdef double MIN_GAIN_WHEN_COMPLETE = 0.35
# A score under this fraction of the best is that of a last resort, such as a word that every document holds.
cdef double NEGLIGIBLE = 0.01
# A later part must be held by this share of the members.
cdef double MIN_SHARE = 0.08
MIN_PART_SHARE = MIN_SHARE


cdef struct Candidate:
    double score
    double share  # of the members that hold it
    double precision  # the share of its most telling term's documents that are members
    uint64_t members  # a bit for each tracked member that holds all its terms
    uint64_t entries  # a bit for each of its terms that is shown, counted from its group's first entry
    int32_t phrase  # -1 if the passages lack it
    int32_t entry  # if it is one term; else -1


@cython.final
cdef class TermUses:
    """Where the passages use the terms of a table.

    Attributes
    ----------
    words : int32 array
        For each entry, the phrase that is the commonest whole word with its term; -1 if there is none.
    is_piece : bool array
        For each entry, whether its term alone is a fragment.
    frequencies : int32 array
        For each entry, the number of texts that use its term.
    aside_shares : float64 array
        For each entry, the share of its term's uses that are asides.
    """

    cdef readonly object words, is_piece, frequencies, aside_shares
    cdef PhraseIndex index
    cdef int32_t[::1] token_entries  # each token's entry, or -1

    def __init__(self, PhraseIndex index, const int32_t[::1] terms, const int64_t[::1] indptr,
                 Py_ssize_t n_terms):
        self.index = index
        self.token_entries = np.empty(index.terms.shape[0], np.int32)
        self.frequencies = np.zeros(terms.shape[0], np.int32)
        self.words = np.full(terms.shape[0], -1, np.int32)
        self.is_piece, self.aside_shares = np.zeros(terms.shape[0], bool), np.zeros(terms.shape[0])
        cdef int32_t[::1] words = self.words, frequencies = self.frequencies
        cdef uint8_t[::1] is_piece = self.is_piece
        cdef double[::1] aside_shares = self.aside_shares
        cdef int32_t[::1] positions = np.full(n_terms, -1, np.int32)
        cdef Py_ssize_t group, at, token, entry
        cdef Phrase* phrase
        with nogil:
            for group in range(indptr.shape[0] - 1):
                for entry in range(indptr[group], indptr[group + 1]):
                    positions[terms[entry]] = <int32_t>entry
                for token in range(index.bounds[group], index.bounds[group + 1]):
                    entry = positions[index.terms[token]] if index.terms[token] >= 0 else -1
                    self.token_entries[token] = <int32_t>entry if entry >= indptr[group] else -1
            for at in range(index.n_phrases):
                phrase = index.phrases + at
                entry = self.token_entries[phrase.first]
                if phrase.length == 1 and entry >= 0:
                    frequencies[entry], is_piece[entry] = phrase.frequency, phrase.is_fragment
                    words[entry] = -1 if phrase.is_fragment else <int32_t>at
                    aside_shares[entry] = _aside_share(index, phrase)
                elif phrase.n_words == 1 and not phrase.is_fragment:
                    for token in range(phrase.first, phrase.first + phrase.length):
                        entry = self.token_entries[token]
                        if entry < 0 or not is_piece[entry]:
                            continue
                        if words[entry] < 0 or phrase.frequency > index.phrases[words[entry]].frequency:
                            words[entry] = <int32_t>at


cdef inline double _aside_share(PhraseIndex index, Phrase* phrase) noexcept nogil:
    cdef Py_ssize_t at, n_asides = 0
    for at in range(phrase.offset, phrase.offset + phrase.n_occurrences):
        n_asides += index.is_aside[index.occurrences[at]]
    return <double>n_asides / phrase.n_occurrences


@cython.final
cdef class Ranking:
    """Each group's best terms and best phrases, which are known by their numbers.

    `members` has the bits of each entry of the `table`, whose groups have at most 64 entries each. `scores`
    ranks the entries as terms, and `weights` is what they add to a phrase. Of equal scores a phrase's is
    ranked first, and then the earlier one.
    """

    cdef const int64_t[::1] indptr
    cdef const double[::1] shares, precisions
    cdef const uint64_t[::1] members
    cdef object memory
    # Each group has 2 * N_BEST of them, best first. A score of 0 marks padding.
    cdef Candidate* candidates

    def __init__(self, TermUses uses, table, members, const double[::1] scores, const double[::1] weights):
        self.indptr, self.shares, self.precisions = table.indptr, table.shares, table.precisions
        self.members = members
        cdef Py_ssize_t group, at, entry, n_groups = self.indptr.shape[0] - 1
        for group in range(n_groups):
            if self.indptr[group + 1] - self.indptr[group] > N_BITS:
                raise ValueError(f"A group can have at most {N_BITS} entries; shortlist the table first.")
        cdef uint8_t[::1] memory = np.zeros((2 * N_BEST * n_groups + 1) * sizeof(Candidate), np.uint8)
        self.memory, self.candidates = memory, <Candidate*>&memory[0]
        cdef const int32_t[::1] words = uses.words, frequencies = uses.frequencies
        cdef PhraseIndex index = uses.index
        cdef double[N_BITS] discounted
        cdef Candidate* best
        cdef Candidate term
        cdef Candidate[N_BEST] terms
        cdef double score
        with nogil:
            for group in range(n_groups):
                best = self.candidates + 2 * N_BEST * group
                for at in range(N_BEST):
                    terms[at].score = 0
                for at in range(self.indptr[group + 1] - self.indptr[group]):
                    entry = self.indptr[group] + at
                    discounted[at] = weights[entry] / pow(max(frequencies[entry], 1), DISCOUNT_POWER)
                    term = Candidate(scores[entry], self.shares[entry], self.precisions[entry],
                                     self.members[entry], <uint64_t>1 << at, words[entry], <int32_t>entry)
                    _insert(terms, N_BEST, term)
                for at in range(index.indptr[group], index.indptr[group + 1]):
                    score = _phrase_score(uses, index.phrases + at, discounted, self.indptr[group])
                    if score > best[N_BEST - 1].score:
                        _insert(best, N_BEST, self._as_candidate(uses, group, at, score, weights))
                for at in range(N_BEST):
                    _insert(best, 2 * N_BEST, terms[at])

    def of(self, Py_ssize_t group):
        """Return the numbers of the group's candidates, best first."""
        cdef Py_ssize_t at, first = 2 * N_BEST * group
        return [at for at in range(first, first + 2 * N_BEST) if self.candidates[at].score > 0]

    def candidate(self, Py_ssize_t number):
        """Return a candidate's (score, share, precision, members, entries, phrase, entry)."""
        cdef Candidate one = self.candidates[number]
        return one.score, one.share, one.precision, one.members, one.entries, one.phrase, one.entry

    cdef Candidate _as_candidate(self, TermUses uses, Py_ssize_t group, Py_ssize_t number, double score,
                                 const double[::1] weights) noexcept nogil:
        cdef Phrase* phrase = uses.index.phrases + number
        cdef double share = <double>phrase.frequency / uses.index.n_texts[group]
        cdef Candidate found = Candidate(score, share, 0, ~<uint64_t>0, 0, <int32_t>number, -1)
        cdef Py_ssize_t token, entry
        for token in range(phrase.first, phrase.first + phrase.length):
            entry = uses.token_entries[token]
            if entry >= 0:
                found.share = min(found.share, self.shares[entry])
                found.precision = max(found.precision, self.precisions[entry])
                found.members &= self.members[entry]
                if weights[entry] > 0:
                    found.entries |= <uint64_t>1 << entry - self.indptr[group]
        return found


cdef inline void _insert(Candidate* best, Py_ssize_t size, Candidate candidate) noexcept nogil:
    """Put the candidate into a list that is sorted by falling score, if it beats the last."""
    cdef Py_ssize_t at = size - 1
    if candidate.score <= best[at].score:
        return
    while at > 0 and candidate.score > best[at - 1].score:
        best[at] = best[at - 1]
        at -= 1
    best[at] = candidate


cdef inline double _phrase_score(TermUses uses, Phrase* phrase, const double* discounted,
                                 Py_ssize_t first_entry) noexcept nogil:
    """Sum the weights of a phrase's terms, each discounted for its uses outside the phrase."""
    if phrase.length == 1 or phrase.is_fragment or phrase.n_words > MAX_PHRASE_WORDS:
        return 0
    cdef Py_ssize_t token, entry, last = phrase.first + phrase.length - 1
    cdef double weight, total = 0, highest = 0
    for token in range(phrase.first, last + 1):
        entry = uses.token_entries[token]
        weight = discounted[entry - first_entry] if entry >= 0 else 0
        # A word without weight can start or end a phrase only if it is bound to the rest.
        if weight == 0 and token == phrase.first and not uses.index.is_bound(token + 1):
            return 0
        if weight == 0 and token == last and not uses.index.is_bound(token):
            return 0
        total += weight
        highest = max(highest, weight)
    cdef double score = (highest + FURTHER_WEIGHT * (total - highest)) * pow(phrase.frequency, DISCOUNT_POWER)
    # A word of many bigrams must not outweigh one of few.
    return score * pow(LENGTH_PENALTY, phrase.n_words - 1) * sqrt(<double>phrase.n_words / phrase.length)


@cython.final
cdef class Selection:
    """Offers a group's candidates as the parts of its name. `size` is its number of members.

    The first is the best candidate. The others come by maximal marginal relevance (Carbonell and Goldstein,
    1998): while the name misses many members, a part gains most by describing those, so a mixed group gets a
    list of its subjects. Once it covers them, a part gains as much by saying more about the same members.
    """

    cdef Ranking ranking
    cdef Py_ssize_t first, size
    cdef bint[2 * N_BEST] is_offered
    cdef Candidate name  # the first part, with the highest precision and the unions of the parts' bits

    def __init__(self, Ranking ranking, Py_ssize_t group, Py_ssize_t size):
        self.ranking, self.first, self.size = ranking, 2 * N_BEST * group, size

    def offer(self):
        """Return the number of the best candidate not yet offered, or -1 if none is worth adding."""
        cdef Py_ssize_t best = self._best_later() if self.name.score else self._best_first()
        if best < 0:
            return -1
        self.is_offered[best] = True
        return self.first + best

    def take(self, Py_ssize_t number):
        """Add a candidate to the name."""
        cdef Candidate part = self.ranking.candidates[number]
        if not self.name.score:
            self.name = part
        self.name.precision = max(self.name.precision, part.precision)
        self.name.members |= part.members
        self.name.entries |= part.entries

    cdef inline bint _is_shared(self, Candidate candidate) noexcept:
        """Whether at least two members hold it."""
        return candidate.share * self.size > 1.5

    cdef Py_ssize_t _best_first(self) noexcept:
        """What one member says is no part of a name, unless what two members say tells next to nothing."""
        cdef Candidate* options = self.ranking.candidates + self.first
        cdef Py_ssize_t at, fallback = -1
        for at in range(2 * N_BEST):
            if options[at].score > 0 and not self.is_offered[at]:
                if self._is_shared(options[at]) and options[at].score >= NEGLIGIBLE * options[0].score:
                    return at
                if fallback < 0:
                    fallback = at
        return fallback

    cdef Py_ssize_t _best_later(self) noexcept:
        cdef Candidate* options = self.ranking.candidates + self.first
        cdef double recall = <double>popcount(self.name.members) / min(self.size, N_BITS)
        cdef double completeness = self.name.precision * recall
        cdef double min_gain = MIN_GAIN_AT_START + (MIN_GAIN_WHEN_COMPLETE - MIN_GAIN_AT_START) * completeness
        cdef double overlap, gain, best_gain = min_gain * self.name.score
        cdef Py_ssize_t at, best = -1
        for at in range(2 * N_BEST):
            if self.is_offered[at] or options[at].entries & self.name.entries:
                continue
            if options[at].share < MIN_SHARE:
                continue
            if self._is_shared(self.name) and not self._is_shared(options[at]):
                continue
            overlap = popcount(options[at].members & self.name.members)
            overlap /= max(popcount(options[at].members), 1)
            gain = options[at].score * (1 - overlap * (1 - recall))
            if gain > best_gain:
                best, best_gain = at, gain
        return best
