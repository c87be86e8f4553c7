from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

_Floats = NDArray[np.float32]
_Positions = NDArray[np.int64]

@final
class InvertedIndex:
    n_docs: int
    def __init__(self, rows: Rows, doc_frequencies: _Positions) -> None: ...

def multiply_postings(index: InvertedIndex, queries: Rows, start: int, stop: int, out: _Floats) -> None: ...
def write_tile(
    tile: _Floats, low: int, first_columns: _Positions, row_starts: _Positions, out: _Floats
) -> None: ...
def write_symmetric(tile: _Floats, top: int, left: int, out: _Floats) -> None: ...
