"""The rows that a fit reads, and the sample of them on which it looks for clusters."""

import math
from dataclasses import dataclass

import numpy as np

from docclust._base.matrix import (
    document_frequencies,
    non_empty,
    row_hashes,
    take_columns,
    take_rows,
    with_data,
)
from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._core.sparse.rows import Rows

# The sample for k clusters has k log2(k) times this many nonzeros, from _MIN_NNZ to MAX_NNZ.
_NNZ_PER_CLUSTER = 20_000
_MIN_NNZ = 480_000
MAX_NNZ = 2_400_000
# It also has at least this many documents for each cluster, and _MIN_DOCUMENTS in all.
_DOCUMENTS_PER_CLUSTER = 20
_MIN_DOCUMENTS = 2_000
# To read a row costs as much as this many nonzeros.
_ROW_COST = 8
# Duplicates do no harm while the average document has fewer than this many.
_FEW_COPIES = 0.25


@dataclass(frozen=True)
class Features:
    """Two views of the same documents.

    `weights` is unit rows, compared by cosine. `counts` is plain counts in the same entries; it is None when
    the weights are the user's own, or include embeddings.
    """

    weights: Rows
    counts: Rows | None = None

    def take(self, docs: Array, runner: Runner) -> "Features":
        if len(docs) == self.weights.n_rows:
            return self
        weights = take_rows(self.weights, docs, runner)
        return Features(
            weights, self.counts and with_data(weights, take_rows(self.counts, docs, runner).data)
        )

    def sample(self, k: int, rng: "np.random.Generator", runner: Runner) -> tuple[Array, "Features"]:
        """The documents that a search for k clusters reads, ascending, and their rows."""
        docs = sample_documents(self.weights, k, rng)
        drawn = self.take(docs, runner)
        kept = _without_copies(drawn.weights, k, runner)
        return docs[kept], drawn.take(kept, runner)._compacted(runner)

    def _compacted(self, runner: Runner) -> "Features":
        """Without unused columns, if there are enough to make the tables much smaller."""
        if self.weights.dense or self.weights.n_columns < 1 << 12:
            return self
        used = np.flatnonzero(document_frequencies(self.weights, runner))
        if len(used) > 0.7 * self.weights.n_columns:
            return self
        weights = take_columns(self.weights, used, runner)
        return Features(weights, self.counts and with_data(weights, self.counts.data))


def sample_size(n_rows: int, nnz: int, nnz_budget: float, min_rows: int) -> int:
    """Return how many rows of a matrix with `nnz` nonzeros can be read for the budget."""
    return max(int(nnz_budget / (nnz / max(n_rows, 1) + _ROW_COST)), min_rows)


def min_documents(n_clusters: int) -> int:
    return max(_DOCUMENTS_PER_CLUSTER * n_clusters, _MIN_DOCUMENTS)


def draw(docs: Array, size: int, rng: "np.random.Generator") -> Array:
    """Return a uniform sample of `docs`, ascending; all of them if they are too few."""
    return docs if size >= len(docs) else np.sort(rng.choice(docs, size, replace=False))


def sample_documents(rows: Rows, k: int, rng: "np.random.Generator", fraction: float = 1) -> Array:
    """Return as many of the non-empty rows as are needed to find k clusters, ascending."""
    docs = non_empty(rows)
    nnz_budget = fraction * min(max(_NNZ_PER_CLUSTER * k * math.log2(k), _MIN_NNZ), MAX_NNZ)
    size = sample_size(len(docs), len(rows.data), nnz_budget, min_documents(k))
    return docs if 1.2 * size >= len(docs) else draw(docs, size, rng)


def _without_copies(rows: Rows, k: int, runner: Runner) -> Array:
    """The first of each set of equal rows.

    Copies vouch for each other, so a search would spend its clusters on the most repeated documents. But one
    that alone fills half an average cluster is a theme, and if few rows differ, copies are the only evidence.
    """
    n, fewest = rows.n_rows, _DOCUMENTS_PER_CLUSTER * k
    if n <= fewest:
        return np.arange(n)
    hashes = row_hashes(rows, runner)
    counts = np.unique(hashes, return_counts=True)[1]
    if len(counts) < fewest or (counts * (counts - 1)).sum() < _FEW_COPIES * n:
        return np.arange(n)
    _, firsts, inverse = np.unique(hashes, return_index=True, return_inverse=True)
    kept = (2 * k * counts >= n)[inverse]
    kept[firsts] = True
    return np.flatnonzero(kept)
