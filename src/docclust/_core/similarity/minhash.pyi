from typing import final

import numpy as np
from numpy.typing import NDArray

_Bitmaps = NDArray[np.uint64]
_Ids = NDArray[np.int32]
_Offsets = NDArray[np.int64]

N_HASHES: int
N_BITMAP_WORDS: int

def sketch(items: _Ids, indptr: _Offsets, band_size: int, bitmaps_out: _Bitmaps, keys_out: _Ids) -> None: ...
def link_equal_keys(keys: _Ids) -> _Ids: ...
def has_candidate(sizes: _Offsets, bitmaps: _Bitmaps, links: _Ids, threshold: float) -> NDArray[np.bool_]: ...

@final
class LeaderClustering:
    leaders: _Offsets
    def __init__(
        self,
        blocks: list[tuple[_Ids, _Offsets]],
        bitmaps: _Bitmaps,
        links: _Ids,
        threshold: float,
    ) -> None: ...
    def assign(self, start: int, stop: int) -> None: ...
