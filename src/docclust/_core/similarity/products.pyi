from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

_Floats = NDArray[np.float32]
_Positions = NDArray[np.int64]

@final
class Index:
    n_docs: int
    n_lines: int
    width: int
    def __init__(self, rows: Rows, frequencies: _Positions, frequent: _Positions) -> None: ...

@final
class Sweep:
    def __init__(self, index: Index, queries: Rows, docs: _Positions, panel: int) -> None: ...
    def advance(self, firsts: _Positions, starts: _Positions, out: _Floats) -> None: ...

def scatter(index: Index, queries: Rows, start: int, stop: int, out: _Floats) -> None: ...
def place(products: _Floats, low: int, firsts: _Positions, starts: _Positions, out: _Floats) -> None: ...
def place_both_ways(tile: NDArray[np.float32], top: int, left: int, square: NDArray[np.float32]) -> None: ...
