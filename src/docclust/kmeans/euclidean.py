"""k-means by Euclidean distance."""

from typing import Any

import numpy as np

from docclust._base.matrix import dense_rows, non_empty, squared_norms, to_matrix
from docclust._base.progress import Progress
from docclust._base.sums import to_dense
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Labels, Matrix, Seed
from docclust._base.weights import Weights, as_sample_weight, weighted_sum
from docclust._core.sparse.rows import Rows
from docclust.kmeans.assignment import assign_docs
from docclust.kmeans.geometry import Geometry
from docclust.kmeans.iterative import IterativeClusterer
from docclust.persistence import Field, State

# Outside these, squared distances between cluster sums could leave the range of float32.
_SMALLEST, _LARGEST = 1e-15, 1e12


class KMeans(IterativeClusterer):
    """Plain k-means, on sparse or dense rows: it lowers the total squared distance to the centres.

    Costs and ties are those of `SphericalKMeans`. An empty row of a sparse matrix is an empty document, and
    gets label -1; a dense row of zeros is a point like any other.

    Parameters
    ----------
    n_clusters : int
    init : {"k-means++", "buckshot", "fractionation", "random"} or matrix of shape (n_clusters, n_terms)
    algorithm : {"incremental", "lloyd"}
        With ``lloyd``, ``refine=False`` and ``tol=0``, the same centres lead to scikit-learn's labels.
    refine, n_init, max_iter, tol, random_state, n_threads, progress
        As in `SphericalKMeans`.

    Attributes
    ----------
    labels_ : int32 array of shape (n,)
    cluster_centers_ : float32 array of shape (n_clusters, n_terms)
    inertia_ : float
        The total squared distance of the rows to their centres.
    objective_ : float
        Minus the inertia, so that more is better, as in `SphericalKMeans`.
    n_iter_ : int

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
        self._check_fitted()
        return self._cached("centers", lambda: to_dense(self._centers) + self._origin)

    def transform(self, X: Matrix) -> Floats:
        """Return each row's distance to each centre, as an array of shape (n, n_clusters)."""
        with Runner(self.n_threads) as runner:
            rows = self._centered(self._new_rows(X, runner))
            distances = self._scorer(runner).scores(rows, runner)
        distances *= -2
        distances += squared_norms(rows).astype(np.float32)[:, None]
        return np.sqrt(np.maximum(distances, 0, out=distances), out=distances)

    def score(self, X: Matrix, y: object = None, sample_weight: Any = None) -> float:
        """Return minus the weighted total squared distance of the rows to their nearest centres."""
        with Runner(self.n_threads) as runner:
            rows = self._new_rows(X, runner)
            weights = as_sample_weight(sample_weight, rows.n_rows)
            return -_inertia(self._centered(rows), *self._assign(rows, runner), weights)

    def _geometry(self) -> Geometry:
        return Geometry(euclidean=True)

    def _prepare(self, rows: Rows, runner: Runner) -> tuple[Rows, Array]:
        # The first values nearly always decide it, which saves a pass.
        if _magnitude(rows.data[:1024]) < _SMALLEST and 0 < _magnitude(rows.data) < _SMALLEST:
            raise ValueError(f"X holds no value beyond {_SMALLEST:g}, so its squares vanish; scale it up.")
        # Distances come from products, which lose their digits far from the origin.
        self._origin: Floats = np.zeros(1, np.float32)
        if rows.dense:
            sample = to_matrix(rows)[:: 1 + rows.n_rows // 1024].astype(np.float64)
            mean = sample.mean(axis=0)
            # The median, since one wild row would make any offset look small against the variance.
            if np.square(mean).sum() > np.median(np.square(sample - mean).sum(axis=1)):
                self._origin = mean.astype(np.float32)
        return self._centered(rows), _points(rows)

    def _centered(self, rows: Rows) -> Rows:
        if _magnitude(rows.data) > _LARGEST:
            raise ValueError(
                f"X holds a value beyond {_LARGEST:g}, whose square is too large; scale it down."
            )
        if not self._origin.any():
            return rows
        return dense_rows((to_matrix(rows) if rows.dense else to_dense(rows)) - self._origin)

    def _assign(self, rows: Rows, runner: Runner) -> tuple[Labels, Array]:
        return assign_docs(self._centered(rows), self._scorer(runner), _points(rows), runner)

    def _record(self, rows: Rows, scores: Array, weights: Weights, runner: Runner) -> None:
        self.inertia_ = _inertia(rows, self.labels_, scores, weights)
        self.objective_ = -self.inertia_

    def _save_fit(self) -> State:
        return super()._save_fit() | {"inertia": self.inertia_, "origin": self._origin}

    def _restore_fit(self, saved: Field) -> None:
        super()._restore_fit(saved)
        self.inertia_ = saved["inertia"].number(0)
        self._origin = saved["origin"].array("float32")
        saved.require(len(self._origin) in (1, self.n_features_in_), "has an origin of the wrong size")


def _magnitude(values: Floats) -> float:
    return float(max(values.max(initial=0), -values.min(initial=0)))


def _points(rows: Rows) -> Array:
    return np.arange(rows.n_rows) if rows.dense else non_empty(rows)


def _inertia(rows: Rows, labels: Labels, scores: Array, weights: Weights) -> float:
    squared_distances = np.maximum(squared_norms(rows) - 2 * scores, 0)
    return weighted_sum(np.where(labels >= 0, squared_distances, 0), weights)
