from typing import final

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Positions = NDArray[np.int64]

def row_maxima(data: _Floats, row_starts: _Positions, start: int, stop: int) -> _Floats: ...
def reciprocal_pairs(data: _Floats, row_starts: _Positions, maxima: _Floats) -> _Positions: ...

@final
class MergeRound:
    row_starts: _Positions
    def __init__(
        self, method: int, data: _Floats, row_starts: _Positions, sizes: _Floats, pairs: _Positions
    ) -> None: ...
    def rewrite(self, start: int, stop: int) -> _Floats: ...
