"""Operations on cluster labels, which run from 0 to k - 1. The label -1 means that a row is in no cluster."""

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.types import Array, Labels, Positions


def unassigned(n_rows: int) -> Labels:
    """Return labels that put no row in a cluster."""
    return np.full(n_rows, -1, np.int32)


def cluster_sizes(labels: Array, n_clusters: int = 0, weights: Array | None = None) -> Array:
    """Return the number of rows in each cluster, or the total of their `weights`.

    The result has at least `n_clusters` entries.
    """
    return np.bincount(labels + 1, weights, n_clusters + 1)[1:]


def map_labels(labels: Array, mapping: Array) -> Labels:
    """Return `mapping[label]` for each label. A label of -1 stays -1."""
    return np.append(mapping, [-1]).astype(np.int32)[labels]


def select_clusters(labels: Array, kept: Array | list[int], n_clusters: int) -> Labels:
    """Return labels in which cluster `kept[i]` has become cluster i. The other clusters' rows get -1."""
    mapping = unassigned(n_clusters)
    mapping[kept] = np.arange(len(kept))
    return map_labels(labels, mapping)


def compact_labels(labels: Array) -> tuple[Labels, int]:
    """Return the labels without gaps, in the same order, and the number of clusters."""
    sizes = cluster_sizes(labels)
    used = np.flatnonzero(sizes)
    return select_clusters(labels, used, len(sizes)), len(used)


def group_members(labels: Array, n_clusters: int) -> tuple[Positions, Positions]:
    """Return (members, bounds), such that cluster c is `members[bounds[c]:bounds[c + 1]]`, ascending."""
    # NumPy sorts 16-bit keys by radix, in linear time.
    keys = labels.astype(np.int16) if n_clusters < 2**15 else labels
    order = np.argsort(keys, kind="stable")
    bounds = offsets_of(cluster_sizes(labels, n_clusters))
    n_unassigned = len(labels) - bounds[-1]
    return order[n_unassigned:], bounds


def first_members(labels: Array, n_clusters: int) -> Positions:
    """Return the first row of each cluster. For an empty cluster the value means nothing."""
    members, bounds = group_members(labels, n_clusters)
    return np.append(members, 0)[bounds[:-1]]


def by_falling_size(labels: Array, n_clusters: int) -> Positions:
    """Return the clusters by falling size, and those of one size by their first member."""
    return np.lexsort((first_members(labels, n_clusters), -cluster_sizes(labels, n_clusters)))


def match_clusters(labels: Array, reference: Array) -> Labels:
    """Match each cluster with a cluster of `reference`, greedily by shared rows; -1 if none is left."""
    both = (labels >= 0) & (reference >= 0)
    n_reference = max(int(reference.max()), 0) + 1
    pairs = labels[both].astype(np.int64) * n_reference + reference[both]
    pairs, n_shared = np.unique(pairs, return_counts=True)
    matches = unassigned(labels.max() + 1)
    taken = set()
    for pair in pairs[np.argsort(-n_shared, kind="stable")].tolist():
        cluster, match = divmod(pair, n_reference)
        if matches[cluster] < 0 and match not in taken:
            matches[cluster] = match
            taken.add(match)
    return matches


def leading_members(labels: Array, limits: Array) -> Positions:
    """Return the first `limits[c]` members of each cluster c, cluster by cluster."""
    members, bounds = group_members(labels, len(limits))
    sizes = np.diff(bounds)
    ranks = np.arange(len(members)) - np.repeat(bounds[:-1], sizes)
    return members[ranks < np.repeat(limits, sizes)]
