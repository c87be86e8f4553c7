"""The end of every flat fit: one assignment by the rule that `predict` uses."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from docclust._base.labels import compact_labels
from docclust._base.matrix import row_hashes
from docclust._base.parameters import warn
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust._core.sparse.rows import Rows

Model = TypeVar("Model")
_ATTEMPTS = 4


def close(
    rows: Rows,
    labels: Labels,
    assign: Callable[[Labels, int], tuple[Model, Labels, Array]],
    misfits: Callable[[Labels, Array], Array],
    runner: Runner,
    n_clusters: int = 0,
) -> tuple[Model, Labels, Array]:
    """Return the last result of `assign(labels, k)`, which makes a model and gives (model, labels, scores).

    A cluster that the assignment empties starts again from the document with the largest of
    `misfits(labels, scores)`, with its copies. If it stays empty it is dropped. Clusters that the
    labels lack, up to `n_clusters`, start in the same way.
    """
    k, attempt = max(int(labels.max()) + 1, n_clusters), 0
    while True:
        model, labels, scores = assign(labels, k)
        empty = np.flatnonzero(np.bincount(labels + 1, minlength=k + 1)[1:] == 0)
        if len(empty) in (0, k):
            break
        attempt += 1
        if attempt < _ATTEMPTS:
            labels = _reseed(labels, empty, misfits(labels, scores), row_hashes(rows, runner))
        labels, k = compact_labels(labels)
    return model, labels, scores


def warn_if_fewer(found: int, asked: int, why: str = "are alike") -> None:
    if found < asked:
        warn(f"Found {found} distinct clusters, not the {asked} asked for: too many documents {why}.")


def _reseed(labels: Labels, empty: Array, misfits: Array, hashes: Array) -> Labels:
    _, examples, kinds = np.unique(hashes, return_index=True, return_inverse=True)
    homes, free = labels[examples], empty.tolist()
    n_kinds = np.bincount(homes + 1)
    for kind in np.argsort(-misfits[examples], kind="stable"):
        if not free or misfits[examples[kind]] <= 0:
            break
        if homes[kind] >= 0 and n_kinds[homes[kind] + 1] > 1:
            n_kinds[homes[kind] + 1] -= 1
            homes[kind] = free.pop()
    return homes[kinds]
