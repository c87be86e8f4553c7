"""Merges that need no pair matrix, made until the matrix of the remaining clusters is small enough."""

import heapq
from collections import OrderedDict

import numpy as np

from docclust._base.matrix import take_rows
from docclust._base.sums import scaled_rows
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Positions
from docclust._core.sparse.rows import Rows
from docclust.hierarchy.means import Means, scaled_sums
from docclust.hierarchy.merges import REDUCIBLE, Merges

# A merge by the queue costs as much as a round spends on this many searches.
SEARCHES_PER_MERGE = 100
# Indexing a round's means costs as much as searching for this share of them.
INDEX_SHARE = 1 / 16


def merge_without_matrix(rows: Rows, labels: Array, merges: Merges, n_left: int, runner: Runner) -> Means:
    """Merge until at most `n_left` clusters remain, and return those. `labels` holds each row's slot."""
    n = merges.n_clusters
    stale = np.arange(n)
    best, nearest = np.empty(n, np.float32), np.zeros(n, np.int32)
    # The searches that rounds have saved against the queue, with two rounds' worth to begin with.
    credit = 2.0 * n
    while (n := merges.n_clusters) > n_left:
        means, slots = Means(rows, labels, merges, runner), np.arange(n, dtype=np.int32)
        means.search(slots, stale, best, nearest)
        lower = np.flatnonzero((nearest[nearest] == slots) & (slots < nearest))
        credit += SEARCHES_PER_MERGE * len(lower) - len(stale) - INDEX_SHARE * n
        if merges.method not in REDUCIBLE or credit < 0:
            labels = _Queue(means, best, nearest, n_left).run()[labels]
            break
        del means
        # Reciprocal nearest neighbours merge. No union is nearer to a bystander than its nearest was.
        pairs = np.column_stack([lower, nearest[lower]])
        merged, kept = np.isin(slots, pairs), np.delete(slots, lower)
        moves = merges.merge_pairs(pairs, best[lower])
        stale = np.flatnonzero(merged[nearest[kept]])
        labels, best, nearest = moves[labels], best[kept], moves[nearest[kept]].astype(np.int32)
    return Means(rows, labels, merges, runner)


class _Queue:
    """The priority-queue loop of `MergeQueue`, on rows of the pair matrix that are computed when needed.

    Rows are products with the `parts`: the clusters that it starts from. The latest rows are kept, in the
    memory that the triangle will take, so that a growing hub is never multiplied out again.
    """

    def __init__(self, parts: Means, best: Floats, nearest: Labels, n_left: int) -> None:
        n = len(best)
        self.parts, self.merges, self.n_left = parts, parts.merges, n_left
        self.homes = np.arange(n)
        self.sizes, self.squares = parts.sizes.astype(float), parts.squares.astype(float)
        # When each slot's cluster formed; a freed slot is younger than all.
        self.births = np.zeros(n)
        # For these linkages `best` is a product of means, which is closeness only between single documents.
        # So larger clusters count as born just after the start: they own their pairs, and are scanned below.
        if self.merges.method not in REDUCIBLE:
            self.births[self.sizes > 1] = 0.5
        # Entries are (-closeness, owner, its birth, the other slot).
        self.heap = list(zip((-best).tolist(), range(n), [0.0] * n, nearest.tolist(), strict=True))
        heapq.heapify(self.heap)
        self.rows: OrderedDict[int, Floats] = OrderedDict()
        self.n_rows_kept = max(8, n_left**2 // (2 * n))
        for slot in np.flatnonzero(self.births).tolist():
            self._scan(slot)

    def run(self) -> Positions:
        """Make the merges, and return the new slot of each part."""
        pairs: list[tuple[int, int]] = []
        closeness = []
        while len(pairs) < len(self.homes) - self.n_left:
            key, owner, birth, other = heapq.heappop(self.heap)
            if self.births[owner] != birth:
                continue
            if self.births[other] <= birth:
                pairs.append((other, owner))
                closeness.append(-key)
                self._merge(owner, other, len(pairs))
            self._scan(owner)
        self.merges.record(np.array(pairs), np.array(closeness))
        return self.merges.close_gaps(self.homes)

    def _merge(self, home: int, other: int, time: int) -> None:
        row, other_row = self._row(home), self._row(other)
        moved, size = np.flatnonzero(self.homes == other), self.sizes[home] + self.sizes[other]
        between = (row[moved] * self.parts.sizes[moved]).sum(dtype=float) / self.sizes[other]
        a, b = self.sizes[home] / size, self.sizes[other] / size
        self.squares[home] = a * a * self.squares[home] + b * b * self.squares[other] + 2 * a * b * between
        self.rows[home] = row + (other_row - row) * np.float32(b)
        del self.rows[other]
        self.homes[moved], self.sizes[home] = home, size
        self.births[home], self.births[other] = time, np.inf

    def _scan(self, slot: int) -> None:
        """Queue a cluster by the closest pair that it has with one no younger."""
        n, birth = len(self.homes), float(self.births[slot])
        self.merges.work += n
        between = np.bincount(self.homes, self._row(slot) * self.parts.sizes, n) / self.sizes
        closeness = np.where(self.births <= birth, self._closeness(slot, between), -np.inf)
        closeness[slot] = -np.inf
        other = int(closeness.argmax())
        if closeness[other] > -np.inf:
            heapq.heappush(self.heap, (-float(closeness[other]), slot, birth, other))

    def _closeness(self, slot: int, between: Array) -> Array:
        """From the products of a cluster's mean with every mean."""
        sizes, squares, size, square = self.sizes, self.squares, self.sizes[slot], self.squares[slot]
        if self.merges.method == "ward":
            between = 1 - (square + squares - 2 * between) / (1 / size + 1 / sizes)
        elif self.merges.method == "centroid":
            between = between / np.sqrt(np.maximum(square * squares, 1e-24))
        elif self.merges.method == "group_average":
            total = size + sizes
            all_pairs = size**2 * square + sizes * (sizes * squares + 2 * size * between)
            between = (all_pairs - total) / (total * (total - 1))
        # As in the keys that the queue starts with; finer differences would only break ties by noise.
        return np.minimum(between, 1).astype(np.float32)

    def _row(self, slot: int) -> Floats:
        if slot not in self.rows:
            members, runner = np.flatnonzero(self.homes == slot), self.parts.runner
            mean = take_rows(self.parts.products.targets, members, runner)
            if len(members) > 1:
                weighted = scaled_rows(mean, self.parts.sizes[members])
                scale = np.array([1 / self.sizes[slot]], np.float32)
                mean = scaled_sums(weighted, np.zeros_like(members), scale, runner)
            self.rows[slot] = self.parts.products.with_row(mean)
            if len(self.rows) > self.n_rows_kept:
                self.rows.popitem(last=False)
        self.rows.move_to_end(slot)
        return self.rows[slot]
