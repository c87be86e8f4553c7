from typing import final

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Ids = NDArray[np.int32]
_Positions = NDArray[np.int64]

@final
class MergeQueue:
    work: int
    def __init__(
        self, method: int, values: _Floats, starts: _Positions, sizes: _Floats, squares: NDArray[np.floating]
    ) -> None: ...
    def run(self, work: int, pairs_out: _Ids, closeness_out: _Floats) -> bool: ...
