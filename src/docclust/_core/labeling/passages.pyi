from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from docclust._core.text.lexicon import Lexicon

OTHER: int
OMITTED: int
CONNECTIVE: int
MODIFIER: int
NEGATOR: int
PARTICLE: int

def symbolize(
    tokens: Any,
    members: NDArray[np.int64],
    n_terms: int,
    listed: Lexicon,
    listed_classes: NDArray[np.uint8],
    read_gap: Callable[[str], tuple[int, bool, int, int]],
) -> tuple[float, list[NDArray[Any]]]: ...
