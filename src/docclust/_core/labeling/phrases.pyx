"""An index of the phrases that recur in each group's passages."""

cimport cython
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.math cimport ceil
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.string cimport memcmp

from docclust._core.labeling.tokens cimport BOUND_JOIN, BREAK_JOIN, LOWER_INITIAL, SENTENCE_INITIAL

import numpy as np

cdef enum:
    # A phrase has at most this many tokens. In a script without spaces, each character adds one.
    MAX_TOKENS = 10
    # Only this many occurrences vote on a written form, or on the word beside a phrase.
    MAX_VOTERS = 16
    # A phrase follows another if at most this many tokens lie between them.
    MAX_GAP = 2

# A phrase of several tokens must be in this share of a group's texts, and in two if there are two.
cdef double MIN_SHARE = 0.08
# A phrase is a fragment if more than this share of its uses are bound to one same neighbour.
cdef double FRAGMENT_SHARE = 0.55
# The votes for a written form, by its case. A capital may be due to a headline, and after a full stop it
# says nothing.
cdef double[3] VOTES = [1, 0.45, 0.01]


@cython.final
cdef class PhraseIndex:
    """Each group's symbols, and its frequent runs of symbols. Phrases are known by their numbers.

    Phrases grow to the right one token at a time, as in PrefixSpan (Pei et al., 2001). A *fragment* mostly
    stands bound to one same neighbour, as "COVID" does in "COVID-19", "top" in "top up", and any part of a
    Thai word in that word. The others are the complete phrases of Lingo (Osiński, Stefanowski and Weiss,
    2004). The number -1 stands for a phrase that does not occur.
    """

    def __init__(self, passages):
        self.texts, self.bounds, self.n_texts = passages.texts, passages.bounds, passages.n_texts
        self.docs, self.terms, self.symbols = passages.docs, passages.terms, passages.symbols
        self.joins, self.starts_word, self.cases = passages.joins, passages.starts_word, passages.cases
        self.starts, self.stops, self.is_aside = passages.starts, passages.stops, passages.is_aside
        cdef Py_ssize_t token, group, n_texts, n_tokens = self.symbols.shape[0]
        cdef Py_ssize_t n_symbols = passages.symbols.max(initial=0) + 1
        # A token starts at most one phrase of each length.
        cdef Py_ssize_t capacity = n_tokens * MAX_TOKENS + 1
        cdef uint8_t[::1] phrase_memory = np.empty(capacity * sizeof(Phrase), np.uint8)
        cdef uint8_t[::1] tally_memory = np.zeros(n_symbols * sizeof(SymbolTally), np.uint8)
        self.memory = phrase_memory, tally_memory
        self.phrases, self.tallies = <Phrase*>&phrase_memory[0], <SymbolTally*>&tally_memory[0]
        self.occurrences = np.empty(capacity, np.int32)
        self.met = np.empty(n_symbols, np.int32)
        self.is_ever_lower = np.zeros(n_symbols, np.uint8)
        self.indptr = np.zeros(self.bounds.shape[0], np.int64)
        cdef int32_t[::1] tokens = np.arange(n_tokens + 1, dtype=np.int32)
        with nogil:
            for token in range(n_tokens):
                self.is_ever_lower[self.symbols[token]] |= self.cases[token] == LOWER_INITIAL
            for group in range(self.bounds.shape[0] - 1):
                n_texts = self.n_texts[group]
                self._mine(group, &tokens[0], max(<Py_ssize_t>ceil(MIN_SHARE * n_texts), min(n_texts, 2)))

    def phrases_of(self, Py_ssize_t group):
        """Return each phrase's (number, starts, length, number of texts, words, whether it is a fragment)."""
        cdef Phrase phrase
        found = []
        for number in range(self.indptr[group], self.indptr[group + 1]):
            phrase = self.phrases[number]
            starts = list(self.occurrences[phrase.offset:phrase.offset + phrase.n_occurrences])
            counts = phrase.length, phrase.frequency, phrase.n_words
            found.append((number, starts, *counts, phrase.is_fragment))
        return found

    cpdef tuple quote(self, Py_ssize_t phrase):
        """Return (the phrase as it is most often written, whether its capital is due to a sentence's start).

        As in a unigram truecaser (Lita et al., "tRuEcasIng", 2003), the case is taken from the middle of
        sentences. A word that is never seen in small letters may be a proper name, and keeps its capital.
        """
        if phrase < 0:
            return "", False
        cdef Phrase found = self.phrases[phrase]
        return self._commonest_form(&self.occurrences[found.offset], found.n_occurrences, found.length)

    def successions(self, Py_ssize_t first, Py_ssize_t second, double min_strength):
        """Find where one phrase soon follows another in a clause, with no word cut at the gap between them.

        The strength is the share of the rarer one's uses that are such, less one use for chance. Return None
        if it is under `min_strength`, which is positive, and otherwise the fields of a `wording.Succession`.
        """
        if first < 0 or second < 0:
            return None
        cdef Phrase left = self.phrases[first], right = self.phrases[second]
        cdef const int32_t* seconds = &self.occurrences[right.offset]
        cdef int32_t[MAX_VOTERS] lefts, rights, gap_ends
        cdef Py_ssize_t i, end, token, at, n_alike, j = 0, n_found = 0
        for i in range(left.n_occurrences):
            end = self.occurrences[left.offset + i] + left.length
            while j < right.n_occurrences and seconds[j] < end:
                j += 1
            if j == right.n_occurrences:
                break
            token = end
            while token <= seconds[j] and token <= end + MAX_GAP and self._continues(token):
                token += 1
            if token <= seconds[j]:
                continue
            if not self._is_word_boundary(end) or not self._is_word_boundary(seconds[j]):
                continue
            if n_found < MAX_VOTERS:
                lefts[n_found], rights[n_found] = end - left.length, seconds[j]
                gap_ends[n_found] = seconds[j] - 1 if seconds[j] > end else -1
            n_found += 1
        cdef double strength = (n_found - 1.0) / min(left.n_occurrences, right.n_occurrences)
        if strength < min_strength:
            return None
        n_found = min(n_found, MAX_VOTERS)
        at, n_alike = self._commonest_symbol(gap_ends, n_found)
        token = gap_ends[at]
        cdef bint has_term = token >= 0 and self.terms[token] >= 0
        return (
            strength,
            self._commonest_form(lefts, n_found, left.length),
            self._commonest_form(rights, n_found, right.length),
            self._text(self.stops[lefts[at] + left.length - 1], self.starts[rights[at]]),
            self._text(self.starts[token], self.stops[token]) if token >= 0 and not has_term else "",
            <double>n_alike / n_found if has_term else 0.0,
        )

    def follower(self, Py_ssize_t number):
        """Find the token without a term that most often follows a phrase in its clause.

        Return (its text, the share of the uses that it follows, the share in which it ends the clause).
        """
        if number < 0:
            return "", 0.0, 0.0
        cdef Phrase phrase = self.phrases[number]
        cdef int32_t[MAX_VOTERS] followers
        cdef Py_ssize_t i, token, at, n_alike, n_final = 0, n_voters = min(phrase.n_occurrences, MAX_VOTERS)
        for i in range(n_voters):
            token = self.occurrences[phrase.offset + i] + phrase.length
            followers[i] = token if self._continues(token) and self.terms[token] < 0 else -1
        at, n_alike = self._commonest_symbol(followers, n_voters)
        token = followers[at]
        if token < 0:
            return "", 0.0, 0.0
        for i in range(n_voters):
            if followers[i] >= 0 and self.symbols[followers[i]] == self.symbols[token]:
                n_final += not self._continues(followers[i] + 1)
        text = self._text(self.starts[token], self.stops[token])
        return text, <double>n_alike / n_voters, <double>n_final / n_voters

    cdef void _mine(self, Py_ssize_t group, const int32_t* tokens, Py_ssize_t min_documents) noexcept nogil:
        """Append the group's phrases. Those found so far are the queue of those still to be grown."""
        cdef Py_ssize_t extensions, at = self.n_phrases
        cdef Phrase* phrase
        self._grow(tokens + self.bounds[group], self.bounds[group + 1] - self.bounds[group], 0, 1)
        while at < self.n_phrases:
            phrase = self.phrases + at
            extensions = self._most_bound(phrase, 0, -1)
            if phrase.length < MAX_TOKENS:
                extensions = max(extensions, self._most_bound(phrase, phrase.length, phrase.length))
                if phrase.frequency >= min_documents:
                    self._grow(
                        &self.occurrences[phrase.offset], phrase.n_occurrences, phrase.length, min_documents
                    )
            phrase.is_fragment = extensions > FRAGMENT_SHARE * phrase.n_occurrences
            at += 1
        self.indptr[group + 1] = at

    cdef void _grow(self, const int32_t* starts, Py_ssize_t n_starts, Py_ssize_t length,
                    Py_ssize_t min_documents) noexcept nogil:
        """Append the phrases that are one token longer, by a counting sort of the occurrences."""
        cdef Py_ssize_t i, token, n_met = 0, first_new = self.n_phrases
        cdef SymbolTally* tally
        cdef Phrase* phrase
        for i in range(n_starts):
            if length == 0 or self._continues(starts[i] + length):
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
                self.phrases[self.n_phrases] = Phrase(
                    self.n_occurrences, 0, tally.n_documents, <int32_t>length + 1, 1, False, 0
                )
                self.n_phrases += 1
                self.n_occurrences += tally.n_occurrences
        for i in range(n_starts):
            if length == 0 or self._continues(starts[i] + length):
                tally = self.tallies + self.symbols[starts[i] + length]
                if tally.n_documents >= min_documents:
                    phrase = self.phrases + tally.phrase
                    self.occurrences[phrase.offset + phrase.n_occurrences] = starts[i]
                    phrase.n_occurrences += 1
        for i in range(first_new, self.n_phrases):
            phrase = self.phrases + i
            phrase.first = self.occurrences[phrase.offset]
            for token in range(phrase.first + 1, phrase.first + phrase.length):
                phrase.n_words += self.starts_word[token]
        for i in range(n_met):
            self.tallies[self.met[i]] = SymbolTally(0, 0, 0, 0)

    cdef Py_ssize_t _most_bound(self, Phrase* phrase, Py_ssize_t join, Py_ssize_t neighbor) noexcept nogil:
        """How often one same symbol stands at `neighbor` across a BOUND `join`; both count from a start."""
        cdef const int32_t* starts = &self.occurrences[phrase.offset]
        cdef Py_ssize_t i, most = 0, n_met = 0
        cdef SymbolTally* tally
        for i in range(phrase.n_occurrences):
            if self.is_bound(starts[i] + join):
                tally = self.tallies + self.symbols[starts[i] + neighbor]
                if tally.n_occurrences == 0:
                    self.met[n_met] = self.symbols[starts[i] + neighbor]
                    n_met += 1
                tally.n_occurrences += 1
                most = max(most, tally.n_occurrences)
        for i in range(n_met):
            self.tallies[self.met[i]].n_occurrences = 0
        return most

    cdef inline bint is_bound(self, Py_ssize_t token) noexcept nogil:
        """Whether there is such a token, and it is bound to the one before it."""
        return token < self.joins.shape[0] and self.joins[token] == BOUND_JOIN

    cdef inline bint _continues(self, Py_ssize_t token) noexcept nogil:
        """Whether there is such a token, and it is in the clause of the one before it."""
        return token < self.joins.shape[0] and self.joins[token] != BREAK_JOIN

    cdef inline bint _is_word_boundary(self, Py_ssize_t token) noexcept nogil:
        """Whether the token starts a word, or may do so in a script that does not show it."""
        return self.starts_word[token] or self.starts[token] <= self.stops[token - 1]

    cdef tuple _commonest_form(self, const int32_t* starts, Py_ssize_t n_starts, Py_ssize_t length):
        """Quote these runs of tokens in the form that has the most votes; the first on a tie."""
        cdef int32_t[MAX_VOTERS] tokens
        cdef int64_t[MAX_VOTERS] sizes
        cdef double[MAX_VOTERS] totals
        cdef Py_ssize_t i, form, token, size, best = 0, n_forms = 0
        cdef const uint8_t* data = self.texts._data
        cdef const uint8_t* written
        for i in range(min(n_starts, MAX_VOTERS)):
            token = starts[i]
            size = self.stops[token + length - 1] - self.starts[token]
            form = 0
            written = data + self.starts[token]
            while form < n_forms and (
                sizes[form] != size or memcmp(written, data + self.starts[tokens[form]], size)
            ):
                form += 1
            if form == n_forms:
                tokens[form], sizes[form], totals[form] = token, size, 0
                n_forms += 1
            totals[form] += VOTES[self.cases[token]]
            if VOTES[self.cases[token]] > VOTES[self.cases[tokens[form]]]:
                tokens[form] = token
        for form in range(n_forms):
            if totals[form] > totals[best]:
                best = form
        token = tokens[best]
        text = self._text(self.starts[token], self.stops[token + length - 1])
        return text, self.cases[token] == SENTENCE_INITIAL and self.is_ever_lower[self.symbols[token]]

    cdef tuple _commonest_symbol(self, const int32_t* tokens, Py_ssize_t n_tokens):
        """Return (the position of the first of the tokens with the commonest symbol, how many have it).

        A token may be -1, which is a symbol of its own.
        """
        cdef int32_t[MAX_VOTERS] symbols
        cdef Py_ssize_t i, j, count, best = 0, most = 0
        for i in range(n_tokens):
            symbols[i] = self.symbols[tokens[i]] if tokens[i] >= 0 else -1
        for i in range(n_tokens):
            count = 0
            for j in range(i, n_tokens):
                count += symbols[j] == symbols[i]
            if count > most:
                best, most = i, count
        return best, most

    cdef str _text(self, Py_ssize_t start, Py_ssize_t stop):
        cdef const char* data = <const char*>self.texts._data
        return PyUnicode_DecodeUTF8(data + start, max(stop - start, 0), "surrogatepass")
