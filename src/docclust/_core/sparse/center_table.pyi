from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

MAX_CLUSTERS: int

@final
class Table:
    n_terms: int
    n_clusters: int
    width: int
    def __init__(
        self,
        dense: NDArray[np.float32],
        n_terms: int,
        n_clusters: int,
        capacities: NDArray[np.int64] | None = None,
    ) -> None: ...
    def fill(self, centers: Rows, start: int, stop: int, unit: bool = False) -> None: ...
