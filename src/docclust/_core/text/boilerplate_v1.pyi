from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.text.strings import Strings

_Keys = NDArray[np.uint64]

@final
class LineEraser:
    def __init__(self, line_keys: _Keys, phrase_keys: _Keys) -> None: ...
    def erase(self, texts: Strings) -> Strings: ...
