import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

BREAK: int
FREE: int
BOUND: int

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
def find_terms(
    wanted: NDArray[np.int32],
    bounds: NDArray[np.int64],
    terms: NDArray[np.int32],
    indptr: NDArray[np.int64],
    n_terms: int,
) -> NDArray[np.int32]: ...
def top_positions(scores: NDArray[np.float64], indptr: NDArray[np.int64], n: int) -> NDArray[np.int32]: ...
def weighted_modes(
    values: NDArray[np.int32], weights: NDArray[np.float64], indptr: NDArray[np.int64], n_values: int
) -> NDArray[np.int64]: ...
def frequent_phrases(
    symbols: NDArray[np.int32],
    joins: NDArray[np.uint8],
    docs: NDArray[np.int32],
    bounds: NDArray[np.int64],
    min_documents: NDArray[np.int64],
    max_length: int,
    n_symbols: int,
) -> tuple[NDArray[np.int64], ...]: ...
def find_successions(
    pairs: NDArray[np.int64],
    lengths: NDArray[np.int64],
    offsets: NDArray[np.int64],
    occurrences: NDArray[np.int64],
    clauses: NDArray[np.int64],
    max_gap: int,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
