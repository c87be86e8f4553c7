"""Split-and-merge refinement, which leaves local optima that single moves cannot (Ueda and others, 2000)."""

import math
from collections.abc import Callable

import numpy as np

from docclust._base.labels import compact_labels, group_members, map_labels, unassigned
from docclust._base.matrix import take_rows
from docclust._base.memory import require_memory
from docclust._base.padded import aligned_zeros
from docclust._base.sums import cluster_sums, group_work
from docclust._base.threads import Runner, blocks
from docclust._base.types import Array, Floats, Labels, Positions
from docclust._core.kmeans.bisection import N_HALVES, bisect
from docclust._core.sparse.center_table import MAX_CLUSTERS
from docclust._core.sparse.rows import Rows
from docclust.hierarchy.greedy import greedy_merges, merged_labels
from docclust.kmeans.assignment import spread_unassigned
from docclust.kmeans.hartigan import AnyPartition, hartigan, new_partition, relabel
from docclust.similarity.assignment import BLOCK_WORK, nearest_centers

# Runs at most this many passes over a partition.
Improve = Callable[[AnyPartition, int], object]

# The most clusters whose `split_capacity` fits in a table.
MAX_REFINED = 2 * MAX_CLUSTERS // 3
# One step of `grow` multiplies the number of clusters by at most this.
_GROWTH = 1.8
# The first stage of `bisecting_kmeans` makes from this many clusters to twice as many.
_FIRST_CLUSTERS = 16
# A stage reads at least this many rows, and this many for each cluster.
_MIN_ROWS = 2_000
_ROWS_PER_CLUSTER = 20
# A two-way split stops after this many passes, or once one moves at most _SPLIT_TOLERANCE of the rows.
_SPLIT_PASSES = 5
_SPLIT_TOLERANCE = 0.02
# The nonzeros on which a two-way split is found: where it is final, and where later passes improve on it.
_FINAL_SAMPLE_NNZ = 1 << 17
_START_SAMPLE_NNZ = 1 << 14


