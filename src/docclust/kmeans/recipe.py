"""The default way to cluster: several differently started searches on a sample, of which the best is kept.

Each search raises the cosine objective with more clusters than wanted, joins those that documents cannot
tell apart, and settles as a mixture of word distributions. Searches are compared by how well each document
is predicted by the others in its cluster, which, unlike the cosine objective, does not reward even sizes.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from docclust._base.matrix import (
    document_frequencies,
    non_empty,
    take_rows,
    take_terms,
    unit_rows,
    with_values,
)
from docclust._base.sums import term_totals
from docclust._base.table import width_of
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust._core.moves import Partition
from docclust._core.rows import Rows
from docclust.kmeans.geometry import Geometry
from docclust.kmeans.lloyd import spread_unassigned
from docclust.kmeans.moves import new_partition, settle
from docclust.kmeans.search import (
    after_joins,
    grow,
    join_down,
    join_order,
    refine,
    renumbered,
    search_capacity,
    sum_products,
)
from docclust.kmeans.soft import Background, soften

# The mixture has a dense table and a share per document and cluster, so it is for this many at most.
MAX_SOFT_CLUSTERS = 256
# A search reads k log2(k) times this many entries, within the bounds, and at least the documents below.
_ENTRIES_PER_CLUSTER, _FEWEST_ENTRIES, _MOST_ENTRIES = 20_000, 480_000, 2_400_000
_DOCUMENTS_PER_CLUSTER = 20
# Its first steps, by cosine, read only this share of that, if the mixture is there to finish.
_COARSE_SHARE = 0.5
# Searches are added, in pairs, while their passes together stay under this much work.
_SEARCH_WORK = 600_000
# Work is counted in entries. Under the second, a search is over before a thread could start.
_DOCUMENT_WORK, _TINY_WORK = 30, 12_000
_ROUGH = 0.01
_SOFT_PASSES = 5


class _Start(NamedTuple):
    surplus: float  # clusters at first, as a multiple of those wanted
    top_down: bool  # grown by splits, or dealt out at random
    n_rounds: int  # of split and join
    mild: bool = False  # with the plain IDF instead of its square


STARTS = (
    _Start(1.5, True, 1),
    _Start(1, True, 1, mild=True),
    _Start(1, False, 1),
    _Start(2, True, 1),
    _Start(1.5, True, 1),
    _Start(1, False, 1),
    _Start(1.25, True, 1),
    _Start(2, True, 0, mild=True),
)


@dataclass(frozen=True)
class Features:
    """Two views of the same documents.

    `weights` is unit rows, compared by cosine. `usage` is plain counts in the same entries; it is None when
    the weights are the user's own, or include embeddings.
    """

    weights: Rows
    usage: Rows | None = None

    def take(self, docs: Array, runner: Runner) -> "Features":
        if len(docs) == self.weights.n_rows:
            return self
        weights = take_rows(self.weights, docs, runner)
        return Features(
            weights, self.usage and with_values(weights, take_rows(self.usage, docs, runner).values)
        )

    def compacted(self, runner: Runner) -> "Features":
        """Without unused columns, if there are enough to make the tables much smaller."""
        if self.weights.dense or self.weights.n_terms < 1 << 12:
            return self
        used = np.flatnonzero(document_frequencies(self.weights, runner))
        if len(used) > 0.7 * self.weights.n_terms:
            return self
        weights = take_terms(self.weights, used, runner)
        return Features(weights, self.usage and with_values(weights, self.usage.values))


def sample_documents(rows: Rows, k: int, rng: "np.random.Generator", share: float = 1) -> Array:
    """As many of the non-empty rows as a search for k clusters needs, ascending."""
    docs = non_empty(rows)
    entries = share * min(max(_ENTRIES_PER_CLUSTER * k * math.log2(k), _FEWEST_ENTRIES), _MOST_ENTRIES)
    # Each document costs as much again as a few entries.
    size = max(int(entries / (len(rows.values) / len(docs) + 8)), _DOCUMENTS_PER_CLUSTER * k, 2000)
    return docs if 1.2 * size >= len(docs) else np.sort(rng.choice(docs, size, replace=False))


def find_clusters(
    features: Features, k: int, rng: "np.random.Generator", runner: Runner, start: Labels | None = None
) -> Labels:
    """Labels for a sample of the documents, and -1 for the rest. `start` is improved instead of searching."""
    docs = sample_documents(features.weights, k, rng)
    labels = np.full(features.weights.n_rows, -1, np.int32)
    if k == 1:
        labels[docs] = 0
        return labels
    search = Search(features.take(docs, runner).compacted(runner), k, runner)
    if start is not None:
        labels[docs] = search.resume(start[docs], rng)
        return labels
    rows = search.features.weights
    work = (len(rows.values) + _DOCUMENT_WORK * rows.n_rows) * (1 + width_of(k) // 32) * math.log2(k) / 4
    count = min(2 * max(int(_SEARCH_WORK / (work + _SEARCH_WORK / 8)), 1), len(STARTS))
    if k > MAX_SOFT_CLUSTERS or work < _TINY_WORK:
        count = 1
    jobs = list(zip(STARTS, rng.spawn(count), strict=False))
    labels[docs] = max(runner.map(lambda job: search.run(*job), jobs), key=lambda found: found[0])[1]
    return labels


def rough_passes(runner: Runner, partition: Partition, max_passes: int) -> int:
    return settle(partition, runner, max_passes, _ROUGH)


class Search:
    """What the searches over one sample share. Every row is non-empty."""

    def __init__(self, features: Features, k: int, runner: Runner) -> None:
        self.features, self.k, self.runner = features, k, runner
        self.improve = partial(rough_passes, runner)
        self.usage = None
        if features.usage is not None and k <= MAX_SOFT_CLUSTERS:
            self.usage = unit_rows(features.usage, runner)
            self.features = Features(features.weights, self.usage)
            self.background = Background.of(term_totals(self.usage), len(self.usage.values))

    def run(self, start: _Start, rng: "np.random.Generator") -> tuple[float, Labels]:
        """Return how good the clusters are, and the labels."""
        return self._finish(*self._handed_over(self._by_cosine(start, rng)))

    def _by_cosine(self, start: _Start, rng: "np.random.Generator") -> Partition:
        rows, k, runner = self.features.weights, self.k, self.runner
        if k > MAX_SOFT_CLUSTERS:
            return self._many(rng)
        n_rounds, count, coarse = start.n_rounds, k, self.features
        if self.usage is not None:
            coarse = coarse.take(sample_documents(rows, k, rng, _COARSE_SHARE), runner)
            count = max(k, min(int(start.surplus * k + 0.5), rows.n_rows // 4))
        else:
            n_rounds += 1
        few = coarse.weights
        if start.mild and coarse.usage is not None:
            few = unit_rows(with_values(few, np.sqrt(few.values * coarse.usage.values)), runner)
        labels = np.zeros(few.n_rows) if start.top_down else rng.permutation(few.n_rows) % count
        partition = new_partition(few, labels, search_capacity(count) if n_rounds else count, runner)
        grow(partition, count, self.improve, rng, runner)
        self.improve(partition, 2 if start.top_down else 8)
        refine(partition, count, n_rounds, self.improve, rng, runner)
        return partition

    def _many(self, rng: "np.random.Generator") -> Partition:
        """A pass costs in proportion to the table's width, so that grows with the clusters."""
        rows, labels = self.features.weights, np.zeros(self.features.weights.n_rows, np.int32)
        for n_halvings in range(int(math.log2(self.k / 16)), -1, -1):
            count = self.k >> n_halvings
            partition = new_partition(rows, labels, count, self.runner)
            grow(partition, count, lambda *_: None, rng, self.runner)
            self.improve(partition, 1)
            labels = partition.labels
        return partition

    def resume(self, labels: Labels, rng: "np.random.Generator") -> Labels:
        """From earlier clusters, which keep their meaning; documents that fitted none start as one more."""
        labels, count = renumbered(np.where(labels < 0, labels.max() + 1, labels))
        partition = new_partition(self.features.weights, labels, max(count, self.k), self.runner)
        join_down(partition, self.k, self.runner)
        grow(partition, self.k, self.improve, rng, self.runner)
        self.improve(partition, 2)
        return self._finish(*self._handed_over(partition))[1]

    def _handed_over(self, partition: Partition) -> tuple[Labels, float, Array | None]:
        """Return labels for the whole sample, the objective, and the products of any surplus clusters.

        Nothing else of the partition is kept, so its table is freed before the mixture makes its own.
        """
        rows, runner = self.features.weights, self.runner
        if self.usage is None:
            settle(partition, runner, 10 if self.k <= MAX_SOFT_CLUSTERS else 3, _ROUGH / 5)
        labels, live = partition.labels, np.flatnonzero(partition.sizes)
        if len(labels) < rows.n_rows:
            labels = Geometry().live_scorer(partition).best(rows, runner)[0]
            labels = spread_unassigned(labels, np.arange(rows.n_rows), live)
            live = np.unique(labels)
        products = sum_products(partition, runner)[np.ix_(live, live)] if len(live) > self.k else None
        return renumbered(labels)[0], partition.objective(), products

    def _finish(self, labels: Labels, objective: float, products: Array | None) -> tuple[float, Labels]:
        count = int(labels.max()) + 1
        if self.usage is None or count == 1:
            return objective if self.usage is None else -np.inf, labels
        if products is not None:
            # Parts of one theme have many documents that are torn between them; two themes have few.
            overlaps = soften(self.usage, self.background, labels, count, 2, self.runner, False)[0].overlaps()
            overlaps += 1e-3 / len(labels) * products  # where none is torn, the cosines decide
            pairs, _ = join_order(overlaps, overlaps.sum(axis=1) + 1e-3, "affinity", self.k)
            labels, count = renumbered(after_joins(pairs, count)[labels])
        mixture, fit = soften(self.usage, self.background, labels, count, _SOFT_PASSES, self.runner)
        return fit, _with_every_cluster(mixture.shares, labels, count)


def _with_every_cluster(shares: Array, earlier: Labels, n_clusters: int) -> Labels:
    """Each document's largest share. A cluster left with none keeps its least convinced earlier member."""
    labels = shares.argmax(axis=1).astype(np.int32)
    while len(lost := np.flatnonzero(np.bincount(labels, minlength=n_clusters) == 0)):
        docs = np.flatnonzero(earlier == lost[0])
        labels[docs[shares[docs].max(axis=1).argmin()]] = lost[0]
    return labels
