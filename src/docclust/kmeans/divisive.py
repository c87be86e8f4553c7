"""Divisive clustering: splits clusters in two again and again, the most gainful split first."""

import heapq
from typing import NamedTuple

import numpy as np

from docclust._base.labels import group_members
from docclust._base.matrix import offsets_of, squared_norms, take_rows
from docclust._base.sums import cluster_sums, column_sums, scaled_rows
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Positions
from docclust._core.sparse.rows import Rows
from docclust.kmeans.split_merge import split_groups
from docclust.similarity.assignment import Scorer

# Splitting the outliers from many duplicates must gain this much, which is well above rounding.
_MIN_OUTLIER_GAIN = 0.1


class Splits(NamedTuple):
    """Split i took cluster pairs[i, 1] out of cluster pairs[i, 0], and raised the objective by gains[i]."""

    labels: Labels
    pairs: Array
    gains: Array


def bisect_clusters(
    rows: Rows,
    labels: Labels,
    k: int,
    target: int,
    rng: "np.random.Generator",
    runner: Runner,
    weights: Floats | None = None,
) -> Splits:
    """Split k clusters of unit rows, the most gainful first, until there are `target` or no split gains.

    `weights` are positive, with a mean of 1.
    """
    scaled = rows if weights is None else scaled_rows(rows, weights)
    members, bounds = group_members(labels, k)
    labels = labels.copy()
    # The members of the clusters for which no split has been worked out yet.
    unsplit = dict(enumerate(np.split(members, bounds[1:-1])))
    heap: list[tuple[float, int, Positions, Array]] = []
    pairs, gains = list[tuple[int, int]](), list[float]()
    while k < target:
        bounds = offsets_of(np.array([len(docs) for docs in unsplit.values()]))
        members = np.concatenate(list(unsplit.values()))
        sides, norms, split_gains = split_groups(rows, members, bounds, rng, runner, weights=weights)
        for group, (cluster, docs) in enumerate(unsplit.items()):
            side, gain = sides[bounds[group] : bounds[group + 1]], split_gains[group]
            mass = len(docs) if weights is None else float(weights[docs].sum())
            min_gain = 1e-5 * mass
            is_doubtful = _may_be_rounding(gain, norms[group], mass)
            if is_doubtful:
                gain = _exact_gain(take_rows(scaled, docs, runner), side, runner)
            if gain <= min_gain and (is_doubtful or norms[group] < mass - _MIN_OUTLIER_GAIN):
                side, gain = _split_off_outliers(take_rows(scaled, docs, runner), runner)
                min_gain = _MIN_OUTLIER_GAIN
            if gain > min_gain and (side != side[0]).any():
                heapq.heappush(heap, (-gain, cluster, docs, side))
        if not heap:
            break
        # Several at a time keep the threads busy, and rarely change which splits are made in the end.
        unsplit = {}
        for _ in range(min(len(heap), 1 + min(k, target - k) // 4)):
            negative_gain, cluster, docs, side = heapq.heappop(heap)
            unsplit[cluster] = docs.compress(side == side[0])
            unsplit[k] = docs.compress(side != side[0])
            labels[unsplit[k]] = k
            pairs.append((cluster, k))
            gains.append(-negative_gain)
            k += 1
    return Splits(labels, np.array(pairs, np.int64).reshape(-1, 2), np.array(gains))


def _split_off_outliers(rows: Rows, runner: Runner) -> tuple[Array, float]:
    """Part the rows far from the centre from those near it. Return the sides, and what that gains.

    Hartigan's method cannot do so among many duplicates: each gains next to nothing by changing sides.
    """
    whole = np.zeros(rows.n_rows, np.int32)
    similarities = Scorer.cosine(cluster_sums(rows, whole, 1, runner), runner).chosen(rows, whole, runner)
    side = similarities < (similarities.min() + similarities.max()) / 2
    return side, _exact_gain(rows, side, runner)


def _may_be_rounding(gain: float, length: float, size: float) -> bool:
    """A split is measured in single precision, whose errors add up over many rows that are mostly copies."""
    return length > 0.9 * size and 1e-7 * size**2 > max(gain, _MIN_OUTLIER_GAIN / 10)


def _exact_gain(rows: Rows, side: Array, runner: Runner) -> float:
    """What parting the two sides adds to the objective, in double precision."""
    halves = cluster_sums(rows, side.astype(np.int32), 2, runner)
    return float(np.sqrt(squared_norms(halves)).sum() - np.sqrt(np.square(column_sums(halves)).sum()))
