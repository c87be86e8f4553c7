"""The record of an agglomeration, which one algorithm hands on to the next."""

import numpy as np

from docclust._base.types import Array, Positions
from docclust._core.hierarchy.forest import label_merges, make_monotonic

# In the order of the kernels' `Method`.
METHODS = ("single", "complete", "average", "ward", "group_average", "centroid")
# Under a reducible linkage, a union is never more similar to a third cluster than the nearer of its parts.
REDUCIBLE = METHODS[:4]


class Merges:
    """The merges so far, and the clusters that they leave, numbered from 0.

    For Ward's linkage, the similarity of two clusters is 1 minus the rise in the sum of squares.
    """

    def __init__(self, n_documents: int, method: str) -> None:
        self.method, self.method_id = method, METHODS.index(method)
        self.sizes = np.ones(n_documents, np.float32)
        # One document of each cluster.
        self._representatives: Positions = np.arange(n_documents, dtype=np.int64)
        self._pairs: list[Array] = [np.empty((0, 2), np.int64)]
        self._similarities: list[Array] = [np.empty(0, np.float32)]

    @property
    def n_clusters(self) -> int:
        return len(self.sizes)

    def record(self, pairs: Array, similarities: Array) -> None:
        """Note the merges of pairs (absorbed, kept), and leave the clusters' numbers as they are."""
        self._pairs.append(np.ascontiguousarray(self._representatives[pairs]))
        self._similarities.append(similarities)

    def renumber(self, parents: Array) -> Positions:
        """Put each cluster into `parents[cluster]`, and return the new number of the cluster it is in."""
        kept = parents == np.arange(len(parents))
        ranks = np.cumsum(kept) - 1
        new_ids = ranks[parents]
        self._representatives = self._representatives[kept]
        self.sizes = np.bincount(new_ids, self.sizes).astype(np.float32)
        return new_ids

    def merge_pairs(self, pairs: Array, similarities: Array) -> Positions:
        """Record pairs (absorbed, kept) in which no cluster is both, and `renumber` the clusters."""
        self.record(pairs, similarities)
        parents = np.arange(self.n_clusters)
        parents[pairs[:, 0]] = pairs[:, 1]
        return self.renumber(parents)

    def linkage_matrix(self) -> Array:
        """Return SciPy's linkage matrix, with similarities for heights."""
        pairs = np.concatenate(self._pairs)
        similarities = np.concatenate(self._similarities, dtype=np.float32)
        if self.method in REDUCIBLE:
            # Single linkage does no arithmetic, and its merges may be spanning-tree edges in any order.
            if self.method != "single":
                make_monotonic(pairs, similarities)
            order = np.argsort(-similarities, kind="stable")
            pairs, similarities = pairs[order], similarities[order]
        matrix = np.empty((len(pairs), 4))
        matrix[:, 2] = similarities
        label_merges(pairs, matrix)
        return matrix
