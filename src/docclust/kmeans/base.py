"""What the k-means estimators share: fitted centres, the final assignment, and prediction."""

from typing import Any, Self

from docclust._base.estimator import Clusterer, numbered_names
from docclust._base.progress import Progress, Report, reporting
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Matrix, Seed
from docclust._base.validation import as_rows
from docclust._core.sparse.rows import Rows
from docclust.kmeans.assignment import assign_docs, final_assignment, warn_if_fewer
from docclust.kmeans.geometry import Geometry
from docclust.persistence import Field, PersistentEstimator, State
from docclust.similarity.assignment import Scorer


class FlatClusterer(Clusterer, PersistentEstimator):
    """Subclasses give the geometry, and prepare rows for it."""

    n_clusters: int
    random_state: Seed
    n_threads: int | None
    progress: Progress
    objective_: float
    _centers: Rows

    def _geometry(self) -> Geometry:
        raise NotImplementedError

    def _prepare(self, rows: Rows, runner: Runner) -> tuple[Rows, Array]:
        """Return the rows as the fit needs them, and the positions of those that take part."""
        raise NotImplementedError

    def _centered(self, rows: Rows) -> Rows:
        """New rows, or given centres, in the coordinates of the fit."""
        return rows

    def _fit(self, given: Rows, runner: Runner, report: Report) -> None:
        raise NotImplementedError

    def _record(self, rows: Rows, scores: Array, runner: Runner) -> None:
        """Set the attributes that follow from the final assignment."""
        raise NotImplementedError

    def fit(self, X: Matrix, y: object = None) -> Self:
        """Cluster the rows of a sparse or dense matrix."""
        with Runner(self.n_threads) as runner, reporting(self.progress) as report, self._refitting():
            self._fit(as_rows(X, runner), runner, report)
        return self

    def predict(self, X: Matrix) -> Labels:
        """Return each row's nearest centre, the lowest on a tie; -1 for an empty document."""
        with Runner(self.n_threads) as runner:
            return self._assign(self._new_rows(X, runner), runner)[0]

    def fit_transform(self, X: Matrix, y: object = None) -> Floats:
        """Fit, then transform."""
        return self.fit(X).transform(X)

    def transform(self, X: Matrix) -> Floats:
        raise NotImplementedError

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Names for the columns of `transform`."""
        self._check_fitted()
        return numbered_names(type(self).__name__.lower(), self._centers.n_rows)

    def _assign(self, rows: Rows, runner: Runner) -> tuple[Labels, Array]:
        return self._scorer(runner).best(self._centered(rows), runner)

    def _scorer(self, runner: Runner) -> Scorer:
        return self._cached("scorer", lambda: self._geometry().scorer(self._centers, runner))

    def _finish_fit(self, given: Rows, rows: Rows, docs: Array, labels: Labels, runner: Runner) -> None:
        geometry = self._geometry()
        scored_rows = rows if geometry.euclidean else given  # `predict` does not scale rows first

        def fit_and_assign(labels: Labels, k: int) -> tuple[tuple[Rows, Scorer], Labels, Array]:
            centers = geometry.centers(rows, labels, k, runner)
            scorer = geometry.scorer(centers, runner)
            return (centers, scorer), *assign_docs(scored_rows, scorer, docs, runner)

        (self._centers, scorer), self.labels_, scores = final_assignment(
            rows, labels, fit_and_assign, lambda _, scores: geometry.distances(rows, scores), runner
        )
        warn_if_fewer(self._centers.n_rows, self.n_clusters)
        self._cached("scorer", lambda: scorer)
        self.n_features_in_ = rows.n_columns
        self._record(rows, scores, runner)

    def _save_fit(self) -> State:
        return {
            "n_features_in": self.n_features_in_,
            "centers": self._centers,
            "labels": self.labels_,
            "objective": self.objective_,
        }

    def _restore_fit(self, saved: Field) -> None:
        self.n_features_in_ = saved["n_features_in"].size(1)
        self._centers = saved["centers"].rows(None, self.n_features_in_)
        saved.require(self._centers.n_rows, "has no centre")
        self.labels_ = saved["labels"].labels(self._centers.n_rows)
        self.objective_ = saved["objective"].number()
