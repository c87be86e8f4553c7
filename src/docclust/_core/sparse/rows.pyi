from typing import final

import numpy as np
from numpy.typing import NDArray

_Floats = NDArray[np.float32]
_Ids = NDArray[np.int32]
_Offsets = NDArray[np.int64]

@final
class Rows:
    data: _Floats
    indices: _Ids
    indptr: _Offsets
    n_rows: int
    n_columns: int
    dense: bool
    def __init__(
        self, data: _Floats, indices: _Ids, indptr: _Offsets, n_columns: int, dense: bool = False
    ) -> None: ...

def inspect(rows: Rows, start: int, stop: int) -> tuple[bool, bool, bool, bool]: ...
def any_entries(rows: Rows) -> NDArray[np.bool_]: ...
def measure(rows: Rows, squares_out: NDArray[np.float64]) -> None: ...
def normalize(rows: Rows, start: int, stop: int, data_out: _Floats) -> None: ...
def copy_rows(
    rows: Rows, docs: _Offsets, indptr: _Offsets, start: int, stop: int, data_out: _Floats, indices_out: _Ids
) -> None: ...
def count_terms(rows: Rows, start: int, stop: int, frequencies_out: _Offsets) -> None: ...
def count_kept(rows: Rows, new_ids: _Ids, start: int, stop: int, sizes_out: _Offsets) -> None: ...
def renumber(
    rows: Rows, new_ids: _Ids, indptr: _Offsets, start: int, stop: int, data_out: _Floats, indices_out: _Ids
) -> None: ...
def keep_largest(
    rows: Rows, limit: int, indptr: _Offsets, start: int, stop: int, data_out: _Floats, indices_out: _Ids
) -> None: ...
def fingerprint(rows: Rows, start: int, stop: int, hashes_out: NDArray[np.uint64]) -> None: ...
