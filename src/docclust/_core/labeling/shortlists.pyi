import numpy as np
from numpy.typing import NDArray

from docclust._core.labeling.glossary import Glossary
from docclust._core.sparse.rows import Rows

def shortlist(
    counts: Rows,
    glossary: Glossary,
    members: NDArray[np.int64],
    bounds: NDArray[np.int64],
    clusters: NDArray[np.int64],
    listed_out: NDArray[np.int32],
    inside_out: NDArray[np.int32],
    barred_out: NDArray[np.uint64],
) -> None: ...
def choose_readings(
    counts: Rows,
    members: NDArray[np.int64],
    bounds: NDArray[np.int64],
    clusters: NDArray[np.int64],
    listed: NDArray[np.int32],
) -> tuple[NDArray[np.int64], NDArray[np.int64]]: ...
