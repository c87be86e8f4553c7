"""Document expansion: a language model for each document, from its nearest neighbours or from its topics.

Either way the expansion model is a mixture whose components are word distributions. It is pruned to the
terms that most set it apart from the collection, so it is sparse, and its probabilities sum to at most 1.
"""

from typing import NamedTuple

import numpy as np

from docclust._base.matrix import (
    dense_rows,
    offsets_of,
    row_nnz,
    to_matrix,
    top_entries,
    transposed,
    unit_rows,
    with_data,
)
from docclust._base.sums import row_sums, scaled_columns, scaled_rows
from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._base.validation import as_counts
from docclust._core.search.ranking import ScoreAccumulator
from docclust._core.sparse.rows import Rows
from docclust.text.weighter import TermWeighter, apply_weighter, fit_weighter
from docclust.topics.lda import LDA

# Collections of up to this many documents are pruned least.
_SMALL_COLLECTION = 10_000


class _PruningLimit(NamedTuple):
    """The bounds on how many non-zeros a row keeps."""

    minimum: int
    maximum: int

    def for_collection(self, n_documents: int) -> int:
        """The limit falls as the collection grows, which keeps the work level until it meets the minimum."""
        scaled = self.maximum * _SMALL_COLLECTION // n_documents
        return min(max(scaled, self.minimum), self.maximum)


# The terms by which a document is compared with the others.
_VECTOR_TERMS = _PruningLimit(24, 64)
# The documents in a term's champion list: the part of its posting list with the highest weights.
_CHAMPION_LIST_LENGTH = _PruningLimit(64, 512)
# The terms that a neighbour contributes to a mixture.
_TERMS_PER_NEIGHBOR = _PruningLimit(48, 256)
# The terms in a document's expansion model.
_EXPANSION_TERMS = _PruningLimit(32, 256)
# The terms that a topic contributes to a mixture.
_TERMS_PER_TOPIC = 512
# The topics in a document's mixture.
_TOPICS_PER_DOCUMENT = 8
# A term that is in one document finds no neighbour. This factor keeps it from crowding out terms that do.
_UNSHARED_TERM_FACTOR = 1e-3
# The multiply-adds in one thread's block of a sparse product.
_BLOCK_WORK = 1 << 22


class Expansion(NamedTuple):
    """Document d's expansion model is `probabilities[d] + self_weights[d] * counts[d] / length[d]`."""

    probabilities: Rows  # documents by terms
    self_weights: Array  # the mixture weight of the document's own word distribution


def expand_with_neighbors(counts: Rows, background: Array, n_neighbors: int, runner: Runner) -> Expansion:
    """Mix each document's nearest neighbours, weighted by their squared cosines.

    This follows Tao, Wang, Mei and Zhai, "Language model information retrieval with document expansion"
    (2006). `background` is the collection's language model.
    """
    cosines = _neighbor_graph(counts, n_neighbors, runner)
    weights = with_data(cosines, cosines.data**2)
    # A document weighs as much as its nearest neighbour, so a near-copy cannot outrank it for its own words.
    nearest = top_entries(weights, 1, runner)
    self_weights = row_sums(nearest, nearest.data)
    # The collection model has a weight of 1, so a document with only distant neighbours is expanded little.
    normalizers = 1 / (1 + self_weights + row_sums(weights, weights.data))
    weights = scaled_rows(weights, normalizers)

    lengths = row_sums(counts, counts.data)
    document_models = scaled_rows(counts, 1 / np.maximum(lengths, 1))
    n_terms = _TERMS_PER_NEIGHBOR.for_collection(counts.n_rows)
    probabilities = _pruned_mixture(weights, document_models, n_terms, background, runner)
    return Expansion(probabilities, self_weights * normalizers)


