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
    """Agglomerative clustering by cosine, which builds the whole tree with `linkage` and then cuts it.

    Parameters
    ----------
    n_clusters : int, optional
        Cut into exactly this many clusters. It is 2 if neither this nor `distance_threshold` is given.
    linkage : {"ward", "single", "complete", "average", "group_average", "centroid"}
        How the closeness of two clusters is measured, by default "ward". `docclust.linkage` describes each
        method and its cost.
    distance_threshold : float, optional
        Cut at this height instead: merges at or below it are kept.
    max_matrix_bytes : int, optional
        The most memory that the matrix of all pairs may take, as in `docclust.linkage`.
    n_threads : int, optional
        The number of threads. By default, all the processors that this process may use.

    Attributes
    ----------
    labels_ : int32 array of shape (n,)
        Clusters are numbered by falling size. An empty document gets -1, and uses up no cluster.
    tree_ : Tree
        The whole tree, for other cuts and for pictures.
    n_clusters_ : int
        The number of clusters in the cut.
    cluster_centers_ : float32 csr_array of shape (n_clusters, n_terms)
        The centroids, scaled to length 1. They are sparse, since a low cut makes very many clusters.
    n_features_in_ : int
        The number of columns in the fit.
    feature_names_in_ : array of shape (n_terms,)
        The names of the columns. It is set only by a fit on a data frame whose column names are strings.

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
        """Build the tree of the rows of X, and cut it.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            The documents, sparse or dense. Rows need not be normalised.
        y : None
            Ignored. It is there for scikit-learn's pipelines.
        terms : sequence of n_terms strings, optional
            The names of the columns, from which the tree names its nodes.

        Returns
        -------
        self
            The fitted estimator.
        """
        check_choice("linkage", self.linkage, METHODS)
        if self.max_matrix_bytes is not None:
            check_number("max_matrix_bytes", self.max_matrix_bytes, 0)
        with self._refitting(), Runner(self.n_threads) as runner:
            rows = unit_rows(as_rows(X, runner), runner)
            docs = non_empty(rows)
            n_clusters, height = self._checked_cut(len(docs))
            namer = None if terms is None else TermNamer.of(rows, terms)
            is_empty = np.ones(rows.n_rows, bool)
            is_empty[docs] = False
            linkage_matrix = merge_rows(rows, self.linkage, runner, self.max_matrix_bytes)
            self.tree_ = Tree(linkage_matrix, namer, is_empty)
            self.labels_ = self.tree_.cut(n_clusters, height)
            self.n_clusters_ = int(self.labels_.max()) + 1
            sums = cluster_sums(rows, self.labels_, self.n_clusters_, runner)
            self.cluster_centers_ = to_matrix(unit_rows(sums, runner))
            self.n_features_in_ = rows.n_columns
        return self

    def predict(self, X: Matrix) -> Labels:
        """Return the cluster whose centroid is most similar to each row.

        A tree does not put every document with its nearest centroid, so this may differ from `labels_`.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            New documents, with the columns of the fit.

        Returns
        -------
        int32 array of shape (n_documents,)
            The labels. A row that shares no term with any centroid gets -1.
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
