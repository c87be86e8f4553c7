from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.text.strings import Strings

VAGUE: int
AVOIDED: int
BARRED: int
IS_DIGIT: int
IS_CAPITAL: int
IS_PARTICLE: int
CANDIDATES: int
FREQUENT: int
LISTED: int

@final
class Glossary:
    terms: Strings
    flags: NDArray[np.uint64]
    frequencies: NDArray[np.int64]
    n_documents: int
    def __init__(
        self,
        terms: Strings,
        flags: NDArray[np.uint64],
        frequencies: NDArray[np.int64],
        n_documents: int,
        traits: NDArray[np.uint8],
    ) -> None: ...
