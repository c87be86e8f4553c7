"""The rows that a search reads, and how many of them it needs."""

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

# A search reads k log2(k) times this many entries, within the bounds, and at least the documents below.
_ENTRIES_PER_CLUSTER, _FEWEST_ENTRIES, _MOST_ENTRIES = 20_000, 480_000, 2_400_000
_DOCUMENTS_PER_CLUSTER = 20
# While the average document has fewer copies than this, they do a search no harm.
_FEW_COPIES = 0.25


@dataclass(frozen=True)
class Features:
    """Two views of the same documents.

    `weights` is unit rows, compared by cosine. `usage` is plain counts in the same entries; it is None when
    the weights are the user's own, or include embeddings.
    """

    weights: Rows
    usage: Rows | None = None

    def take(self, docs: Array, runner: Runner) -> "Features":
        if len(docs) == self.weights.n_rows:
            return self
        weights = take_rows(self.weights, docs, runner)
        return Features(weights, self.usage and with_data(weights, take_rows(self.usage, docs, runner).data))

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
        return Features(weights, self.usage and with_data(weights, self.usage.data))


def sample_documents(rows: Rows, k: int, rng: "np.random.Generator", share: float = 1) -> Array:
    """As many of the non-empty rows as a search for k clusters needs, ascending."""
    docs = non_empty(rows)
    entries = share * min(max(_ENTRIES_PER_CLUSTER * k * math.log2(k), _FEWEST_ENTRIES), _MOST_ENTRIES)
    # Each document costs as much again as a few entries.
    size = max(int(entries / (len(rows.data) / len(docs) + 8)), _DOCUMENTS_PER_CLUSTER * k, 2000)
    return docs if 1.2 * size >= len(docs) else np.sort(rng.choice(docs, size, replace=False))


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
    _, firsts, kinds = np.unique(hashes, return_index=True, return_inverse=True)
    kept = (2 * k * counts >= n)[kinds]
    kept[firsts] = True
    return np.flatnonzero(kept)
