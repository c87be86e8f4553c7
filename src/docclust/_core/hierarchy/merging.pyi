import numpy as np
from numpy.typing import NDArray

CRITERIA: tuple[str, ...]

def join_greedily(
    products: NDArray[np.float64], sizes: NDArray[np.float64], criterion: int, n_joins: int
) -> tuple[NDArray[np.int32], NDArray[np.float64]]: ...
