"""Allocates the terms-by-clusters tables that the scoring loops read."""

import numpy as np

from docclust._base.matrix import document_frequencies
from docclust._base.memory import require_memory
from docclust._base.threads import Runner
from docclust._base.types import Floats
from docclust._core.rows import Rows
from docclust._core.table import MAX_CLUSTERS, Table

LANES = 8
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


def new_table(rows: Rows, n_clusters: int, runner: Runner) -> Table:
    """An empty table with room for each of the rows to be added once.

    A table too large for the cache gives lines only to the terms whose postings would be slower. Its memory
    is then at most a constant times the rows' own.
    """
    if n_clusters > MAX_CLUSTERS:
        raise ValueError(
            f"{n_clusters:,} clusters are too many for one table; the limit is {MAX_CLUSTERS:,}."
        )
    n_terms, width = rows.n_terms, width_of(n_clusters)
    if rows.dense or n_terms * width <= (1 << 24 if width <= 64 else 1 << 20):
        return Table(new_lines(n_terms, n_clusters), n_terms, n_clusters)
    require_memory(32 * n_terms, f"An index of {n_terms:,} terms", _ADVICE)
    room = document_frequencies(rows, runner)
    room = np.where(room > width // 8, -1, room)
    return Table(new_lines(int(np.count_nonzero(room < 0)), n_clusters), n_terms, n_clusters, room)
