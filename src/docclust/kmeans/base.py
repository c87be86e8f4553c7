"""What the k-means estimators share: fitted centres, the final assignment, and prediction."""

from typing import Any, Self

import numpy as np

from docclust._base.estimator import Clusterer
from docclust._base.matrix import non_empty, take_rows
from docclust._base.parameters import check_int
from docclust._base.progress import Progress, Report, reporting
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Matrix, Seed
from docclust._base.validation import as_rows
from docclust._base.weights import Weights, as_sample_weight, distinct_rows, has_many_copies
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

    def _centered(self, rows: Rows, runner: Runner) -> Rows:
        """New rows, or given centres, in the coordinates of the fit."""
        return rows

    def _fit(self, X: Rows, sample_weight: Weights, runner: Runner, report: Report) -> None:
        raise NotImplementedError

    def _record(self, rows: Rows, scores: Array, weights: Weights, runner: Runner) -> None:
        """Set the attributes that follow from the final assignment."""
        raise NotImplementedError

    def fit(self, X: Matrix, y: object = None, sample_weight: Any = None) -> Self:
        """Cluster the rows of a sparse or dense matrix.

        Parameters
        ----------
        X : matrix of shape (n, n_terms)
            A row for each document, sparse or dense.
        y : None
            Ignored. It is there for scikit-learn's pipelines.
        sample_weight : array of shape (n,), optional
            A row of weight w counts as w copies of it. One of weight 0 takes no part, but gets a label.

        Returns
        -------
        self
            The fitted estimator.
        """
        with Runner(self.n_threads) as runner, reporting(self.progress) as report, self._refitting():
            rows = as_rows(X, runner)
            self._fit(rows, as_sample_weight(sample_weight, rows.n_rows), runner, report)
        return self

    def predict(self, X: Matrix) -> Labels:
        """Return each row's nearest centre.

        Parameters
        ----------
        X : matrix of shape (n, n_terms)
            A row for each document, sparse or dense.

        Returns
        -------
        int32 array of shape (n,)
            The labels: the lowest on a tie, and -1 for an empty document.
        """
        with Runner(self.n_threads) as runner:
            return self._assign(self._new_rows(X, runner), runner)[0]

    def fit_transform(self, X: Matrix, y: object = None, sample_weight: Any = None) -> Floats:
        """Fit, then compare each row with each centre.

        Parameters
        ----------
        X : matrix of shape (n, n_terms)
            A row for each document, sparse or dense.
        y : None
            Ignored. It is there for scikit-learn's pipelines.
        sample_weight : array of shape (n,), optional
            A row of weight w counts as w copies of it. One of weight 0 takes no part, but gets a label.

        Returns
        -------
        float32 array of shape (n, n_clusters)
            What `transform` gives for X.
        """
        return self.fit(X, sample_weight=sample_weight).transform(X)

    def transform(self, X: Matrix) -> Floats:
        raise NotImplementedError

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return names for the columns of `transform`.

        Parameters
        ----------
        input_features : array of str, optional
            The names of the input columns, which are only checked against those of the fit.

        Returns
        -------
        array of str
            The class name in lower case, followed by each cluster's number.
        """
        self._check_fitted()
        return self._numbered_outputs(self._centers.n_rows, input_features)

    def _assign(self, rows: Rows, runner: Runner) -> tuple[Labels, Array]:
        return self._scorer(runner).best(self._centered(rows, runner), runner)

    def _scorer(self, runner: Runner) -> Scorer:
        return self._cached("scorer", lambda: self._geometry().scorer(self._centers, runner))

    def _training_rows(self, X: Rows, weights: Weights, runner: Runner) -> tuple[Rows, Weights]:
        """Return the rows that the fit reads, and their weights, which are positive.

        Weighted rows, and rows with many copies, become distinct rows with weights. That is less work, lets
        copies move together, and gives the two forms of the same data the same fit.
        """
        if weights is None and not has_many_copies(X, runner):
            return X, None
        distinct, totals = distinct_rows(X, weights, runner)
        if len(non_empty(distinct)) >= check_int("n_clusters", self.n_clusters, 1):
            return distinct, totals
        # The fit ends with fewer clusters, and says so.
        if weights is None:
            return X, None
        return take_rows(X, np.flatnonzero(weights), runner), weights[weights > 0]

    def _finish_fit(
        self, given: Rows, rows: Rows, docs: Array, labels: Labels, weights: Weights, runner: Runner
    ) -> None:
        geometry = self._geometry()
        scored_rows = rows if geometry.euclidean else given  # `predict` does not scale rows first

        def fit_and_assign(labels: Labels, k: int) -> tuple[tuple[Rows, Scorer], Labels, Array]:
            centers = geometry.centers(rows, labels, k, runner, weights)
            scorer = geometry.scorer(centers, runner)
            return (centers, scorer), *assign_docs(scored_rows, scorer, docs, runner)

        (self._centers, scorer), self.labels_, scores = final_assignment(
            rows, labels, fit_and_assign, lambda _, scores: geometry.distances(rows, scores), runner
        )
        warn_if_fewer(self._centers.n_rows, self.n_clusters)
        self._cached("scorer", lambda: scorer)
        self.n_features_in_ = rows.n_columns
        self._record(rows, scores, weights, runner)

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
