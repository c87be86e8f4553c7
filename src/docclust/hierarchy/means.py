"""Clusters as the means of their rows: all that average, Ward, group-average and centroid linkage need."""

import numpy as np

from docclust._base.matrix import dense_rows, to_matrix
from docclust._base.sums import cluster_sums, scaled_rows
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Positions
from docclust._core.hierarchy.nearest_cluster import search_tile, squared_lengths, to_ward
from docclust._core.sparse.rows import Rows
from docclust.hierarchy.merges import Merges
from docclust.hierarchy.pair_matrix import Triangle
from docclust.similarity.products import Products


class Means:
    """The clusters that `merges` has now. The product of two means is the mean over their cross pairs."""

    def __init__(self, rows: Rows, labels: Array, merges: Merges, runner: Runner) -> None:
        self.merges, self.sizes, self.runner = merges, merges.sizes, runner
        self._inverse_sizes = np.reciprocal(self.sizes)
        if merges.n_clusters < rows.n_rows:
            rows = scaled_sums(rows, labels, self._inverse_sizes, runner)
        self.products = Products(rows, rows, runner)
        self.squares = squared_lengths(rows)

    def search(self, groups: Labels, slots: Positions, best: Floats, nearest: Labels) -> None:
        """For each of `slots`, write the nearest cluster in another group, and its closeness."""
        best[slots] = -np.inf
        self.merges.work += len(slots) * len(groups)

        def task(block: slice) -> None:
            queries = slots[block]
            for first, tile in self.products.tiles(queries):
                if self.merges.method == "ward":
                    width = tile.shape[1]
                    firsts, starts = np.full(len(queries), first), np.arange(len(queries)) * width - first
                    self._to_ward(queries, firsts, first + width, starts, tile.reshape(-1))
                search_tile(tile, queries, first, groups, best, nearest)

        self.products.each_block(len(slots), task)

    def triangle(self) -> Triangle:
        """The pair matrix, as the merges so far would have left it."""
        triangle, n = Triangle.of_products(self.products), len(self.sizes)

        def convert(start: int, stop: int) -> None:
            slots = np.arange(start, stop)
            self._to_ward(slots, slots + 1, n, triangle.starts[start:stop], triangle.values)

        # Between single documents, Ward's closeness is the cosine already.
        if self.merges.method == "ward" and self.sizes.max() > 1:
            triangle.over_rows(convert, self.runner)
        return triangle

    def _to_ward(self, slots: Array, firsts: Array, stop: int, starts: Array, values: Floats) -> None:
        to_ward(self.squares, self._inverse_sizes, slots, firsts, stop, starts, values)


def scaled_sums(rows: Rows, labels: Array, scales: Floats, runner: Runner) -> Rows:
    """The sum of each cluster times its scale, dense if the rows are."""
    sums = scaled_rows(cluster_sums(rows, labels, len(scales), runner), scales)
    return dense_rows(to_matrix(sums).toarray()) if rows.dense else sums
