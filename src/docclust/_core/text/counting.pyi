import numpy as np
from numpy.typing import NDArray

from docclust._core.text.lexicon import Lexicon

_Ids = NDArray[np.int32]
_Offsets = NDArray[np.int64]

NO_TOKEN: int

def translate(new_ids: _Ids, tokens: _Ids, offsets: _Offsets) -> None: ...
def ngrams(
    terms: Lexicon, tokens: _Ids, offsets: _Offsets, min_n: int, max_n: int
) -> tuple[_Ids, _Offsets]: ...
def content_lengths(
    tokens: _Ids,
    offsets: _Offsets,
    languages: NDArray[np.uint32],
    stop_languages: NDArray[np.uint32],
    is_word: NDArray[np.uint8],
) -> _Ids: ...
def count(
    tokens: _Ids, offsets: _Offsets, frequencies: _Ids, data_out: NDArray[np.float32], indices_out: _Ids
) -> None: ...
def to_terms(
    tokens: _Ids,
    offsets: _Offsets,
    languages: NDArray[np.uint32],
    stop_languages: NDArray[np.uint32],
    term_of_word: _Ids,
    part_offsets: _Offsets,
    part_terms: _Ids,
) -> tuple[_Ids, _Offsets]: ...
