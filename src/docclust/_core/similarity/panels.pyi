from typing import final

import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

_Floats = NDArray[np.float32]
_Positions = NDArray[np.int64]

@final
class PanelIndex:
    n_docs: int
    n_panels: int
    panel_width: int
    def __init__(self, rows: Rows, frequent: _Positions) -> None: ...
    def fill(self, start: int, stop: int) -> None: ...
    def link(self) -> None: ...

@final
class PanelMultiplier:
    def __init__(self, index: PanelIndex, queries: Rows, ids: _Positions, panel: int) -> None: ...
    def next_panel(self, first_columns: _Positions, row_starts: _Positions, out: _Floats) -> None: ...
