from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings

OTHER: int
ASCII: int
ACCENTED: int
ALPHABETIC: int
IDENTIFIER: int
COMPOUND: int

def classify(words: Strings) -> NDArray[np.uint8]: ...
def learn_rules(words: Strings, stems: Strings, max_ending: int) -> dict[tuple[str, str], int]: ...
def find_stems(
    words: Strings,
    endings: Lexicon,
    first_rules: NDArray[np.int64],
    replacements: Strings,
    min_roots: NDArray[np.int32],
    stems: Lexicon,
) -> NDArray[np.int32]: ...

@final
class SpellingIndex:
    def __init__(self, targets: Strings) -> None: ...
    def find(self, words: Strings) -> NDArray[np.int32]: ...

def components(n_nodes: int, left: NDArray[np.int64], right: NDArray[np.int64]) -> NDArray[np.int64]: ...
