from typing import final

import numpy as np
from numpy.typing import NDArray

@final
class NeighborGraph:
    def __init__(self, n_rows: int, n_neighbors: int, min_similarity: float) -> None: ...
    def to_arrays(self) -> tuple[NDArray[np.int32], NDArray[np.float32]]: ...
