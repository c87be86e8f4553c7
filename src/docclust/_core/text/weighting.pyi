import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

CURVES: tuple[str, ...]

def weigh(
    counts: Rows,
    factors: NDArray[np.float32],
    curve: int,
    k1: float,
    b: float,
    mean_length: float,
    norm: int,
    start: int,
    stop: int,
    weights_out: NDArray[np.float32],
) -> None: ...
