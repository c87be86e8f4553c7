"""Lloyd's algorithm (1957): assign every document, then update the centres."""

import numpy as np

from docclust._base.labels import cluster_sizes, select_clusters
from docclust._base.matrix import take_rows
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust._core.kmeans.hartigan import Partition
from docclust._core.sparse.rows import Rows
from docclust.kmeans.assignment import assign_docs, relocate_empty_clusters
from docclust.kmeans.geometry import Geometry
from docclust.kmeans.hartigan import relabel

# With up to this many clusters, a full pass is cheap, and unchanged centres are not worth skipping.
_FEW_CLUSTERS = 64
# Unchanged centres are skipped once under this fraction of the centres changed in a pass.
_FEW_CHANGED = 0.3


def lloyd(
    partition: Partition, geometry: Geometry, docs: Array, runner: Runner, max_passes: int, tol: float
) -> int:
    """Run passes until one moves at most the fraction `tol` of `docs`; return the number of passes."""
    rows, k = partition.rows, len(partition.sizes)
    labels, scores = partition.labels, np.empty(0)
    changed = np.ones(k, bool)
    for n_passes in range(1, max_passes + 1):
        if not geometry.uses_sums:
            centers = geometry.centers(rows, partition.labels, k, runner, partition.weights)
            labels, scores = assign_docs(rows, geometry.scorer(centers, runner), docs, runner)
        elif k > _FEW_CLUSTERS and changed.mean() < _FEW_CHANGED and n_passes > 1:
            _reassign(partition, geometry, changed, labels, scores, docs, runner)
        else:
            labels, scores = assign_docs(rows, geometry.partition_scorer(partition), docs, runner)
        new_labels = np.where(labels < 0, partition.labels, labels)
        keep_clusters(np.flatnonzero(partition.sizes), rows, new_labels, scores, geometry, docs)
        moved = new_labels != partition.labels
        changed = cluster_sizes(np.concatenate([new_labels[moved], partition.labels[moved]]), k) > 0
        if relabel(partition, new_labels, runner) <= tol * len(docs):
            return n_passes
    return max_passes


def keep_clusters(
    clusters: Array, rows: Rows, labels: Labels, scores: Array, geometry: Geometry, docs: Array
) -> None:
    """Give each of `clusters` that `labels` leaves empty one of the `docs` farthest from their centres."""
    empty = clusters[cluster_sizes(labels, clusters[-1] + 1)[clusters] == 0]
    if len(empty):
        distances = geometry.distances(rows, scores)[docs]
        relocate_empty_clusters(labels, empty, docs[np.argsort(-distances, kind="stable")])


def _reassign(
    partition: Partition,
    geometry: Geometry,
    changed: Array,
    labels: Labels,
    scores: Array,
    docs: Array,
    runner: Runner,
) -> None:
    """Update the last assignment in place.

    A document whose own centre did not change need only be compared with those that did (Kaukoranta, Fränti
    and Nevalainen, 2000).
    """
    rows, clusters = partition.rows, np.flatnonzero(changed)
    centers = geometry.centers(
        rows,
        select_clusters(partition.labels, clusters, len(changed)),
        len(clusters),
        runner,
        partition.weights,
    )
    rivals, rival_scores = assign_docs(rows, geometry.scorer(centers, runner), docs, runner)
    improved = (rivals >= 0) & (rival_scores > scores)
    labels[improved] = clusters[rivals[improved]]
    scores[improved] = rival_scores[improved]
    is_stale = ((labels < 0) | changed[labels]) & ~improved
    stale = docs[is_stale[docs]]
    scorer = geometry.partition_scorer(partition)
    labels[stale], scores[stale] = scorer.best(take_rows(rows, stale, runner), runner)
