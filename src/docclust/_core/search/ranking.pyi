from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

_Floats = NDArray[np.float32]
_Ids = NDArray[np.int32]

@final
class ScoreAccumulator:
    def __init__(self, postings: Rows, biases: _Floats) -> None: ...
    def top_k(
        self,
        queries: Rows,
        term_ids: _Ids,
        start: int,
        stop: int,
        scores_out: _Floats,
        docs_out: _Ids,
        *,
        sort: bool,
    ) -> None: ...
