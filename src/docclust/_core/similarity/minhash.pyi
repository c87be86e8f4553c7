from typing import final

import numpy as np
from numpy.typing import NDArray

_Bytes = NDArray[np.uint8]
_Ids = NDArray[np.int32]
_Offsets = NDArray[np.int64]

N_HASHES: int

def sketch(items: _Ids, indptr: _Offsets, band_size: int, signatures_out: _Bytes, keys_out: _Ids) -> None: ...
def link_equal_keys(keys: _Ids) -> _Ids: ...
def has_candidate(signatures: _Bytes, links: _Ids, min_matches: int) -> NDArray[np.bool_]: ...

@final
class LeaderClustering:
    leaders: _Offsets
    def __init__(
        self,
        blocks: list[tuple[_Ids, _Offsets]],
        signatures: _Bytes,
        links: _Ids,
        threshold: float,
        min_matches: int,
    ) -> None: ...
    def assign(self, start: int, stop: int) -> None: ...
