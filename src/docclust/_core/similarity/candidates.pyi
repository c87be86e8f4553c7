import numpy as np
from numpy.typing import NDArray

from docclust._core.similarity.graph import NeighborGraph
from docclust._core.sparse.rows import Rows

_Floats = NDArray[np.float32]
_Ids = NDArray[np.int32]
_Positions = NDArray[np.int64]

def sort_by_impact(postings: Rows, start: int, stop: int, data_out: _Floats, indices_out: _Ids) -> None: ...
def find_candidates(
    rows: Rows, postings: Rows, budget: int, start: int, stop: int, candidates_out: _Ids
) -> None: ...
def rerank(rows: Rows, queries: _Positions, candidates: _Ids, graph: NeighborGraph) -> None: ...
