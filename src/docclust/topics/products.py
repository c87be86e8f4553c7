"""The product of sparse rows with a table, on all threads."""

from docclust._base.table import new_lines, table_blocks
from docclust._base.threads import Runner
from docclust._base.types import Floats
from docclust._core.rows import Rows
from docclust._core.table_product import multiply


def product(rows: Rows, table: Floats, runner: Runner, out: Floats | None = None) -> Floats:
    """`rows @ table`, as a table."""
    result = new_lines(rows.n_rows, table.shape[1])[: rows.n_rows] if out is None else out
    runner.map(
        lambda block: multiply(rows, table, *block, result[block[0] :]), table_blocks(rows, table.shape[1])
    )
    return result
