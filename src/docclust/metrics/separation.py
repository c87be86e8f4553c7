"""The silhouette (Rousseeuw, 1987): how well clusters stand apart, with no known classes."""

import math
from collections.abc import Hashable, Iterable
from functools import partial

import numpy as np

from docclust._base.matrix import non_empty, take_rows, unit_rows
from docclust._base.padded import PaddedMatrix
from docclust._base.sums import cluster_sums
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Matrix
from docclust._base.validation import as_rows
from docclust._core.sparse.rows import Rows
from docclust.metrics.groups import number_groups
from docclust.similarity.assignment import Scorer

# Clusters are scored this many at a time, so memory does not grow with their number.
CLUSTERS_PER_PASS = 112
# A mean distance below this is float32 rounding of 0.
ROUNDING = 2e-6


def silhouette(X: Matrix, labels: Iterable[Hashable], *, n_threads: int | None = None) -> float:
    """Return the exact mean silhouette of the documents, by cosine distance.

    A document's mean similarity to a cluster is its product with the cluster's sum over the cluster's
    size, so no pair of documents is ever compared: time is O(non-zeros x clusters).

    Parameters
    ----------
    X : matrix of shape (n_documents, n_terms)
        The documents, sparse or dense. Rows need not be normalised.
    labels : sequence of n_documents labels of any hashable type
        The label -1 counts as a cluster. An empty document scores 0, as does one alone in its cluster.
    n_threads : int, optional
        The number of threads. By default, all the processors that this process may use.

    Returns
    -------
    float
        From -1 to 1, where higher is better.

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
    own_size = sizes[clusters[docs]]
    # The mean over a document's own cluster includes the document itself, at distance 0.
    within = (1 - own[docs]) * own_size / (own_size - 1)
    between = 1 - nearest[docs]
    within[within <= ROUNDING] = 0
    between[between <= ROUNDING] = 0
    larger = np.maximum(within, between).clip(ROUNDING)
    return float(((between - within) / larger).sum() / rows.n_rows)


def _mean_similarities(rows: Rows, clusters: Array, sizes: Array, runner: Runner) -> tuple[Array, Array]:
    """Return each document's mean similarity to its own cluster, and to the nearest other one."""
    sums = cluster_sums(rows, clusters, len(sizes), runner)
    own, nearest = np.empty(rows.n_rows), np.full(rows.n_rows, -np.inf)

    def record(first_cluster: int, docs: slice, means: Floats) -> None:
        columns = clusters[docs] - first_cluster
        members = np.flatnonzero((columns >= 0) & (columns < means.shape[1]))
        own[docs.start + members] = means[members, columns[members]]
        means[members, columns[members]] = -np.inf
        nearest[docs] = np.maximum(nearest[docs], means.max(axis=1))

    n_passes = math.ceil(len(sizes) / CLUSTERS_PER_PASS)
    for batch in np.array_split(np.arange(len(sizes)), n_passes):
        batch_sums = PaddedMatrix.from_columns(take_rows(sums, batch, runner))
        scorer = Scorer.affine(batch_sums, 1 / sizes[batch], np.zeros(len(batch)))
        scorer.for_each_block(rows, partial(record, batch[0]), runner)
    return own, nearest
