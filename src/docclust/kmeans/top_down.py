"""Splits clusters again and again, and writes the hierarchy as a linkage matrix over the documents."""

import heapq
from typing import NamedTuple

import numpy as np

from docclust._base.labels import group_members
from docclust._base.matrix import offsets_of, squared_norms, take_rows
from docclust._base.sums import cluster_sums, column_sums
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Positions
from docclust._core.sparse.rows import Rows
from docclust.hierarchy.agglomerate import with_leaves_on_top
from docclust.kmeans.search import split_groups
from docclust.similarity.centers import similarities_to_centers

# Parting strays from copies must gain this much, which is well above rounding.
_STRAY_GAIN = 0.1


class Division(NamedTuple):
    """Split i took cluster pairs[i, 1] out of cluster pairs[i, 0], and raised the objective by gains[i]."""

    labels: Labels
    pairs: Array
    gains: Array


def divide(
    rows: Rows, labels: Labels, k: int, target: int, rng: "np.random.Generator", runner: Runner
) -> Division:
    """Split k clusters of unit rows, the most gainful first, until there are `target` or no split gains."""
    members, bounds = group_members(labels, k)
    fresh = dict(enumerate(np.split(members, bounds[1:-1])))
    labels = labels.copy()
    ready: list[tuple[float, int, Positions, Array]] = []
    pairs, gains = list[tuple[int, int]](), list[float]()
    while k < target:
        bounds = offsets_of(np.array([len(docs) for docs in fresh.values()]))
        sides, lengths, rises = split_groups(rows, np.concatenate(list(fresh.values())), bounds, rng, runner)
        for at, (cluster, docs) in enumerate(fresh.items()):
            side, rise, least = sides[bounds[at] : bounds[at + 1]], rises[at], 1e-5 * len(docs)
            if in_doubt := _may_be_rounding(rise, lengths[at], len(docs)):
                rise = _gain(take_rows(rows, docs, runner), side, runner)
            if rise <= least and (in_doubt or lengths[at] < len(docs) - _STRAY_GAIN):
                (side, rise), least = _strays(take_rows(rows, docs, runner), runner), _STRAY_GAIN
            if rise > least:
                heapq.heappush(ready, (-rise, cluster, docs, side))
        if not ready:
            break
        # Several at a time keep the threads busy, and rarely change which splits are made in the end.
        fresh = {}
        for _ in range(min(len(ready), 1 + min(k, target - k) // 4)):
            loss, cluster, docs, side = heapq.heappop(ready)
            fresh[cluster], fresh[k] = docs.compress(side == side[0]), docs.compress(side != side[0])
            labels[fresh[k]] = k
            pairs.append((cluster, k))
            gains.append(-loss)
            k += 1
    return Division(labels, np.array(pairs, np.int64).reshape(-1, 2), np.array(gains))


def _strays(rows: Rows, runner: Runner) -> tuple[Array, float]:
    """Part the rows far from the centre from those near it. Return the sides, and what that gains.

    Single moves cannot do so among many copies: a copy gains next to nothing by changing sides.
    """
    similarities = similarities_to_centers(rows, np.zeros(rows.n_rows, np.int32), 1, runner)
    side = similarities < (similarities.min() + similarities.max()) / 2
    return side, _gain(rows, side, runner)


def _may_be_rounding(rise: float, length: float, size: int) -> bool:
    """A split is measured in single precision, whose errors add up over many rows that are mostly copies."""
    return length > 0.9 * size and 1e-7 * size**2 > max(rise, _STRAY_GAIN / 10)


def _gain(rows: Rows, side: Array, runner: Runner) -> float:
    """What parting the two sides adds to the objective, in double precision."""
    halves = cluster_sums(rows, side.astype(np.int32), 2, runner)
    return float(np.sqrt(squared_norms(halves)).sum() - np.sqrt(np.square(column_sums(halves)).sum()))


def document_linkage(labels: Array, pairs: Array, losses: Array) -> Array:
    """The linkage matrix in which each cluster's documents merge at height 0, and then the clusters.

    Join i has cluster pairs[i, 0] absorb pairs[i, 1]; its height is the total of `losses` so far, per
    document. Documents with label -1 merge last. Clusters may be empty.
    """
    docs = np.flatnonzero(labels >= 0)
    n = len(docs)
    members, bounds = group_members(labels[docs], len(pairs) + 1)
    sizes = np.diff(bounds)
    # Each cluster is a chain: every member but the first merges with the node made just before.
    ranks = np.arange(len(members)) - np.repeat(bounds[:-1], sizes)
    made = np.where(ranks > 0, n - 1 + np.cumsum(ranks > 0), members)
    later = np.flatnonzero(ranks)
    chains = np.column_stack([made[later - 1], members[later], np.zeros(len(later)), ranks[later] + 1])
    nodes, counts = np.append(made, 0)[bounds[1:] - 1].tolist(), sizes.tolist()
    merges: list[tuple[int, int, float, int]] = []
    heights = np.cumsum(np.maximum(losses, 0)) / max(len(members), 1)
    for (kept, absorbed), height in zip(pairs.tolist(), heights.tolist(), strict=True):
        if counts[kept] and counts[absorbed]:
            merges.append((nodes[kept], nodes[absorbed], height, counts[kept] + counts[absorbed]))
            nodes[kept] = n + len(later) + len(merges) - 1
        elif counts[absorbed]:
            nodes[kept] = nodes[absorbed]
        counts[kept] += counts[absorbed]
    matrix = np.concatenate([chains, np.reshape(merges, (-1, 4))])
    return with_leaves_on_top(matrix, docs, len(labels), 0)
