from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.center_table import Table
from docclust._core.sparse.rows import Rows

@final
class Partition:
    rows: Rows
    table: Table
    euclidean: bool
    labels: NDArray[np.int32]
    sizes: NDArray[np.int64]
    weights: NDArray[np.float32] | None
    masses: NDArray[np.float64]
    squares: NDArray[np.float64]
    margins: NDArray[np.float32]
    def __init__(
        self, rows: Rows, table: Table, euclidean: bool, weights: NDArray[np.float32] | None = None
    ) -> None: ...
    def objective(self) -> float: ...
    def relabel(self, labels: NDArray[np.int32], start: int, stop: int) -> int: ...
    def sweep(self, start: int, stop: int, max_margin: float, commit: bool) -> int: ...
    def products(
        self,
        members: NDArray[np.int64],
        bounds: NDArray[np.int64],
        start: int,
        stop: int,
        products_out: NDArray[np.float64],
    ) -> None: ...
