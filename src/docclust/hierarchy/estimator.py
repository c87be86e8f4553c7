"""Agglomerative clustering as an estimator."""

from typing import Any, Self

import numpy as np

from docclust._base.estimator import Clusterer
from docclust._base.matrix import non_empty, to_matrix, unit_rows
from docclust._base.parameters import check_choice, check_n_clusters, check_number
from docclust._base.sums import cluster_sums
from docclust._base.threads import Runner
from docclust._base.types import Labels, Matrix
from docclust._base.validation import as_rows
from docclust.hierarchy.agglomerate import merge_rows
from docclust.hierarchy.merges import METHODS
from docclust.hierarchy.naming import TermNamer
from docclust.hierarchy.tree import Tree
from docclust.persistence import Field, PersistentEstimator, State
from docclust.similarity.assignment import nearest_centers


class AgglomerativeClustering(Clusterer, PersistentEstimator):
    """Builds the whole tree of the documents with `linkage`, and cuts it.

    Parameters
    ----------
    n_clusters : int, optional
        Cut into exactly this many clusters. 2 if neither this nor `distance_threshold` is given.
    linkage : {"ward", "single", "complete", "average", "group_average", "centroid"}
        See `docclust.linkage`, also for the cost.
    distance_threshold : float, optional
        Cut at this height instead: merges at or below it are kept.
    max_matrix_bytes, n_threads : int, optional
        As for `docclust.linkage`.

    Attributes
    ----------
    labels_ : int32 array of shape (n,)
        Clusters are numbered by falling size. An empty document gets -1, and uses up no cluster.
    tree_ : Tree
        For other cuts, and for pictures.
    n_clusters_ : int
    cluster_centers_ : float32 csr_array of shape (n_clusters_, n_terms)
        Of length 1. Sparse, since a low cut makes nearly as many clusters as documents.

    Examples
    --------
    >>> X = [[1, 1, 0, 0], [1, 0, 0, 0], [0, 0, 1, 1], [0, 0, 1, 0], [0, 0, 0, 0]]
    >>> model = AgglomerativeClustering(2).fit(X, terms=["cat", "purr", "bond", "yield"])
    >>> model.labels_.tolist(), model.predict([[0, 0, 0, 1]]).tolist()
    ([0, 0, 1, 1, -1], [1])
    >>> model.tree_.names(model.tree_.nodes(2))
    ['cat', 'bond']
    """

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        linkage: str = "ward",
        distance_threshold: float | None = None,
        max_matrix_bytes: float | None = None,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.linkage = linkage
        self.distance_threshold = distance_threshold
        self.max_matrix_bytes = max_matrix_bytes
        self.n_threads = n_threads

    def fit(self, X: Matrix, y: object = None, *, terms: Any = None) -> Self:
        """Cluster the rows of X. With `terms`, a name for each column, the tree names its nodes."""
        check_choice("linkage", self.linkage, METHODS)
        if self.max_matrix_bytes is not None:
            check_number("max_matrix_bytes", self.max_matrix_bytes, 0)
        with self._refitting(), Runner(self.n_threads) as runner:
            rows = unit_rows(as_rows(X, runner), runner)
            empty = np.ones(rows.n_rows, bool)
            empty[non_empty(rows)] = False
            cut = self._checked_cut(int((~empty).sum()))
            namer = None if terms is None else TermNamer.of(rows, terms)
            self.tree_ = Tree(merge_rows(rows, self.linkage, runner, self.max_matrix_bytes), namer, empty)
            self.labels_ = self.tree_.cut(*cut)
            self.n_clusters_ = int(self.labels_.max()) + 1
            sums = cluster_sums(rows, self.labels_, self.n_clusters_, runner)
            self.cluster_centers_ = to_matrix(unit_rows(sums, runner))
            self.n_features_in_ = rows.n_columns
        return self

    def predict(self, X: Matrix) -> Labels:
        """Return the cluster with the most similar centre, or -1 for a row that shares no term with any.

        A tree does not put every document with its nearest centre, so this may differ from `labels_`.
        """
        with Runner(self.n_threads) as runner:
            rows = self._new_rows(X, runner)
            return nearest_centers(rows, as_rows(self.cluster_centers_, runner), runner)[0]

    def _checked_cut(self, n_documents: int) -> tuple[int | None, float | None]:
        if self.distance_threshold is None:
            return check_n_clusters(2 if self.n_clusters is None else self.n_clusters, n_documents), None
        if self.n_clusters is not None:
            raise ValueError("Give either n_clusters or distance_threshold, not both.")
        check_n_clusters(1, n_documents)
        return None, check_number("distance_threshold", self.distance_threshold, 0)

    def _save_fit(self) -> State:
        return {
            "n_features_in": self.n_features_in_,
            "n_clusters": self.n_clusters_,
            "cluster_centers": self.cluster_centers_,
            "labels": self.labels_,
            "tree": self.tree_.to_state(),
        }

    def _restore_fit(self, saved: Field) -> None:
        self.n_features_in_ = saved["n_features_in"].size(1)
        self.n_clusters_ = saved["n_clusters"].size(1)
        self.cluster_centers_ = to_matrix(
            saved["cluster_centers"].rows(self.n_clusters_, self.n_features_in_)
        )
        self.tree_ = Tree.from_state(saved["tree"])
        self.labels_ = saved["labels"].labels(self.n_clusters_, self.tree_.n_leaves)
