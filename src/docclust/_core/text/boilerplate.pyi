from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.text.strings import Strings

_Keys = NDArray[np.uint64]
_Positions = NDArray[np.int64]

SEED_WORDS: int
GAP_WORDS: int

def hash_lines(texts: Strings) -> tuple[_Keys, _Positions, _Positions]: ...
def edge_words(texts: Strings, n_words: int, backward: bool) -> tuple[_Keys, _Positions]: ...
def seed_keys(texts: Strings) -> _Keys: ...
def next_key(key: int, word_hash: int) -> int: ...

@final
class Eraser:
    def __init__(self, line_keys: _Keys, phrase_keys: _Keys, with_gaps: bool = False) -> None: ...
    def erase(self, texts: Strings) -> tuple[Strings, int]: ...
