"""Agglomeration on the similarities of all pairs of clusters, held as a float32 triangle."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import TypeVar

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.memory import require_memory
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Positions
from docclust._core.hierarchy.merge_queue import MergeQueue
from docclust._core.hierarchy.merge_rounds import Round, largest_entries, pair_off
from docclust._core.hierarchy.nearest_cluster import search_triangle
from docclust.hierarchy.merges import REDUCIBLE, Merges
from docclust.hierarchy.spanning import merge_spanning
from docclust.similarity.products import Products

Result = TypeVar("Result")

# Up to this many clusters the triangle is in cache, and the queue alone is fastest.
FEW_CLUSTERS = 1000
# A merge by the queue costs as much as a round spends on this many rows.
ROWS_PER_MERGE = 64
# Entries that the queue reads between two chances for Ctrl-C.
QUEUE_WORK = 1 << 24


@dataclass
class Triangle:
    """Entry (i, j), i < j, is `values[starts[i] + j]`. A new one has the layout of SciPy's `pdist`."""

    values: Floats
    starts: Positions

    @classmethod
    def empty(cls, n: int, instead: str) -> "Triangle":
        require_memory(2 * n * (n - 1), f"The pair matrix of {n:,} documents", instead)
        slots = np.arange(n, dtype=np.int64)
        return cls(np.empty(n * (n - 1) // 2, np.float32), slots * (2 * n - slots - 3) // 2 - 1)

    @classmethod
    def of_products(cls, products: Products) -> "Triangle":
        n = products.targets.n_rows
        triangle = cls.empty(n, 'linkage(X, "ward"), like every method but "complete", needs none.')
        products.fill(np.arange(1, n + 1), triangle.starts, triangle.values)
        return triangle

    def over_rows(self, task: Callable[[int, int], Result], runner: Runner) -> list[Result]:
        """Run `task(start, stop)` on ranges of rows, long enough for each to return a value per slot."""
        n = len(self.starts)
        return runner.over(offsets_of(np.arange(n)[::-1]), task, max(1 << 20, 256 * n))


def merge_triangle(triangle: Triangle, merges: Merges, runner: Runner, squares: Array | None = None) -> None:
    """Make the remaining merges, using up the triangle. `squares` holds the squared length of each sum."""
    if merges.method in REDUCIBLE and merges.n_clusters > FEW_CLUSTERS:
        if merges.method == "single":
            merge_spanning(partial(_search_all, triangle, merges, runner), merges)
            return
        _merge_in_rounds(triangle, merges, runner)
    n = merges.n_clusters
    if n < 2:
        return
    if squares is None or merges.method in REDUCIBLE:
        squares = merges.sizes
    queue = MergeQueue(merges.method_id, triangle.values, triangle.starts, merges.sizes, squares)
    slots, closeness = np.empty((n - 1, 2), np.int32), np.empty(n - 1, np.float32)
    while not queue.run(QUEUE_WORK, slots, closeness):
        pass
    merges.record(slots, closeness)
    merges.work += queue.work


def _search_all(
    triangle: Triangle,
    merges: Merges,
    runner: Runner,
    groups: Labels,
    _: Array,
    best: Floats,
    nearest: Labels,
) -> None:
    """The search of `merge_spanning`, for every document: one pass serves them all."""
    best[:] = -np.inf
    merges.work += len(triangle.values)
    for closeness, others in triangle.over_rows(
        partial(search_triangle, triangle.values, triangle.starts, groups), runner
    ):
        np.copyto(nearest, others, where=closeness > best)
        np.maximum(best, closeness, out=best)


def _merge_in_rounds(triangle: Triangle, merges: Merges, runner: Runner) -> None:
    """Merge all reciprocal nearest neighbours at once, for as long as that costs less than the queue would.

    Hubs starve the rounds, down to one merge for a pass over the whole triangle.
    """
    task: Callable[[int, int], Floats] = partial(largest_entries, triangle.values, triangle.starts)
    # The rows that rounds have saved against the queue, with two rounds' worth to begin with.
    credit = 2 * merges.n_clusters
    while True:
        best = reduce(np.maximum, triangle.over_rows(task, runner))
        n = merges.n_clusters
        merges.work += n * (n - 1) // 2
        if n <= FEW_CLUSTERS:
            return
        pairs = pair_off(triangle.values, triangle.starts, best)
        credit += ROWS_PER_MERGE * len(pairs) - n
        if credit < 0:
            return
        this_round = Round(merges.method_id, triangle.values, triangle.starts, merges.sizes, pairs)
        merges.merge_pairs(pairs, best[pairs[:, 0]])
        triangle.starts, task = this_round.starts, this_round.rewrite
