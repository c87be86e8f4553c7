"""The words and phrases that could name each group, and how they are written."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from docclust._base.types import Array
from docclust._core.labeling.counting import term_bitsets
from docclust._core.labeling.phrases import PhraseIndex
from docclust._core.labeling.ranking import N_TRACKED, Ranking, TermUses
from docclust._core.sparse.rows import Rows
from docclust._core.text.strings import Strings
from docclust.labeling.function_words import foreign_function_words, has_unlisted_language, short_words
from docclust.labeling.groups import Groups
from docclust.labeling.passages import Passages, no_passages
from docclust.labeling.terms import TermTable
from docclust.labeling.words import LAST_RESORT, Spelling, as_headline, read_term, with_ending_of, word_factor

EVERY_MEMBER = np.uint64(2**N_TRACKED - 1)
# A common word adds little information, but it completes a phrase: "virtual card". So in a phrase, a word
# that all members hold gains this fraction of the best term's weight.
_PHRASE_BONUS = 0.2
# The factor on the weight of a term that is used only in asides.
_ASIDE_FACTOR = 0.05
# A term that is in no passage, though its share would put it in this many, stands only far down in its texts,
# as in a signature or a stack trace. That is an aside too.
_MIN_EXPECTED = 2.5
# Fewer passages than this do not settle the inflection of a term that has this many times as many uses.
_MIN_VOTERS = 3


class Candidate(NamedTuple):
    text: str
    share: float  # of the members that hold it
    members: int  # a bit for each tracked member that holds all its terms
    entries: int  # a bit for each of its terms that is shown, counted from its group's first entry
    phrase: int  # its number in the `PhraseIndex`; -1 if the passages lack it


def track_members(counts: Rows, groups: Groups, table: TermTable) -> Array:
    """For each entry of the table, a bit for each tracked member that holds its term."""
    return term_bitsets(counts, *groups.sample(N_TRACKED), table.terms, table.indptr, 1).ravel()


class Candidates:
    """The candidates of each group of a shortlisted `table`, whose columns have these `spellings`.

    `members` comes from `track_members`. Without `passages` there are no phrases, and terms are shown as they
    are spelt. `factors` scales the weight of each column.

    Attributes
    ----------
    forms : list of str
        For each entry of the table, the word as the members write it.
    fitness : float64 array
        For each entry, how fit its form is to be shown, from 0 for never to 1.
    weights : float64 array
        For each entry, its informativeness times its fitness.
    ranking : Ranking
        The candidates' scores. Indexing with one of its numbers gives the `Candidate`.
    """

    def __init__(
        self,
        table: TermTable,
        spellings: Strings,
        members: Array,
        passages: Passages | None = None,
        factors: Array | None = None,
    ) -> None:
        self.table = table
        self.phrases = PhraseIndex(no_passages(table.n_groups) if passages is None else passages)
        uses = TermUses(self.phrases, table.terms, table.indptr, len(spellings))
        spelt = spellings.take(table.terms).tolist()
        self.weights = table.weights
        if passages is None:
            self.forms, self.fitness = spelt, np.array(list(map(word_factor, spelt)), np.float64)
        else:
            self._read_terms(spelt, uses, passages)
            if has_unlisted_language(passages, spellings):
                self.fitness[short_words(table, self.forms)] *= LAST_RESORT
        self.weights *= self.fitness
        if factors is not None:
            self.weights *= factors[table.terms]

        # The whole word of a piece is a candidate as a phrase.
        scores = np.where(uses.is_piece, LAST_RESORT * self.weights, self.weights)
        bonuses = np.where(self.fitness == 1, _PHRASE_BONUS * table.maxima(self.weights) * table.shares, 0)
        phrase_weights = np.where(self.fitness > LAST_RESORT, self.weights + bonuses, 0)
        self.ranking = Ranking(uses, table, members, scores, phrase_weights)

    def __getitem__(self, number: int) -> Candidate:
        _, share, _, members, entries, phrase, entry = self.ranking.candidate(number)
        text = self.forms[entry] if entry >= 0 else as_headline(*self.phrases.quote(phrase))
        return Candidate(text, share, members, entries, phrase)

    def of(self, group: int) -> list[Candidate]:
        """The group's candidates, best first."""
        return [self[number] for number in self.ranking.of(group)]

    def _read_terms(self, spelt: list[str], uses: TermUses, passages: Passages) -> None:
        """Set `forms` and `fitness` from the way in which the passages use each term."""
        table = self.table
        quoted = map(self.phrases.quote, uses.words.tolist())
        words = list(map(read_term, spelt, quoted, [passages.spelling] * len(spelt)))
        self.forms = [word.form for word in words]
        if passages.spelling != Spelling.STEMMED:
            is_thin = (uses.frequencies < _MIN_VOTERS) & (table.totals > _MIN_VOTERS * uses.frequencies)
            for entry in (is_thin & (uses.words >= 0)).nonzero()[0].tolist():
                self.forms[entry] = with_ending_of(spelt[entry], self.forms[entry])
        self.fitness = np.array([word.fitness for word in words], np.float64)
        n_expected = table.shares * passages.n_texts.repeat(table.indptr[1:] - table.indptr[:-1])
        aside_shares = np.where((uses.frequencies == 0) & (n_expected >= _MIN_EXPECTED), 1, uses.aside_shares)
        self.fitness *= np.maximum((1 - aside_shares) ** 2, _ASIDE_FACTOR)
        self.fitness[foreign_function_words(table, spelt)] = 0
        # A document with "not working" counts for "working" too, but should not be named by it.
        for negation, negated in _negations(table, spelt):
            if self.fitness[negation]:
                self.weights[negated] *= max(1 - table.shares[negation] / table.shares[negated], LAST_RESORT)


def _negations(table: TermTable, spelt: list[str]) -> list[tuple[int, int]]:
    """Return pairs of entries in one group: a term such as "not work", and "work"."""
    negations = [entry for entry, spelling in enumerate(spelt) if " " in spelling]
    bounds = table.indptr.tolist()
    pairs = []
    for entry in negations:
        group = bisect_right(bounds, entry) - 1
        word, own = spelt[entry].partition(" ")[2], spelt[bounds[group] : bounds[group + 1]]
        if word in own:
            pairs.append((entry, bounds[group] + own.index(word)))
    return pairs
