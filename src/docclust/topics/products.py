"""The product of sparse rows with a table, on all threads."""

from collections.abc import Callable

from docclust._base.matrix import row_range, transposed
from docclust._base.padded import aligned_zeros, table_blocks
from docclust._base.threads import Runner, blocks
from docclust._base.types import Floats
from docclust._core.sparse.rows import Rows
from docclust._core.sparse.table_product import multiply

# A slab has at least this many rows, and enough entries that adding up its result costs little.
SLAB_ROWS, SLAB_ENTRIES_PER_TERM = 1 << 14, 64


def product(rows: Rows, table: Floats, runner: Runner, out: Floats | None = None) -> Floats:
    """`rows @ table`, as a table."""
    result = aligned_zeros(rows.n_rows, table.shape[1])[: rows.n_rows] if out is None else out
    runner.map(
        lambda block: multiply(rows, table, *block, result[block[0] :]), table_blocks(rows, table.shape[1])
    )
    return result


def transposed_product(rows: Rows, runner: Runner) -> Callable[[Floats, Floats | None], Floats]:
    """The function (table, out) that gives `rows.T @ table`.

    A term's documents are scattered over the table, so a long matrix is taken in cache-sized slabs.
    """
    size = max(SLAB_ROWS * len(rows.data) // rows.n_rows, SLAB_ENTRIES_PER_TERM * rows.n_columns)
    ranges = blocks(rows.indptr, size)
    slabs = runner.map(lambda block: transposed(row_range(rows, *block)), ranges)

    def multiply_slabs(table: Floats, out: Floats | None) -> Floats:
        result = product(slabs[0], table, runner, out)
        for (start, _), slab in zip(ranges[1:], slabs[1:], strict=True):
            result += product(slab, table[start:], runner)
        return result

    return multiply_slabs
