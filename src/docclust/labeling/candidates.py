"""The words and phrases that could name each group, best first."""

from operator import attrgetter
from typing import NamedTuple

import numpy as np

from docclust._base.types import Array, Positions
from docclust._core.labeling.counting import term_bitsets, top_positions
from docclust._core.sparse.rows import Rows
from docclust._core.text.strings import Strings
from docclust.labeling.function_words import foreign_function_words, unlisted_function_words
from docclust.labeling.groups import Groups
from docclust.labeling.passages import Passages
from docclust.labeling.phrases import Phrases
from docclust.labeling.terms import TermTable
from docclust.labeling.words import LAST_RESORT, can_be_name, count_words, term_factor

# The members that hold a candidate are tracked in a sample of this many, as the bits of one integer.
N_TRACKED = 64
EVERY_MEMBER = np.uint64(2**N_TRACKED - 1)
# Each group has at most this many terms as candidates, and as many phrases.
_N_CANDIDATES = 8
# A common word adds little information, but it completes a phrase: "virtual card". So in a phrase, a word
# that all members hold gains this fraction of the best term's weight.
_PHRASE_BONUS = 0.25


class Candidate(NamedTuple):
    score: float
    text: str
    share: float  # of the members that hold it
    precision: float  # the share of its most telling term's documents that are members
    members: int  # a bit for each tracked member that holds all its terms
    phrase: int  # its position among the `Phrases`; -1 if the passages lack it
    entry: int  # its position in the table if it is one term, else -1

    @property
    def n_words(self) -> int:
        return count_words(self.text)


def track_members(counts: Rows, groups: Groups, table: TermTable) -> Array:
    """For each entry of the table, a bit for each tracked member that holds its term."""
    return term_bitsets(counts, *groups.sample(N_TRACKED), table.terms, table.indptr, 1)[:, 0]


