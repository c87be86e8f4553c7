import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

N_HALVES: int

def bisect(
    rows: Rows,
    members: NDArray[np.int64],
    bounds: NDArray[np.int64],
    euclidean: bool,
    max_passes: int,
    tolerance: float,
    sample_nnz: int,
    table: NDArray[np.float32],
    start: int,
    stop: int,
    sides: NDArray[np.uint8],
    objectives_out: NDArray[np.float64],
    weights: NDArray[np.float32] | None = None,
) -> None: ...
