"""The terms-by-clusters tables that the scoring loops read, and the blocks of rows that pass over them."""

import numpy as np

from docclust._base.matrix import document_frequencies
from docclust._base.memory import require_memory
from docclust._base.padded import aligned_zeros, padded_width
from docclust._base.threads import Runner
from docclust._core.sparse.center_table import MAX_CLUSTERS, Table
from docclust._core.sparse.rows import Rows

_ADVICE = "Ask for fewer clusters, or keep fewer terms with min_df or max_features."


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
    n_terms, width = rows.n_columns, padded_width(n_clusters)
    if rows.dense or n_terms * width <= (1 << 24 if width <= 64 else 1 << 20):
        return Table(aligned_zeros(n_terms, n_clusters), n_terms, n_clusters)
    require_memory(32 * n_terms, f"An index of {n_terms:,} terms", _ADVICE)
    room = document_frequencies(rows, runner)
    room = np.where(room > width // 8, -1, room)
    return Table(aligned_zeros(int(np.count_nonzero(room < 0)), n_clusters), n_terms, n_clusters, room)
