"""An inverted index whose postings hold precomputed scores (impacts), so one kernel serves every model."""

from typing import Any, NamedTuple

import numpy as np

from docclust._base.matrix import to_matrix, transposed, with_data
from docclust._base.sums import row_sums, scaled_columns, scaled_rows
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels
from docclust._core.search.ranking import ScoreAccumulator
from docclust._core.sparse.rows import Rows
from docclust._core.text.strings import pack
from docclust.search.expansion import Expansion
from docclust.text.analyzer import Reader
from docclust.text.featurizer import Featurizer
from docclust.text.weighter import TermWeighter, weighted

# A searcher clears its cache of analysed query words when it holds more than this many.
_MAX_CACHED_WORDS = 1 << 18
# The size of text, in bytes, for which a searcher's tokenizer is first set up.
_EXPECTED_QUERY_BYTES = 1 << 14


class InvertedIndex(NamedTuple):
    """Each token of a query adds a document's bias to its score, and also its impact if it has a posting."""

    postings: Rows  # terms by documents; the values are the impacts
    biases: Floats  # one for each document


def bm25_index(counts: Rows, k1: float, b: float, runner: Runner) -> InvertedIndex:
    """Index for BM25 (Robertson and Zaragoza, "The probabilistic relevance framework", 2009)."""
    impacts = weighted(TermWeighter("bm25", norm=None, k1=k1, b=b), counts, runner)
    return InvertedIndex(transposed(impacts), np.zeros(counts.n_rows, np.float32))


def dirichlet_index(counts: Rows, background: Array, mu: float) -> InvertedIndex:
    """Index for query likelihood with Dirichlet smoothing.

    P(w|d) = (count + mu * background[w]) / (length + mu), as in Zhai and Lafferty, "A study of smoothing
    methods for language models applied to ad hoc information retrieval" (2001).
    """
    lengths = row_sums(counts, counts.data)
    return _likelihood_index(counts, background, np.full(counts.n_rows, mu), lengths + mu)


def expanded_index(
    counts: Rows, background: Array, mu: float, expansion: Expansion, expansion_weight: float
) -> InvertedIndex:
    """Index for query likelihood, with a Dirichlet prior that interpolates the expansion and the collection.

    The prior's mu pseudo-counts go to the expansion model in the proportion `expansion_weight`. The rest go
    to the collection model, and so does the probability that the pruned expansion model lacks.
    """
    probabilities, self_weights = expansion
    lengths = row_sums(counts, counts.data)
    expansion_mass = row_sums(probabilities, probabilities.data) + self_weights
    background_weights = mu * (1 - expansion_weight * expansion_mass)

    n_pseudo_counts = mu * expansion_weight
    own_counts = scaled_rows(counts, 1 + n_pseudo_counts * self_weights / np.maximum(lengths, 1))
    pseudo_counts = with_data(probabilities, probabilities.data * np.float32(n_pseudo_counts))
    return _likelihood_index(_add(own_counts, pseudo_counts), background, background_weights, lengths + mu)


def _likelihood_index(
    counts: Rows, background: Array, background_weights: Array, smoothed_lengths: Array
) -> InvertedIndex:
    """Index the model P(w|d) = (count + background_weight * background[w]) / smoothed_length.

    A token scores ln(P(w|d) / background[w]). That is the sum of an impact, which is 0 where the count is,
    ln(1 + count / (background_weight * background[w])), and a bias, ln(background_weight / smoothed_length).
    """
    ratios = scaled_rows(counts, 1 / background_weights)
    ratios = scaled_columns(ratios, 1 / background)
    postings = transposed(ratios)
    np.log1p(postings.data, out=postings.data)
    biases = np.log(background_weights / smoothed_lengths)
    return InvertedIndex(postings, biases.astype(np.float32))


def _add(left: Rows, right: Rows) -> Rows:
    total = to_matrix(left) + to_matrix(right)
    return Rows(total.data, total.indices.astype(np.int32), total.indptr.astype(np.int64), left.n_columns)


class Searcher:
    """Answers queries on one thread at a time. It is kept between calls, so each word is stemmed once."""

    def __init__(self, featurizer: Featurizer, index: InvertedIndex) -> None:
        if len(featurizer.vocabulary) != index.postings.n_rows:
            raise ValueError("The index does not match its vocabulary; fit again.")
        self._featurizer = featurizer
        self._accumulator = ScoreAccumulator(index.postings, index.biases)
        self._clear_cache()

    def search(self, queries: list[Any], tokenized: bool, scores_out: Floats, docs_out: Labels) -> None:
        """Write a row of hits for each query, best first."""
        counts, _ = self._reader.count(queries if tokenized else pack(queries))
        if counts.n_columns > self._n_cached_terms:
            self._look_up_new_terms(counts.n_columns)
        self._accumulator.top_k(counts, self._term_ids, 0, len(queries), scores_out, docs_out, sort=True)
        if len(self._reader.words) > _MAX_CACHED_WORDS:
            self._clear_cache()

    def _clear_cache(self) -> None:
        self._reader = Reader(self._featurizer.analyzer(), _EXPECTED_QUERY_BYTES)
        # The reader numbers terms as it meets them. This maps those numbers to the index's term ids, or -1.
        self._term_ids = np.empty(0, np.int32)
        self._n_cached_terms = 0

    def _look_up_new_terms(self, n_terms: int) -> None:
        if n_terms > len(self._term_ids):
            self._term_ids = np.resize(self._term_ids, 2 * n_terms)
        new_terms = self._reader.terms.strings(self._n_cached_terms)
        self._term_ids[self._n_cached_terms : n_terms] = self._featurizer.vocabulary.columns_of(new_terms)
        self._n_cached_terms = n_terms
