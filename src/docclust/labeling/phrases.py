"""Finds the phrases that recur in each group, and scores them as names."""

from typing import NamedTuple

import numpy as np

from docclust._base.types import Array, Labels, Positions
from docclust._core.labeling.counting import (
    BOUND,
    BREAK,
    find_successions,
    find_terms,
    frequent_phrases,
    weighted_modes,
)
from docclust.labeling.groups import ranges, row_indices
from docclust.labeling.passages import Passages
from docclust.labeling.terms import TermTable
from docclust.labeling.words import is_connective

# A phrase has at most this many tokens. In a script without spaces, each character adds one.
_MAX_TOKENS = 10
# Only this many occurrences vote on a written form.
_MAX_VOTERS = 16
# A phrase has at most this many words, apart from those that a headline leaves out.
_MAX_WORDS = 4
# A phrase must be in this share of a group's passages.
_MIN_SHARE = 0.08
# A phrase is a fragment if more than this share of its uses are bound to one same neighbour.
_FRAGMENT_SHARE = 0.55
# A term's weight in a phrase is scaled by the share of its uses that are in the phrase, to this power.
_DISCOUNT_POWER = 0.6
# Words that go together are no independent evidence, so all but a phrase's best count for this fraction.
_FURTHER_WEIGHT = 0.5
# Each further word scales a phrase's score by this factor, so it has to earn its place.
_LENGTH_PENALTY = 0.9
# Two linked phrases have at most this many tokens between them,
_MAX_GAP = 2
# in this share of the rarer one's uses.
_MIN_LINK_STRENGTH = 0.3


class Link(NamedTuple):
    first: int
    second: int
    connective: str  # the function word that most often stands before the second, or ""


