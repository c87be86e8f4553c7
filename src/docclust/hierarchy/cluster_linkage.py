"""Writes merges between clusters as a linkage matrix over their documents."""

import numpy as np

from docclust._base.labels import group_members
from docclust._base.types import Array
from docclust.hierarchy.agglomerate import with_leaves_on_top


def document_linkage(labels: Array, pairs: Array, losses: Array) -> Array:
    """Return the linkage matrix in which each cluster's documents merge at height 0, and then the clusters.

    In merge i, cluster pairs[i, 0] absorbs pairs[i, 1]; its height is the total of `losses` so far, per
    document. Documents with label -1 merge last. Clusters may be empty.
    """
    docs = np.flatnonzero(labels >= 0)
    n_leaves = len(docs)
    members, bounds = group_members(labels[docs], len(pairs) + 1)
    sizes = np.diff(bounds)

    # Each cluster is a chain: every member but the first merges with the node that holds those before it.
    ranks = np.arange(n_leaves) - np.repeat(bounds[:-1], sizes)
    later = np.flatnonzero(ranks)
    nodes = members.copy()
    nodes[later] = n_leaves + np.arange(len(later))
    chains = np.column_stack([nodes[later - 1], members[later], np.zeros(len(later)), ranks[later] + 1])

    # The root of a chain is the node of its last member. An empty cluster has none.
    last_nodes = np.zeros(len(sizes), np.int64)
    last_nodes[sizes > 0] = nodes[bounds[1:][sizes > 0] - 1]
    roots, counts = last_nodes.tolist(), sizes.tolist()
    heights = np.cumsum(np.maximum(losses, 0)) / max(n_leaves, 1)
    merges: list[tuple[int, int, float, int]] = []
    for (kept, absorbed), height in zip(pairs.tolist(), heights.tolist(), strict=True):
        if counts[kept] and counts[absorbed]:
            merges.append((roots[kept], roots[absorbed], height, counts[kept] + counts[absorbed]))
            roots[kept] = n_leaves + len(later) + len(merges) - 1
        elif counts[absorbed]:
            roots[kept] = roots[absorbed]
        counts[kept] += counts[absorbed]
    matrix = np.concatenate([chains, np.reshape(merges, (-1, 4))])
    return with_leaves_on_top(matrix, docs, len(labels), 0)
