from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.similarity.panels import PanelMultiplier
from docclust._core.similarity.products import InvertedIndex
from docclust._core.sparse.rows import Rows

_Floats = NDArray[np.float32]
_Ids = NDArray[np.int32]
_Positions = NDArray[np.int64]

def commonest_terms(index: InvertedIndex, queries: Rows) -> _Ids: ...

@final
class NeighborHeaps:
    def __init__(self, indptr: _Positions, min_similarity: float, exclude_self: bool) -> None: ...
    def counts(self) -> _Positions: ...
    def push_postings(self, index: InvertedIndex, queries: Rows, ids: _Positions) -> None: ...
    def write(
        self, start: int, stop: int, indptr: _Positions, data_out: _Floats, indices_out: _Ids
    ) -> None: ...

@final
class BlockSearch:
    def __init__(self, heaps: NeighborHeaps, start: int, stop: int, symmetric: bool) -> None: ...
    def push_tile(self, tile: _Floats, first_doc: int) -> None: ...
    def push_panel(self, multiplier: PanelMultiplier) -> None: ...
    def finish(self) -> None: ...
