import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

def used_shares(
    counts: Rows,
    idf: NDArray[np.float32],
    unknown_idfs: NDArray[np.float64],
    sums: Rows,
    half_sum: float,
    leave_one_out: bool,
    members: NDArray[np.int64],
    bounds: NDArray[np.int64],
    start: int,
    stop: int,
    shares_out: NDArray[np.float32],
) -> None: ...
