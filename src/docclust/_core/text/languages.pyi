import numpy as np
from numpy.typing import NDArray

_Masks = NDArray[np.uint32]

def identify(
    tokens: NDArray[np.int32],
    offsets: NDArray[np.int64],
    lists: _Masks,
    weights: NDArray[np.uint8],
    english_leads: NDArray[np.int8],
    hesitations: NDArray[np.uint8],
) -> tuple[_Masks, NDArray[np.bool_], NDArray[np.bool_]]: ...
def count_words(
    tokens: NDArray[np.int32],
    offsets: NDArray[np.int64],
    certain: _Masks,
    possible: _Masks,
    first_document: int,
    table: NDArray[np.uint32],
) -> None: ...
