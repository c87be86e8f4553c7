"""Greedy merging of a few clusters, from the Gram matrix of their sums."""

import numpy as np

from docclust._base.types import Array, Labels
from docclust._core.hierarchy.generic import CRITERIA, GramMerger


def greedy_merges(
    products: Array, sizes: Array, criterion: str, n_clusters: int, size_power: float = 1
) -> tuple[Array, Array]:
    """Return the pairs (kept, absorbed) and the gains of the merges that leave `n_clusters`.

    The gain is the change in the "spherical" or "euclidean" k-means objective, or for "affinity" the mean
    product, as in average linkage. For "relative", `products` leaves out each row's product with itself, and
    the loss is 1 less the relative similarity, times Ward's size factor to the `size_power`.

    The lowest pair wins a tie. `products` is overwritten.
    """
    n_merges = max(int(np.count_nonzero(sizes)) - n_clusters, 0)
    merger = GramMerger(CRITERIA.index(criterion), sizes.astype(np.float64), products, size_power)
    pairs, gains = merger.run(n_merges)
    return pairs[:, ::-1], gains


def merged_labels(pairs: Array, n_groups: int) -> Labels:
    """Return the cluster that each one has ended up in."""
    roots = list(range(n_groups))
    for kept, absorbed in pairs[::-1].tolist():
        roots[absorbed] = roots[kept]
    return np.array(roots, np.int32)
