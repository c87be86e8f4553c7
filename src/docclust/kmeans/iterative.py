"""The k-means fit: initial centres, passes, and refinement by split and merge."""

from typing import Any, NamedTuple, cast

import numpy as np

from docclust._base.labels import compact_labels, unassigned
from docclust._base.matrix import take_rows, to_matrix
from docclust._base.parameters import (
    as_generator,
    check_choice,
    check_flag,
    check_int,
    check_n_clusters,
    check_number,
)
from docclust._base.progress import Report, silent
from docclust._base.table import check_capacity
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust._base.validation import as_rows
from docclust._base.weights import Weights, priority_sample, repeated_rows
from docclust._core.kmeans.hartigan import Partition
from docclust._core.sparse.rows import Rows
from docclust.kmeans.assignment import assign_docs, spread_unassigned
from docclust.kmeans.base import FlatClusterer
from docclust.kmeans.geometry import Geometry
from docclust.kmeans.hartigan import (
    SEARCH_TOL,
    AnyPartition,
    dense_partition,
    hartigan,
    macqueen,
    new_partition,
    relabel,
    suits_dense_partition,
)
from docclust.kmeans.lloyd import keep_clusters, lloyd
from docclust.kmeans.sampling import draw, sample_size
from docclust.kmeans.seeding import SEEDINGS
from docclust.kmeans.split_merge import MAX_REFINED, refine, split_capacity
from docclust.persistence import Field, State

# The most rounds of split and merge.
_ROUNDS = 3
# Refinement ends after a round that raises the objective by less than this fraction.
_MIN_ROUND_GAIN = 0.005
# On a matrix with at most this many nonzeros every round is run, since they cost next to nothing.
_TINY_NNZ = 500
# The clusters are found on a sample with this many nonzeros for each cluster, and at least _MIN_NNZ.
_NNZ_PER_CLUSTER = 20_000
_MIN_NNZ = 400_000
# The sample also has at least this many rows for each cluster.
_ROWS_PER_CLUSTER = 50
# The most passes over the sample, apart from those of refinement.
_SAMPLE_PASSES = 10


class _Limits(NamedTuple):
    max_passes: int
    tol: float
    refining: bool


class _Run(NamedTuple):
    objective: float
    labels: Labels
    n_passes: int