def split_capacity(n_clusters: int) -> int:
    """The number of clusters that `refine` holds between its splits and its merges."""
    return n_clusters + min(max((n_clusters + 1) // 2, 2), n_clusters)


def split_groups(
    rows: Rows,
    members: Positions,
    bounds: Positions,
    rng: "np.random.Generator",
    runner: Runner,
    euclidean: bool = False,
    weights: Floats | None = None,
    sample_nnz: int = _FINAL_SAMPLE_NNZ,
) -> tuple[Array, Array, Array]:
    """Split each group in two. Return each member's side, and each group's objective and gain."""
    sides = np.frombuffer(bytearray(rng.bytes(len(members))), np.uint8)
    objectives = np.full((len(bounds) - 1, 2), (np.inf, 0))
    tables: list[Array] = []

    def split(start: int, stop: int) -> None:
        try:
            table = tables.pop()
        except IndexError:
            table = aligned_zeros(rows.n_columns, N_HALVES)
        bisect(
            rows,
            members,
            bounds,
            euclidean,
            _SPLIT_PASSES,
            _SPLIT_TOLERANCE,
            sample_nnz,
            table,
            start,
            stop,
            sides,
            objectives,
            weights,
        )
        tables.append(table)

    runner.over(group_work(rows, members, bounds), split, 1 << 14)
    return sides.view(bool), objectives[:, 0], objectives[:, 1] - objectives[:, 0]


def split_best(partition: AnyPartition, n_splits: int, rng: "np.random.Generator", runner: Runner) -> None:
    """Make the `n_splits` most gainful two-way splits, into empty clusters."""
    sizes = partition.sizes
    members, bounds = group_members(partition.labels, len(sizes))
    sides, _, gains = split_groups(
        partition.rows,
        members,
        bounds,
        rng,
        runner,
        partition.euclidean,
        partition.weights,
        _START_SAMPLE_NNZ,
    )
    chosen = np.argsort(-gains, kind="stable")[: min(n_splits, np.count_nonzero(sizes > 1))]
    new_labels = np.arange(len(sizes), dtype=np.int32)
    new_labels[chosen] = np.flatnonzero(sizes == 0)[: len(chosen)]
    labels = partition.labels.copy()
    leaving = members.compress(sides)
    labels[leaving] = new_labels[labels[leaving]]
    relabel(partition, labels, runner)


def center_products(partition: AnyPartition, runner: Runner) -> Array:
    """The products between the clusters' sums."""
    k = len(partition.sizes)
    require_memory(8 * k * k, f"Comparing {k:,} clusters", "Ask for fewer, or pass refine=False.")
    members, bounds = group_members(partition.labels, k)
    products = np.zeros((k, k))
    work = group_work(partition.rows, members, np.arange(len(members) + 1)) * (1 + k // 8)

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


def merge_down(partition: AnyPartition, n_clusters: int, runner: Runner) -> int:
    """Merge the clusters that lose the least until `n_clusters` are left; return how many are."""
    criterion = "euclidean" if partition.euclidean else "spherical"
    pairs, _ = greedy_merges(center_products(partition, runner), partition.masses, criterion, n_clusters)
    # The largest part of each union stays where it is.
    unions = merged_labels(pairs, len(partition.sizes))
    by_size = np.argsort(partition.sizes, kind="stable")
    largest_parts = unions.copy()
    largest_parts[unions[by_size]] = by_size
    relabel(partition, map_labels(partition.labels, largest_parts[unions]), runner)
    return int(np.count_nonzero(partition.sizes))


def refine(
    partition: AnyPartition,
    n_clusters: int,
    n_rounds: int,
    improve: Improve,
    rng: "np.random.Generator",
    runner: Runner,
) -> None:
    """Split, move, merge back to `n_clusters`, move; keep each round only if it raises the objective."""
    for _ in range(n_rounds):
        labels, objective = partition.labels.copy(), partition.objective()
        split_best(partition, len(partition.sizes) - int(np.count_nonzero(partition.sizes)), rng, runner)
        improve(partition, 2)
        merge_down(partition, n_clusters, runner)
        improve(partition, 3)
        if partition.objective() <= objective:
            relabel(partition, labels, runner)


def grow(
    partition: AnyPartition, n_clusters: int, improve: Improve, rng: "np.random.Generator", runner: Runner
) -> None:
    """Split the more gainful clusters, in equal steps, until there are `n_clusters`."""
    while (count := int(np.count_nonzero(partition.sizes))) < n_clusters:
        n_steps = math.ceil(math.log(n_clusters / count, _GROWTH))
        wanted = min(math.ceil(count * (n_clusters / count) ** (1 / n_steps) - 1e-9), n_clusters)
        split_best(partition, max(wanted - count, 1), rng, runner)
        improve(partition, 1)


def bisecting_kmeans(
    rows: Rows, k: int, rng: "np.random.Generator", runner: Runner, start: Labels | None = None
) -> Labels:
    """Split non-empty unit rows, or the clusters `start`, into k clusters, with Hartigan passes in between.

    A pass costs in proportion to the clusters that the table has room for, so that room doubles as they do.
    Few clusters need few rows, so a search from one cluster also doubles its sample, up to all the rows.
    """
    labels, count = compact_labels(np.zeros(rows.n_rows, np.int32) if start is None else np.maximum(start, 0))
    order = rng.permutation(rows.n_rows)
    for n_halvings in range(max(int(math.log2(k / _FIRST_CLUSTERS)), 0), -1, -1):
        if (target := k >> n_halvings) <= count:
            continue
        size = max(rows.n_rows >> n_halvings, _MIN_ROWS, _ROWS_PER_CLUSTER * target)
        # A sample of over half of the rows saves less than it costs to place the rest.
        is_sampled = start is None and 2 * size <= rows.n_rows
        docs = np.sort(order[:size]) if is_sampled else np.arange(rows.n_rows)
        sample = take_rows(rows, docs, runner) if is_sampled else rows
        partition = new_partition(sample, _completed(sample, labels[docs], count, runner), target, runner)
        grow(partition, target, lambda own, n_passes: hartigan(own, runner, n_passes), rng, runner)
        labels, count = unassigned(rows.n_rows), target
        labels[docs] = partition.labels
    return labels


def _completed(rows: Rows, labels: Labels, k: int, runner: Runner) -> Labels:
    """Give each row that has no label that of its nearest centre."""
    if labels.min() >= 0:
        return labels
    nearest, _ = nearest_centers(rows, cluster_sums(rows, labels, k, runner), runner)
    return spread_unassigned(np.where(labels < 0, nearest, labels), np.arange(rows.n_rows), np.arange(k))