class Candidates:
    """The candidates of each group of a shortlisted `table`, whose columns have these `spellings`.

    `members` comes from `track_members`. Without `passages` there are no phrases, and terms are shown as they
    are spelt. `factors` scales the weight of each column.

    Attributes
    ----------
    forms : list of str
        For each entry of the table, the word as the members write it.
    fitness : float64 array
        For each entry, the `term_factor` of its form.
    weights : float64 array
        For each entry, its informativeness times its fitness.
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
        self.phrases = None if passages is None else Phrases(passages, table, len(spellings))
        words = np.full(len(table.terms), -1) if self.phrases is None else self.phrases.whole_words()
        spelt = spellings.take(table.terms).tolist()
        forms = np.array(spelt, object)
        if self.phrases is not None:
            forms[words >= 0] = self.phrases.quote(words[words >= 0])
        # "Go" has a term of its own only if it is a name, so it keeps its capital at the start of a text.
        names = _names(spelt, forms) if passages is not None and passages.is_truecased else []
        forms[names] = [spelt[entry] for entry in names]
        self.forms: list[str] = forms.tolist()
        self.fitness = np.fromiter(map(term_factor, spelt, self.forms), np.float64, len(forms))
        self.fitness[names] = 1
        self.weights = table.weights
        if passages is not None:
            negations, negated = _negations(table, spelt)
            # Nobody may have written a stem, or a negation as the vocabulary spells it.
            unwritten = np.flatnonzero(words < 0) if passages.is_stemmed else negations[words[negations] < 0]
            self.fitness[unwritten] = 0
            # A document with "not working" counts for "working" too, but should not be named by it.
            negations, negated = negations[negated >= 0], negated[negated >= 0]
            self.weights[negated] *= np.maximum(
                1 - table.shares[negations] / table.shares[negated], LAST_RESORT
            )
            self.fitness[foreign_function_words(table, spelt)] = 0
            self.fitness[unlisted_function_words(table, self.forms, self.fitness, passages)] *= LAST_RESORT
        self.weights *= self.fitness
        if factors is not None:
            self.weights *= factors[table.terms]

        scores = self.weights
        if self.phrases is not None:
            # The whole word is a candidate as a phrase.
            scores = np.where(self.phrases.is_piece, LAST_RESORT * scores, scores)
        top = table.top(scores, _N_CANDIDATES)
        entries = top[top >= 0]
        columns = scores, forms, table.shares, table.precisions, members, words
        self._terms = _by_group(top, *(column[entries] for column in columns), entries)
        self._phrases = (
            [[] for _ in top] if self.phrases is None else self._best_phrases(self.phrases, members)
        )

    def of(self, group: int) -> list[Candidate]:
        return sorted(self._phrases[group] + self._terms[group], key=attrgetter("score"), reverse=True)

    def phrases_of(self, group: int) -> list[Candidate]:
        return self._phrases[group]

    def terms_of(self, parts: list[Candidate]) -> list[int]:
        """The distinct columns that these candidates hold, apart from those that are never shown."""
        entries = []
        for part in parts:
            if self.phrases is not None and part.entry < 0:
                entries += self.phrases.entries_of(part.phrase)
            else:
                entries.append(part.entry)
        return list({self.table.terms.item(entry) for entry in entries if self.fitness.item(entry)})

    def _best_phrases(self, phrases: Phrases, members: Array) -> list[list[Candidate]]:
        table = self.table
        bonuses = np.where(self.fitness == 1, _PHRASE_BONUS * table.maxima(self.weights) * table.shares, 0)
        scores = phrases.scores(np.where(self.fitness > LAST_RESORT, self.weights + bonuses, 0))
        top = top_positions(scores, phrases.indptr, _N_CANDIDATES)
        chosen = top[top >= 0]
        entries, offsets = phrases.entries(chosen)
        # The last value of each array answers for the entry -1, a token that is not in the table.
        precisions = np.maximum.reduceat(np.append(table.precisions, 0)[entries], offsets[:-1])
        term_shares = np.minimum.reduceat(np.append(table.shares, 1)[entries], offsets[:-1])
        shares = np.minimum(phrases.shares(chosen), term_shares)
        holders = np.bitwise_and.reduceat(np.append(members, EVERY_MEMBER)[entries], offsets[:-1])
        texts = np.array(phrases.quote(chosen), object)
        no_entries = np.full(len(chosen), -1)
        return _by_group(top, scores[chosen], texts, shares, precisions, holders, chosen, no_entries)


def _names(spelt: list[str], forms: Array) -> list[int]:
    """The entries of the function words that have terms as names, such as "Go" and "IT"."""
    cased = [entry for entry, spelling in enumerate(spelt) if spelling[:1].isupper()]
    return [entry for entry in cased if can_be_name(spelt[entry], forms[entry])]


def _negations(table: TermTable, spelt: list[str]) -> tuple[Positions, Positions]:
    """Return the entries of terms such as "not work", and for each that of "work" in its group, or -1."""
    negations = [entry for entry, spelling in enumerate(spelt) if " " in spelling]
    groups = np.searchsorted(table.indptr, negations, side="right") - 1
    negated = []
    for entry, start, stop in zip(negations, table.indptr[groups], table.indptr[groups + 1], strict=True):
        word, own = spelt[entry].partition(" ")[2], spelt[start:stop]
        negated.append(start + own.index(word) if word in own else -1)
    return np.array(negations, np.int64), np.array(negated, np.int64)


def _by_group(top: Array, *columns: Array) -> list[list[Candidate]]:
    """Make a candidate of each row of `columns`, which go with the values of `top` that are not padding."""
    candidates = list(map(Candidate._make, zip(*(column.tolist() for column in columns), strict=True)))
    stops = np.cumsum((top >= 0).sum(axis=1)).tolist()
    return [candidates[start:stop] for start, stop in zip([0, *stops], stops, strict=False)]
