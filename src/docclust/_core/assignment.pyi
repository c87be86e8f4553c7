import numpy as np
from numpy.typing import NDArray

from docclust._core.rows import Rows

def nearest(
    rows: Rows,
    table: NDArray[np.float32],
    scales: NDArray[np.float32],
    normalize: bool,
    start: int,
    stop: int,
    labels_out: NDArray[np.int32],
    similarities_out: NDArray[np.float32],
) -> None: ...
