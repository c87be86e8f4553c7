from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.labeling.glossary import Glossary
from docclust._core.text.strings import Strings

@final
class Passages:
    def __init__(
        self,
        texts: Strings,
        terms: NDArray[np.int32],
        offsets: NDArray[np.int64],
        spans: NDArray[np.int64],
        glossary: Glossary,
    ) -> None: ...
    def study(
        self,
        bounds: NDArray[np.int64],
        sizes: NDArray[np.int64],
        listed: NDArray[np.int32],
        barred: NDArray[np.uint64],
        spellings: Strings,
        incidental_out: NDArray[np.uint8] | None = None,
    ) -> tuple[list[list[str]], list[list[str]], NDArray[np.int32], NDArray[np.float32]]: ...
