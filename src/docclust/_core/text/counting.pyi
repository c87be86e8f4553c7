import numpy as np
from numpy.typing import NDArray

from docclust._core.sparse.rows import Rows
from docclust._core.text.lexicon import Lexicon

_Ids = NDArray[np.int32]
_Offsets = NDArray[np.int64]

NO_CONTENT: int
FIRST_COMPOUND: int

def translate(new_ids: _Ids, tokens: _Ids, offsets: _Offsets) -> None: ...
def ngrams(
    terms: Lexicon, tokens: _Ids, offsets: _Offsets, min_n: int, max_n: int
) -> tuple[_Ids, _Offsets]: ...
def count(
    tokens: _Ids, offsets: _Offsets, frequencies: _Ids, data_out: NDArray[np.float32], indices_out: _Ids
) -> None: ...
def to_terms(
    tokens: _Ids,
    offsets: _Offsets,
    negations: _Offsets,
    languages: NDArray[np.uint32],
    stop_languages: NDArray[np.uint32],
    negator_languages: NDArray[np.uint32],
    term_of_word: _Ids,
    negation_of_term: _Ids,
    part_offsets: _Offsets,
    part_terms: _Ids,
) -> tuple[_Ids, _Offsets, _Ids]: ...
def uncounted(counts: Rows, lengths: _Ids, start: int, stop: int, excess_out: _Ids) -> None: ...