class Phrases:
    """The runs of tokens that recur in each group's passages. Every array has an entry for each phrase.

    A single token is a phrase too. A *fragment* mostly stands bound to one same neighbour, as "COVID" does in
    "COVID-19", "top" in "top up", and any part of a Thai word in that word. The others are the complete
    phrases of Lingo (Osiński, Stefanowski and Weiss, 2004).
    """

    def __init__(self, passages: Passages, table: TermTable, n_terms: int) -> None:
        self._passages = passages
        n_texts = passages.n_texts
        min_documents = np.maximum(np.ceil(_MIN_SHARE * n_texts).astype(np.int64), np.minimum(n_texts, 2))
        n_symbols = passages.symbols.max(initial=0) + 1
        found = frequent_phrases(
            passages.symbols,
            passages.joins,
            passages.docs,
            passages.bounds,
            min_documents,
            _MAX_TOKENS,
            n_symbols,
        )
        self.indptr, self.lengths, self.frequencies, extensions, self._offsets, self._occurrences = found
        self._n_occurrences = np.diff(self._offsets)
        self._firsts = self._occurrences[self._offsets[:-1]]
        self.is_fragment = extensions > _FRAGMENT_SHARE * self._n_occurrences
        self._tokens, self._token_offsets = ranges(self._firsts, self.lengths)
        starts_word = passages.starts_word.astype(np.int64)
        self.n_words = 1 + self._reduce(np.add, starts_word) - starts_word[self._firsts]

        self._token_entries = find_terms(passages.terms, passages.bounds, table.terms, table.indptr, n_terms)
        first_entries = self._token_entries[self._firsts]
        unigrams = np.flatnonzero((self.lengths == 1) & (first_entries >= 0))
        # For each entry of the table, its term as a phrase; -1 if the passages lack it.
        self.unigrams = np.full(len(table.terms), -1)
        self.unigrams[first_entries[unigrams]] = unigrams
        self.is_piece = np.append(self.is_fragment, False)[self.unigrams]

    def whole_words(self) -> Positions:
        """For each entry of the table, the commonest whole word that holds its term; -1 if there is none."""
        words = np.flatnonzero((self.n_words == 1) & (self.lengths > 1) & ~self.is_fragment)
        words = words[np.argsort(-self.frequencies[words], kind="stable")]
        held, offsets = self.entries(words)
        entries, commonest = np.unique(held, return_index=True)
        compounds = np.append(self.unigrams, -1)
        compounds[entries] = words[row_indices(offsets)[commonest]]
        return np.where(self.is_piece, compounds[:-1], self.unigrams)

    def scores(self, weights: Array) -> Array:
        """Sum the `weights` of a phrase's terms, each discounted for its uses outside the phrase."""
        term_frequencies = np.append(self.frequencies, 1)[self.unigrams]
        token_weights = np.append(weights / term_frequencies**_DISCOUNT_POWER, 0)[self._token_entries]
        highest = self._reduce(np.maximum, token_weights)
        scores = highest + _FURTHER_WEIGHT * (self._reduce(np.add, token_weights) - highest)
        scores *= self.frequencies**_DISCOUNT_POWER
        # A word of many bigrams must not outweigh one of few.
        scores *= _LENGTH_PENALTY ** (self.n_words - 1) * np.sqrt(self.n_words / self.lengths)
        # A word without weight can start or end a phrase only if it is bound to the rest.
        is_bound = np.append(self._passages.joins == BOUND, False)
        lasts = self._firsts + self.lengths - 1
        scores[(token_weights[self._firsts] == 0) & ~is_bound[self._firsts + 1]] = 0
        scores[(token_weights[lasts] == 0) & ~is_bound[lasts]] = 0
        scores[self.is_fragment | (self.lengths == 1) | (self.n_words > _MAX_WORDS)] = 0
        return scores

    def shares(self, phrases: Array) -> Array:
        """The share of its group's passages that hold each of these phrases."""
        return self.frequencies[phrases] / self._passages.n_texts[row_indices(self.indptr)[phrases]]

    def links(self, pairs: Positions) -> list[Link]:
        """The pairs of phrases that are collocations at a distance, strongest first (Smadja, 1993).

        The second must soon follow the first in a fair share of the rarer one's uses.
        """
        passages = self._passages
        clauses = np.cumsum(passages.joins == BREAK, dtype=np.int64)
        indptr, gaps = find_successions(
            pairs, self.lengths, self._offsets, self._occurrences, clauses, _MAX_GAP
        )
        counts = np.diff(indptr)
        # One succession is taken to be chance.
        strengths = (counts - 1) / self._n_occurrences[pairs].min(axis=1)
        linked = np.flatnonzero(strengths >= _MIN_LINK_STRENGTH)
        linked = linked[np.argsort(-strengths[linked], kind="stable")]

        rows, offsets = ranges(indptr[linked], counts[linked])
        before = gaps[rows, 1] - 1
        has_word = (before >= gaps[rows, 0]) & (passages.terms[before] < 0)
        connectives = np.where(has_word, passages.symbols[before] + 1, 0).astype(np.int32)
        modes = weighted_modes(connectives, np.ones(len(rows)), offsets, connectives.max(initial=0) + 1)
        starts = passages.starts[before[modes]]
        stops = np.where(has_word[modes], passages.stops[before[modes]], starts)
        words = map(str.lower, passages.texts.slices(starts, stops).tolist())
        links = map(Link, *pairs[linked].T.tolist(), words)
        return [link for link in links if not link.connective or is_connective(link.connective)]

    def entries(self, phrases: Array) -> tuple[Labels, Positions]:
        """Return the table's entry for each token of these phrases, or -1, and the offsets by phrase."""
        tokens, offsets = ranges(self._firsts[phrases], self.lengths[phrases])
        return self._token_entries[tokens], offsets

    def entries_of(self, phrase: int) -> list[int]:
        """The table's entries for one phrase's terms."""
        first = self._firsts.item(phrase)
        return [
            entry
            for entry in self._token_entries[first : first + self.lengths.item(phrase)].tolist()
            if entry >= 0
        ]

    def quote(self, phrases: Array) -> list[str]:
        voters, offsets = ranges(
            self._offsets[phrases], np.minimum(self._n_occurrences[phrases], _MAX_VOTERS)
        )
        return self._passages.quote(self._occurrences[voters], self.lengths[phrases], offsets)

    def _reduce(self, function: np.ufunc, token_values: Array) -> Array:
        """Reduce the values of each phrase's tokens."""
        return function.reduceat(token_values[self._tokens], self._token_offsets[:-1])
