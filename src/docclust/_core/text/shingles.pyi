from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from docclust._core.text.strings import Strings

_Hashes = NDArray[np.uint64]
_Ids = NDArray[np.int32]
_Offsets = NDArray[np.int64]

def table_entry(code_point: int, is_space: bool, is_sign: bool) -> int: ...
def hash_strings(strings: Strings) -> _Hashes: ...
def hash_words(
    texts: Strings,
    token_hashes: _Hashes,
    offsets: _Offsets,
    spans: _Offsets,
    character_hashes: _Hashes,
    look_up: Callable[[int], None],
    hashes_out: _Hashes,
) -> _Offsets: ...
def hash_shingles(words: _Hashes, offsets: _Offsets) -> tuple[_Ids, _Ids, _Offsets]: ...
