"""Spherical k-means (Dhillon and Modha, 2001)."""

from typing import Any, Self

import numpy as np

from docclust._base.labels import cluster_sizes
from docclust._base.matrix import non_empty, squared_norms, take_rows, to_matrix, unit_rows, widened
from docclust._base.parameters import check_int, check_number
from docclust._base.progress import Progress
from docclust._base.sums import cluster_sums, scaled_rows, to_dense
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Matrix, Seed
from docclust._base.validation import as_rows
from docclust._base.weights import Weights, as_sample_weight, repeated_rows, weighted_sum
from docclust._core.sparse.rows import Rows
from docclust.kmeans.assignment import spread_unassigned
from docclust.kmeans.base import FlatClusterer
from docclust.kmeans.geometry import Geometry
from docclust.kmeans.iterative import IterativeClusterer
from docclust.persistence import Field, State
from docclust.persistence.estimator import restore_sizes
from docclust.similarity.assignment import as_cosines, margin_sample


class CosineClusterer(FlatClusterer):
    """A fitted set of centres of length 1."""

    @property
    def cluster_centers_(self) -> Floats:
        """The centres, of length 1, in shape (n_clusters, n_terms)."""
        self._check_fitted()
        return self._cached("centers", lambda: to_dense(self._centers))

    def transform(self, X: Matrix) -> Floats:
        """Return each row's cosine with each centre.

        Parameters
        ----------
        X : matrix of shape (n, n_terms)
            A row for each document, sparse or dense.

        Returns
        -------
        float32 array of shape (n, n_clusters)
            The cosines. An empty row has zeros.
        """
        with Runner(self.n_threads) as runner:
            rows = self._new_rows(X, runner)
            return as_cosines(self._scorer(runner).scores(rows, runner))

    def score(self, X: Matrix, y: object = None, sample_weight: Any = None) -> float:
        """Return the weighted total cosine of the rows with their nearest centres.

        Parameters
        ----------
        X : matrix of shape (n, n_terms)
            A row for each document, sparse or dense.
        y : None
            Ignored. It is there for scikit-learn's pipelines.
        sample_weight : array of shape (n,), optional
            A row of weight w counts as w copies of it.

        Returns
        -------
        float
            The total, of which more is better.
        """
        with Runner(self.n_threads) as runner:
            rows = self._new_rows(X, runner)
            return weighted_sum(self._assign(rows, runner)[1], as_sample_weight(sample_weight, rows.n_rows))

    def _geometry(self) -> Geometry:
        return Geometry()

    def _prepare(self, rows: Rows, runner: Runner) -> tuple[Rows, Array]:
        return unit_rows(rows, runner), non_empty(rows)

    def _record(self, rows: Rows, scores: Array, weights: Weights, runner: Runner) -> None:
        self.objective_ = weighted_sum(scores, weights)


