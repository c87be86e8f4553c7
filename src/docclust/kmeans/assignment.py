"""The assignment step of k-means, and the relocation of the clusters that it leaves empty."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from docclust._base.equal_rows import first_equal_rows
from docclust._base.labels import cluster_sizes, compact_labels
from docclust._base.parameters import warn
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust._core.sparse.rows import Rows
from docclust.similarity.assignment import Scorer

Centers = TypeVar("Centers")
# A cluster that is still empty after this many relocations is dropped.
_MAX_RELOCATIONS = 3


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


def relocate_empty_clusters(labels: Labels, empty: Array, candidates: Iterable[int]) -> None:
    """Give each of the `empty` clusters, in place, the next candidate that is not alone in its cluster."""
    sizes = cluster_sizes(labels)
    waiting = empty.tolist()
    for doc in candidates:
        if not waiting:
            return
        if labels[doc] >= 0:
            if sizes[labels[doc]] == 1:
                continue
            sizes[labels[doc]] -= 1
        labels[doc] = waiting.pop(0)


def final_assignment(
    rows: Rows,
    labels: Labels,
    fit_and_assign: Callable[[Labels, int], tuple[Centers, Labels, Array]],
    distances_of: Callable[[Labels, Array], Array],
    runner: Runner,
    n_clusters: int = 0,
) -> tuple[Centers, Labels, Array]:
    """End a fit with one assignment by the rule that `predict` will use. Return (centres, labels, scores).

    `fit_and_assign(labels, k)` makes the centres of these labels and assigns every row to them. A cluster
    that is left empty starts again from the row with the largest of `distances_of(labels, scores)`, with
    that row's duplicates. So do the clusters that the labels lack, up to `n_clusters`.
    """
    k = max(int(labels.max()) + 1, n_clusters)
    n_relocations = 0
    while True:
        centers, labels, scores = fit_and_assign(labels, k)
        empty = np.flatnonzero(cluster_sizes(labels, k) == 0)
        if len(empty) in (0, k):
            return centers, labels, scores
        if n_relocations < _MAX_RELOCATIONS:
            n_relocations += 1
            distinct, inverse = np.unique(first_equal_rows(rows, runner), return_inverse=True)
            distances, labels = distances_of(labels, scores)[distinct], labels[distinct]
            farthest = np.argsort(-distances, kind="stable")
            is_candidate = (distances > 0) & (labels >= 0)
            relocate_empty_clusters(labels, empty[::-1], farthest[is_candidate[farthest]])
            labels = labels[inverse]
        labels, k = compact_labels(labels)


def warn_if_fewer(found: int, asked: int, why: str = "are alike") -> None:
    if found < asked:
        warn(f"Found {found} distinct clusters, not the {asked} asked for: too many documents {why}.")
