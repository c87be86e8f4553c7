import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows, _Floats

def step(
    rows: Rows,
    other: _Floats,
    scale: _Floats,
    priors: _Floats,
    floors: _Floats | None,
    baselines: _Floats | None,
    momentum: float,
    unit: bool,
    start: int,
    stop: int,
    own: _Floats,
    counts: _Floats,
    evidence_out: _Floats | None,
) -> NDArray[np.float64]: ...
def fold_in(
    rows: Rows,
    topics: _Floats,
    scale: _Floats,
    prior: _Floats,
    baselines: _Floats | None,
    collapsed: bool,
    max_steps: int,
    tolerance: float,
    start: int,
    stop: int,
    shares_out: _Floats,
) -> None: ...
def word_probabilities(
    rows: Rows, topics: _Floats, scale: _Floats, shares: _Floats, start: int, stop: int, values_out: _Floats
) -> None: ...
