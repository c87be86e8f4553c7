import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

def sum_groups(
    rows: Rows,
    members: NDArray[np.int64],
    bounds: NDArray[np.int64],
    start: int,
    stop: int,
    presence: bool,
    unit: bool,
) -> tuple[NDArray[np.float32], NDArray[np.int32], NDArray[np.int64]]: ...
def add_up(rows: Rows, totals_out: NDArray[np.float64]) -> None: ...
def add_to_lanes(
    rows: Rows, labels: NDArray[np.int32], unit: bool, start: int, stop: int, table: NDArray[np.float32]
) -> None: ...
