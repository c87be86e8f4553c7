"""Lists of function words, one text file per language."""

import functools
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeAlias

from docclust._core.text.strings import Strings, pack
from docclust.text.characters import fold
from docclust.text.documents import as_tokens
from docclust.text.orthography import normalize, with_dots

StopWords: TypeAlias = str | Iterable[str] | None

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


def packed_stop_words(stop_words: StopWords) -> Strings:
    """Validate the parameter. A user's words are listed both as given, to match ready tokens, and folded."""
    if isinstance(stop_words, str):
        return function_words(stop_words)
    if isinstance(stop_words, Iterator):
        raise TypeError("stop_words is read at every call, so it cannot be an iterator; pass a list.")
    return _with_folded(() if stop_words is None else tuple(as_tokens(stop_words, "stop_words")))


@functools.lru_cache(maxsize=8)
def _with_folded(words: tuple[str, ...]) -> Strings:
    return pack([*words, *map(fold, words)])


@functools.lru_cache(maxsize=8)
def with_normal_forms(stop_words: Strings) -> Strings:
    """The words, and also the spellings that the script rules give them."""
    words = stop_words.tolist()
    normal = [normalize(word) for word in words if not word.isascii()]
    return pack([*words, *normal, *map(with_dots, normal)])
