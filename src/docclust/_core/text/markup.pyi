import numpy as np
from numpy.typing import NDArray

from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings

KINDS: tuple[str, ...]

def strip_markup(
    texts: Strings, entities: Lexicon, code_points: NDArray[np.int32]
) -> tuple[Strings, list[int]]: ...
