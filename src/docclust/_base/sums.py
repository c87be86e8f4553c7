"""A cluster as the sum of its rows."""

import numpy as np

from docclust._base.matrix import offsets_of, row_sizes, sort_entries, to_matrix, with_values
from docclust._base.memory import require_columns, require_memory
from docclust._base.threads import BLOCK_ENTRIES, Runner
from docclust._base.types import Array, Floats, Positions
from docclust._core.rows import Rows
from docclust._core.sums import add_up, sum_groups


def group_members(labels: Array, n_clusters: int) -> tuple[Positions, Positions]:
    """Return (members, bounds): cluster c is `members[bounds[c]:bounds[c + 1]]`, ascending. -1 is in none."""
    # NumPy sorts 16-bit keys by radix, in linear time.
    order = np.argsort(labels.astype(np.int16) if n_clusters < 2**15 else labels, kind="stable")
    sizes = np.bincount(labels + 1, minlength=n_clusters + 1)
    return order[sizes[0] :], offsets_of(sizes[1:])


def group_work(rows: Rows, members: Positions, bounds: Positions) -> Positions:
    """The running total of each group's entries."""
    return offsets_of(rows.offsets[members + 1] - rows.offsets[members] + 8)[bounds]


def cluster_sums(
    rows: Rows, labels: Array, n_clusters: int, runner: Runner, *, presence: bool = False, unit: bool = False
) -> Rows:
    """One sparse row per cluster, added up in double precision.

    With `presence`, the values are the numbers of members that hold each term. With `unit`, each row
    is scaled to length 1 first.
    """
    require_columns(rows.n_terms, 9)
    members, bounds = group_members(labels, n_clusters)
    parts = runner.over(
        group_work(rows, members, bounds),
        lambda start, stop: sum_groups(rows, members, bounds, start, stop, presence, unit),
        max(BLOCK_ENTRIES, rows.n_terms),
    ) or [sum_groups(rows, members, bounds, 0, 0, presence, unit)]
    values, terms, sizes = (np.concatenate(column) for column in zip(*parts, strict=True))
    sums = Rows(values, terms, offsets_of(sizes), rows.n_terms)
    sort_entries(sums, runner)
    return sums


def dense_centers(centers: Rows) -> Floats:
    """The rows as an array of their own."""
    job = f"An array of {centers.n_rows:,} centres by {centers.n_terms:,} terms"
    require_memory(4 * centers.n_rows * centers.n_terms, job, "Keep fewer terms with min_df or max_features.")
    return to_matrix(centers).copy() if centers.dense else to_matrix(centers).toarray()


def row_totals(rows: Rows, values: Array) -> Array:
    """For each row, the sum of the `values` that lie beside its entries."""
    totals = np.zeros(rows.n_rows)
    filled = np.flatnonzero(row_sizes(rows))
    totals[filled] = np.add.reduceat(values, rows.offsets[filled], dtype=np.float64)
    return totals


def term_totals(rows: Rows) -> Array:
    """The sum of all the rows, in double precision."""
    require_columns(rows.n_terms, 8)
    totals = np.zeros(rows.n_terms)
    add_up(rows, totals)
    return totals


def scaled_rows(rows: Rows, factors: Array) -> Rows:
    """Each row times its factor."""
    return with_values(rows, rows.values * np.repeat(factors.astype(np.float32), row_sizes(rows)))


def scaled_terms(rows: Rows, factors: Array) -> Rows:
    """Each column of sparse rows times its factor."""
    return with_values(rows, rows.values * factors.astype(np.float32)[rows.terms])
