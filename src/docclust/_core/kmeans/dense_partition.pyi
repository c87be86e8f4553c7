from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

MAX_COLUMNS: int

@final
class DensePartition:
    rows: Rows
    euclidean: bool
    labels: NDArray[np.int32]
    targets: NDArray[np.int32]
    sizes: NDArray[np.int64]
    weights: NDArray[np.float32] | None
    masses: NDArray[np.float64]
    squares: NDArray[np.float64]
    margins: NDArray[np.float32]
    def __init__(
        self,
        rows: Rows,
        n_clusters: int,
        euclidean: bool,
        origin: NDArray[np.float32],
        weights: NDArray[np.float32] | None = None,
    ) -> None: ...
    def quantize(self, start: int, stop: int) -> None: ...
    def objective(self) -> float: ...
    def relabel(self, labels: NDArray[np.int32], start: int, stop: int) -> int: ...
    def propose(self, docs: NDArray[np.int64]) -> None: ...
    def commit(self, start: int, stop: int) -> int: ...
    def products(
        self,
        members: NDArray[np.int64],
        bounds: NDArray[np.int64],
        start: int,
        stop: int,
        products_out: NDArray[np.float64],
    ) -> None: ...
