"""Postings with every weight worked out in advance, so that one kernel answers queries for any model."""

from typing import Any, NamedTuple

import numpy as np

from docclust._base.matrix import to_matrix, transposed, with_data
from docclust._base.sums import row_sums, scaled_columns, scaled_rows
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels
from docclust._core.search.ranking import Accumulator
from docclust._core.sparse.rows import Rows
from docclust.search.borrowing import Loan
from docclust.text.analyzer import Reader
from docclust.text.featurizer import Featurizer
from docclust.text.weighter import TermWeighter, weighted

# A searcher forgets the words of past queries once it has met this many.
_REMEMBERED_WORDS = 1 << 18


class Index(NamedTuple):
    """Each word of a query adds to a document's score its bias, and the word's posting if there is one."""

    postings: Rows  # terms by documents
    biases: Floats


def bm25_index(counts: Rows, k1: float, b: float, runner: Runner) -> Index:
    weights = weighted(TermWeighter("bm25", norm=None, k1=k1, b=b), counts, runner)
    return Index(transposed(weights), np.zeros(counts.n_rows, np.float32))


def likelihood_index(
    counts: Rows, background: Array, mu: float, loan: Loan | None = None, borrow: float = 0
) -> Index:
    """Scores are ln(P(w|d) / background[w]), summed over the query.

    P(w|d) = (count + mu * borrow * loan + prior * background) / (length + mu), where the prior is what the
    loan leaves of mu. So the bias is ln(prior / (length + mu)), and a posting is the rest.
    """
    lengths, priors = row_sums(counts, counts.data), np.full(counts.n_rows, mu)
    if loan is not None:
        lent, own = loan
        priors *= 1 - borrow * (row_sums(lent, lent.data) + own)
        held = scaled_rows(counts, 1 + mu * borrow * own / np.maximum(lengths, 1))
        both = to_matrix(held) + to_matrix(with_data(lent, lent.data * np.float32(mu * borrow)))
        counts = Rows(
            both.data, both.indices.astype(np.int32), both.indptr.astype(np.int64), counts.n_columns
        )
    postings = transposed(scaled_columns(scaled_rows(counts, 1 / priors), 1 / background))
    np.log1p(postings.data, out=postings.data)
    return Index(postings, np.log(priors / (lengths + mu)).astype(np.float32))


class Searcher:
    """What one thread needs to answer queries. It is kept between calls, to stem each word only once."""

    def __init__(self, featurizer: Featurizer, index: Index) -> None:
        if len(featurizer.vocabulary) != index.postings.n_rows:
            raise ValueError("The index does not match its vocabulary; fit again.")
        self._featurizer, self._accumulator = featurizer, Accumulator(*index)
        self._forget()

    def search(self, queries: list[Any], tokenized: bool, scores_out: Floats, docs_out: Labels) -> None:
        counts = self._reader.count(queries, tokenized)
        if counts.n_columns > self._n_known:
            self._look_up_new_terms(counts.n_columns)
        self._accumulator.best(counts, self._columns, 0, len(queries), True, scores_out, docs_out)
        if len(self._reader.words) > _REMEMBERED_WORDS:
            self._forget()

    def _forget(self) -> None:
        self._reader = Reader(self._featurizer.analyzer(), 1 << 14)
        self._columns, self._n_known = np.empty(0, np.int32), 0

    def _look_up_new_terms(self, n_terms: int) -> None:
        if n_terms > len(self._columns):
            self._columns = np.resize(self._columns, 2 * n_terms)
        terms = self._reader.terms.strings(self._n_known)
        self._columns[self._n_known : n_terms] = self._featurizer.vocabulary.columns_of(terms)
        self._n_known = n_terms
