"""Term-major tables: one line per term, one lane per cluster, as the scoring loop reads them."""

import numpy as np

from docclust._base.matrix import to_matrix
from docclust._base.memory import require_memory
from docclust._base.types import Floats
from docclust._core.rows import Rows

LANES = 8


def new_table(n_terms: int, n_clusters: int) -> Floats:
    """Zeros, padded to whole vectors, and starting on a cache line."""
    width = -(-n_clusters // LANES) * LANES
    size = max(n_terms, 1) * width
    require_memory(
        4 * size,
        f"A table of {n_terms:,} terms by {n_clusters:,} clusters",
        "Ask for fewer clusters, or keep fewer terms with min_df or max_features.",
    )
    memory = np.zeros(size + 16, np.float32)
    skip = -memory.__array_interface__["data"][0] % 64 // 4
    return memory[skip : skip + size].reshape(-1, width)


def table_of(centers: Rows) -> Floats:
    """The table whose lanes are these rows."""
    table = new_table(centers.n_terms, centers.n_rows)
    if centers.dense:
        table[: centers.n_terms, : centers.n_rows] = to_matrix(centers).T
    else:
        table[centers.terms, np.repeat(np.arange(centers.n_rows), np.diff(centers.offsets))] = centers.values
    return table
