import numpy as np
from numpy.typing import NDArray

from docclust._core.text.strings import Strings

_Ids = NDArray[np.int32]
_Offsets = NDArray[np.int64]

FEATURES_PER_STEM: int
CONTENT: int
IGNORED: int
QUERY: int

def stem_ids(terms: Strings) -> _Ids: ...
def extract_features(
    texts: Strings, words: _Ids, offsets: _Offsets, spans: _Offsets, stems: _Ids, roles: NDArray[np.uint8]
) -> tuple[_Ids, _Offsets]: ...
