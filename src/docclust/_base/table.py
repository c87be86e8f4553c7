"""The terms-by-clusters tables that the scoring loops read, and the blocks of rows that pass over them."""

import numpy as np

from docclust._base.matrix import document_frequencies
from docclust._base.memory import require_memory
from docclust._base.threads import Runner, blocks
from docclust._base.types import Array, Floats
from docclust._core.rows import Rows
from docclust._core.sums import add_to_lanes
from docclust._core.table import MAX_CLUSTERS, Table

LANES = 8
# The work in a block, in entries times lanes. Apart from those, a row costs as much as ROW_ENTRIES
# entries, and an entry as much as ENTRY_LANES lanes.
BLOCK_CELLS = 1 << 22
ROW_ENTRIES = 4
ENTRY_LANES = 16
_ADVICE = "Ask for fewer clusters, or keep fewer terms with min_df or max_features."


def width_of(n_clusters: int) -> int:
    """The lanes of a line: whole vectors."""
    return -(-n_clusters // LANES) * LANES


def new_lines(n_terms: int, n_clusters: int) -> Floats:
    """Zeros, a line for each term, starting on a cache line."""
    size = max(n_terms, 1) * width_of(n_clusters)
    require_memory(4 * size, f"A table of {n_terms:,} terms by {n_clusters:,} clusters", _ADVICE)
    memory = np.zeros(size + 16, np.float32)
    skip = -memory.__array_interface__["data"][0] % 64 // 4
    return memory[skip : skip + size].reshape(-1, width_of(n_clusters))


def check_capacity(n_clusters: int, limit: int = MAX_CLUSTERS, advice: str = "") -> int:
    if n_clusters > limit:
        raise ValueError(f"{n_clusters:,} clusters are too many; the limit is {limit:,}{advice}.")
    return n_clusters


def new_table(rows: Rows, n_clusters: int, runner: Runner) -> Table:
    """An empty table with room for each of the rows to be added once.

    A table too large for the cache gives lines only to the terms whose postings would be slower. Its memory
    is then at most a constant times the rows' own.
    """
    check_capacity(n_clusters)
    n_terms, width = rows.n_terms, width_of(n_clusters)
    if rows.dense or n_terms * width <= (1 << 24 if width <= 64 else 1 << 20):
        return Table(new_lines(n_terms, n_clusters), n_terms, n_clusters)
    require_memory(32 * n_terms, f"An index of {n_terms:,} terms", _ADVICE)
    room = document_frequencies(rows, runner)
    room = np.where(room > width // 8, -1, room)
    return Table(new_lines(int(np.count_nonzero(room < 0)), n_clusters), n_terms, n_clusters, room)


def lanes(values: Array) -> Floats:
    """One line of a table: `values`, then zeros."""
    line = np.zeros(width_of(len(values)), np.float32)
    line[: len(values)] = values
    return line


def table_blocks(rows: Rows, width: int, passes: int = 1) -> list[tuple[int, int]]:
    """Ranges of rows that each take about the same, bounded time against a table of this width."""
    size = BLOCK_CELLS / ((width + ENTRY_LANES) * passes)
    return blocks(rows.offsets + np.arange(0, ROW_ENTRIES * (rows.n_rows + 1), ROW_ENTRIES), size)


def lane_sums(rows: Rows, labels: Array, n_clusters: int, *, unit: bool = False) -> Floats:
    """The table whose lanes are the clusters' sums. With `unit`, each row is scaled to length 1 first."""
    table, labels = new_lines(rows.n_terms, n_clusters), labels.astype(np.int32, copy=False)
    for block in blocks(rows.offsets, 1 << 24):
        add_to_lanes(rows, labels, unit, *block, table)
    return table


def lane_table(vectors: Array | Rows) -> Floats:
    """The table whose lanes are the rows of a dense array, or sparse rows."""
    if isinstance(vectors, Rows):
        table = new_lines(vectors.n_terms, vectors.n_rows)
        Table(table, vectors.n_terms, vectors.n_rows).fill(vectors, 0, vectors.n_rows)
    else:
        table = new_lines(*vectors.shape[::-1])
        table[:, : len(vectors)] = vectors.T
    return table
