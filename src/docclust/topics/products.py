"""Products and sums of sparse matrices and tables."""

import numpy as np

from docclust._base.matrix import non_empty, to_matrix
from docclust._base.table import new_lines
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats
from docclust._core.rows import Rows
from docclust._core.table_product import multiply
from docclust.metrics.tables import table_blocks


def transposed(rows: Rows) -> Rows:
    """Terms by documents. Products with it add up in document order, with no table for each thread."""
    columns = to_matrix(rows).tocsc()
    docs = columns.indices.astype(np.int32, copy=False)
    return Rows(columns.data, docs, columns.indptr.astype(np.int64), rows.n_rows)


def product(rows: Rows, table: Floats, runner: Runner, out: Floats | None = None) -> Floats:
    """`rows @ table`, as a table."""
    result = new_lines(rows.n_rows, table.shape[1])[: rows.n_rows] if out is None else out
    runner.map(
        lambda block: multiply(rows, table, *block, result[block[0] :]), table_blocks(rows, table.shape[1])
    )
    return result


def row_totals(rows: Rows) -> Array:
    """The sum of each sparse row, in double precision."""
    totals, filled = np.zeros(rows.n_rows), non_empty(rows)
    totals[filled] = np.add.reduceat(rows.values, rows.offsets[filled], dtype=np.float64)
    return totals


def normalized(table: Floats, n_lanes: int) -> Floats:
    """The lanes of a table as rows that each sum to 1."""
    vectors = np.array(table[:, :n_lanes].T, order="C")
    vectors /= vectors.sum(axis=1, keepdims=True)
    return vectors
