"""The k-means fit: seeds, passes, and the split-join search."""

from typing import Any, NamedTuple

import numpy as np

from docclust._base.labels import compact_labels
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
from docclust._core.kmeans.hartigan import Partition
from docclust._core.sparse.rows import Rows
from docclust.kmeans.flat import FlatClusterer
from docclust.kmeans.geometry import Geometry
from docclust.kmeans.lloyd import assign_and_relocate, lloyd, spread_unassigned
from docclust.kmeans.moves import ROUGH, new_partition, relabel, settle
from docclust.kmeans.search import MAX_SEARCHED, refine, search_capacity
from docclust.kmeans.seeding import SEEDINGS

_ROUNDS = 3
# The search reads a sample of about this many entries per cluster, and at least this many rows per cluster.
_ENTRIES_PER_CLUSTER, _ROWS_PER_CLUSTER = 20_000, 50
_FEWEST_ENTRIES = 400_000
# The search ends after a round that gains less than this share, unless the input is so small that it is free.
_WORTH_A_ROUND, _FEW_ENTRIES = 0.005, 500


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

    def _fit(self, given: Rows, runner: Runner, report: Report) -> None:
        self._geometry()
        check_choice("algorithm", self.algorithm, ("incremental", "lloyd"))
        check_flag("refine", self.refine)
        check_int("max_iter", self.max_iter, 1)
        check_number("tol", self.tol, 0, 1)
        rngs = as_generator(self.random_state).spawn(check_int("n_init", self.n_init, 1))
        rows, docs = self._prepare(given, runner)
        k = check_capacity(check_n_clusters(self.n_clusters, len(docs)))
        if self.refine:
            check_capacity(k, MAX_SEARCHED, " unless refine=False")
        seeds = self._given_seeds(rows.n_columns, k, runner)
        runs = runner.map(
            lambda rng: self._run(rows, docs, seeds, rng, runner, report if len(rngs) == 1 else silent), rngs
        )
        best = max(runs, key=lambda run: run.objective)
        self.n_iter_ = best.n_passes
        self._close(given, rows, docs, best.labels, runner)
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
        return self._placed(seeds)

    def _run(
        self,
        rows: Rows,
        docs: Array,
        seeds: Rows | None,
        rng: "np.random.Generator",
        runner: Runner,
        report: Report,
    ) -> _Run:
        geometry, k = self._geometry(), self.n_clusters
        report("Clustering", 0, _ROUNDS + 2)
        searching = self.refine and k > 1
        entries = max(_ENTRIES_PER_CLUSTER * k, _FEWEST_ENTRIES)
        size = max(entries * len(docs) // (len(rows.data) + 8 * len(docs)), _ROWS_PER_CLUSTER * k)
        if searching and 1.5 * size < len(docs):
            sample = take_rows(rows, np.sort(rng.choice(docs, size, replace=False)), runner)
            labels = self._iterate(sample, np.arange(size), seeds, True, ROUGH, rng, runner, report).labels
            seeds, searching = Geometry(geometry.euclidean).centers(sample, labels, k, runner), False
        return self._iterate(rows, docs, seeds, searching, self.tol, rng, runner, report)

    def _iterate(
        self,
        rows: Rows,
        docs: Array,
        seeds: Rows | None,
        searching: bool,
        tol: float,
        rng: "np.random.Generator",
        runner: Runner,
        report: Report,
    ) -> _Run:
        geometry, k = self._geometry(), self.n_clusters
        if seeds is None:
            groups = SEEDINGS[self.init](rows, docs, k, rng, runner)
            seeds = Geometry(geometry.euclidean).centers(rows, groups, k, runner)
        labels = assign_and_relocate(
            rows, geometry.scorer(seeds, runner), geometry, docs, np.arange(k), runner
        )
        partition = new_partition(
            rows, labels, search_capacity(k) if searching else k, runner, geometry.euclidean
        )

        def improve(partition: Partition, max_passes: int, tolerance: float = max(tol, ROUGH)) -> int:
            n_passes = 0
            if self.algorithm == "lloyd":
                n_passes = lloyd(partition, geometry, docs, runner, max_passes, tolerance)
            relabel(
                partition, spread_unassigned(partition.labels, docs, np.flatnonzero(partition.sizes)), runner
            )
            return n_passes if self.algorithm == "lloyd" else settle(partition, runner, max_passes, tolerance)

        # The assignment to the seeds was the first pass.
        n_passes = 1
        if searching:
            n_passes += improve(partition, min(self.max_iter - 1, 3))
            for n_rounds in range(_ROUNDS):
                report("Clustering", 1 + n_rounds, _ROUNDS + 2)
                before = partition.objective()
                refine(partition, k, 1, improve, rng, runner)
                if partition.objective() < (1 + _WORTH_A_ROUND) * before and len(rows.data) > _FEW_ENTRIES:
                    break
        n_passes += improve(partition, self.max_iter - n_passes, tol)
        return _Run(partition.objective(), compact_labels(partition.labels)[0], n_passes)
