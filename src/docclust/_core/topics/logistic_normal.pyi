import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import _Floats

def coordinate_ascent(
    counts: _Floats,
    mean: _Floats,
    precision: _Floats,
    start: int,
    stop: int,
    logits: _Floats,
    proportions: _Floats,
) -> None: ...
def add_posterior_covariances(
    precision: NDArray[np.float64],
    proportions: _Floats,
    lengths: NDArray[np.float64],
    docs: NDArray[np.int64],
    total: NDArray[np.float64],
) -> None: ...
