import numpy as np
from numpy.typing import NDArray

from docclust._core.rows import Rows

def center_similarities(
    weights: Rows,
    members: NDArray[np.int64],
    bounds: NDArray[np.int64],
    clusters: NDArray[np.int64],
    similarities_out: NDArray[np.float32],
) -> None: ...
def central_members(
    counts: Rows,
    similarities: NDArray[np.float32],
    members: NDArray[np.int64],
    bounds: NDArray[np.int64],
    clusters: NDArray[np.int64],
) -> tuple[NDArray[np.int64], NDArray[np.float64]]: ...
