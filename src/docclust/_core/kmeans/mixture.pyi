from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

@final
class Mixture:
    shares: NDArray[np.float32]
    def __init__(
        self,
        rows: Rows,
        labels: NDArray[np.int32],
        n_clusters: int,
        table: NDArray[np.float32],
        rarities: NDArray[np.float32],
        borrowed: float,
        floor: float,
    ) -> None: ...
    def mean_lead(self, step: int) -> float: ...
    def sweep(self, sharpness: float, start: int, stop: int, everyone: bool = True) -> float: ...
    def overlaps(self) -> NDArray[np.float64]: ...
