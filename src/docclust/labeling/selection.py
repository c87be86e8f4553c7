"""Chooses a few of each group's candidates as its name, so that no two names are alike."""

import functools
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from docclust._base.types import Array
from docclust._core.labeling.ranking import MIN_PART_SHARE, Selection
from docclust.labeling.candidates import Candidate, Candidates
from docclust.labeling.wording import word_name
from docclust.labeling.words import count_words, repeats, stutters, word_class

# A name has at most this many words, apart from function words.
MAX_WORDS = 4


class Name(NamedTuple):
    text: str
    entries: int  # a bit for each term that it shows, counted from its group's first entry in the table


class TakenNames:
    """The names that are in use, starting with these."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._last_numbers = dict.fromkeys(map(_identity, names), 1)

    def claim(self, name: str) -> bool:
        """Take the name, unless one like it is in use."""
        identity = _identity(name)
        is_free = identity not in self._last_numbers
        if is_free:
            self._last_numbers[identity] = 1
        return is_free

    def claim_numbered(self, name: str) -> str:
        """Take a name that is in use with its next free number."""
        identity = _identity(name)
        while True:
            self._last_numbers[identity] += 1
            if self.claim(numbered := f"{name} ({self._last_numbers[identity]})"):
                return numbered


def choose_names(
    candidates: Candidates, sizes: Array, taken: TakenNames, max_parts: int = MAX_WORDS
) -> list[Name]:
    """Claim a name for each group; `sizes` has their numbers of members.

    Of two groups that want one name, the larger has it, or the first on a tie. The other takes a further
    part, or else a number.
    """
    names = {}
    for group in np.argsort(-sizes, kind="stable").tolist():
        parts = _choose_parts(candidates, group, sizes.item(group), max_parts)
        text = word_name(parts, candidates.phrases)
        if not taken.claim(text):
            for variant in _variants(parts, candidates, group, max_parts):
                if taken.claim(varied := word_name(variant, candidates.phrases)):
                    text, parts = varied, variant
                    break
            else:
                text = taken.claim_numbered(text)
        entries = 0
        for part in parts:
            entries |= part.entries
        names[group] = Name(text, entries)
    return [names[group] for group in range(len(sizes))]


def _choose_parts(candidates: Candidates, group: int, size: int, max_parts: int) -> list[Candidate]:
    """Take the candidates that `Selection` offers while there is room, unless they repeat a word."""
    selection = Selection(candidates.ranking, group, size)
    parts: list[Candidate] = []
    room = MAX_WORDS
    while room > 0 and len(parts) < max_parts and (number := selection.offer()) >= 0:
        option = candidates[number]
        if _fits(option, parts, room):
            selection.take(number)
            parts.append(option)
            room -= count_words(option.text)
    return parts


def _fits(option: Candidate, parts: list[Candidate], room: int) -> bool:
    """Whether the option says no word twice or again. Unless it is the first, it has at most `room` words."""
    if parts and count_words(option.text) > room:
        return False
    for part in parts:
        if option.entries & part.entries or repeats(option.text, part.text):
            return False
    return not stutters(option.text)


def _variants(
    parts: list[Candidate], candidates: Candidates, group: int, max_parts: int
) -> Iterator[list[Candidate]]:
    """The name with one more part, then with another part in place of its last, then without its last."""
    options = [option for option in candidates.of(group) if option.share >= MIN_PART_SHARE]
    for kept in (parts[: max_parts - 1], parts[:-1]):
        room = MAX_WORDS - sum(count_words(part.text) for part in kept)
        yield from ([*kept, option] for option in options if _fits(option, kept, room))
    if len(parts) > 1:
        yield parts[:-1]


def _identity(name: str) -> frozenset[str]:
    """Names that differ only in case, in the order of their words or in joining words are the same name."""
    return frozenset(name.casefold().replace(",", " ").split()) - _joining_words()


@functools.cache
def _joining_words() -> frozenset[str]:
    return word_class("connectives") | word_class("copulas")
