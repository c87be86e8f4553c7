from typing import final

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Positions = NDArray[np.int64]

def largest_entries(values: _Floats, starts: _Positions, start: int, stop: int) -> _Floats: ...
def pair_off(values: _Floats, starts: _Positions, best: _Floats) -> _Positions: ...

@final
class Round:
    starts: _Positions
    def __init__(
        self, method: int, values: _Floats, starts: _Positions, sizes: _Floats, pairs: _Positions
    ) -> None: ...
    def rewrite(self, start: int, stop: int) -> _Floats: ...
