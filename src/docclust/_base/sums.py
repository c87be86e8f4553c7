"""A cluster as the sum of its rows."""

from collections.abc import Callable
from functools import partial

import numpy as np

from docclust._base.labels import group_members
from docclust._base.matrix import offsets_of, row_nnz, sort_indices, to_matrix, with_data
from docclust._base.memory import require_columns, require_memory
from docclust._base.threads import BLOCK_ENTRIES, Result, Runner
from docclust._base.types import Array, Floats, Positions
from docclust._core.sparse.rows import Rows
from docclust._core.sparse.sums import add_up, sum_groups


def group_work(rows: Rows, members: Positions, bounds: Positions) -> Positions:
    """The running total of the work of reading each group. A row costs as much as eight nonzeros."""
    return offsets_of(rows.indptr[members + 1] - rows.indptr[members] + 8)[bounds]


def over_clusters(
    rows: Rows,
    labels: Array,
    n_clusters: int,
    kernel: Callable[[Positions, Positions, int, int], Result],
    runner: Runner,
) -> list[Result]:
    """Return `kernel(members, bounds, start, stop)` for each block of clusters, in order.

    A kernel keeps a dense row as scratch, so a block holds at least as many nonzeros as there are columns.
    """
    members, bounds = group_members(labels, n_clusters)
    return runner.over(
        group_work(rows, members, bounds),
        lambda start, stop: kernel(members, bounds, start, stop),
        max(BLOCK_ENTRIES, rows.n_columns),
    )


def cluster_sums(
    rows: Rows, labels: Array, n_clusters: int, runner: Runner, *, presence: bool = False, unit: bool = False
) -> Rows:
    """One sparse row per cluster, added up in double precision.

    With `presence`, the values are the numbers of members that hold each term. With `unit`, each row
    is scaled to length 1 first.
    """
    require_columns(rows.n_columns, 9)
    add = partial(sum_groups, rows, presence=presence, unit=unit)
    parts = over_clusters(rows, labels, n_clusters, add, runner) or [add(*group_members(labels, 0), 0, 0)]
    data, indices, sizes = (np.concatenate(column) for column in zip(*parts, strict=True))
    sums = Rows(data, indices, offsets_of(sizes), rows.n_columns)
    sort_indices(sums, runner)
    return sums


def to_dense(centers: Rows) -> Floats:
    """The rows as an array of their own."""
    job = f"An array of {centers.n_rows:,} centres by {centers.n_columns:,} terms"
    require_memory(
        4 * centers.n_rows * centers.n_columns, job, "Keep fewer terms with min_df or max_features."
    )
    return to_matrix(centers).copy() if centers.dense else to_matrix(centers).toarray()


def row_sums(rows: Rows, data: Array) -> Array:
    """For each row, the sum of the `data` that lie beside its nonzeros."""
    return segment_sums(data, rows.indptr)


def segment_sums(values: Array, bounds: Positions) -> Array:
    """The sum of each `values[bounds[i]:bounds[i + 1]]`, in double precision. The last bound is their end."""
    totals = np.zeros(len(bounds) - 1)
    filled = np.flatnonzero(bounds[1:] > bounds[:-1])
    totals[filled] = np.add.reduceat(values, bounds[filled], dtype=np.float64)
    return totals


def column_sums(rows: Rows) -> Array:
    """The sum of all the rows, in double precision."""
    require_columns(rows.n_columns, 8)
    totals = np.zeros(rows.n_columns)
    add_up(rows, totals)
    return totals


def scaled_rows(rows: Rows, factors: Array) -> Rows:
    """Each row times its factor."""
    return with_data(rows, rows.data * np.repeat(factors.astype(np.float32), row_nnz(rows)))


def scaled_columns(rows: Rows, factors: Array) -> Rows:
    """Each column of sparse rows times its factor."""
    return with_data(rows, rows.data * factors.astype(np.float32)[rows.indices])
