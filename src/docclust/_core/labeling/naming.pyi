import numpy as np
from numpy.typing import NDArray

from docclust._core.labeling.glossary import Glossary
from docclust._core.sparse.rows import Rows

def choose_names(
    counts: Rows,
    glossary: Glossary,
    members: NDArray[np.int64],
    bounds: NDArray[np.int64],
    clusters: NDArray[np.int64],
    listed: NDArray[np.int32],
    inside: NDArray[np.int32],
    runs: NDArray[np.int32],
    shares: NDArray[np.float32],
    refused: int = 0,
) -> tuple[NDArray[np.int32], NDArray[np.float64]]: ...