class IterativeClusterer(FlatClusterer):
    """The parameters and the fit that SphericalKMeans and KMeans have in common."""

    init: Any
    algorithm: str
    refine: bool
    n_init: int
    max_iter: int
    tol: float

    def _fit(self, X: Rows, sample_weight: Weights, runner: Runner, report: Report) -> None:
        self._geometry()
        check_choice("algorithm", self.algorithm, ("incremental", "lloyd"))
        check_flag("refine", self.refine)
        check_int("max_iter", self.max_iter, 1)
        check_number("tol", self.tol, 0, 1)
        rngs = as_generator(self.random_state).spawn(check_int("n_init", self.n_init, 1))
        given, weights = self._training_rows(X, sample_weight, runner)
        rows, docs = self._prepare(given, runner)
        k = check_capacity(check_n_clusters(self.n_clusters, len(docs)))
        if self.refine:
            check_capacity(k, MAX_REFINED, " unless refine=False")
        seeds = self._given_seeds(rows.n_columns, k, runner)
        runs = runner.map(
            lambda rng: self._run(
                rows, docs, weights, seeds, rng, runner, report if len(rngs) == 1 else silent
            ),
            rngs,
        )
        best = max(runs, key=lambda run: run.objective)
        self.n_iter_ = best.n_passes
        self._finish_fit(given, rows, docs, best.labels, weights, runner)
        if given is not X:
            self.labels_ = self._assign(X, runner)[0]
        report("Clustering", _ROUNDS + 2, _ROUNDS + 2)

    def _given_seeds(self, n_terms: int, k: int, runner: Runner) -> Rows | None:
        if isinstance(self.init, str):
            check_choice("init", self.init, SEEDINGS)
            return None
        seeds = as_rows(self.init, runner, "init")
        if (seeds.n_rows, seeds.n_columns) != (k, n_terms):
            raise ValueError(
                f"init must have shape {(k, n_terms)}, a row per cluster; got {to_matrix(seeds).shape}."
            )
        return self._centered(seeds, runner)

    def _run(
        self,
        rows: Rows,
        docs: Array,
        weights: Weights,
        seeds: Rows | None,
        rng: "np.random.Generator",
        runner: Runner,
        report: Report,
    ) -> _Run:
        """Find the clusters on a sample, if the rows are many, and then run passes over all of them."""
        k = self.n_clusters
        report("Clustering", 0, _ROUNDS + 2)
        refining = self.refine and k > 1
        nnz_budget = max(_NNZ_PER_CLUSTER * k, _MIN_NNZ)
        size = sample_size(len(docs), len(rows.data), nnz_budget, _ROWS_PER_CLUSTER * k)
        # Without refinement, Lloyd's algorithm and a start from given centres follow the textbook.
        may_sample = refining or (self.algorithm == "incremental" and seeds is None)
        if not may_sample or 1.5 * size >= len(docs):
            limits = _Limits(self.max_iter, self.tol, refining)
            return self._from_seeds(rows, docs, weights, seeds, limits, rng, runner, report)
        if weights is None:
            drawn, drawn_weights = draw(docs, size, rng), None
        else:
            positions, drawn_weights = priority_sample(weights[docs], size, rng)
            drawn = docs[positions]
        sample, limits = (
            take_rows(rows, drawn, runner),
            _Limits(_SAMPLE_PASSES, max(self.tol, SEARCH_TOL), refining),
        )
        run = self._from_seeds(sample, np.arange(size), drawn_weights, seeds, limits, rng, runner, report)
        euclidean, limits = self._geometry().euclidean, _Limits(self.max_iter, self.tol, refining=False)
        if self._screens_moves(rows):
            labels = unassigned(rows.n_rows)
            labels[drawn] = run.labels
            partition = dense_partition(rows, labels, k, runner, euclidean, weights)
            macqueen(partition, docs[labels[docs] < 0], runner)
            return self._iterate(partition, docs, limits, rng, runner, report)
        seeds = Geometry(euclidean).centers(sample, run.labels, k, runner, drawn_weights)
        return self._from_seeds(rows, docs, weights, seeds, limits, rng, runner, report)

    def _screens_moves(self, rows: Rows) -> bool:
        return self.algorithm == "incremental" and suits_dense_partition(rows, self.n_clusters)

    def _seeds(
        self, rows: Rows, docs: Array, weights: Weights, rng: "np.random.Generator", runner: Runner
    ) -> Rows:
        """Return the initial centres. The seedings take no weights, so they see repeated rows."""
        if weights is not None:
            rows = take_rows(rows, docs[repeated_rows(weights[docs])], runner)
            docs = np.arange(rows.n_rows)
        groups = SEEDINGS[self.init](rows, docs, self.n_clusters, rng, runner)
        return Geometry(self._geometry().euclidean).centers(rows, groups, self.n_clusters, runner)

    def _from_seeds(
        self,
        rows: Rows,
        docs: Array,
        weights: Weights,
        seeds: Rows | None,
        limits: _Limits,
        rng: "np.random.Generator",
        runner: Runner,
        report: Report,
    ) -> _Run:
        geometry, k = self._geometry(), self.n_clusters
        if seeds is None:
            seeds = self._seeds(rows, docs, weights, rng, runner)
        labels, scores = assign_docs(rows, geometry.scorer(seeds, runner), docs, runner)
        keep_clusters(np.arange(k), rows, labels, scores, geometry, docs)
        make = dense_partition if self._screens_moves(rows) else new_partition
        capacity = split_capacity(k) if limits.refining else k
        partition = make(rows, labels, capacity, runner, geometry.euclidean, weights)
        return self._iterate(partition, docs, limits, rng, runner, report)

    def _iterate(
        self,
        partition: AnyPartition,
        docs: Array,
        limits: _Limits,
        rng: "np.random.Generator",
        runner: Runner,
        report: Report,
    ) -> _Run:
        def improve(
            partition: AnyPartition, max_passes: int, tol: float = max(limits.tol, SEARCH_TOL)
        ) -> int:
            if self.algorithm == "lloyd":
                n_passes = lloyd(
                    cast("Partition", partition), self._geometry(), docs, runner, max_passes, tol
                )
            clusters = np.flatnonzero(partition.sizes)
            relabel(partition, spread_unassigned(partition.labels, docs, clusters), runner)
            if self.algorithm == "incremental":
                n_passes = hartigan(partition, runner, max_passes, tol)
            return n_passes

        # The first assignment was the first pass.
        n_passes = 1
        if limits.refining:
            n_passes += improve(partition, min(limits.max_passes - 1, 3))
            is_tiny = len(partition.rows.data) <= _TINY_NNZ
            for n_rounds in range(_ROUNDS):
                report("Clustering", 1 + n_rounds, _ROUNDS + 2)
                before = partition.objective()
                refine(partition, self.n_clusters, 1, improve, rng, runner)
                if partition.objective() < (1 + _MIN_ROUND_GAIN) * before and not is_tiny:
                    break
        n_passes += improve(partition, limits.max_passes - n_passes, limits.tol)
        return _Run(partition.objective(), compact_labels(partition.labels)[0], n_passes)

    def _save_fit(self) -> State:
        return super()._save_fit() | {"n_iter": self.n_iter_}

    def _restore_fit(self, saved: Field) -> None:
        super()._restore_fit(saved)
        self.n_iter_ = saved["n_iter"].count()
