"""What differs between spherical and Euclidean k-means: centres, and how a document is scored against one."""

from dataclasses import dataclass

import numpy as np

from docclust._base.labels import cluster_sizes
from docclust._base.matrix import squared_norms, top_entries, unit_rows
from docclust._base.sums import cluster_sums, scaled_rows
from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._base.weights import Weights, relative_weights
from docclust._core.kmeans.hartigan import Partition
from docclust._core.sparse.rows import Rows
from docclust.similarity.assignment import Scorer


@dataclass(frozen=True)
class Geometry:
    """A Euclidean score is x . c - |c|² / 2, which is largest for the nearest centre.

    `trim` and `max_terms` reshape spherical centres.
    """

    euclidean: bool = False
    trim: float = 0
    max_terms: int | None = None

    @property
    def uses_sums(self) -> bool:
        """Whether a centre is its cluster's sum, scaled."""
        return not self.trim and self.max_terms is None

    def centers(self, rows: Rows, labels: Array, k: int, runner: Runner, weights: Weights = None) -> Rows:
        """Weighted means, or directions of length 1. An empty cluster has an empty centre."""
        weights = None if weights is None else relative_weights(weights)
        sums = cluster_sums(rows if weights is None else scaled_rows(rows, weights), labels, k, runner)
        if self.euclidean:
            masses = cluster_sizes(labels, k, weights)
            return scaled_rows(sums, 1 / np.where(masses > 0, masses, 1))
        if self.trim:
            cosines = Scorer.cosine(sums, runner).chosen(rows, labels, runner)
            kept_masses = (1 - self.trim) * cluster_sizes(labels, k, weights)
            room = kept_masses[labels] - _weight_ahead(labels, cosines, weights)
            kept = rows if weights is None else scaled_rows(rows, np.clip(room, 0, weights))
            sums = cluster_sums(kept, np.where(room > 0, labels, -1), k, runner)
        if self.max_terms is not None:
            sums = top_entries(sums, self.max_terms, runner)
        return unit_rows(sums, runner)

    def scorer(self, centers: Rows, runner: Runner) -> Scorer:
        if self.euclidean:
            return Scorer.linear(centers, -squared_norms(centers) / 2, "none", runner, assign_all=True)
        return Scorer.cosine(centers, runner)

    def partition_scorer(self, partition: Partition) -> Scorer:
        """Scores the partition's own rows against its sums, which are not copied."""
        sizes, squares = np.where(partition.sizes, partition.masses, 1), partition.squares
        masks = np.where(partition.sizes, 0, -np.inf)
        if self.euclidean:
            return Scorer.of_table(
                partition.table, 1 / sizes, masks - squares / sizes**2 / 2, "none", assign_all=True
            )
        return Scorer.of_table(partition.table, 1 / np.sqrt(np.maximum(squares, 1e-30)), masks, "none")

    def distances(self, rows: Rows, scores: Array) -> Array:
        """How far each row is from the centre that gave it this score; 0 within rounding."""
        squares = squared_norms(rows) if self.euclidean else 1
        distances = squares - 2 * scores if self.euclidean else 1 - scores
        return np.where(distances > 1e-6 * squares, distances, 0)


def _weight_ahead(groups: Array, values: Array, weights: Weights) -> Array:
    """For each row, the number or the total weight of those in its group that have a larger value."""
    order = np.lexsort((-values, groups))
    ordered = np.ones(len(order)) if weights is None else weights[order].astype(np.float64)
    before = np.cumsum(ordered) - ordered
    ahead = np.empty(len(order))
    ahead[order] = before - before[np.searchsorted(groups[order], groups[order])]
    return ahead
