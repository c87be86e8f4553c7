"""The split-join search, which takes a partition out of the local optima that single moves cannot leave."""

import math
from collections.abc import Callable

import numpy as np

from docclust._base.memory import require_memory
from docclust._base.sums import group_members, group_work
from docclust._base.table import LANES, new_lines
from docclust._base.threads import Runner, blocks
from docclust._base.types import Array, Labels, Positions
from docclust._core.bisection import bisect
from docclust._core.joining import CRITERIA, join_greedily
from docclust._core.moves import Partition
from docclust._core.rows import Rows
from docclust._core.table import MAX_CLUSTERS
from docclust.kmeans.moves import relabel
from docclust.similarity.assignment import BLOCK_WORK

# Runs at most this many passes over a partition.
Improve = Callable[[Partition, int], object]

# The most clusters whose `search_capacity` fits in a table.
MAX_SEARCHED = 2 * MAX_CLUSTERS // 3
_GROWTH = 1.8
_SPLIT_PASSES = 5
_SPLIT_TOLERANCE = 0.02


def search_capacity(n_clusters: int) -> int:
    """The clusters that a search holds at its widest."""
    return n_clusters + min(max((n_clusters + 1) // 2, 2), n_clusters)


def split_groups(
    rows: Rows,
    members: Positions,
    bounds: Positions,
    rng: "np.random.Generator",
    runner: Runner,
    euclidean: bool = False,
) -> tuple[Array, Array, Array]:
    """Split each group in two. Return each member's side, and each group's objective and gain."""
    sides = np.frombuffer(bytearray(rng.bytes(len(members))), np.uint8)
    worths = np.full((len(bounds) - 1, 2), (np.inf, 0))
    tables: list[Array] = []

    def split(start: int, stop: int) -> None:
        try:
            table = tables.pop()
        except IndexError:
            table = new_lines(rows.n_terms, LANES)
        bisect(
            rows,
            members,
            bounds,
            euclidean,
            _SPLIT_PASSES,
            _SPLIT_TOLERANCE,
            table,
            start,
            stop,
            sides,
            worths,
        )
        tables.append(table)

    runner.over(group_work(rows, members, bounds), split, 1 << 16)
    return sides.view(bool), worths[:, 0], worths[:, 1] - worths[:, 0]


def split_best(partition: Partition, n_splits: int, rng: "np.random.Generator", runner: Runner) -> None:
    """Make the `n_splits` most gainful two-way splits, into empty lanes."""
    sizes = partition.sizes
    members, bounds = group_members(partition.labels, len(sizes))
    sides, _, gains = split_groups(partition.rows, members, bounds, rng, runner, partition.euclidean)
    chosen = np.argsort(-gains, kind="stable")[: min(n_splits, np.count_nonzero(sizes > 1))]
    new_lane = np.arange(len(sizes), dtype=np.int32)
    new_lane[chosen] = np.flatnonzero(sizes == 0)[: len(chosen)]
    labels = partition.labels.copy()
    leaving = members.compress(sides)
    labels[leaving] = new_lane[labels[leaving]]
    relabel(partition, labels, runner)


def sum_products(partition: Partition, runner: Runner) -> Array:
    """The products between the clusters' sums."""
    k = len(partition.sizes)
    require_memory(8 * k * k, f"Comparing {k:,} clusters", "Ask for fewer, or pass refine=False.")
    members, bounds = group_members(partition.labels, k)
    products = np.zeros((k, k))
    work = group_work(partition.rows, members, np.arange(len(members) + 1)) * (1 + k // LANES)

    def multiply(start: int, stop: int) -> None:
        # One cluster can be most of the work, so its members go in pieces, which are added in order.
        first, last = bounds[start], bounds[stop]
        runner.in_order(
            lambda low, high: partition.products(
                members, bounds.clip(first + low, first + high), start, stop, products
            ),
            blocks(work[first : last + 1], 64 * BLOCK_WORK),
        )

    runner.over(work[bounds], multiply, BLOCK_WORK)
    return products


def join_order(products: Array, sizes: Array, criterion: str, n_clusters: int) -> tuple[Array, Array]:
    """Return the (pairs, appeals) of the joins that leave `n_clusters`. `products` is overwritten."""
    n_joins = max(int(np.count_nonzero(sizes)) - n_clusters, 0)
    return join_greedily(products, sizes.astype(np.float64), CRITERIA.index(criterion), n_joins)


def after_joins(pairs: Array, n_groups: int) -> Labels:
    """For each group, the one that has absorbed it. One more entry maps -1 to itself."""
    owners = [*range(n_groups), -1]
    for kept, absorbed in pairs[::-1].tolist():
        owners[absorbed] = owners[kept]
    return np.array(owners, np.int32)


def join_down(partition: Partition, n_clusters: int, runner: Runner, *, cautious: bool = False) -> int:
    """Join the clusters that lose the least until `n_clusters` are left; return how many are.

    If `cautious`, stop before a join that loses twice as much as the one before it.
    """
    criterion = "euclidean" if partition.euclidean else "spherical"
    pairs, changes = join_order(sum_products(partition, runner), partition.sizes, criterion, n_clusters)
    if cautious and len(jumps := np.flatnonzero(changes[1:] < 2 * changes[:-1] - 1e-3)):
        pairs = pairs[: jumps[0] + 1]
    # The largest part of each union stays where it is.
    owners, by_size = after_joins(pairs, len(partition.sizes)), np.argsort(partition.sizes, kind="stable")
    homes = owners.copy()
    homes[owners[by_size]] = by_size
    relabel(partition, homes[owners][partition.labels], runner)
    return int(np.count_nonzero(partition.sizes))


def refine(
    partition: Partition,
    n_clusters: int,
    n_rounds: int,
    improve: Improve,
    rng: "np.random.Generator",
    runner: Runner,
) -> None:
    """Split, move, join back to `n_clusters`, move; keep each round only if it raises the objective."""
    for _ in range(n_rounds):
        labels, objective = partition.labels.copy(), partition.objective()
        split_best(partition, len(partition.sizes) - int(np.count_nonzero(partition.sizes)), rng, runner)
        improve(partition, 2)
        join_down(partition, n_clusters, runner)
        improve(partition, 3)
        if partition.objective() <= objective:
            relabel(partition, labels, runner)


def grow(
    partition: Partition, n_clusters: int, improve: Improve, rng: "np.random.Generator", runner: Runner
) -> None:
    """Split the more gainful clusters, in equal steps, until there are `n_clusters`."""
    while (count := int(np.count_nonzero(partition.sizes))) < n_clusters:
        n_steps = math.ceil(math.log(n_clusters / count, _GROWTH))
        wanted = min(math.ceil(count * (n_clusters / count) ** (1 / n_steps) - 1e-9), n_clusters)
        split_best(partition, max(wanted - count, 1), rng, runner)
        improve(partition, 1)


def renumbered(labels: Array) -> tuple[Labels, int]:
    """The labels without gaps, in the same order, and how many there are. -1 stays."""
    used = np.bincount(labels + 1)[1:] > 0
    return np.append(np.cumsum(used) - 1, -1).astype(np.int32)[labels], int(used.sum())
