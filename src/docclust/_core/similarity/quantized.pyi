from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.similarity.graph import NeighborGraph

_Floats = NDArray[np.float32]
_Ids = NDArray[np.int32]
_Positions = NDArray[np.int64]

MIN_SCORE: float

@final
class QuantizedRows:
    def __init__(self, n_rows: int, n_columns: int) -> None: ...
    def fill(self, rows: _Floats, origin: _Floats, start: int, stop: int) -> None: ...

@final
class QuantizedTable:
    def __init__(self, rows: QuantizedRows, members: _Positions) -> None: ...
    def nearest_columns(self, rows: QuantizedRows, queries: _Positions, nearest_out: _Ids) -> None: ...
    def search(
        self, rows: QuantizedRows, queries: _Positions, symmetric: bool, graph: NeighborGraph
    ) -> None: ...
