"""Lloyd's passes: assign every document, then update the centres."""

import numpy as np

from docclust._base.matrix import take_rows
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust._core.kmeans.hartigan import Partition
from docclust._core.sparse.rows import Rows
from docclust.kmeans.geometry import Geometry
from docclust.kmeans.moves import relabel
from docclust.similarity.assignment import Scorer

# With more clusters than the first, of which under the second share changed, the others are skipped.
_FEW_CLUSTERS, _FEW_CHANGED = 64, 0.3


def lloyd(
    partition: Partition, geometry: Geometry, docs: Array, runner: Runner, max_passes: int, tolerance: float
) -> int:
    """Run passes until one moves at most `tolerance` of `docs`, the rows that take part; return how many."""
    rows, labels, scores, changed = partition.rows, partition.labels, np.empty(0), np.ones(1, bool)
    for n_passes in range(1, max_passes + 1):
        live = np.flatnonzero(partition.sizes)
        if not geometry.is_plain:
            centers = geometry.centers(rows, partition.labels, len(partition.sizes), runner)
            labels, scores = assign_docs(rows, geometry.scorer(centers, runner), docs, runner)
        elif len(changed) > _FEW_CLUSTERS and changed.mean() < _FEW_CHANGED:
            _reassign(partition, geometry, changed, labels, scores, docs, runner)
        else:
            labels, scores = assign_docs(rows, geometry.live_scorer(partition), docs, runner)
        wanted = _filled(rows, np.where(labels < 0, partition.labels, labels), scores, geometry, docs, live)
        moved = wanted != partition.labels
        touched = np.concatenate([wanted[moved], partition.labels[moved]])
        changed = np.bincount(touched + 1, minlength=len(partition.sizes) + 1)[1:] > 0
        if relabel(partition, wanted, runner) <= tolerance * len(docs):
            return n_passes
    return max_passes


def _reassign(
    partition: Partition,
    geometry: Geometry,
    changed: Array,
    labels: Labels,
    scores: Array,
    docs: Array,
    runner: Runner,
) -> None:
    """Update the last assignment. Unless its own centre moved, a document meets only those that did."""
    rows, clusters = partition.rows, np.flatnonzero(changed)
    places = np.append(np.where(changed, np.cumsum(changed) - 1, -1), -1)[partition.labels]
    rivals, rival_scores = assign_docs(
        rows, geometry.scorer(geometry.centers(rows, places, len(clusters), runner), runner), docs, runner
    )
    winners = (rivals >= 0) & (rival_scores > scores)
    labels[winners], scores[winners] = clusters[rivals[winners]], rival_scores[winners]
    stale = docs[(np.append(changed, True)[labels] & ~winners)[docs]]
    labels[stale], scores[stale] = geometry.live_scorer(partition).best(
        take_rows(rows, stale, runner), runner
    )


def assign_and_relocate(
    rows: Rows, scorer: Scorer, geometry: Geometry, docs: Array, clusters: Array, runner: Runner
) -> Labels:
    """Assign `docs`. Each of `clusters` that would be left empty takes a document far from its centre."""
    return _filled(rows, *assign_docs(rows, scorer, docs, runner), geometry, docs, clusters)


def _filled(
    rows: Rows, labels: Labels, scores: Array, geometry: Geometry, docs: Array, clusters: Array
) -> Labels:
    sizes = np.bincount(labels + 1, minlength=clusters[-1] + 2)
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
