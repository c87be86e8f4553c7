"""Projects embeddings on their leading principal components, where k-means is faster and no worse."""

import numpy as np

from docclust._base.matrix import dense_rows, take_rows, to_matrix, unit_rows
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats
from docclust._core.sparse.rows import Rows
from docclust.similarity.assignment import Scorer
from docclust.text.documents import spread

# The subspace is found from this many rows,
_SAMPLE_SIZE = 2_000
# by this many steps of subspace iteration (Halko, Martinsson and Tropp, 2011).
_N_ITERATIONS = 2


def project(rows: Rows, n_components: int, runner: Runner) -> Rows:
    """Return unit rows in the principal subspace of these dense, centred ones, unless those are few."""
    if min(rows.n_rows, rows.n_columns) <= 2 * n_components:
        return rows
    sample = take_rows(rows, spread(rows.n_rows, _SAMPLE_SIZE), runner)
    columns = dense_rows(to_matrix(sample).T)
    basis = np.random.default_rng(0).standard_normal((n_components, rows.n_columns))
    for _ in range(_N_ITERATIONS):
        coordinates = _products(sample, basis, runner)
        basis = np.linalg.qr(_products(columns, coordinates.T, runner)).Q.T
    return unit_rows(dense_rows(_products(rows, basis, runner)), runner)


def _products(rows: Rows, others: Array, runner: Runner) -> Floats:
    """Return `rows @ others.T`. Unlike BLAS, the kernel gives the same bits at any thread count."""
    return Scorer.linear(dense_rows(others), np.zeros(len(others)), "none", runner).scores(rows, runner)
