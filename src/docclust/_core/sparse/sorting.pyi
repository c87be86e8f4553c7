import numpy as np
from numpy.typing import NDArray

def sort_rows(
    offsets: NDArray[np.int64],
    n_terms: int,
    start: int,
    stop: int,
    data: NDArray[np.float32],
    indices: NDArray[np.int32],
) -> None: ...
