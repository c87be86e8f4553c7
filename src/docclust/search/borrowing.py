"""The word distribution that each document borrows, from its cluster or from its topics.

Both are a mixture of *lenders*: other documents, or topics. Only the terms that most set the mixture apart
from the collection are kept, so the result is sparse, and a row sums to at most 1.
"""

from typing import NamedTuple

import numpy as np

from docclust._base.matrix import (
    dense_rows,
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
from docclust._core.sparse.rows import Rows
from docclust.search.largest import largest_of_product
from docclust.text.weighter import TermWeighter, apply_weighter, fit_weighter
from docclust.topics.lda import LDA

# Each of these is (the fewest, the most) in a row. Collections of up to _SMALL documents get the most, and
# larger ones fewer in proportion, so that the work stays level until it has to grow.
_SMALL = 10_000
_PROFILE_TERMS = 24, 64  # by which a document is compared with others
_HOLDERS = 64, 512  # documents that are found through a term
_LENT_TERMS = 48, 256
_BORROWED_TERMS = 32, 256
_TOPICS_PER_DOCUMENT, _TERMS_PER_TOPIC = 8, 512


class Loan(NamedTuple):
    """The mixture is `lent`, plus the document's own word distribution times `own`."""

    lent: Rows
    own: Array


def from_clusters(counts: Rows, background: Array, n_neighbors: int, runner: Runner) -> Loan:
    """A document's cluster is its nearest neighbours, each weighted by its squared cosine."""
    graph = _neighbors(counts, n_neighbors, runner)
    weights = with_data(graph, graph.data**2)
    # The document counts as its nearest neighbour does, so a near-copy cannot outrank it for its own words.
    nearest = top_entries(weights, 1, runner)
    own = row_sums(nearest, nearest.data)
    # The 1 stays with the collection, so distant neighbours lend little.
    scales = 1 / (1 + own + row_sums(weights, weights.data))
    n_lent = _allowance(_LENT_TERMS, counts)
    lent = _mix(scaled_rows(weights, scales), _distributions(counts), n_lent, background, runner)
    return Loan(lent, own * scales)


def from_topics(counts: Rows, background: Array, model: LDA, runner: Runner) -> Loan:
    """Fits the model."""
    shares = dense_rows(model.fit_transform(to_matrix(counts)))
    # An empty document has the prior's topics, but is about none of them.
    shares = scaled_rows(top_entries(shares, _TOPICS_PER_DOCUMENT, runner), row_nnz(counts) > 0)
    lent = _mix(shares, as_counts(model.components_, runner), _TERMS_PER_TOPIC, background, runner)
    return Loan(lent, np.zeros(counts.n_rows))


def _neighbors(counts: Rows, n_neighbors: int, runner: Runner) -> Rows:
    """Cosines by each document's heaviest terms and each term's heaviest documents, in linear time."""
    weighter = fit_weighter(TermWeighter(norm=None), counts, runner)
    # A term of one document finds no other, so it must not crowd out one that does.
    shared = np.where(weighter.document_frequencies_ > 1, 1, 1e-3)
    weights = scaled_columns(apply_weighter(weighter, counts, runner), shared)
    profiles = unit_rows(top_entries(weights, _allowance(_PROFILE_TERMS, counts), runner), runner)
    holders = top_entries(transposed(profiles), max(_allowance(_HOLDERS, counts), n_neighbors + 1), runner)
    graph = largest_of_product(profiles, holders, n_neighbors + 1, runner)
    others = graph.indices != np.arange(graph.n_rows).repeat(row_nnz(graph))
    offsets = graph.indptr - np.flatnonzero(~others).searchsorted(graph.indptr)
    graph = Rows(graph.data[others], graph.indices[others], offsets, graph.n_columns)
    return top_entries(graph, n_neighbors, runner)


def _mix(shares: Rows, lenders: Rows, n_lent: int, background: Array, runner: Runner) -> Rows:
    # In these units a probability is the number of standard deviations that it adds to the term's count.
    spread = np.sqrt(background)
    lent = top_entries(scaled_columns(lenders, 1 / spread), n_lent, runner)
    return scaled_columns(
        largest_of_product(shares, lent, _allowance(_BORROWED_TERMS, shares), runner), spread
    )


def _distributions(rows: Rows) -> Rows:
    return scaled_rows(rows, 1 / np.maximum(row_sums(rows, rows.data), 1e-30))


def _allowance(bounds: tuple[int, int], documents: Rows) -> int:
    fewest, most = bounds
    return min(max(most * _SMALL // documents.n_rows, fewest), most)
