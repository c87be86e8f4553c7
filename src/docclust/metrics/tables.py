"""What the kernels that read a table of topics take besides the table: lines of lanes, and blocks of rows."""

import numpy as np

from docclust._base.table import new_lines, width_of
from docclust._base.threads import blocks
from docclust._base.types import Array, Floats
from docclust._core.rows import Rows
from docclust._core.table import Table

# The work in a block, in entries times lanes. Apart from those, a row costs as much as ROW_ENTRIES
# entries, and an entry as much as ENTRY_LANES lanes.
BLOCK_CELLS = 1 << 22
ROW_ENTRIES = 4
ENTRY_LANES = 16


def lanes(values: Array) -> Floats:
    """One line of a table: `values`, then zeros."""
    line = np.zeros(width_of(len(values)), np.float32)
    line[: len(values)] = values
    return line


def table_blocks(rows: Rows, width: int, passes: int = 1) -> list[tuple[int, int]]:
    """Ranges of rows that each take about the same, bounded time against a table of this width."""
    work = rows.offsets + ROW_ENTRIES * np.arange(rows.n_rows + 1)
    return blocks(work, BLOCK_CELLS / ((width + ENTRY_LANES) * passes))


def lane_table(vectors: Array | Rows) -> Floats:
    """The table whose lanes are the rows of a dense array, or sparse rows."""
    if isinstance(vectors, Rows):
        table = new_lines(vectors.n_terms, vectors.n_rows)
        Table(table, vectors.n_terms, vectors.n_rows).fill(vectors, 0, vectors.n_rows)
    else:
        table = new_lines(*vectors.shape[::-1])
        table[:, : len(vectors)] = vectors.T
    return table
