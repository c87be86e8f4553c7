"""Agglomeration on the similarities of all pairs of clusters, held as a condensed float32 matrix."""

from collections.abc import Callable
from functools import partial, reduce
from typing import TypeVar

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.memory import require_memory
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Positions
from docclust._core.hierarchy.generic import CondensedMerger
from docclust._core.hierarchy.nearest_cluster import search_condensed
from docclust._core.hierarchy.reciprocal import MergeRound, reciprocal_pairs, row_maxima
from docclust.hierarchy.boruvka import boruvka
from docclust.hierarchy.merges import REDUCIBLE, Merges
from docclust.hierarchy.reciprocal import merge_reciprocal_pairs

Result = TypeVar("Result")

# Up to this many clusters the matrix is in cache, and the generic algorithm alone is fastest.
FEW_CLUSTERS = 1000


class CondensedMatrix:
    """The similarities between the clusters that `merges` has. The caller fills `data`.

    Entry (i, j), i < j, is `data[row_starts[i] + j]`. A new matrix has the layout of SciPy's `pdist`.
    """

    generic_merge_cost = 64

    def __init__(self, merges: Merges, runner: Runner, advice: str) -> None:
        n = merges.n_clusters
        require_memory(2 * n * (n - 1), f"The pair matrix of {n:,} documents", advice)
        self.merges, self.runner = merges, runner
        self.data = np.empty(n * (n - 1) // 2, np.float32)
        ids = np.arange(n, dtype=np.int64)
        self.row_starts = ids * (2 * n - ids - 3) // 2 - 1
        self._maxima: Floats

    def merge_all(self, squared_norms: Array) -> None:
        """Make the remaining merges, overwriting the matrix. `squared_norms` are those of the sums."""
        merges = self.merges
        if merges.method in REDUCIBLE and merges.n_clusters > FEW_CLUSTERS:
            if merges.method == "single":
                boruvka(self._search, merges)
                return
            self._update_maxima(partial(row_maxima, self.data, self.row_starts))
            merge_reciprocal_pairs(self, FEW_CLUSTERS)
            squared_norms = merges.sizes  # a reducible linkage does not read them
        merger = CondensedMerger(merges.method_id, merges.sizes, squared_norms, self.data, self.row_starts)
        merges.record(*merger.run(merges.n_clusters - 1))

    def over_rows(self, task: Callable[[int, int], Result]) -> list[Result]:
        """Run `task(start, stop)` on ranges of rows, so long that each can afford to return n values."""
        n = len(self.row_starts)
        row_lengths = np.arange(n)[::-1]
        return self.runner.over(offsets_of(row_lengths), task, max(1 << 20, 256 * n))

    def find_pairs(self) -> tuple[Positions, Floats, float]:
        pairs = reciprocal_pairs(self.data, self.row_starts, self._maxima)
        return pairs, self._maxima[pairs[:, 0]], self.merges.n_clusters

    def merge_pairs(self, pairs: Positions, similarities: Floats) -> None:
        merge_round = MergeRound(self.merges.method_id, self.data, self.row_starts, self.merges.sizes, pairs)
        self.merges.merge_pairs(pairs, similarities)
        self.row_starts = merge_round.row_starts
        self._update_maxima(merge_round.rewrite)

    def _update_maxima(self, task: Callable[[int, int], Floats]) -> None:
        self._maxima = reduce(np.maximum, self.over_rows(task))

    def _search(self, components: Labels, _queries: Array, similarities: Floats, nearest: Labels) -> None:
        """The search of `boruvka`. One pass over the matrix serves all vertices, so all are searched."""
        similarities[:] = -np.inf
        search_rows = partial(search_condensed, self.data, self.row_starts, components)
        for found, others in self.over_rows(search_rows):
            np.copyto(nearest, others, where=found > similarities)
            np.maximum(similarities, found, out=similarities)
