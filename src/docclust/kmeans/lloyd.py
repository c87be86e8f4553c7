"""Lloyd's passes: assign every document, then update the centres."""

import numpy as np

from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust._core.moves import Partition
from docclust._core.rows import Rows
from docclust.kmeans.geometry import Geometry
from docclust.kmeans.moves import relabel
from docclust.similarity.assignment import Scorer


def lloyd(
    partition: Partition, geometry: Geometry, docs: Array, runner: Runner, max_passes: int, tolerance: float
) -> int:
    """Run passes until one moves at most `tolerance` of `docs`, the rows that take part; return how many."""
    rows = partition.rows
    for n_passes in range(1, max_passes + 1):
        if geometry.is_plain:
            scorer = geometry.live_scorer(partition)
        else:
            scorer = geometry.scorer(
                geometry.centers(rows, partition.labels, len(partition.sizes), runner), runner
            )
        labels = assign_all(rows, scorer, geometry, docs, np.flatnonzero(partition.sizes), runner)
        if relabel(partition, np.where(labels < 0, partition.labels, labels), runner) <= tolerance * len(
            docs
        ):
            return n_passes
    return max_passes


def assign_all(
    rows: Rows, scorer: Scorer, geometry: Geometry, docs: Array, clusters: Array, runner: Runner
) -> Labels:
    """Assign `docs`. Each of `clusters` that would be left empty takes a document far from its centre."""
    labels, scores = assign_docs(rows, scorer, docs, runner)
    sizes = np.bincount(labels + 1, minlength=scorer.table.n_clusters + 1)
    if empty := clusters[sizes[clusters + 1] == 0].tolist():
        for doc in docs[np.argsort(-geometry.misfits(rows, scores)[docs], kind="stable")]:
            if labels[doc] < 0 or sizes[labels[doc] + 1] > 1:
                sizes[labels[doc] + 1] -= 1
                labels[doc] = empty.pop(0)
                if not empty:
                    break
    return labels


def assign_docs(rows: Rows, scorer: Scorer, docs: Array, runner: Runner) -> tuple[Labels, Array]:
    """`scorer.best`, with -1 for the rows that are not in `docs`."""
    labels, scores = scorer.best(rows, runner)
    if len(docs) < rows.n_rows:
        kept = labels[docs]
        labels.fill(-1)
        labels[docs] = kept
    return labels, scores


def spread_unassigned(labels: Array, docs: Array, clusters: Array) -> Labels:
    """Deal out among `clusters` those of `docs` that share no term with any, so that none gets them all."""
    labels = labels.astype(np.int32)
    left = docs[labels[docs] < 0]
    labels[left] = np.resize(clusters, len(left))
    return labels
