from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from docclust._core.labeling.phrases import PhraseIndex

N_TRACKED: int
MIN_PART_SHARE: float

@final
class TermUses:
    words: NDArray[np.int32]
    is_piece: NDArray[np.bool_]
    frequencies: NDArray[np.int32]
    aside_shares: NDArray[np.float64]
    def __init__(
        self, index: PhraseIndex, terms: NDArray[np.int32], indptr: NDArray[np.int64], n_terms: int
    ) -> None: ...

@final
class Ranking:
    def __init__(
        self,
        uses: TermUses,
        table: Any,
        members: NDArray[np.uint64],
        scores: NDArray[np.float64],
        weights: NDArray[np.float64],
    ) -> None: ...
    def of(self, group: int) -> list[int]: ...
    def candidate(self, number: int) -> tuple[float, float, float, int, int, int, int]: ...

@final
class Selection:
    def __init__(self, ranking: Ranking, group: int, size: int) -> None: ...
    def offer(self) -> int: ...
    def take(self, number: int) -> None: ...
