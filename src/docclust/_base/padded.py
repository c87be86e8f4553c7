"""Dense tables whose rows are padded to whole vectors."""

import numpy as np

from docclust._base.memory import require_memory
from docclust._base.threads import blocks
from docclust._base.types import Array, Floats
from docclust._core.sparse.center_table import Table
from docclust._core.sparse.rows import Rows
from docclust._core.sparse.sums import add_to_lanes

LANES = 8
# The work in a block, in entries times lanes. Apart from those, a row costs as much as ROW_ENTRIES
# entries, and an entry as much as ENTRY_LANES lanes.
BLOCK_CELLS = 1 << 22
ROW_ENTRIES = 4
ENTRY_LANES = 16
_ADVICE = "Ask for fewer clusters, or keep fewer terms with min_df or max_features."


def padded_width(n_clusters: int) -> int:
    """The lanes of a line: whole vectors."""
    return -(-n_clusters // LANES) * LANES


def aligned_zeros(n_terms: int, n_clusters: int) -> Floats:
    """Zeros, a line for each term, starting on a cache line."""
    size = max(n_terms, 1) * padded_width(n_clusters)
    require_memory(4 * size, f"A table of {n_terms:,} terms by {n_clusters:,} clusters", _ADVICE)
    memory = np.zeros(size + 16, np.float32)
    skip = -memory.__array_interface__["data"][0] % 64 // 4
    return memory[skip : skip + size].reshape(-1, padded_width(n_clusters))


def padded(values: Array) -> Floats:
    """One line of a table: `values`, then zeros."""
    line = np.zeros(padded_width(len(values)), np.float32)
    line[: len(values)] = values
    return line


def table_blocks(rows: Rows, width: int, passes: int = 1) -> list[tuple[int, int]]:
    """Ranges of rows that each take about the same, bounded time against a table of this width."""
    size = BLOCK_CELLS / ((width + ENTRY_LANES) * passes)
    return blocks(rows.indptr + np.arange(0, ROW_ENTRIES * (rows.n_rows + 1), ROW_ENTRIES), size)


def term_major_sums(rows: Rows, labels: Array, n_clusters: int, *, unit: bool = False) -> Floats:
    """The table whose lanes are the clusters' sums. With `unit`, each row is scaled to length 1 first."""
    table, labels = aligned_zeros(rows.n_columns, n_clusters), labels.astype(np.int32, copy=False)
    for block in blocks(rows.indptr, 1 << 24):
        add_to_lanes(rows, labels, unit, *block, table)
    return table


def term_major(vectors: Array | Rows) -> Floats:
    """The table whose lanes are the rows of a dense array, or sparse rows."""
    if isinstance(vectors, Rows):
        table = aligned_zeros(vectors.n_columns, vectors.n_rows)
        Table(table, vectors.n_columns, vectors.n_rows).fill(vectors, 0, vectors.n_rows)
    else:
        table = aligned_zeros(*vectors.shape[::-1])
        table[:, : len(vectors)] = vectors.T
    return table
