from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

def count_terms(
    counts: Rows, members: NDArray[np.int64], bounds: NDArray[np.int64], min_fraction: float
) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[np.int32], NDArray[np.float32]]: ...
def term_bitsets(
    counts: Rows,
    members: NDArray[np.int64],
    bounds: NDArray[np.int64],
    terms: NDArray[np.int32],
    indptr: NDArray[np.int64],
    n_limbs: int,
) -> NDArray[np.uint64]: ...
def top_positions(scores: NDArray[np.float64], indptr: NDArray[np.int64], n: int) -> NDArray[np.int32]: ...
def top_union(
    indptr: NDArray[np.int64], rankings: Iterable[tuple[NDArray[np.float64], int]]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
