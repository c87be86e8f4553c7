import numpy as np
from numpy.typing import NDArray

from docclust._core.text.strings import Strings

def with_plain_spacing(texts: Strings, spans: NDArray[np.int64]) -> tuple[Strings, NDArray[np.int64]]: ...
