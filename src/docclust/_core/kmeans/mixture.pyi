from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

@final
class Mixture:
    responsibilities: NDArray[np.float32]
    def __init__(
        self,
        rows: Rows,
        labels: NDArray[np.int32],
        n_clusters: int,
        table: NDArray[np.float32],
        inverse_probabilities: NDArray[np.float32],
        smoothing: float,
        mu: float,
    ) -> None: ...
    def mean_margin(self, step: int) -> float: ...
    def sweep(
        self, inverse_temperature: float, start: int, stop: int, all_documents: bool = True
    ) -> float: ...
    def overlaps(self) -> NDArray[np.float64]: ...
