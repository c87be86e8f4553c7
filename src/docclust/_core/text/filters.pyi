from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings

LETTER: int
CASED: int

@final
class TokenFilter:
    def __init__(
        self,
        words: Lexicon,
        traits: NDArray[np.uint8],
        variants: NDArray[np.int32],
        stop_languages: NDArray[np.uint32],
        negator_languages: NDArray[np.uint32],
    ) -> None: ...
    def apply(
        self, texts: Strings, tokens: NDArray[np.int32], offsets: NDArray[np.int64], spans: NDArray[np.int64]
    ) -> NDArray[np.int64]: ...
