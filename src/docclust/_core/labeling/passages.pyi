from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from docclust._core.text.lexicon import Lexicon

BREAK: int
FREE: int
BOUND: int
LOWER_CASE: int
CAPITAL: int
SENTENCE_START: int
OTHER: int
OMITTED: int
MODAL: int
CONNECTIVE: int
MODIFIER: int
NEGATOR: int
PARTICLE: int
GENITIVE: int

def symbolize(
    tokens: Any,
    members: NDArray[np.int64],
    n_terms: int,
    listed: Lexicon,
    listed_classes: NDArray[np.uint8],
    read_gap: Callable[[str], tuple[int, bool, int, int]],
) -> tuple[float, list[NDArray[Any]]]: ...