class SphericalKMeans(CosineClusterer, IterativeClusterer):
    """k-means by cosine similarity, for sparse or dense rows of any length.

    It raises the total, over clusters, of the length of the sum of their unit rows. A pass takes the entries
    of X times `n_clusters` / 8 steps, and memory stays within a constant times X's own. A row whose
    cosines with the centres are all 0, such as an empty one, gets label -1. Identical rows share a label, so
    with too few distinct ones there are fewer clusters, and a warning.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    init : {"buckshot", "fractionation", "k-means++", "random"} or matrix of shape (n_clusters, n_terms)
        How to find the first centres, or the centres themselves.
    algorithm : {"incremental", "lloyd"}
        ``incremental`` is Hartigan's method: it moves one document whenever that raises the objective.
        ``lloyd`` assigns all and then updates; on sparse text it stops early, since each document
        pulls its own centre toward itself.
    refine : bool
        Go on to split and merge clusters while that improves the objective.
    n_init : int
        The number of runs, which are made side by side. The best is kept.
    max_iter : int
        The most passes over all rows, apart from those inside `refine`. A large matrix is first clustered
        on a sample, unless `refine` is off and either the algorithm is ``lloyd`` or centres are given.
    tol : float
        Stop once a pass moves at most this share of the documents.
    trim : float
        For ``lloyd``: leave this share of a cluster, its least central members, out of its centre.
    max_terms : int, optional
        For ``lloyd``: cut each centre to this many terms, its heaviest.
    random_state : int, RandomState, Generator or None
        The seed. The same seed gives the same result at any number of threads.
    n_threads : int, optional
        The most threads to use; by default, one for each available processor.
    progress : bool or callable
        Whether to show a progress bar, or a function that is called with (stage, done, total).

    Attributes
    ----------
    labels_ : int32 array of shape (n,)
        Each row's cluster, as `predict` gives it.
    cluster_centers_ : float32 array of shape (n_clusters, n_terms)
        The centres, of length 1. They are kept sparse, and this array is made when first read.
    objective_ : float
        The total cosine of the rows with their centres.
    n_iter_ : int
        The passes that the best run made, counted as for `max_iter`.
    n_features_in_ : int
        The number of columns seen in the fit.
    feature_names_in_ : array of str
        Their names, if X was a data frame whose column names are all strings.

    Examples
    --------
    >>> model = SphericalKMeans(2).fit([[1, 0, 0], [3, 1, 0], [0, 0, 2], [0, 0, 0]])
    >>> model.labels_.tolist(), model.predict([[0, 1, 9]]).tolist()
    ([0, 0, 1, -1], [1])
    """

    _sizes: Array
    _norms: Array  # of the clusters' sums

    def __init__(
        self,
        n_clusters: int = 4,
        *,
        init: Any = "buckshot",
        algorithm: str = "incremental",
        refine: bool = True,
        n_init: int = 1,
        max_iter: int = 100,
        tol: float = 0.01,
        trim: float = 0.0,
        max_terms: int | None = None,
        random_state: Seed = 0,
        n_threads: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.init = init
        self.algorithm = algorithm
        self.refine = refine
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.trim = trim
        self.max_terms = max_terms
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress

    def predict_proba(self, X: Matrix, top: int | None = None) -> Matrix:
        """Return each row's memberships, which sum to 1 and are largest for its label.

        They are a softmax of the cosines, as sharp as makes a typical document sure of its cluster. A row
        with label -1 gets the clusters' shares of the documents.

        Parameters
        ----------
        X : matrix of shape (n, n_terms)
            A row for each document, sparse or dense.
        top : int, optional
            Keep only this many of each row's largest memberships, scaled to sum to 1 again.

        Returns
        -------
        float32 array of shape (n, n_clusters)
            The memberships. With `top`, they are a `csr_array`.
        """
        with Runner(self.n_threads) as runner:
            rows = self._new_rows(X, runner)
            return self._scorer(runner).memberships(rows, self._inverse_temperature, self._sizes, top, runner)

    def partial_fit(self, X: Matrix, y: object = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch, whose labels become `labels_`.

        The first batch gets a full fit, so make it large and varied. Each later row is added to its nearest
        cluster's sum, times its `sample_weight`. A batch may have gained columns, as
        `TermCounter.partial_fit` adds them.

        Parameters
        ----------
        X : matrix of shape (n, n_terms)
            A row for each document, sparse or dense.
        y : None
            Ignored. It is there for scikit-learn's pipelines.
        sample_weight : array of shape (n,), optional
            A row of weight w counts as w copies of it.

        Returns
        -------
        self
            The updated estimator.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, sample_weight=sample_weight)
        if not self._geometry().uses_sums:
            raise ValueError("partial_fit keeps only sums, so it cannot be used with trim or max_terms.")
        with Runner(self.n_threads) as runner, self._refitting():
            given = as_rows(X, runner)
            if given.n_columns < self.n_features_in_:
                self._check_width(given)
            weights = as_sample_weight(sample_weight, given.n_rows)
            rows, docs = self._prepare(given, runner)
            centers, k = widened(self._centers, rows.n_columns), self._centers.n_rows
            labels = Geometry().scorer(centers, runner).best(rows, runner)[0]
            labels = spread_unassigned(labels, docs, np.argsort(self._sizes, kind="stable"))
            earlier = scaled_rows(centers, self._norms)
            added = rows if weights is None else scaled_rows(rows, weights)
            sums = as_rows(to_matrix(earlier) + to_matrix(cluster_sums(added, labels, k, runner)), runner)
            self._centers, self._norms = unit_rows(sums, runner), np.sqrt(squared_norms(sums))
            self._sizes = self._sizes + cluster_sizes(labels, k, weights)
            self.n_features_in_, self.objective_ = rows.n_columns, float(self._norms.sum())
            self.labels_ = self._assign(given, runner)[0]
        return self

    def _record(self, rows: Rows, scores: Array, weights: Weights, runner: Runner) -> None:
        super()._record(rows, scores, weights, runner)
        k = self._centers.n_rows
        self._sizes = cluster_sizes(self.labels_, k, weights)
        # A cluster's members' cosines add up to the length of its sum.
        self._norms = cluster_sizes(self.labels_, k, scores if weights is None else weights * scores)
        if weights is not None:
            rows = take_rows(rows, repeated_rows(weights), runner)
        rows = take_rows(rows, margin_sample(rows.n_rows), runner)
        self._inverse_temperature = self._scorer(runner).inverse_temperature(rows, runner)

    def _geometry(self) -> Geometry:
        max_terms = None if self.max_terms is None else check_int("max_terms", self.max_terms, 1)
        geometry = Geometry(False, check_number("trim", self.trim, 0, 0.99), max_terms)
        if not geometry.uses_sums and self.algorithm != "lloyd":
            raise ValueError("trim and max_terms need algorithm='lloyd': incremental moves use whole sums.")
        return geometry

    def _save_fit(self) -> State:
        own = {"sizes": self._sizes, "norms": self._norms, "inverse_temperature": self._inverse_temperature}
        return super()._save_fit() | own

    def _restore_fit(self, saved: Field) -> None:
        super()._restore_fit(saved)
        self._sizes = restore_sizes(saved["sizes"], self._centers.n_rows)
        self._norms = saved["norms"].array("float64", (self._centers.n_rows,))
        self._inverse_temperature = saved["inverse_temperature"].number(0)
