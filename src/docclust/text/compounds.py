"""Cuts hashtags, and words that were broken at a line's end, into the words that they stand for."""

import string
from collections.abc import Callable, Set
from itertools import compress

from docclust._base.types import Array
from docclust._core.text.strings import Strings, pack
from docclust.text.listed_words import english_function_words

# A longer hashtag is not segmented, since the work grows with the square of its length.
_MAX_HASHTAG = 40
# Nearly any string can be made of shorter words than this, so only function words may be shorter.
_MIN_PART = 3


def split_compounds(compounds: list[str], is_known: Callable[[Strings], Array]) -> list[list[str]]:
    """The words of each of "#climatechange", "infla-tion" and the like.

    A compound is one word if that word is known. Else it is several, if those are known. Else it is one.
    """
    if not compounds:
        return []
    stop_words = english_function_words()

    def known_among(words: list[str]) -> set[str]:
        return set(compress(words, is_known(pack(words)).tolist()))

    joined = [compound.lstrip("#").replace("-", "") for compound in compounds]
    parts = [[word] for word in joined]
    whole = known_among(joined)
    unknown = [at for at, word in enumerate(joined) if word not in whole]
    known = known_among(list({part for at in unknown for part in _possible_parts(compounds[at])}))
    for at in unknown:
        compound = compounds[at]
        if not compound.startswith("#"):
            halves = compound.split("-")
            if all(half in known or half in stop_words for half in halves):
                parts[at] = halves
        elif "_" in compound:
            parts[at] = joined[at].split("_")
        elif _is_segmented(compound):
            parts[at] = _segment(joined[at], known, stop_words) or parts[at]
    return parts


def _is_segmented(hashtag: str) -> bool:
    return len(hashtag) <= _MAX_HASHTAG and hashtag[1:].rstrip(string.digits).isalpha()


def _possible_parts(compound: str) -> list[str]:
    if not compound.startswith("#"):
        return compound.split("-")
    size = len(compound) if _is_segmented(compound) else 0
    return [compound[start:stop] for start in range(1, size) for stop in range(start + _MIN_PART, size + 1)]


def _segment(text: str, known: Set[str], stop_words: Set[str]) -> list[str]:
    """Word segmentation into the fewest words, by dynamic programming; none if two are not content words."""
    best: dict[int, list[str]] = {0: []}
    for stop in range(1, len(text) + 1):
        options = [
            [*words, text[start:stop]]
            for start, words in best.items()
            if text[start:stop] in known or text[start:stop] in stop_words
        ]
        if options:
            best[stop] = min(options, key=len)
    words = best.get(len(text), [])
    return words if sum(word not in stop_words for word in words) >= 2 else []
