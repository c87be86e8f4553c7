"""The rows that are clustered: words, and embeddings if there are any."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from docclust._base.matrix import non_empty, row_nnz, take_rows, with_data
from docclust._base.threads import Runner
from docclust._base.types import Array, Positions
from docclust._core.sparse.rows import Rows, any_entries

# Above this share of the similarity, k-means reads the words and not the embeddings.
_WORDS_LEAD = 0.6
# A dense value is read this many times as fast as a sparse one.
_DENSE_SPEEDUP = 4


def views_of(words: Rows, vectors: Rows | None, word_share: float) -> list[tuple[Rows, float]]:
    """The matrices that take part, words first, each with its share of the similarity."""
    views = [(words, word_share), (vectors, 1 - word_share)]
    return [(rows, share) for rows, share in views if rows is not None and share > 0]


@dataclass(frozen=True, eq=False)
class Features:
    """Three matrices with a row for each document.

    `counts` and `weights` have the same nonzeros. The rows of `weights` and of the dense `vectors` have
    length 1 or 0. The similarity of two documents is `word_share` times the cosine of their weights, plus the
    rest times the cosine of their vectors. Without embeddings, `word_share` is 1. `n_unknown` is the number
    of each document's words that have no column.
    """

    counts: Rows
    weights: Rows
    n_unknown: Array
    vectors: Rows | None = None
    word_share: float = 1.0

    @property
    def n_rows(self) -> int:
        return self.counts.n_rows

    @property
    def views(self) -> list[tuple[Rows, float]]:
        return views_of(self.weights, self.vectors, self.word_share)

    @cached_property
    def leading_rows(self) -> Rows:
        """The one matrix that k-means reads: the embeddings, unless the words have most of the say."""
        if self.vectors is None or self.word_share > _WORDS_LEAD:
            return self.weights if len(self.weights.data) or self.vectors is None else self.vectors
        # Embeddings cannot lead where most documents lack one.
        has_enough = 2 * len(non_empty(self.vectors)) >= len(non_empty(self.weights))
        return self.vectors if has_enough or not self.word_share else self.weights

    def cost(self) -> float:
        """The work of reading an average document, in sparse nonzeros."""
        return (
            sum(len(rows.data) / (_DENSE_SPEEDUP if rows.dense else 1) for rows, _ in self.views)
            / self.n_rows
        )

    def self_similarities(self) -> Array:
        """Each document's similarity to itself, which is below 1 if it lacks words or an embedding."""
        similarities = np.zeros(self.n_rows)
        for rows, share in self.views:
            similarities += np.where(any_entries(rows) if rows.dense else row_nnz(rows), share, 0)
        return similarities

    def non_empty(self) -> Positions:
        return np.flatnonzero(self.self_similarities())

    def take(self, docs: Array, runner: Runner) -> "Features":
        """Return the features of `docs`, which are distinct and ascending."""
        if len(docs) == self.n_rows:
            return self
        counts = take_rows(self.counts, docs, runner)
        weights = with_data(counts, take_rows(self.weights, docs, runner).data)
        vectors = self.vectors and take_rows(self.vectors, docs, runner)
        return Features(counts, weights, self.n_unknown[docs], vectors, self.word_share)
