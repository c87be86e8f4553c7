"""k-means by Euclidean distance."""

from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from docclust._base.matrix import dense_rows, non_empty, row_range, squared_norms, to_matrix
from docclust._base.progress import Progress
from docclust._base.sums import to_dense
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Matrix, Seed
from docclust._base.weights import Weights, as_sample_weight, weighted_sum
from docclust._core.sparse.rows import Rows, exceeds
from docclust.kmeans.assignment import assign_docs
from docclust.kmeans.geometry import Geometry
from docclust.kmeans.iterative import IterativeClusterer
from docclust.persistence import Field, State

# Outside these, squared distances between cluster sums could leave the range of float32.
_SMALLEST, _LARGEST = 1e-15, 1e12
# The nonzeros in one block of a pass that only reads them.
_BLOCK_NNZ = 1 << 21

Result = TypeVar("Result")


class KMeans(IterativeClusterer):
    """Plain k-means, on sparse or dense rows: it lowers the total squared distance to the centres.

    Costs and ties are those of `SphericalKMeans`. An empty row of a sparse matrix is an empty document, and
    gets label -1; a dense row of zeros is a point like any other.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    init : {"k-means++", "buckshot", "fractionation", "random"} or matrix of shape (n_clusters, n_terms)
        How to find the first centres, or the centres themselves.
    algorithm : {"incremental", "lloyd"}
        ``incremental`` is Hartigan's method: it moves one row whenever that lowers the inertia. With
        ``lloyd``, ``refine=False`` and ``tol=0``, the same centres lead to scikit-learn's labels.
    refine : bool
        Go on to split and merge clusters while that improves the objective.
    n_init : int
        The number of runs, which are made side by side. The best is kept.
    max_iter : int
        The most passes over all rows, apart from those inside `refine`. A large matrix is first clustered
        on a sample, unless `refine` is off and either the algorithm is ``lloyd`` or centres are given.
    tol : float
        Stop once a pass moves at most this share of the documents.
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
        The clusters' means.
    inertia_ : float
        The total squared distance of the rows to their centres.
    objective_ : float
        Minus the inertia, so that more is better, as in `SphericalKMeans`.
    n_iter_ : int
        The passes that the best run made, counted as for `max_iter`.
    n_features_in_ : int
        The number of columns seen in the fit.
    feature_names_in_ : array of str
        Their names, if X was a data frame whose column names are all strings.

    Examples
    --------
    >>> model = KMeans(2).fit([[0.0], [1.0], [10.0], [11.0]])
    >>> sorted(model.cluster_centers_.ravel().tolist()), model.inertia_
    ([0.5, 10.5], 1.0)
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "k-means++",
        algorithm: str = "incremental",
        refine: bool = True,
        n_init: int = 1,
        max_iter: int = 100,
        tol: float = 0.01,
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
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress

    @property
    def cluster_centers_(self) -> Floats:
        """The clusters' means, in shape (n_clusters, n_terms)."""
        self._check_fitted()
        return self._cached("centers", lambda: to_dense(self._centers) + self._origin)

    def transform(self, X: Matrix) -> Floats:
        """Return each row's distance to each centre.

        Parameters
        ----------
        X : matrix of shape (n, n_terms)
            A row for each document, sparse or dense.

        Returns
        -------
        float32 array of shape (n, n_clusters)
            The Euclidean distances.
        """
        with Runner(self.n_threads) as runner:
            rows = self._centered(self._new_rows(X, runner), runner)
            distances = self._scorer(runner).scores(rows, runner)
        distances *= -2
        distances += squared_norms(rows).astype(np.float32)[:, None]
        return np.sqrt(np.maximum(distances, 0, out=distances), out=distances)

    def score(self, X: Matrix, y: object = None, sample_weight: Any = None) -> float:
        """Return minus the weighted total squared distance of the rows to their nearest centres.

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
            Minus the inertia, so that more is better.
        """
        with Runner(self.n_threads) as runner:
            rows = self._new_rows(X, runner)
            weights = as_sample_weight(sample_weight, rows.n_rows)
            return -_inertia(self._centered(rows, runner), *self._assign(rows, runner), weights, runner)

    def _geometry(self) -> Geometry:
        return Geometry(euclidean=True)

    def _prepare(self, rows: Rows, runner: Runner) -> tuple[Rows, Array]:
        # The first values nearly always decide it, which saves a pass.
        is_tiny = not exceeds(rows.data[:1024], _SMALLEST) and not exceeds(rows.data, _SMALLEST)
        if is_tiny and exceeds(rows.data, 0):
            raise ValueError(f"X holds no value beyond {_SMALLEST:g}, so its squares vanish; scale it up.")
        # Distances come from products, which lose their digits far from the origin.
        self._origin: Floats = np.zeros(1, np.float32)
        if rows.dense:
            sample = to_matrix(rows)[:: 1 + rows.n_rows // 1024].astype(np.float64)
            mean = sample.mean(axis=0)
            # The median, since one wild row would make any offset look small against the variance.
            if np.square(mean).sum() > np.median(np.square(sample - mean).sum(axis=1)):
                self._origin = mean.astype(np.float32)
        return self._centered(rows, runner), _points(rows)

    def _centered(self, rows: Rows, runner: Runner) -> Rows:
        if any(_over_rows(rows, lambda part: exceeds(part.data, _LARGEST), runner)):
            raise ValueError(
                f"X holds a value beyond {_LARGEST:g}, whose square is too large; scale it down."
            )
        if not self._origin.any():
            return rows
        return dense_rows((to_matrix(rows) if rows.dense else to_dense(rows)) - self._origin)

    def _assign(self, rows: Rows, runner: Runner) -> tuple[Labels, Array]:
        return assign_docs(self._centered(rows, runner), self._scorer(runner), _points(rows), runner)

    def _record(self, rows: Rows, scores: Array, weights: Weights, runner: Runner) -> None:
        self.inertia_ = _inertia(rows, self.labels_, scores, weights, runner)
        self.objective_ = -self.inertia_

    def _save_fit(self) -> State:
        return super()._save_fit() | {"inertia": self.inertia_, "origin": self._origin}

    def _restore_fit(self, saved: Field) -> None:
        super()._restore_fit(saved)
        self.inertia_ = saved["inertia"].number(0)
        self._origin = saved["origin"].array("float32")
        saved.require(len(self._origin) in (1, self.n_features_in_), "has an origin of the wrong size")


def _over_rows(rows: Rows, task: Callable[[Rows], Result], runner: Runner) -> list[Result]:
    """Return the task's result for each block of rows. A small matrix is one block."""
    if len(rows.data) <= _BLOCK_NNZ:
        return [task(rows)]
    return runner.over(rows.indptr, lambda start, stop: task(row_range(rows, start, stop)), _BLOCK_NNZ)


def _points(rows: Rows) -> Array:
    return np.arange(rows.n_rows) if rows.dense else non_empty(rows)


def _inertia(rows: Rows, labels: Labels, scores: Array, weights: Weights, runner: Runner) -> float:
    squares = np.concatenate(_over_rows(rows, squared_norms, runner))
    squared_distances = np.maximum(squares - 2 * scores, 0)
    return weighted_sum(np.where(labels >= 0, squared_distances, 0), weights)
