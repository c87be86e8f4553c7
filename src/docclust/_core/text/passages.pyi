from enum import IntEnum
from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.text.strings import Strings

_Keys = NDArray[np.uint64]
_Positions = NDArray[np.int64]

WORD_WIDTH: int
LONG_PASSAGE_WIDTH: int

class Case(IntEnum):
    LOWER = 0
    CAPITAL = 1
    NUMERIC = 2
    NO_WORD = 3

@final
class Tokens:
    texts: Strings
    indptr: _Positions
    words: _Keys
    starts: _Positions
    ends: _Positions
    widths: NDArray[np.uint8]
    cases: NDArray[np.uint8]
    shingles: _Keys
    lengths: NDArray[np.uint8]
    def __init__(self, texts: Strings) -> None: ...

@final
class Eraser:
    def __init__(self, keys: _Keys, reach: int = ...) -> None: ...
    def covered(self, tokens: Tokens) -> NDArray[np.bool_]: ...
    def erase(self, texts: Strings) -> Strings: ...

def count_documents(
    keys: _Keys, indptr: _Positions
) -> tuple[NDArray[np.int32], NDArray[np.int32], NDArray[np.bool_]]: ...
def hash_words(texts: Strings) -> _Keys: ...
def made_of(texts: Strings, words: _Keys) -> NDArray[np.bool_]: ...
