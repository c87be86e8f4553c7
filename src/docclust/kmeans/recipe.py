"""The default way to cluster: several differently started searches on a sample, of which the best is kept.

Each search raises the cosine objective with more clusters than wanted, joins those that documents cannot
tell apart, and settles as a mixture of word distributions. Searches are compared by how well each document
is predicted by the others in its cluster, which, unlike the cosine objective, does not reward even sizes.
"""

import math
from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

import numpy as np

from docclust._base.labels import cluster_sizes, compact_labels
from docclust._base.matrix import unit_rows, with_data
from docclust._base.sums import column_sums
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust._core.kmeans.hartigan import Partition
from docclust.hierarchy.greedy import greedy_merges, merged_labels
from docclust.kmeans.assignment import relocate_empty_clusters, spread_unassigned
from docclust.kmeans.geometry import Geometry
from docclust.kmeans.hartigan import SEARCH_TOL, hartigan, new_partition
from docclust.kmeans.mixture import Background, fit_mixture
from docclust.kmeans.sampling import Features, sample_documents
from docclust.kmeans.split_merge import center_products, grow, merge_down, refine, split_capacity

# The mixture has a dense table and a share per document and cluster, so it is for this many at most.
MAX_MIXTURE_CLUSTERS = 256
# A search's first steps, by cosine, read only this share of its sample, if the mixture is there to finish.
_COARSE_SHARE = 0.5
# Searches are added, in pairs, while their passes together stay under this much work.
_SEARCH_WORK = 600_000
# Work is counted in entries. Under the second, a search is over before a thread could start.
_DOCUMENT_WORK, _TINY_WORK = 30, 12_000
_EM_PASSES = 5


class _Initialization(NamedTuple):
    overclustering: float  # clusters at first, as a multiple of those wanted
    top_down: bool  # grown by splits, or dealt out at random
    n_rounds: int  # of split and join
    plain_idf: bool = False  # with the plain IDF instead of its square


_INITIALIZATIONS = (
    _Initialization(1.5, True, 1),
    _Initialization(1, True, 1, plain_idf=True),
    _Initialization(1, False, 1),
    _Initialization(2, True, 1),
    _Initialization(1.5, True, 1),
    _Initialization(1, False, 1),
    _Initialization(1.25, True, 1),
    _Initialization(2, True, 0, plain_idf=True),
)


class Solution(NamedTuple):
    objective: float  # comparable between searches of one sample
    labels: Labels


def find_clusters(
    features: Features, k: int, rng: "np.random.Generator", runner: Runner, start: Labels | None = None
) -> Labels:
    """Labels for a sample of the documents, and -1 for the rest. `start` is improved instead of searching."""

    def find(search: _Restarts, docs: Array) -> Solution:
        if start is not None:
            return search.resume(start[docs], rng)
        jobs = list(zip(_INITIALIZATIONS, rng.spawn(search.n_restarts()), strict=False))
        return best_of(runner.map(lambda job: search.run(*job), jobs))

    return _on_sample(features, k, rng, runner, find).labels


def one_restart(
    features: Features, k: int, attempt: int, rng: "np.random.Generator", runner: Runner
) -> Solution:
    """One of the searches of `find_clusters`. From equal generators, all restarts read the same sample."""
    return _on_sample(
        features,
        k,
        rng,
        runner,
        lambda search, _: search.run(_INITIALIZATIONS[attempt], rng.spawn(attempt + 1)[-1]),
    )


def best_of(restarts: Iterable[Solution]) -> Solution:
    """The first on a tie."""
    return max(restarts, key=lambda found: found.objective)


def _on_sample(
    features: Features,
    k: int,
    rng: "np.random.Generator",
    runner: Runner,
    find: Callable[["_Restarts", Array], Solution],
) -> Solution:
    objective, labels = 0.0, np.full(features.weights.n_rows, -1, np.int32)
    docs, sample = features.sample(k, rng, runner)
    if k == 1:
        labels[docs] = 0
    else:
        objective, labels[docs] = find(_Restarts(sample, k, runner), docs)
    return Solution(objective, labels)


def search_passes(runner: Runner, partition: Partition, max_passes: int) -> int:
    return hartigan(partition, runner, max_passes)


