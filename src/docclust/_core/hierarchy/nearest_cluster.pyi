import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

_Floats = NDArray[np.float32]
_Ids = NDArray[np.int32]
_Positions = NDArray[np.int64]

def self_products(rows: Rows) -> _Floats: ...
def to_ward(
    squared_norms: _Floats,
    inverse_sizes: _Floats,
    clusters: _Positions,
    first_columns: _Positions,
    stop: int,
    row_starts: _Positions,
    data: _Floats,
) -> None: ...
def search_tile(
    tile: _Floats,
    queries: _Positions,
    first_column: int,
    components: _Ids,
    similarities: _Floats,
    nearest: _Ids,
) -> None: ...
def search_condensed(
    data: _Floats, row_starts: _Positions, components: _Ids, start: int, stop: int
) -> tuple[_Floats, _Ids]: ...
