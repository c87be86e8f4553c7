"""Lists of function words, one text file per language."""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias

from docclust._core.strings import Strings, pack
from docclust.text.characters import fold
from docclust.text.documents import as_tokens

StopWords: TypeAlias = str | Iterable[str] | None


class MixedStopWords(NamedTuple):
    """The stop words of a collection in English and other languages. A saved file holds a plain tuple.

    A word that is only in `english` speaks for English, one that is only in `foreign` against it. The
    `homographs`, which are on neither list, are left out of all but the documents that English wins.
    """

    english: list[str]
    foreign: list[str]
    homographs: list[str]


_FOLDER = Path(__file__).with_name("function_words")


@functools.cache
def languages() -> tuple[str, ...]:
    return tuple(sorted(path.stem for path in _FOLDER.glob("*.txt")))


@functools.cache
def function_words(language: str) -> Strings:
    """The language's list, folded."""
    if language not in languages():
        raise ValueError(
            f"stop_words must be a list of words, None or one of {', '.join(languages())}; got {language!r}."
        )
    return pack(fold((_FOLDER / f"{language}.txt").read_text("utf-8")).split())


@functools.cache
def homographs() -> frozenset[str]:
    """The function words of other languages that English text may hold, such as "war" and "son"."""
    return frozenset(_FOLDER.with_name("homographs.txt").read_text("utf-8").split())


def mix_stop_words(foreign: list[str], extra: list[str]) -> MixedStopWords:
    """English's words beside other languages'. The user's `extra` ones go everywhere, and have no say."""
    english = function_words("english").tolist() + extra
    shared = homographs().intersection(foreign).difference(english)
    return MixedStopWords(english, [word for word in foreign if word not in shared] + extra, sorted(shared))


def as_mixed(stop_words: Any) -> MixedStopWords | None:
    """The validated lists, if the parameter is three of them."""
    if isinstance(stop_words, tuple) and [type(part) for part in stop_words] == [list] * 3:
        return MixedStopWords(*(as_tokens(part, "stop_words") for part in stop_words))
    return None


def packed_stop_words(stop_words: StopWords) -> Strings:
    """Validate the parameter. A user's words count as given, for ready tokens, and folded."""
    if isinstance(stop_words, str):
        return function_words(stop_words)
    if isinstance(stop_words, Iterator):
        raise TypeError("stop_words is read at every call, so it cannot be an iterator; pass a list.")
    words = [] if stop_words is None else as_tokens(stop_words, "stop_words")
    return pack(words + [fold(word) for word in words])
