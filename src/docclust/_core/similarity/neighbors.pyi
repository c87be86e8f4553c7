from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.similarity.products import Index
from docclust._core.sparse.rows import Rows

_Floats = NDArray[np.float32]
_Ids = NDArray[np.int32]
_Positions = NDArray[np.int64]

def commonest_terms(index: Index, queries: Rows) -> _Ids: ...

@final
class Shortlists:
    def __init__(self, offsets: _Positions, floor: float, others_only: bool) -> None: ...
    def counts(self) -> _Positions: ...
    def read_tile(self, first_query: int, first_doc: int, tile: _Floats, stop: int) -> None: ...
    def read_columns(
        self, first_doc: int, first_query: int, tile: NDArray[np.float32], start: int, stop: int
    ) -> None: ...
    def read_postings(self, index: Index, queries: Rows, order: _Positions) -> None: ...
    def write(
        self, offsets: _Positions, start: int, stop: int, similarities_out: _Floats, docs_out: _Ids
    ) -> None: ...
