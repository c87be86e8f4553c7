import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

_Floats = NDArray[np.float32]
_Positions = NDArray[np.int64]

def top_candidates(scores: _Floats, candidates_out: NDArray[np.int32]) -> None: ...
def score_words(
    counts: Rows,
    ratios: _Floats,
    masses: _Floats,
    smoothing: float,
    mu: float,
    pairs: _Positions,
    bounds: _Positions,
    responsibilities: _Floats,
    start: int,
    stop: int,
    scores_out: _Floats,
) -> None: ...
def score_vectors(
    vectors: Rows,
    pairs: _Positions,
    bounds: _Positions,
    responsibilities: _Floats,
    start: int,
    stop: int,
    scores_out: _Floats,
) -> None: ...
