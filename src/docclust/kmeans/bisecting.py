"""Bisecting k-means (Steinbach, Karypis and Kumar, 2000)."""

import numpy as np

from docclust._base.labels import cluster_sizes, first_members, map_labels, match_clusters
from docclust._base.matrix import take_rows
from docclust._base.parameters import as_generator, check_n_clusters
from docclust._base.progress import Progress, Report
from docclust._base.table import check_capacity
from docclust._base.threads import Runner
from docclust._base.types import Seed
from docclust._base.weights import Weights, relative_weights
from docclust._core.sparse.rows import Rows
from docclust.hierarchy.cluster_linkage import document_linkage
from docclust.hierarchy.tree import Tree
from docclust.kmeans.divisive import bisect_clusters
from docclust.kmeans.spherical import CosineClusterer
from docclust.persistence import Field, State


class BisectingKMeans(CosineClusterer):
    """Split the rows in two by cosine, then the cluster whose split gains most, and so on.

    Each split is the best of four runs of Hartigan's method. At the end every row goes to its nearest
    centre, as in `predict`. Time is the entries of X times the depth of the tree. Empty and identical rows
    are treated as in `SphericalKMeans`.

    Parameters
    ----------
    n_clusters : int
        The number of clusters.
    random_state : int, RandomState, Generator or None
        The seed. The same seed gives the same result at any number of threads.
    n_threads : int, optional
        The most threads to use; by default, one for each available processor.
    progress : bool or callable
        Whether to show a progress bar, or a function that is called with (stage, done, total).

    Attributes
    ----------
    labels_ : int32 array of shape (n,)
        Each row's cluster, as `predict` gives it. Clusters are numbered by falling size.
    cluster_centers_ : float32 array of shape (n_clusters, n_terms)
        The centres, of length 1. They are kept sparse, and this array is made when first read.
    objective_ : float
        The total cosine of the rows with their centres.
    n_features_in_ : int
        The number of columns seen in the fit.
    feature_names_in_ : array of str
        Their names, if X was a data frame whose column names are all strings.
    tree_ : Tree
        Its cut at `n_clusters` gives `labels_`, and at fewer the earlier splits. A height is the mean cosine
        with the centres that has been lost by undoing the splits up to there.

    Examples
    --------
    >>> model = BisectingKMeans(3).fit([[5, 1, 0], [5, 1, 0], [4, 3, 0], [0, 0, 1]])
    >>> model.labels_.tolist(), model.tree_.cut(n_clusters=2).tolist()
    ([0, 0, 1, 2], [0, 0, 0, 1])
    """

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        random_state: Seed = 0,
        n_threads: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress

    def _fit(self, X: Rows, sample_weight: Weights, runner: Runner, report: Report) -> None:
        given, weights = self._training_rows(X, sample_weight, runner)
        rows, docs = self._prepare(given, runner)
        k = check_capacity(check_n_clusters(self.n_clusters, len(docs)))
        report("Clustering", 0, 1)
        whole = np.full(rows.n_rows, -1, np.int32)
        whole[docs] = 0
        rng, relative = (
            as_generator(self.random_state),
            None if weights is None else relative_weights(weights),
        )
        leaves, pairs, gains = bisect_clusters(rows, whole, 1, k, rng, runner, relative)
        self._finish_fit(given, rows, docs, leaves, weights, runner)
        k = self._centers.n_rows
        order = np.lexsort((first_members(self.labels_, k), -cluster_sizes(self.labels_, k, weights)))
        self._centers, self._derived = take_rows(self._centers, order, runner), {}
        self.labels_, scores = self._assign(given, runner)
        self._record(rows, scores, weights, runner)
        # Each cluster hangs where its most typical leaf did; the final assignment may have
        # dropped or relocated some.
        leaf_of = match_clusters(self.labels_, leaves)
        unmatched = np.flatnonzero(leaf_of < 0)
        leaf_of[unmatched] = np.setdiff1d(np.arange(len(pairs) + 1), leaf_of)[: len(unmatched)]
        if weights is not None:
            mass = cluster_sizes(self.labels_, k, relative).sum()
            self.labels_ = self._assign(X, runner)[0]
            # A height is a gain over the number of labelled rows, and should be one over their weight.
            gains = gains * np.count_nonzero(self.labels_ >= 0) / mass
        linkage = document_linkage(map_labels(self.labels_, leaf_of), pairs[::-1], gains[::-1])
        self.tree_ = Tree(linkage, None, self.labels_ < 0)
        report("Clustering", 1, 1)

    def _save_fit(self) -> State:
        return super()._save_fit() | {"tree": self.tree_.to_state()}

    def _restore_fit(self, saved: Field) -> None:
        super()._restore_fit(saved)
        self.tree_ = Tree.from_state(saved["tree"])
        saved.require(self.tree_.n_leaves == len(self.labels_), "has a tree of other documents")
