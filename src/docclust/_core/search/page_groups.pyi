import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows

_Floats = NDArray[np.float32]
_Ids = NDArray[np.int32]
_Positions = NDArray[np.int64]

def group_similarities(rows: Rows, labels: _Ids, n_groups: int) -> _Floats: ...
def assign_groups(
    totals: _Floats, labels: _Ids, chance: float, min_second_similarity: float, second_score_ratio: float
) -> tuple[_Ids, _Ids]: ...
