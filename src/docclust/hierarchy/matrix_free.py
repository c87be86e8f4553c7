"""Agglomeration without the pair matrix, on the means of the clusters.

The product of two means is the mean similarity over the cross pairs. With the sizes and the norms, that is
all that average, Ward, group-average and centroid linkage need.
"""

from collections import OrderedDict
from functools import cached_property

import numpy as np

from docclust._base.matrix import dense_rows, take_rows, to_matrix
from docclust._base.sums import cluster_sums, scaled_rows
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Positions
from docclust._core.hierarchy.generic import MatrixFreeMerger
from docclust._core.hierarchy.nearest_cluster import search_tile, self_products, to_ward
from docclust._core.sparse.rows import Rows
from docclust.hierarchy.condensed import CondensedMatrix
from docclust.hierarchy.merges import REDUCIBLE, Merges
from docclust.hierarchy.reciprocal import merge_reciprocal_pairs
from docclust.similarity.products import Products

# The cost of indexing one mean, in searches.
INDEX_COST = 1 / 16
# The rows of the pair matrix that are cached, however little memory is allowed.
MIN_CACHED_ROWS = 8


class ClusterMeans:
    """The means of the clusters that `merges` has. `labels` holds the cluster of each row."""

    generic_merge_cost = 100

    def __init__(self, rows: Rows, labels: Array, merges: Merges, runner: Runner) -> None:
        self.rows, self.labels, self.merges, self.runner = rows, labels, merges, runner
        # Each cluster's nearest and their similarity. For the stale clusters they have yet to be found.
        self._nearest = np.zeros(merges.n_clusters, np.int32)
        self._similarities = np.empty(merges.n_clusters, np.float32)
        self._stale = np.arange(merges.n_clusters)

    @cached_property
    def products(self) -> Products:
        means = self.rows
        if self.merges.n_clusters < self.rows.n_rows:
            means = _scaled_sums(self.rows, self.labels, 1 / self.merges.sizes, self.runner)
        return Products(means, means, self.runner)

    def squared_norms_of_sums(self) -> Array:
        return self_products(self.products.targets) * self.merges.sizes.astype(float) ** 2

    def merge_until(self, n_left: int) -> None:
        """Merge until at most `n_left` clusters remain."""
        merges = self.merges
        if merges.method in REDUCIBLE:
            merge_reciprocal_pairs(self, n_left)
        if merges.n_clusters <= n_left:
            return
        self._refresh_nearest()
        # The cache may use the memory that the condensed matrix will take afterwards.
        capacity = max(n_left**2 // (2 * merges.n_clusters), MIN_CACHED_ROWS)
        source = _RowCache(self.products, merges.sizes, capacity)
        merger = MatrixFreeMerger(
            merges.method_id,
            merges.sizes,
            self.squared_norms_of_sums(),
            source,
            self._nearest,
            self._similarities,
        )
        merges.record(*merger.run(merges.n_clusters - n_left))
        self._relabel(merges.renumber(source.parents))

    def condensed_matrix(self) -> CondensedMatrix:
        """Return the pair matrix, as the merges so far would have left it."""
        advice = 'linkage(X, "ward"), like every method but "complete", needs none.'
        matrix = CondensedMatrix(self.merges, self.runner, advice)
        n = self.merges.n_clusters
        self.products.fill(np.arange(1, n + 1), matrix.row_starts, matrix.data)
        # Between single documents, Ward's similarity is the cosine already.
        if self.merges.method == "ward" and n < self.rows.n_rows:
            norms, inverse_sizes = self._ward_terms()

            def convert(start: int, stop: int) -> None:
                ids = np.arange(start, stop)
                to_ward(norms, inverse_sizes, ids, ids + 1, n, matrix.row_starts[start:stop], matrix.data)

            matrix.over_rows(convert)
        return matrix

    def search(self, components: Labels, queries: Positions, similarities: Floats, nearest: Labels) -> None:
        """For each of `queries`, write the nearest cluster in another component, and their similarity."""
        similarities[queries] = -np.inf
        norms, inverse_sizes = self._ward_terms()

        def search_block(block: slice) -> None:
            ids = queries[block]
            for first, tile in self.products.tiles(ids):
                if self.merges.method == "ward":
                    height, width = tile.shape
                    firsts = np.full(height, first)
                    row_starts = np.arange(height) * width - first
                    to_ward(norms, inverse_sizes, ids, firsts, first + width, row_starts, tile.reshape(-1))
                search_tile(tile, ids, first, components, similarities, nearest)

        self.products.each_block(len(queries), search_block)

    def find_pairs(self) -> tuple[Positions, Floats, float]:
        ids = np.arange(self.merges.n_clusters)
        cost = len(self._stale) + INDEX_COST * len(ids)
        self._refresh_nearest()
        is_reciprocal = self._nearest[self._nearest] == ids
        lower = np.flatnonzero(is_reciprocal & (ids < self._nearest))
        return np.column_stack([lower, self._nearest[lower]]), self._similarities[lower], cost

    def merge_pairs(self, pairs: Positions, similarities: Floats) -> None:
        kept = np.delete(np.arange(self.merges.n_clusters), pairs[:, 0])
        # The linkage is reducible, so a cluster keeps its nearest unless that one has merged.
        self._stale = np.flatnonzero(np.isin(self._nearest[kept], pairs))
        new_ids = self.merges.merge_pairs(pairs, similarities)
        self._nearest = new_ids[self._nearest[kept]].astype(np.int32)
        self._similarities = self._similarities[kept]
        self._relabel(new_ids)

    def _ward_terms(self) -> tuple[Floats, Floats]:
        """Return what `to_ward` needs of each cluster: the squared norm of its mean, and 1 over its size."""
        return self_products(self.products.targets), np.reciprocal(self.merges.sizes)

    def _refresh_nearest(self) -> None:
        components = np.arange(self.merges.n_clusters, dtype=np.int32)
        self.search(components, self._stale, self._similarities, self._nearest)
        self._stale = self._stale[:0]

    def _relabel(self, new_ids: Positions) -> None:
        self.labels = new_ids[self.labels]
        del self.products


class _RowCache:
    """Computes rows of the pair matrix for `MatrixFreeMerger`, and keeps the most recently used.

    The parts are the clusters that it starts with. A cached row holds the products of a cluster's mean with
    the means of the parts. Two such rows give that of their union, so a growing hub is multiplied only once.
    """

    def __init__(self, parts: Products, sizes: Floats, capacity: int) -> None:
        self.parts, self.part_sizes, self.capacity = parts, sizes, capacity
        # The cluster that each part is in.
        self.parents = np.arange(len(sizes))
        self.sizes = sizes.astype(float)
        self.cache: OrderedDict[int, Floats] = OrderedDict()

    def row(self, cluster: int) -> Array:
        """Return the products of a cluster's mean with the mean of every cluster."""
        totals = self._part_products(cluster) * self.part_sizes
        return np.bincount(self.parents, totals, len(self.sizes)) / self.sizes

    def merge(self, kept: int, absorbed: int) -> float:
        """Merge two clusters, and return the product of their means."""
        kept_row, absorbed_row = self._part_products(kept), self._part_products(absorbed)
        moved = np.flatnonzero(self.parents == absorbed)
        product = (kept_row[moved] * self.part_sizes[moved]).sum(dtype=float) / self.sizes[absorbed]
        self.parents[moved] = kept
        self.sizes[kept] += self.sizes[absorbed]
        share = np.float32(self.sizes[absorbed] / self.sizes[kept])
        self.cache[kept] = kept_row + (absorbed_row - kept_row) * share
        del self.cache[absorbed]
        return float(product)

    def _part_products(self, cluster: int) -> Floats:
        if cluster not in self.cache:
            runner = self.parts.runner
            members = np.flatnonzero(self.parents == cluster)
            mean = take_rows(self.parts.targets, members, runner)
            if len(members) > 1:
                sums = scaled_rows(mean, self.part_sizes[members])
                mean = _scaled_sums(sums, np.zeros_like(members), 1 / self.sizes[[cluster]], runner)
            self.cache[cluster] = self.parts.with_row(mean)
            if len(self.cache) > self.capacity:
                self.cache.popitem(last=False)
        self.cache.move_to_end(cluster)
        return self.cache[cluster]


def _scaled_sums(rows: Rows, labels: Array, scales: Array, runner: Runner) -> Rows:
    """Return the sum of each cluster times its scale, dense if the rows are."""
    sums = scaled_rows(cluster_sums(rows, labels, len(scales), runner), scales)
    return dense_rows(to_matrix(sums).toarray()) if rows.dense else sums
