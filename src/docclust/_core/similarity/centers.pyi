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
def own_products(
    rows: Rows,
    centers: Rows,
    members: NDArray[np.int64],
    bounds: NDArray[np.int64],
    start: int,
    stop: int,
    products_out: NDArray[np.float64],
) -> None: ...
