"""`linkage`, and the choice of its route."""

import math

import numpy as np

from docclust._base.matrix import non_empty, row_hashes, take_rows, unit_rows
from docclust._base.memory import machine_bytes
from docclust._base.parameters import check_choice, check_flag, check_number
from docclust._base.threads import Runner
from docclust._base.types import Array, Matrix, Positions
from docclust._base.validation import as_rows
from docclust._core.sparse.rows import Rows
from docclust.hierarchy.distances import heights_of_distances, triangle_of_distances
from docclust.hierarchy.matrix_free import merge_without_matrix
from docclust.hierarchy.means import Means
from docclust.hierarchy.merges import METHODS, Merges
from docclust.hierarchy.pair_matrix import FEW_CLUSTERS, merge_triangle
from docclust.hierarchy.spanning import merge_spanning

# The pair matrix of about 32,000 clusters.
MATRIX_BYTES = 2**31
# From this share of repeated rows on, leaving them out saves more than it costs.
MANY_COPIES = 0.1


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
        How close two clusters are: by the rise in the sum of squares of unit rows, or by the cosine of their
        most similar cross pair, their least similar, the mean over cross pairs, the mean over all pairs in
        their union, or the cosine of their sums.
    precomputed : bool
        X holds distances: a symmetric matrix, or the vector that SciPy's `pdist` gives. As in SciPy, "ward"
        takes them as Euclidean. "group_average" and "centroid" take them as 1 - cosine.
    max_matrix_bytes : int, optional
        The pair matrix takes 2 n² bytes. While that is more than this, clusters merge without it. By default
        2 GiB, or half of the machine's memory if that is less. "complete" and `precomputed` always hold it.
    n_threads : int, optional
        The result is the same for any number.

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


def merge_distances(distances: Matrix, method: str, runner: Runner) -> Array:
    triangle = triangle_of_distances(distances, method, runner)
    merges = Merges(len(triangle.starts), method)
    merge_triangle(triangle, merges, runner)
    matrix = merges.linkage_matrix()
    matrix[:, 2] = heights_of_distances(matrix[:, 2], method)
    return matrix


def merge_rows(rows: Rows, method: str, runner: Runner, max_matrix_bytes: float | None = None) -> Array:
    """SciPy's linkage matrix for one or more rows, each of length 1 or empty."""
    docs = non_empty(rows)
    if len(docs) < 2:
        matrix = np.empty((0, 4))
    else:
        full = rows if len(docs) == rows.n_rows else take_rows(rows, docs, runner)
        matrix = agglomerate(full, method, runner, max_matrix_bytes).linkage_matrix()
        matrix[:, 2] = _heights_of_cosines(matrix[:, 2], method)
    if len(docs) == rows.n_rows:
        return matrix
    unrelated = float(_heights_of_cosines(np.zeros(1), method)[0])
    return with_leaves_on_top(matrix, docs, rows.n_rows, unrelated)


def agglomerate(rows: Rows, method: str, runner: Runner, max_matrix_bytes: float | None = None) -> Merges:
    """Make all merges of rows of length 1."""
    budget = min(MATRIX_BYTES if max_matrix_bytes is None else max_matrix_bytes, machine_bytes() // 2)
    n_fitting = max(1, math.isqrt(int(budget) // 2))
    merges = Merges(rows.n_rows, method)
    labels = _merge_copies(rows, merges, runner)
    if method in ("single", "complete"):
        # Means do not give these linkages, but so far only copies have merged, and their mean is the row.
        means = Means(rows, labels, merges, runner)
    else:
        means = merge_without_matrix(rows, labels, merges, n_fitting, runner)
    if method == "single" and merges.n_clusters > n_fitting:
        merge_spanning(means.search, merges)
    else:
        triangle, squares = means.triangle(), means.squares * means.sizes.astype(float) ** 2
        del means
        merge_triangle(triangle, merges, runner, squares)
    return merges


def _merge_copies(rows: Rows, merges: Merges, runner: Runner) -> Positions:
    """If many rows repeat others, merge them at once, as any linkage would. Return each row's slot."""
    docs = np.arange(rows.n_rows)
    if rows.n_rows <= FEW_CLUSTERS:
        return docs
    _, firsts, kinds = np.unique(row_hashes(rows, runner), return_index=True, return_inverse=True)
    if len(firsts) > (1 - MANY_COPIES) * rows.n_rows:
        return docs
    homes = firsts[kinds]
    originals = take_rows(rows, homes, runner)
    if not (np.array_equal(originals.data, rows.data) and np.array_equal(originals.indices, rows.indices)):
        return docs  # different rows have one fingerprint
    copies = np.flatnonzero(homes != docs)
    merges.record(np.column_stack([copies, homes[copies]]), np.ones(len(copies), np.float32))
    return merges.close_gaps(homes)


def with_leaves_on_top(matrix: Array, docs: Positions, n_documents: int, height: float) -> Array:
    """Widen the linkage matrix of `docs` to all documents: the others join last, at `height` or above."""
    if not len(docs):
        docs = np.zeros(1, np.int64)
    others = np.delete(np.arange(n_documents), docs)
    widened = np.empty((n_documents - 1, 4))
    nodes = np.concatenate([docs, n_documents + np.arange(n_documents - 1)])
    below, above = widened[: len(matrix)], widened[len(matrix) :]
    below[:, :2], below[:, 2:] = nodes[matrix[:, :2].astype(np.int64)], matrix[:, 2:]
    above[:, 0], above[:, 1] = others, nodes[2 * len(matrix) :][: len(others)]
    above[:, 2], above[:, 3] = matrix[:, 2].max(initial=height), len(docs) + 1 + np.arange(len(others))
    widened[:, :2].sort(axis=1)
    return widened


def _heights_of_cosines(closeness: Array, method: str) -> Array:
    distances = np.maximum(1 - closeness, 0)
    return np.sqrt(2 * distances) if method == "ward" else distances
