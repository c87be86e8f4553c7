"""How well the clusters of a matrix stand apart, with no known classes."""

from collections.abc import Hashable, Iterable

import numpy as np

from docclust._base.matrix import non_empty, take_rows, unit_rows
from docclust._base.padded import term_major
from docclust._base.sums import cluster_sums
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Matrix
from docclust._base.validation import as_rows
from docclust._core.sparse.rows import Rows
from docclust._core.sparse.table_product import multiply
from docclust.metrics.groups import number_groups

# Clusters are scored this many at a time, so memory does not grow with their number.
CLUSTERS_PER_PASS = 112
# A mean distance below this is float32 rounding of 0.
ROUNDING = 2e-6


def silhouette(X: Matrix, labels: Iterable[Hashable], *, n_threads: int | None = None) -> float:
    """The exact mean silhouette by cosine distance: -1 to 1, higher is better.

    A document's mean similarity to a cluster is its product with the cluster's sum over the cluster's
    size, so no pair of documents is ever compared: time is O(non-zeros x clusters).

    Parameters
    ----------
    X : matrix of shape (n_documents, n_terms)
        Sparse or dense. Rows need not be normalised.
    labels : sequence of n_documents labels of any hashable type
        -1 counts as a cluster. An empty document, and one alone in its cluster, scores 0.
    n_threads : int, optional

    Examples
    --------
    >>> silhouette([[1, 0], [2, 0], [0, 1], [0, 3]], ["a", "a", "b", "b"])
    1.0
    """
    clusters, sizes = number_groups(labels, "labels")
    with Runner(n_threads) as runner:
        rows = unit_rows(as_rows(X, runner), runner)
        if len(clusters) != rows.n_rows:
            raise ValueError(f"labels has {len(clusters)} entries, but X has {rows.n_rows} documents.")
        if len(sizes) < 2:
            raise ValueError("The silhouette needs at least 2 clusters, and labels holds only one.")
        own, nearest = _mean_similarities(rows, clusters, sizes, runner)
    docs = non_empty(rows)
    docs = docs[sizes[clusters[docs]] > 1]
    size = sizes[clusters[docs]]
    # The mean over its own cluster holds the document itself, at distance 0.
    distances = np.array([(1 - own[docs]) * size / (size - 1), 1 - nearest[docs]])
    within, between = np.where(distances > ROUNDING, distances, 0)
    return float(((between - within) / np.maximum(np.maximum(within, between), ROUNDING)).sum() / rows.n_rows)


def _mean_similarities(rows: Rows, clusters: Array, sizes: Array, runner: Runner) -> tuple[Array, Array]:
    """Each document's mean similarity to (its own cluster, the nearest other one)."""
    sums = cluster_sums(rows, clusters, len(sizes), runner)
    own, nearest = np.empty(rows.n_rows), np.full(rows.n_rows, -np.inf)

    def score(group: Array, table: Floats) -> None:
        def block(start: int, stop: int) -> None:
            products = np.empty((stop - start, table.shape[1]), np.float32)
            multiply(rows, table, start, stop, products)
            means = products[:, : len(group)] / sizes[group]
            lanes = clusters[start:stop] - group[0]
            inside = np.flatnonzero((lanes >= 0) & (lanes < len(group)))
            own[start + inside] = means[inside, lanes[inside]]
            means[inside, lanes[inside]] = -np.inf
            np.maximum(nearest[start:stop], means.max(axis=1), out=nearest[start:stop])

        runner.over(rows.indptr + np.arange(rows.n_rows + 1), block)

    for group in np.array_split(np.arange(len(sizes)), -(-len(sizes) // CLUSTERS_PER_PASS)):
        score(group, term_major(take_rows(sums, group, runner)))
    return own, nearest