def expand_with_topics(counts: Rows, background: Array, model: LDA, runner: Runner) -> Expansion:
    """Fit `model`, and mix each document's topics in its own proportions.

    This follows Wei and Croft, "LDA-based document models for ad-hoc retrieval" (2006).
    """
    proportions = model.fit_transform(to_matrix(counts))
    # An empty document is given the prior's proportions, but it is about none of the topics.
    proportions[row_nnz(counts) == 0] = 0
    weights = top_entries(dense_rows(proportions), _TOPICS_PER_DOCUMENT, runner)
    topics = as_counts(model.components_, runner)
    probabilities = _pruned_mixture(weights, topics, _TERMS_PER_TOPIC, background, runner)
    return Expansion(probabilities, np.zeros(counts.n_rows))


def top_k_product(left: Rows, right: Rows, k: int, runner: Runner) -> Rows:
    """Return the k largest values in each row of `left @ right`, in no order. No value may be negative.

    Each row of `left` is run as a query against `right`, so a thread holds only one row of the product.
    """
    k = min(k, right.n_columns)
    data = np.empty((left.n_rows, k), np.float32)
    indices = np.empty((left.n_rows, k), np.int32)
    term_ids = np.arange(right.n_rows, dtype=np.int32)
    no_biases = np.zeros(right.n_columns, np.float32)

    def multiply(start: int, stop: int) -> None:
        accumulator = ScoreAccumulator(right, no_biases)
        accumulator.top_k(left, term_ids, start, stop, data[start:], indices[start:], sort=False)

    multiply_adds = row_sums(left, row_nnz(right)[left.indices]).astype(np.int64)
    # Each block allocates a score for every column, so it must do at least that much work.
    runner.over(offsets_of(multiply_adds + k), multiply, max(_BLOCK_WORK, right.n_columns))
    found = indices >= 0
    return Rows(data[found], indices[found], offsets_of(found.sum(axis=1)), right.n_columns)


def _neighbor_graph(counts: Rows, n_neighbors: int, runner: Runner) -> Rows:
    """Return the approximate TF-IDF cosines of each document with its nearest neighbours.

    Each document's heaviest terms are a query against champion lists, so the time is linear (Manning,
    Raghavan and Schütze, "Introduction to information retrieval", section 7.1.3).
    """
    weighter = fit_weighter(TermWeighter(norm=None), counts, runner)
    factors = np.where(weighter.document_frequencies_ > 1, 1, _UNSHARED_TERM_FACTOR)
    vectors = scaled_columns(apply_weighter(weighter, counts, runner), factors)
    vectors = top_entries(vectors, _VECTOR_TERMS.for_collection(counts.n_rows), runner)
    vectors = unit_rows(vectors, runner)

    # A document usually finds itself too, so one more hit is asked for.
    n_hits = n_neighbors + 1
    list_length = max(_CHAMPION_LIST_LENGTH.for_collection(counts.n_rows), n_hits)
    champion_lists = top_entries(transposed(vectors), list_length, runner)
    graph = top_k_product(vectors, champion_lists, n_hits, runner)
    return top_entries(_without_diagonal(graph), n_neighbors, runner)


def _without_diagonal(graph: Rows) -> Rows:
    rows = np.repeat(np.arange(graph.n_rows), row_nnz(graph))
    is_diagonal = graph.indices == rows
    n_removed_before = np.flatnonzero(is_diagonal).searchsorted(graph.indptr)
    kept = ~is_diagonal
    return Rows(graph.data[kept], graph.indices[kept], graph.indptr - n_removed_before, graph.n_columns)


def _pruned_mixture(
    weights: Rows, components: Rows, terms_per_component: int, background: Array, runner: Runner
) -> Rows:
    """Return `weights @ components`, with the components and the result pruned to their distinctive terms."""
    # Terms are ranked by probability over the Poisson standard deviation of their count in the collection.
    deviations = np.sqrt(background)
    standardized = scaled_columns(components, 1 / deviations)
    standardized = top_entries(standardized, terms_per_component, runner)
    mixture = top_k_product(weights, standardized, _EXPANSION_TERMS.for_collection(weights.n_rows), runner)
    return scaled_columns(mixture, deviations)
