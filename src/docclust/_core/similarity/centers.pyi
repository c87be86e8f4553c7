import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

def center_similarities(
    weights: Rows,
    members: NDArray[np.int64],
    bounds: NDArray[np.int64],
    clusters: NDArray[np.int64],
    similarities_out: NDArray[np.float32],
) -> None: ...
