"""Tells boilerplate from the repeated passages that are what their documents say.

A text's *rest* is what is left of it without the candidates of passages.py. A candidate is boilerplate only
if all three of these hold:

1. Most of its texts have a rest that says enough, so that it is not itself most of what they say.
2. The rests have subjects of their own. In a catalogue or a form, they are only independent fields.
3. It tells nothing about its texts' rests: they are no more alike than any others.

None of the three depends on a language, or on where in a text a passage stands.
"""

from dataclasses import dataclass, field

import numpy as np
import scipy.sparse

from docclust._base.matrix import offsets_of
from docclust._base.types import Array, Positions
from docclust._core.text.passages import WORD_WIDTH, Case, Eraser
from docclust._core.text.strings import Strings
from docclust.persistence import MAX_COUNT, Field, State
from docclust.text.documents import spread
from docclust.text.passages import Sample, candidate_uses, signature_uses

# A word with this IDF, that of one text in 20, is a *full word*: the unit of how much a text says.
_FULL_IDF = 3.0
# A capitalised word may be part of a name, and counts for this share of another word.
_CAPITAL_WEIGHT = 1 / 3
# A rest must say as much as its text's candidates do, but within these two numbers of full words.
_ENOUGH = (1.5, 3.0)
# If this share of the texts have no candidate, they show how much a whole text says.
_PLAIN_SHARE = 0.1
# A rest must then say this share of their median.
_NEARLY = 0.7
# Fields draw on a vocabulary of at most this many words.
_FIELD_VOCABULARY = 250
# Texts on one subject are at least this many times as alike as chance makes them.
_COHESION = 1.2
# The margin for chance in that comparison, in standard errors.
_MARGIN = 3.0
# The bytes that are ASCII capitals.
_IS_UPPER = np.isin(np.arange(256), range(ord("A"), ord("Z") + 1))
# The bytes that join the parts of a path or an identifier, which together count as one word.
_IS_JOINER = np.isin(np.arange(256), list(b"/\\._-=:"))


@dataclass(frozen=True, eq=False)
class Boilerplate:
    """The sorted hashes of its shingles, and how many bytes from the ends of a text it is looked for."""

    keys: Array = field(default_factory=lambda: np.zeros(0, np.uint64))
    reach: int = 0

    def erase(self, texts: Strings) -> Strings:
        return Eraser(self.keys, self.reach).erase(texts) if len(self.keys) else texts

    def to_state(self) -> State:
        return {"keys": self.keys, "reach": self.reach}

    @classmethod
    def from_state(cls, saved: Field) -> "Boilerplate":
        return cls(saved["keys"].array("uint64", ascending=True), saved["reach"].count())


def boilerplate_uses(sample: Sample) -> Positions:
    """The uses of the shingles that are boilerplate."""
    candidates = candidate_uses(sample)
    if not len(candidates):
        return candidates
    terms = _Terms(sample)
    found = _uninformative(sample, terms, candidates, stock_rests=False)
    # Where the messages are stock sentences too, no rest is left. Signatures are then judged against those.
    signatures = signature_uses(sample, candidates)
    is_stock = terms.amounts_by_text(~sample.covered(candidates)) < _ENOUGH[1]
    if is_stock[sample.docs[np.setdiff1d(signatures, found)]].sum() > len(signatures) / 2:
        found = np.union1d(found, _uninformative(sample, terms, signatures, stock_rests=True))
    return found


