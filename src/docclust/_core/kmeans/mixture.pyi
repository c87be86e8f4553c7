import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

_Floats = NDArray[np.float32]
_Positions = NDArray[np.int64]

def select_candidates(
    scores: _Floats,
    log_priors: _Floats,
    labels: NDArray[np.int32],
    own_logits: _Floats,
    max_gap: float,
    candidates_out: NDArray[np.int32],
    responsibilities_out: _Floats,
) -> None: ...
def update_responsibilities(
    indptr: _Positions,
    positions: _Positions,
    clusters: NDArray[np.int32],
    scores: _Floats,
    sizes: _Floats,
    responsibilities: _Floats,
    labels_out: NDArray[np.int32],
) -> None: ...
def score_words(
    counts: Rows,
    inverse_probabilities: _Floats,
    smoothing: float,
    mu: float,
    docs: _Positions,
    bounds: _Positions,
    responsibilities: _Floats,
    start: int,
    stop: int,
    scores_out: _Floats,
) -> None: ...
def score_vectors(
    vectors: Rows,
    docs: _Positions,
    bounds: _Positions,
    responsibilities: _Floats,
    start: int,
    stop: int,
    scores_out: _Floats,
) -> None: ...
