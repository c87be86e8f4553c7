"""The layout of the dense tables that kernels read: a line for each term or document, a lane for each topic."""

import numpy as np
import scipy.sparse

from docclust._base.memory import require_memory
from docclust._base.types import Floats, Matrix

VECTOR = 8
CACHE_LINE = 64


def padded(n_lanes: int) -> int:
    return -(-n_lanes // VECTOR) * VECTOR


def zero_table(n_lines: int, n_lanes: int) -> Floats:
    """Zeros, with the lanes padded to whole vectors, and aligned so that no vector spans two cache lines."""
    size = 4 * n_lines * padded(n_lanes)
    require_memory(size, f"A table of {n_lines:,} by {n_lanes:,}", "Use fewer terms or fewer components.")
    room = np.zeros(size + CACHE_LINE, np.uint8)
    first = -room.ctypes.data % CACHE_LINE
    return room[first : first + size].view(np.float32).reshape(n_lines, padded(n_lanes))


def lane_table(vectors: Matrix) -> Floats:
    """The table whose lanes are the rows of `vectors`, a dense array or a `csr_array`."""
    table = zero_table(*vectors.shape[::-1])
    if scipy.sparse.issparse(vectors):
        entries = vectors.tocoo()
        table[entries.col, entries.row] = entries.data
    else:
        table[:, : len(vectors)] = vectors.T
    return table