def boilerplate_of(sample: Sample, uses: Positions, unlimited_from: int) -> Boilerplate:
    """The reach is twice the distance from a text's nearer end at which any shingle usually stands.

    The sample holds only the ends of long texts, so a reach of `unlimited_from` or more has no limit.
    """
    if not len(uses):
        return Boilerplate()
    tokens, offsets = sample.tokens, sample.tokens.texts.offsets
    words = np.where(tokens.cases[uses] == Case.NO_WORD, uses + 1, uses)
    starts, docs = tokens.starts[words], sample.docs[uses]
    depths = np.minimum(starts - offsets[docs], offsets[docs + 1] - starts)
    keys, shingles, counts = np.unique(tokens.shingles[uses], return_inverse=True, return_counts=True)
    medians = depths[np.lexsort((depths, shingles))][np.cumsum(counts) - (counts + 1) // 2]
    reach = max(2 * int(medians.max()), unlimited_from // 4)
    return Boilerplate(keys, reach if reach < unlimited_from else MAX_COUNT)


class _Terms:
    """The first use in each text of each word that another text has too. Numbers are left out."""

    def __init__(self, sample: Sample) -> None:
        tokens, (ids, frequencies, is_first) = sample.tokens, sample.words
        self.n_documents = sample.n_documents
        self.idf = np.log(sample.n_documents / frequencies.astype(np.float32))
        self.positions = np.flatnonzero(
            is_first & (tokens.cases <= Case.CAPITAL) & (frequencies > 1).take(ids)
        )
        self.words, self.docs = ids.take(self.positions), sample.docs.take(self.positions)
        self.amounts = np.minimum(self.idf / _FULL_IDF, 1).take(self.words)
        self.amounts *= tokens.widths.take(self.positions) / np.float32(WORD_WIDTH)
        data, starts = tokens.texts.data, tokens.starts[self.positions]
        # A word in capitals throughout is not written as a name is.
        is_name = (tokens.cases.take(self.positions) == Case.CAPITAL) & ~_IS_UPPER.take(data.take(starts + 1))
        self.amounts[np.flatnonzero(is_name)] *= _CAPITAL_WEIGHT
        follows_word = tokens.cases.take(self.positions - 1) != Case.NO_WORD
        self.amounts[follows_word & _IS_JOINER.take(data.take(starts - 1))] = 0

    def amounts_by_text(self, is_counted: Array) -> Array:
        """How many full words each text says in these tokens."""
        counted = np.flatnonzero(is_counted.take(self.positions))
        return np.bincount(self.docs.take(counted), self.amounts.take(counted), self.n_documents)

    def rows(self, is_counted: Array) -> scipy.sparse.csr_array:
        """The IDF of each text's words among these tokens, in the text's order."""
        counted = np.flatnonzero(is_counted.take(self.positions))
        indptr = offsets_of(np.bincount(self.docs.take(counted), minlength=self.n_documents))
        words = self.words.take(counted)
        shape = self.n_documents, len(self.idf)
        return scipy.sparse.csr_array((self.idf.take(words), words, indptr.astype(np.int32)), shape)


def _uninformative(sample: Sample, terms: _Terms, uses: Positions, *, stock_rests: bool) -> Positions:
    """Those of the uses that pass the three tests. With `stock_rests`, texts may have the same rest."""
    covered = sample.covered(uses)
    amounts = terms.amounts_by_text(~covered)
    is_plain = np.bincount(sample.docs[uses], minlength=sample.n_documents) == 0
    if is_plain.mean() >= _PLAIN_SHARE:
        # Boilerplate is an addition: without it, its texts say about as much as those that never had any.
        says_enough = amounts >= min(_NEARLY * np.median(amounts[is_plain]), _ENOUGH[1])
    elif stock_rests:
        says_enough = amounts >= 1
    else:
        needed = np.clip(terms.amounts_by_text(covered), *_ENOUGH)
        says_enough = (amounts >= needed) & ~_are_copies(sample, ~covered)
    uses = sample.by_majority(uses, says_enough[sample.docs[uses]])
    if not len(uses) or _are_fields(terms.rows(~covered)):
        return uses[:0]
    shingles = np.unique(sample.tokens.shingles[uses], return_inverse=True)[1]
    shape = shingles.max() + 1, sample.n_documents
    holders = scipy.sparse.csr_array((np.ones(len(uses), np.float32), (shingles, sample.docs[uses])), shape)
    # The rest may still hold a rare sender's name, or a piece of a long notice. Those are no shared subject,
    # so what is repeated verbatim is left out, unless it is all that a rest says.
    is_own = ~(covered | sample.is_verbatim)
    has_own = terms.amounts_by_text(is_own) >= 1
    rests = terms.rows(np.where(has_own.take(sample.docs), is_own, ~covered))
    return uses[~_are_alike(rests, holders)[shingles]]


def _are_copies(sample: Sample, is_counted: Array) -> Array:
    """Whether each text has the same words among these tokens as another has."""
    sums = np.add.reduceat(np.where(is_counted, sample.tokens.words, 0), sample.tokens.indptr[:-1])
    _, groups, sizes = np.unique(sums, return_inverse=True, return_counts=True)
    return sizes[groups] > 1


def _are_fields(rows: scipy.sparse.csr_array) -> bool:
    """Whether the rows draw on a small, closed vocabulary, and their first words say little about their last.

    By Zipf's law, most words of running text are rare. Dependence is measured by a permutation test.
    """
    frequencies = np.bincount(rows.indices)
    frequencies = frequencies[frequencies > 1]
    if not 0 < len(frequencies) <= _FIELD_VOCABULARY or np.median(frequencies) < 4:
        return False
    lengths = np.diff(rows.indptr)
    within = np.arange(rows.nnz) - np.repeat(rows.indptr[:-1], lengths)
    # The middle third is left out, or the two words of "navy blue" would fall on either side.
    thirds = np.repeat(np.where(lengths > 1, np.maximum(lengths // 3, 1), 0), lengths)
    heads, tails = rows.copy(), rows.copy()
    heads.data[within >= thirds] = 0
    tails.data[within < np.repeat(lengths, lengths) - thirds] = 0
    shuffled = tails[np.random.default_rng(0).permutation(len(lengths))]
    return _coincidences(heads, tails) < 2 * _coincidences(heads, shuffled)


def _coincidences(heads: scipy.sparse.csr_array, tails: scipy.sparse.csr_array) -> float:
    """Over all pairs of different rows, the sum of their heads' dot product times their tails'."""
    heads, tails = heads.astype(np.float64), tails.astype(np.float64)
    return float((heads.T @ tails).power(2).sum() - _squared_norms(heads) @ _squared_norms(tails))


def _are_alike(rows: scipy.sparse.csr_array, groups: scipy.sparse.csr_array) -> Array:
    """Whether the mean cosine within each group of rows is above chance. It is, if too few rows can tell.

    The rows are scaled to length 1 in place.
    """
    norms = np.sqrt(_squared_norms(rows))
    is_filled = norms > 0
    rows.data /= np.repeat(np.where(is_filled, norms, 1), np.diff(rows.indptr))
    n_filled = np.count_nonzero(is_filled)
    if n_filled < 2:
        return np.ones(groups.shape[0], bool)
    sizes = groups @ is_filled.astype(np.float64)
    n_pairs = np.maximum(sizes * (sizes - 1) / 2, 1)
    within = (_squared_norms(groups @ rows) - sizes) / (2 * n_pairs)
    # A long text is like many others, so chance allows for each row's degree, as in modularity.
    degrees = np.maximum(rows @ rows.sum(axis=0) - is_filled, 0) / (n_filled - 1)
    usual = max(degrees.sum() / n_filled, 1e-9)
    by_chance = (groups @ degrees / np.maximum(sizes, 1)) ** 2 / usual
    standard_errors = _cosine_deviation(rows) / np.sqrt(n_pairs)
    return (sizes < 2) | (within > _COHESION * by_chance + _MARGIN * standard_errors + 1e-5)


def _cosine_deviation(unit_rows: scipy.sparse.csr_array) -> float:
    """The standard deviation of the cosine of two rows. It takes more short rows to tell."""
    n_rows = unit_rows.shape[0]
    some = unit_rows[spread(n_rows, int(np.clip(4096 * n_rows / unit_rows.nnz, 48, 192)))]
    cosines = (some @ some.T).toarray()
    return float(cosines[~np.eye(len(cosines), dtype=bool)].std())


def _squared_norms(rows: scipy.sparse.csr_array) -> Array:
    squares = scipy.sparse.csr_array((rows.data**2, rows.indices, rows.indptr), rows.shape)
    return squares @ np.ones(rows.shape[1], rows.dtype)
