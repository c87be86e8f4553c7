"""Scatter/Gather's Split and Join, by their published rules (Cutting, Karger, Pedersen and Tukey, 1992)."""

from typing import Any

import numpy as np
import scipy.sparse

from docclust._base.labels import group_members
from docclust._base.matrix import (
    non_empty,
    squared_norms,
    take_rows,
    to_matrix,
    top_entries,
    unit_rows,
    with_data,
)
from docclust._base.parameters import as_generator, check_choice, check_int
from docclust._base.sums import cluster_sums
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Matrix, Seed
from docclust._base.validation import as_labels, as_rows
from docclust._core.sparse.rows import Rows
from docclust.kmeans.seeding import buckshot_groups
from docclust.similarity.assignment import nearest_centers


def _read(X: Matrix, labels: Any, runner: Runner) -> tuple[Rows, Labels, Array, Array]:
    """Return unit rows, the labels, the distinct ids, and each non-empty row's index among those, or -1."""
    rows = unit_rows(as_rows(X, runner), runner)
    checked = as_labels(labels, rows.n_rows)
    docs = non_empty(rows)
    docs = docs[checked[docs] >= 0]
    clusters = np.full(rows.n_rows, -1)
    ids, clusters[docs] = np.unique(checked[docs], return_inverse=True)
    return rows, checked, ids, clusters


def split(
    X: Matrix,
    labels: Any,
    n_splits: int = 1,
    *,
    coherence: str = "pairs",
    random_state: Seed = 0,
    n_threads: int | None = None,
) -> Labels:
    """Split the least coherent clusters in two.

    Buckshot finds two centres in the cluster, and each member goes to the nearer. The larger half keeps the
    id, and the other gets the next unused one. A cluster of identical rows is passed over. Time is linear
    in X.

    Parameters
    ----------
    X : matrix of shape (n, n_terms)
        A row for each document, sparse or dense.
    labels : array of shape (n,)
        Whole numbers; -1 is no cluster. Empty rows keep their label.
    n_splits : int
        How many clusters to split.
    coherence : {"pairs", "centroid"}
        The mean cosine over pairs of members, or of the members with their centroid. The lower id is split
        first on a tie.
    random_state : int, RandomState, Generator or None
        The seed. The same seed gives the same result at any number of threads.
    n_threads : int, optional
        The most threads to use; by default, one for each available processor.

    Returns
    -------
    int32 array of shape (n,)
        The new labels.

    Examples
    --------
    >>> split([[1, 0, 0], [1, 0, 0], [0, 1, 0], [0, 0, 1], [0, 0, 1]], [0, 0, 0, 1, 1]).tolist()
    [0, 0, 2, 1, 1]
    """
    n_splits, rng = check_int("n_splits", n_splits, 0), as_generator(random_state)
    check_choice("coherence", coherence, ("pairs", "centroid"))
    with Runner(n_threads) as runner:
        rows, result, ids, clusters = _read(X, labels, runner)
        members, bounds = group_members(clusters, len(ids))
        sizes, squares = np.diff(bounds), squared_norms(cluster_sums(rows, clusters, len(ids), runner))
        scores = np.sqrt(squares) / sizes
        divisible = scores < 1 - 1e-6
        if coherence == "pairs":
            scores = (squares - sizes) / np.maximum(sizes * (sizes - 1), 1)
        order = np.argsort(scores, kind="stable")
        for cluster in order[divisible[order]][:n_splits]:
            docs = members[bounds[cluster] : bounds[cluster + 1]]
            second = _second_half(take_rows(rows, docs, runner), rng, runner)
            result[docs[second if 2 * second.sum() <= len(docs) else ~second]] = result.max() + 1
    return result


def _second_half(rows: Rows, rng: "np.random.Generator", runner: Runner) -> Array:
    seeds = cluster_sums(rows, buckshot_groups(rows, np.arange(rows.n_rows), 2, rng, runner), 2, runner)
    sides, similarities = nearest_centers(rows, seeds, runner)
    if not (sides == 1).any() or (sides == 1).all():
        # The sample held only copies: the member least like them is the second centre.
        seeds = take_rows(rows, np.array([similarities.argmax(), similarities.argmin()]), runner)
        sides = nearest_centers(rows, seeds, runner)[0]
    return sides == 1


def join(
    X: Matrix, labels: Any, *, n_terms: int = 10, threshold: int = 4, n_threads: int | None = None
) -> Labels:
    """Merge the clusters whose typical terms overlap.

    Two clusters join if more than `threshold` of the `n_terms` heaviest terms of their centroids are the
    same; so does every chain of such pairs. A union takes its lowest id. Time is linear in X.

    Parameters
    ----------
    X : matrix of shape (n, n_terms)
        A row for each document, sparse or dense.
    labels : array of shape (n,)
        Whole numbers; -1 is no cluster.
    n_terms : int
        How many of a centroid's heaviest terms are compared.
    threshold : int
        Two clusters must share more terms than this.
    n_threads : int, optional
        The most threads to use; by default, one for each available processor.

    Returns
    -------
    int32 array of shape (n,)
        The new labels.

    Examples
    --------
    >>> join([[1, 1, 0], [2, 1, 0], [0, 0, 1]], [0, 1, 2], threshold=1).tolist()
    [0, 0, 2]
    """
    from scipy.sparse.csgraph import connected_components

    n_terms = check_int("n_terms", n_terms, 1, 2**31)
    threshold = check_int("threshold", threshold, 0, n_terms - 1)
    with Runner(n_threads) as runner:
        rows, result, ids, clusters = _read(X, labels, runner)
        typical = top_entries(cluster_sums(rows, clusters, len(ids), runner), n_terms, runner)
    marks = to_matrix(with_data(typical, np.ones_like(typical.data)))
    _, unions = connected_components(scipy.sparse.csr_array(marks @ marks.T > threshold), directed=False)
    lowest = ids[np.unique(unions, return_index=True)[1]][unions]
    known = np.isin(result, ids)
    result[known] = lowest[np.searchsorted(ids, result[known])]
    return result
