from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows, _Floats

@final
class EStep:
    def __init__(self, rows: Rows, other: _Floats, scale: _Floats) -> None: ...

def em(rows: Rows, other: _Floats, scale: _Floats, background: _Floats | None = None) -> EStep: ...
def cvb0(
    rows: Rows, other: _Floats, scale: _Floats, own_prior: _Floats, other_prior: _Floats | None = None
) -> EStep: ...
def update(
    e_step: EStep,
    pseudo_counts: _Floats,
    momentum: float,
    normalize: bool,
    start: int,
    stop: int,
    weights: _Floats,
    counts: _Floats,
    totals_out: NDArray[np.float64],
    likelihoods_out: _Floats | None,
) -> None: ...
def fold_in(
    e_step: EStep, prior: _Floats, max_iter: int, tol: float, start: int, stop: int, doc_topic_out: _Floats
) -> None: ...
def word_probabilities(
    e_step: EStep, doc_topic: _Floats, start: int, stop: int, data_out: _Floats
) -> None: ...
