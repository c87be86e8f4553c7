"""Cuts hashtags, and words that were broken at a line's end, into the words that they stand for."""

import functools
import string
from collections.abc import Callable, Set
from itertools import chain, compress, pairwise
from typing import NamedTuple

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.types import Array, Positions
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings, pack
from docclust.text.listed_words import english_function_words
from docclust.text.stop_words import function_words
from docclust.text.vocabulary import concatenate

# A longer hashtag is not segmented, since the work grows with the square of its length.
_MAX_HASHTAG = 40
# Nearly any string can be made of shorter words than this, so only function words may be shorter.
_MIN_PART = 3


class Parts(NamedTuple):
    """Compound i stands for the words offsets[i]:offsets[i + 1]."""

    words: Strings
    offsets: Positions

    def tolist(self) -> list[list[str]]:
        words = self.words.tolist()
        return [words[start:stop] for start, stop in pairwise(self.offsets.tolist())]


def split_compounds(compounds: Strings, is_known: Callable[[Strings], Array]) -> Parts:
    """The words of each of "#climatechange", "infla-tion" and the like.

    A compound is one word if that word is known. Else it is several, if those are known. Else it is one.
    """
    if not len(compounds):
        return Parts(compounds, np.zeros(1, np.int64))
    is_hashtag = compounds.data[compounds.offsets[:-1]] == ord("#")
    if not is_hashtag.any():
        return _split_broken(compounds, is_known)
    hashtags, others = np.flatnonzero(is_hashtag), np.flatnonzero(~is_hashtag)
    segments = _split_hashtags(compounds.take(hashtags).tolist(), is_known)
    halves = split_compounds(compounds.take(others), is_known)
    owners = np.append(hashtags.repeat(list(map(len, segments))), others.repeat(np.diff(halves.offsets)))
    words = concatenate(pack(list(chain.from_iterable(segments))), halves.words)
    return Parts(words.take(np.argsort(owners, kind="stable")), offsets_of(np.bincount(owners)))


def _split_broken(compounds: Strings, is_known: Callable[[Strings], Array]) -> Parts:
    """Without their hyphens, the same bytes are cut once into whole words and once into halves."""
    data = compounds.data[compounds.offsets[0] : compounds.offsets[-1]]
    offsets = compounds.offsets - compounds.offsets[0]
    is_hyphen = data == ord("-")
    hyphens = np.flatnonzero(is_hyphen)
    hyphens_before = hyphens.searchsorted(offsets)
    joined = Strings(data[~is_hyphen], offsets - hyphens_before)
    cuts = hyphens - np.arange(len(hyphens))
    halves = Strings(joined.data, np.sort(np.append(joined.offsets, cuts)))
    is_word = is_known(halves) | (_function_words().ids(halves) >= 0)
    first_halves = np.arange(len(compounds)) + hyphens_before[:-1]
    is_split = np.logical_and.reduceat(is_word, first_halves) & ~is_known(joined)
    n_hyphens = np.diff(hyphens_before)
    words = Strings(joined.data, np.sort(np.append(joined.offsets, cuts[is_split.repeat(n_hyphens)])))
    return Parts(words, offsets_of(np.where(is_split, 1 + n_hyphens, 1)))


def _split_hashtags(hashtags: list[str], is_known: Callable[[Strings], Array]) -> list[list[str]]:
    def known_among(words: list[str]) -> set[str]:
        return set(compress(words, is_known(pack(words)).tolist()))

    joined = [hashtag.lstrip("#").replace("-", "") for hashtag in hashtags]
    parts = [[word] for word in joined]
    whole = known_among(joined)
    unknown = [at for at, word in enumerate(joined) if word not in whole]
    known = known_among(list({part for at in unknown for part in _possible_parts(hashtags[at])}))
    for at in unknown:
        if "_" in hashtags[at]:
            parts[at] = joined[at].split("_")
        elif _is_segmented(hashtags[at]):
            parts[at] = _segment(joined[at], known, english_function_words()) or parts[at]
    return parts


@functools.cache
def _function_words() -> Lexicon:
    lexicon = Lexicon()
    lexicon.ids(function_words("english"), add=True)
    return lexicon


def _is_segmented(hashtag: str) -> bool:
    return len(hashtag) <= _MAX_HASHTAG and hashtag[1:].rstrip(string.digits).isalpha()


def _possible_parts(hashtag: str) -> list[str]:
    size = len(hashtag) if _is_segmented(hashtag) else 0
    return [hashtag[start:stop] for start in range(1, size) for stop in range(start + _MIN_PART, size + 1)]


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
