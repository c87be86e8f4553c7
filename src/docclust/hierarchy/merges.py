"""The record of an agglomeration, which its routes hand from one to the next."""

import numpy as np

from docclust._base.types import Array, Positions
from docclust._core.hierarchy.forest import cap_by_children, number_merges

# In the order of the kernels' `Method`.
METHODS = ("single", "complete", "average", "ward", "group_average", "centroid")
# A union is never closer to a third cluster than the closer of its parts was. So two clusters that are each
# other's nearest may merge at any time, and sorting the merges afterwards gives the greedy order.
REDUCIBLE = METHODS[:4]


class Merges:
    """The merges so far, and the clusters that they leave, each in a numbered slot.

    Closeness is similarity, or for Ward's linkage 1 minus the rise in the sum of squares.
    """

    def __init__(self, n_documents: int, method: str) -> None:
        self.method, self.method_id = method, METHODS.index(method)
        # The document that stands for each slot's cluster.
        self.delegates: Positions = np.arange(n_documents, dtype=np.int64)
        self.sizes = np.ones(n_documents, np.float32)
        # Pairs of clusters looked at so far.
        self.work = 0
        self._pairs: list[Array] = [np.empty((0, 2), np.int64)]
        self._closeness: list[Array] = [np.empty(0, np.float32)]

    @property
    def n_clusters(self) -> int:
        return len(self.delegates)

    def record(self, slots: Array, closeness: Array) -> None:
        """Note merges of pairs of slots, in which the union takes the second slot."""
        self._pairs.append(self.delegates[slots])
        self._closeness.append(closeness)

    def close_gaps(self, homes: Array) -> Positions:
        """Go on with the slots that are their own home, the others having joined theirs.

        Return the new number of each old slot's home.
        """
        kept = homes == np.arange(len(homes))
        moves = (np.cumsum(kept) - 1)[homes]
        self.delegates, self.sizes = self.delegates[kept], np.bincount(moves, self.sizes).astype(np.float32)
        return moves

    def merge_pairs(self, slots: Array, closeness: Array) -> Positions:
        """Record merges of disjoint pairs, and close the gaps."""
        self.record(slots, closeness)
        homes = np.arange(self.n_clusters)
        homes[slots[:, 0]] = slots[:, 1]
        return self.close_gaps(homes)

    def linkage_matrix(self) -> Array:
        """SciPy's linkage matrix, with closeness in the place of height."""
        pairs, closeness = np.concatenate(self._pairs), np.concatenate(self._closeness, dtype=np.float32)
        if self.method in REDUCIBLE:
            if self.method != "single":  # whose merges may be the edges of a spanning tree, in any order
                cap_by_children(pairs, closeness)
            order = np.argsort(-closeness, kind="stable")
            pairs, closeness = pairs[order], closeness[order]
        matrix = np.empty((len(pairs), 4))
        matrix[:, 2] = closeness
        number_merges(pairs, matrix)
        return matrix
