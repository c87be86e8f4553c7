from typing import Any, final

import numpy as np
from numpy.typing import NDArray
from typing_extensions import disjoint_base

_Array = NDArray[Any]

CRITERIA: tuple[str, ...]

@disjoint_base
class Merger:
    n_steps: int
    def __init__(self, n_clusters: int) -> None: ...
    def run(self, n_merges: int) -> tuple[NDArray[np.int32], NDArray[np.float64]]: ...

@final
class CondensedMerger(Merger):
    def __init__(
        self, method: int, sizes: _Array, squared_norms: _Array, data: _Array, row_starts: _Array
    ) -> None: ...

@final
class MatrixFreeMerger(Merger):
    def __init__(
        self,
        method: int,
        sizes: _Array,
        squared_norms: _Array,
        source: Any,
        nearest: _Array,
        similarities: _Array,
    ) -> None: ...

@final
class GramMerger(Merger):
    def __init__(
        self, criterion: int, sizes: NDArray[np.float64], gram: NDArray[np.float64], size_power: float = 1
    ) -> None: ...
