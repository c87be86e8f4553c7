"""`linkage`, and the choice of its algorithm."""

import math

import numpy as np

from docclust._base.equal_rows import first_equal_rows
from docclust._base.matrix import non_empty, take_rows, unit_rows
from docclust._base.memory import machine_bytes
from docclust._base.parameters import check_choice, check_flag, check_number
from docclust._base.threads import Runner
from docclust._base.types import Array, Matrix, Positions
from docclust._base.validation import as_rows
from docclust._core.sparse.rows import Rows
from docclust.hierarchy.boruvka import boruvka
from docclust.hierarchy.condensed import FEW_CLUSTERS
from docclust.hierarchy.distances import merge_distances
from docclust.hierarchy.matrix_free import ClusterMeans
from docclust.hierarchy.merges import METHODS, Merges

# The default of `max_matrix_bytes`, which holds the pair matrix of 32,768 clusters.
MATRIX_BYTES = 2**31
# When at least this share of the rows are duplicates, merging them first saves more than it costs.
MIN_DUPLICATE_SHARE = 0.1


def linkage(
    X: Matrix,
    method: str = "ward",
    precomputed: bool = False,
    *,
    max_matrix_bytes: float | None = None,
    n_threads: int | None = None,
) -> Array:
    """Merge the two closest clusters of documents until one is left. The tree is exact.

    Parameters
    ----------
    X : sparse matrix or array of shape (n, n_terms)
        Rows need not be normalised. Empty rows are leaves that join last, at the top of the tree.
    method : {"ward", "single", "complete", "average", "group_average", "centroid"}
        How the closeness of two clusters is measured:

        - "ward", the default, uses the rise in the sum of squares of the rows, scaled to length 1.
        - "single" uses the largest cosine between a document of one and a document of the other.
        - "complete" uses the smallest of those cosines, and "average" their mean.
        - "group_average" uses the mean cosine over all pairs of documents in their union.
        - "centroid" uses the cosine of their centroids.
    precomputed : bool, default False
        Whether X holds distances, as a symmetric matrix or as the vector that SciPy's `pdist` gives. As in
        SciPy, "ward" takes them as Euclidean. "group_average" and "centroid" take them as 1 - cosine.
    max_matrix_bytes : int, optional
        The pair matrix takes 2 n² bytes. While that is more than this, clusters merge without it. By default
        2 GiB, or half of the machine's memory if that is less. "complete" and `precomputed` always hold it.
    n_threads : int, optional
        The number of threads, by default all processors. The result is the same for any number.

    Returns
    -------
    float64 array of shape (n - 1, 4)
        SciPy's linkage matrix. Heights are 1 - similarity, or on SciPy's Euclidean scale for "ward", to
        float32 precision. With "centroid" they may fall. Of tied merges, any may come first. Time is
        about O(n²).

    Examples
    --------
    >>> linkage([[1, 0, 0], [4, 3, 0], [0, 0, 1]], "average").round(3)
    array([[0. , 1. , 0.2, 2. ],
           [2. , 3. , 1. , 3. ]])
    """
    check_choice("method", method, METHODS)
    if max_matrix_bytes is not None:
        check_number("max_matrix_bytes", max_matrix_bytes, 0)
    with Runner(n_threads) as runner:
        if check_flag("precomputed", precomputed):
            return merge_distances(X, method, runner)
        return merge_rows(unit_rows(as_rows(X, runner), runner), method, runner, max_matrix_bytes)


def merge_rows(rows: Rows, method: str, runner: Runner, max_matrix_bytes: float | None = None) -> Array:
    """Return SciPy's linkage matrix for one or more rows, each of length 1 or empty."""
    docs = non_empty(rows)
    if len(docs) < 2:
        matrix = np.empty((0, 4))
    else:
        non_empty_rows = rows if len(docs) == rows.n_rows else take_rows(rows, docs, runner)
        matrix = _agglomerate(non_empty_rows, method, runner, max_matrix_bytes).linkage_matrix()
        matrix[:, 2] = _to_heights(matrix[:, 2], method)
    if len(docs) == rows.n_rows:
        return matrix
    height_of_unrelated = float(_to_heights(np.zeros(1), method)[0])
    return with_leaves_on_top(matrix, docs, rows.n_rows, height_of_unrelated)


def with_leaves_on_top(matrix: Array, docs: Positions, n_documents: int, height: float) -> Array:
    """Extend the linkage matrix of `docs` to all documents: the others join last, at `height` or above."""
    if not len(docs):
        docs = np.zeros(1, np.int64)
    others = np.delete(np.arange(n_documents), docs)
    new_nodes = np.concatenate([docs, n_documents + np.arange(n_documents - 1)])
    extended = np.empty((n_documents - 1, 4))
    below, above = extended[: len(matrix)], extended[len(matrix) :]
    below[:, :2] = new_nodes[matrix[:, :2].astype(np.int64)]
    below[:, 2:] = matrix[:, 2:]
    # The other documents form a chain, which starts at the old root.
    root = 2 * len(matrix)
    above[:, 0] = others
    above[:, 1] = new_nodes[root : root + len(others)]
    above[:, 2] = matrix[:, 2].max(initial=height)
    above[:, 3] = np.arange(len(docs), n_documents) + 1
    extended[:, :2].sort(axis=1)
    return extended


def _agglomerate(rows: Rows, method: str, runner: Runner, max_matrix_bytes: float | None) -> Merges:
    """Make all merges of rows of length 1."""
    n_bytes = min(MATRIX_BYTES if max_matrix_bytes is None else max_matrix_bytes, machine_bytes() // 2)
    max_clusters = max(1, math.isqrt(int(n_bytes) // 2))
    merges = Merges(rows.n_rows, method)
    # Single and complete linkage can start from means too, since the mean of duplicates is the row itself.
    means = ClusterMeans(rows, _merge_duplicates(rows, merges, runner), merges, runner)
    if method == "single" and merges.n_clusters > max_clusters:
        boruvka(means.search, merges)
        return merges
    if method != "complete":
        means.merge_until(max_clusters)
    matrix, squared_norms = means.condensed_matrix(), means.squared_norms_of_sums()
    del means  # frees their index
    matrix.merge_all(squared_norms)
    return merges


def _merge_duplicates(rows: Rows, merges: Merges, runner: Runner) -> Positions:
    """If many rows repeat others, merge them at once, as any linkage would. Return each row's cluster."""
    docs = np.arange(rows.n_rows)
    if rows.n_rows <= FEW_CLUSTERS:
        return docs
    parents = first_equal_rows(rows, runner)
    duplicates = np.flatnonzero(parents != docs)
    if len(duplicates) < MIN_DUPLICATE_SHARE * rows.n_rows:
        return docs
    pairs = np.column_stack([duplicates, parents[duplicates]])
    return merges.merge_pairs(pairs, np.ones(len(pairs), np.float32))


def _to_heights(similarities: Array, method: str) -> Array:
    distances = np.maximum(1 - similarities, 0)
    return np.sqrt(2 * distances) if method == "ward" else distances
