"""How common each term is inside and outside each group, and what that says about the group."""

from typing import NamedTuple

import numpy as np

from docclust._base.matrix import document_frequencies, offsets_of, row_nnz
from docclust._base.threads import Runner, blocks
from docclust._base.types import Array, Labels, Positions
from docclust._core.labeling.counting import count_terms, top_positions, top_union
from docclust._core.sparse.rows import Rows
from docclust._core.text.strings import Strings
from docclust.labeling.groups import Groups, ranges
from docclust.labeling.words import LONE_IDEOGRAPH

# A term is ignored in a group whose commonest term is this many times as common.
_MAX_RATIO = 50
# A task has counters of its own, so it must count at least this many non-zeros.
_BLOCK_NNZ = 1 << 17
# A group that is the whole collection has no contrast, so this much weight per share orders its terms.
_WEIGHT_FLOOR = 1e-3
# A name is made from this many of a group's most informative terms,
_N_INFORMATIVE = 10
# and this many of its most frequent, which phrases are often completed by.
_N_FREQUENT = 6


class TermTable(NamedTuple):
    """Groups by terms, in CSR form. Every array but `indptr` has an entry for each non-zero."""

    indptr: Positions
    terms: Labels
    shares: Array  # the share of the group's members that hold the term
    base_rates: Array  # the share of all documents that do
    precisions: Array  # the share of those that are members
    totals: Array  # how often the members use it

    @classmethod
    def of_groups(cls, counts: Rows, groups: Groups, runner: Runner) -> "TermTable":
        def count_block(block: tuple[int, int]) -> tuple[Array, ...]:
            return count_terms(counts, groups.members, groups.bounds[block[0] : block[1] + 1], 1 / _MAX_RATIO)

        work = offsets_of(row_nnz(counts)[groups.members])[groups.bounds]
        parts = runner.map(count_block, blocks(work, max(_BLOCK_NNZ, counts.n_columns)))
        n_terms, terms, inside, totals = map(np.concatenate, zip(*parts, strict=True))
        overall = document_frequencies(counts, runner)[terms]
        shares = inside / groups.sizes.repeat(n_terms)
        return cls(
            offsets_of(n_terms),
            terms,
            shares,
            overall / counts.n_rows,
            inside / overall,
            totals.astype(np.float64),
        )

    @classmethod
    def of_topics(cls, weights: Array) -> "TermTable":
        """From non-negative weights, topics by terms. A topic's heaviest term counts as held by all."""
        weights = weights / np.maximum(weights.sum(axis=1, keepdims=True), np.finfo(np.float32).tiny)
        heaviest = weights.max(axis=1)
        topics, terms = np.nonzero(weights * _MAX_RATIO > heaviest[:, None])
        inside = weights[topics, terms].astype(np.float64)
        precisions = inside / weights.sum(axis=0)[terms]
        shares = inside / heaviest[topics]
        base_rates = shares / precisions / len(weights)
        indptr = offsets_of(np.bincount(topics, minlength=len(weights)))
        return cls(indptr, terms.astype(np.int32), shares, base_rates, precisions, inside)

    @property
    def n_groups(self) -> int:
        return len(self.indptr) - 1

    @property
    def weights(self) -> Array:
        """Each term's part in the KL divergence of its group from the collection.

        This is the informativeness of Tomokiyo and Hurst, "A language model approach to keyphrase
        extraction" (2003). It grows with the term's share, so it never buys precision with a rare word.
        """
        return self.shares * (np.log(np.maximum(self.shares / self.base_rates, 1)) + _WEIGHT_FLOOR)

    def top(self, scores: Array, n: int) -> Labels:
        """The entries with each group's `n` highest positive scores, best first, padded with -1."""
        return top_positions(scores, self.indptr, n)

    def maxima(self, scores: Array) -> Array:
        """For each entry, the highest of the non-negative `scores` in its group."""
        highest = np.append(scores, [0])[self.top(scores, 1)[:, 0]]
        return highest.repeat(self.indptr[1:] - self.indptr[:-1])

    def shortlisted(self, spellings: Strings) -> "TermTable":
        """The table with only the entries that names are made from. `spellings` are those of its columns."""
        factors = self.spelling_factors(spellings)
        rankings = [(self.weights * factors, _N_INFORMATIVE), (self.totals * factors, _N_FREQUENT)]
        return self.take(*top_union(self.indptr, rankings))

    def spelling_factors(self, spellings: Strings) -> Array:
        """For each entry, a factor that keeps lone ideographs from crowding words out of a shortlist."""
        starts = spellings.offsets.take(self.terms)
        factors = np.ones(len(starts))
        # In UTF-8, kana and ideographs have three bytes, of which the first is from E3 to E9.
        wide = (spellings.data.take(starts) - np.uint8(0xE3) <= 6).nonzero()[0]
        if len(wide):
            factors[wide[spellings.offsets[self.terms[wide] + 1] - starts[wide] == 3]] = LONE_IDEOGRAPH
        return factors

    def entries_of(self, groups: Positions) -> tuple[Positions, Positions]:
        """Return the entries of these groups, and their offsets by group."""
        return ranges(self.indptr[groups], self.indptr[groups + 1] - self.indptr[groups])

    def take(self, entries: Positions, indptr: Positions) -> "TermTable":
        """The table of these entries, with these offsets by group."""
        return TermTable(indptr, *(column.take(entries) for column in self[1:]))
