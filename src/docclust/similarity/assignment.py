"""Each document's most similar centre."""

import numpy as np

from docclust._base.matrix import non_empty, unit_rows
from docclust._base.table import table_of
from docclust._base.threads import Runner
from docclust._base.types import Floats, Labels, Matrix
from docclust._base.validation import as_rows
from docclust._core.assignment import nearest
from docclust._core.rows import Rows


def nearest_centers(rows: Rows, centers: Rows, runner: Runner) -> tuple[Labels, Floats]:
    """`assign` on validated input."""
    table = table_of(unit_rows(centers, runner))
    scales = np.zeros(centers.n_rows, np.float32)
    scales[non_empty(centers)] = 1
    labels, similarities = np.empty(rows.n_rows, np.int32), np.empty(rows.n_rows, np.float32)
    runner.over(
        rows.offsets,
        lambda start, stop: nearest(rows, table, scales, True, start, stop, labels, similarities),
    )
    return labels, similarities


def assign(X: Matrix, centroids: Matrix, *, n_threads: int | None = None) -> tuple[Labels, Floats]:
    """Give each row the centroid with the largest cosine."""
    with Runner(n_threads) as runner:
        return nearest_centers(as_rows(X, runner), as_rows(centroids, runner, "centroids"), runner)
