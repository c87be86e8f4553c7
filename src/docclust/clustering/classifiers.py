"""The two ways to give a row its cluster. Each keeps only the sum of every cluster's rows."""

from dataclasses import dataclass, field, replace
from typing import Self

from docclust._base.labels import unassigned
from docclust._base.matrix import row_nnz, take_rows
from docclust._base.sums import cluster_sums
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust._core.sparse.rows import Rows
from docclust.kmeans.mixture import multinomial_scorer
from docclust.kmeans.sampling import Features
from docclust.persistence import Field, State
from docclust.similarity.assignment import Scorer


@dataclass(frozen=True, eq=False)
class Classifier:
    sums: Rows
    _cache: dict[str, Scorer] = field(default_factory=dict, init=False, repr=False)

    @property
    def n_clusters(self) -> int:
        return self.sums.n_rows

    def scorer(self, runner: Runner) -> Scorer:
        if not self._cache:
            self._cache["scorer"] = self._make_scorer(runner)
        return self._cache["scorer"]

    def predict(self, rows: Rows, runner: Runner) -> Labels:
        """Return each row's best cluster, or -1 if it shares no term with any."""
        return self.scorer(runner).best(rows, runner)[0] if self.n_clusters else unassigned(rows.n_rows)

    def take(self, clusters: Array, runner: Runner) -> Self:
        return replace(self, sums=take_rows(self.sums, clusters, runner))

    def __getstate__(self) -> State:
        return {**vars(self), "_cache": {}}

    def to_state(self) -> State:
        return {name: value for name, value in vars(self).items() if name != "_cache"}

    def _make_scorer(self, runner: Runner) -> Scorer:
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class NearestCentroid(Classifier):
    """Scores rows of weights by their cosine with each sum."""

    @classmethod
    def fit(cls, weights: Rows, labels: Labels, n_clusters: int, runner: Runner) -> Self:
        return cls(cluster_sums(weights, labels, n_clusters, runner))

    @classmethod
    def from_state(cls, saved: Field) -> Self:
        return cls(saved["sums"].rows())

    def _make_scorer(self, runner: Runner) -> Scorer:
        return Scorer.cosine(self.sums, runner)


@dataclass(frozen=True, eq=False)
class MultinomialClassifier(Classifier):
    """Scores rows of counts by their likelihood. `nnz` is the nonzeros of the rows that were summed."""

    nnz: int

    @classmethod
    def fit(cls, counts: Rows, labels: Labels, n_clusters: int, runner: Runner) -> Self:
        nnz = int(row_nnz(counts)[labels >= 0].sum())
        return cls(cluster_sums(counts, labels, n_clusters, runner, unit=True), nnz)

    @classmethod
    def from_state(cls, saved: Field) -> Self:
        sums, nnz = saved["sums"].rows(positive=True), saved["nnz"].count()
        saved.require(not sums.n_rows or (nnz and len(sums.data)), "must have positive sums")
        return cls(sums, nnz)

    def _make_scorer(self, runner: Runner) -> Scorer:
        return multinomial_scorer(self.sums, self.nnz, runner)


def scored_rows(features: Features) -> Rows:
    """The rows that the classifier of these features reads."""
    return features.counts or features.weights


def fit_classifier(features: Features, labels: Labels, n_clusters: int, runner: Runner) -> Classifier:
    kind = NearestCentroid if features.counts is None else MultinomialClassifier
    return kind.fit(scored_rows(features), labels, n_clusters, runner)
