"""Merges a few clusters greedily, from the products between their sums."""

import numpy as np

from docclust._base.types import Array, Labels
from docclust._core.hierarchy.merging import CRITERIA, join_greedily


def greedy_merges(products: Array, sizes: Array, criterion: str, n_clusters: int) -> tuple[Array, Array]:
    """Return the (pairs, appeals) of the joins that leave `n_clusters`. `products` is overwritten."""
    n_joins = max(int(np.count_nonzero(sizes)) - n_clusters, 0)
    return join_greedily(products, sizes.astype(np.float64), CRITERIA.index(criterion), n_joins)


def merged_labels(pairs: Array, n_groups: int) -> Labels:
    """For each group, the one that has absorbed it. One more entry maps -1 to itself."""
    owners = [*range(n_groups), -1]
    for kept, absorbed in pairs[::-1].tolist():
        owners[absorbed] = owners[kept]
    return np.array(owners, np.int32)
