import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

def center_similarities(
    rows: Rows,
    members: NDArray[np.int64],
    bounds: NDArray[np.int64],
    start: int,
    stop: int,
    similarities_out: NDArray[np.float32],
) -> None: ...
