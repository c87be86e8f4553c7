import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

def central_members(
    counts: Rows,
    similarities: NDArray[np.float32],
    members: NDArray[np.int64],
    bounds: NDArray[np.int64],
    clusters: NDArray[np.int64],
) -> tuple[NDArray[np.int64], NDArray[np.float64]]: ...
