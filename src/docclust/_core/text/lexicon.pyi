from collections.abc import Callable
from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.text.strings import Strings

@final
class Lexicon:
    def __init__(self, expected: int = 0, checkpoint: Callable[[], object] | None = None) -> None: ...
    def __len__(self) -> int: ...
    def strings(self, start: int = 0) -> Strings: ...
    def ids(self, strings: Strings, add: bool = False) -> NDArray[np.int32]: ...
