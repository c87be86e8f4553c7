import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

_Floats = NDArray[np.float32]
_Ids = NDArray[np.int32]
_Positions = NDArray[np.int64]

def squared_lengths(rows: Rows) -> _Floats: ...
def to_ward(
    squares: _Floats,
    inverse_sizes: _Floats,
    slots: _Positions,
    firsts: _Positions,
    stop: int,
    starts: _Positions,
    values: _Floats,
) -> None: ...
def search_tile(
    tile: _Floats, slots: _Positions, first: int, groups: _Ids, best: _Floats, nearest: _Ids
) -> None: ...
def search_triangle(
    values: _Floats, starts: _Positions, groups: _Ids, start: int, stop: int
) -> tuple[_Floats, _Ids]: ...
