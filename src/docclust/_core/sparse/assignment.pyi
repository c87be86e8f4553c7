from typing import Any

import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.center_table import Table
from docclust._core.sparse.rows import Rows

_Floats = NDArray[np.float32]

def assign(
    rows: Rows,
    table: Table,
    scales: _Floats,
    biases: _Floats,
    norm: int,
    assign_all: bool,
    start: int,
    stop: int,
    labels_out: NDArray[np.int32],
    best_out: _Floats,
    return_scores: bool = False,
) -> Any: ...
