"""Rounds of reciprocal nearest neighbours (de Rham, 1980; Murtagh, 1983), with or without a matrix.

Under a reducible linkage, two clusters that are each other's nearest may merge at any time. Sorting the
merges afterwards gives the greedy order.
"""

from typing import Protocol

from docclust._base.types import Floats, Positions
from docclust.hierarchy.merges import Merges


class Clusters(Protocol):
    """What the rounds need of the clusters. Costs are counted in searches for one nearest neighbour."""

    merges: Merges
    # The cost of one merge by the generic algorithm.
    generic_merge_cost: int

    def find_pairs(self) -> tuple[Positions, Floats, float]:
        """Return the reciprocal pairs, their similarities, and the cost of the round."""

    def merge_pairs(self, pairs: Positions, similarities: Floats) -> None: ...


def merge_reciprocal_pairs(clusters: Clusters, n_left: int) -> None:
    """Merge in rounds until at most `n_left` clusters remain, or the generic algorithm would be faster.

    It is faster when many clusters have the same nearest neighbour, since a round then finds few pairs.
    """
    # What the rounds have saved so far, with an allowance for two rounds that save nothing.
    saved = 2.0 * clusters.merges.n_clusters
    while clusters.merges.n_clusters > n_left:
        pairs, similarities, cost = clusters.find_pairs()
        saved += clusters.generic_merge_cost * len(pairs) - cost
        if saved < 0:
            return
        clusters.merge_pairs(pairs, similarities)
