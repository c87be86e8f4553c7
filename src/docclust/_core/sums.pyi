import numpy as np
from numpy.typing import NDArray

from docclust._core.rows import Rows

def sum_groups(
    rows: Rows, members: NDArray[np.int64], bounds: NDArray[np.int64], start: int, stop: int, presence: bool
) -> tuple[NDArray[np.float32], NDArray[np.int32], NDArray[np.int64]]: ...
