from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

_Floats = NDArray[np.float32]
_Ids = NDArray[np.int32]

@final
class Accumulator:
    def __init__(self, postings: Rows, biases: _Floats) -> None: ...
    def best(
        self,
        queries: Rows,
        lists: _Ids,
        start: int,
        stop: int,
        ordered: bool,
        scores_out: _Floats,
        columns_out: _Ids,
    ) -> None: ...