class _Restarts:
    """What the searches over one sample share. Every row is non-empty."""

    def __init__(self, features: Features, k: int, runner: Runner) -> None:
        self.features, self.k, self.runner = features, k, runner
        self.improve = partial(search_passes, runner)
        self.counts = None
        if features.counts is not None and k <= MAX_MIXTURE_CLUSTERS:
            self.counts = unit_rows(features.counts, runner)
            self.features = Features(features.weights, self.counts)
            self.background = Background.of(column_sums(self.counts), len(self.counts.data))

    def n_restarts(self) -> int:
        rows, k = self.features.weights, self.k
        work = (len(rows.data) + _DOCUMENT_WORK * rows.n_rows) * (1 + (k + 7) // 32) * math.log2(k) / 4
        if k > MAX_MIXTURE_CLUSTERS or work < _TINY_WORK:
            return 1
        return min(2 * max(int(_SEARCH_WORK / (work + _SEARCH_WORK / 8)), 1), len(_INITIALIZATIONS))

    def run(self, start: _Initialization, rng: "np.random.Generator") -> Solution:
        return self._finish(*self._extend_to_sample(self._spherical_kmeans(start, rng)))

    def _spherical_kmeans(self, start: _Initialization, rng: "np.random.Generator") -> Partition:
        rows, k, runner = self.features.weights, self.k, self.runner
        if k > MAX_MIXTURE_CLUSTERS:
            return self._bisecting(rng)
        n_rounds, count, coarse = start.n_rounds, k, self.features
        if self.counts is not None:
            coarse = coarse.take(sample_documents(rows, k, rng, _COARSE_SHARE), runner)
            count = max(k, min(int(start.overclustering * k + 0.5), rows.n_rows // 4))
        else:
            n_rounds += 1
        few = coarse.weights
        if start.plain_idf and coarse.counts is not None:
            few = unit_rows(with_data(few, np.sqrt(few.data * coarse.counts.data)), runner)
        labels = np.zeros(few.n_rows) if start.top_down else rng.permutation(few.n_rows) % count
        partition = new_partition(few, labels, split_capacity(count) if n_rounds else count, runner)
        grow(partition, count, self.improve, rng, runner)
        self.improve(partition, 2 if start.top_down else 8)
        refine(partition, count, n_rounds, self.improve, rng, runner)
        return partition

    def _bisecting(self, rng: "np.random.Generator") -> Partition:
        """A pass costs in proportion to the table's width, so that grows with the clusters."""
        rows, labels = self.features.weights, np.zeros(self.features.weights.n_rows, np.int32)
        for n_halvings in range(int(math.log2(self.k / 16)), -1, -1):
            count = self.k >> n_halvings
            partition = new_partition(rows, labels, count, self.runner)
            grow(partition, count, lambda *_: None, rng, self.runner)
            self.improve(partition, 1)
            labels = partition.labels
        return partition

    def resume(self, labels: Labels, rng: "np.random.Generator") -> Solution:
        """From earlier clusters, which keep their meaning; documents that fitted none start as one more."""
        labels, count = compact_labels(np.where(labels < 0, labels.max() + 1, labels))
        partition = new_partition(self.features.weights, labels, max(count, self.k), self.runner)
        merge_down(partition, self.k, self.runner)
        grow(partition, self.k, self.improve, rng, self.runner)
        self.improve(partition, 2)
        return self._finish(*self._extend_to_sample(partition))

    def _extend_to_sample(self, partition: Partition) -> tuple[Labels, float, Array | None]:
        """Return labels for the whole sample, the objective, and the products of any surplus clusters.

        Nothing else of the partition is kept, so its table is freed before the mixture makes its own.
        """
        rows, runner = self.features.weights, self.runner
        if self.counts is None:
            hartigan(partition, runner, 10 if self.k <= MAX_MIXTURE_CLUSTERS else 3, SEARCH_TOL / 5)
        labels, non_empty_clusters = partition.labels, np.flatnonzero(partition.sizes)
        if len(labels) < rows.n_rows:
            labels = Geometry().partition_scorer(partition).best(rows, runner)[0]
            labels = spread_unassigned(labels, np.arange(rows.n_rows), non_empty_clusters)
            non_empty_clusters = np.unique(labels)
        products = (
            center_products(partition, runner)[np.ix_(non_empty_clusters, non_empty_clusters)]
            if len(non_empty_clusters) > self.k
            else None
        )
        return compact_labels(labels)[0], partition.objective(), products

    def _finish(self, labels: Labels, objective: float, products: Array | None) -> Solution:
        count = int(labels.max()) + 1
        if self.counts is None:
            return Solution(objective, labels)
        if count == 1:
            return Solution(-np.inf, labels)
        if products is not None:
            # Parts of one theme have many documents that are torn between them; two themes have few.
            overlaps = fit_mixture(self.counts, self.background, labels, count, 2, self.runner, False)[
                0
            ].overlaps()
            overlaps += 1e-3 / len(labels) * products  # where none is torn, the cosines decide
            pairs, _ = greedy_merges(overlaps, overlaps.sum(axis=1) + 1e-3, "affinity", self.k)
            labels, count = compact_labels(merged_labels(pairs, count)[labels])
        mixture, fit = fit_mixture(self.counts, self.background, labels, count, _EM_PASSES, self.runner)
        return Solution(fit, _with_every_cluster(mixture.responsibilities))


def _with_every_cluster(responsibilities: Array) -> Labels:
    """Each document's likeliest cluster. A cluster left empty takes one of the least certain documents."""
    labels = responsibilities.argmax(axis=1).astype(np.int32)
    empty = np.flatnonzero(cluster_sizes(labels, responsibilities.shape[1]) == 0)
    if len(empty):
        relocate_empty_clusters(labels, empty, np.argsort(responsibilities.max(axis=1), kind="stable"))
    return labels
