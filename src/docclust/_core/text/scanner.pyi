from collections.abc import Callable
from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings

@final
class Scanner:
    def __init__(
        self,
        words: Lexicon,
        table: NDArray[np.uint64],
        look_up: Callable[[int], None],
        symbols: bool = False,
        ideographs: bool = False,
    ) -> None: ...
    def scan(
        self, texts: Strings, with_spans: bool = False, hashes_out: NDArray[np.uint64] | None = None
    ) -> tuple[NDArray[np.int32], NDArray[np.int64], NDArray[np.int64], NDArray[np.int64]]: ...
