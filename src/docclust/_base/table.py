"""Allocates the tables of cluster centres that the scoring kernels read."""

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
    """Return an empty table with room for each of the rows to be added once.

    A table that would not fit in the cache stores its rare terms as posting lists. Its memory is then at most
    a constant times the rows' own.
    """
    check_capacity(n_clusters)
    n_terms, width = rows.n_columns, padded_width(n_clusters)
    if rows.dense or n_terms * width <= (1 << 24 if width <= 64 else 1 << 20):
        return Table(aligned_zeros(n_terms, n_clusters), n_terms, n_clusters)
    require_memory(32 * n_terms, f"An index of {n_terms:,} terms", _ADVICE)
    frequencies = document_frequencies(rows, runner)
    # A posting costs as much to score as one vector of eight clusters.
    is_dense = frequencies > width // 8
    dense = aligned_zeros(int(np.count_nonzero(is_dense)), n_clusters)
    return Table(dense, n_terms, n_clusters, np.where(is_dense, -1, frequencies))
