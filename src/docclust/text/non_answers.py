"""Finds the texts that say nothing: "n/a", "no comment", "-".

Statistics alone cannot tell a non-answer from a popular short answer. So a text must match a line of
non_answers.txt, or hold one of its words about answering and behave as a form's filler does.
"""

import functools
import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np

from docclust._base.types import Array, Positions
from docclust._core.text.passages import hash_words, made_of
from docclust._core.text.strings import Strings, pack
from docclust.persistence import Field, State
from docclust.text.characters import is_unspaced
from docclust.text.passages import min_support
from docclust.text.vocabulary import blanked

_PATTERNS = Path(__file__).with_name("non_answers.txt")
# The share of the texts that must be copies of a non-answer that is not listed.
_FILLER_SHARE = 0.01
# Such a non-answer has at most this many characters.
_LONGEST_FILLER = 60
# It is told by the words that the other texts lack, so at least this many must be no copies.
_MIN_ORIGINALS = 50
# Where this share of the texts say "yes", the question was a closed one, and "no" answers it.
YES_SHARE = 0.1


def _no_hashes() -> Array:
    return np.zeros(0, np.uint64)


@dataclass(frozen=True, eq=False)
class NonAnswers:
    """The listed non-answers, and a collection's own: the sorted hashes of their words, and of each whole."""

    word_keys: Array = field(default_factory=_no_hashes)
    text_keys: Array = field(default_factory=_no_hashes)
    no_is_answer: bool = False

    def find(self, texts: Strings) -> Positions:
        """The positions of the texts that say nothing, blank ones too."""
        word_keys = _listed().word_keys
        if len(self.word_keys):
            word_keys = np.union1d(word_keys, self.word_keys)
        suspects = np.flatnonzero(made_of(texts, word_keys))
        if not len(suspects):
            return suspects
        own, spelled = set(self.text_keys.tolist()), texts.take(suspects).tolist()

        def says_nothing(words: list[str]) -> bool:
            if self.no_is_answer and words == ["no"]:
                return False
            return _is_listed(words) or _hash(words) in own

        verdicts = {text: says_nothing(_words(text)) for text in set(spelled)}
        return suspects[[verdicts[text] for text in spelled]]

    def blank(self, texts: Strings) -> Strings:
        """Return the texts with the non-answers made empty, or the input itself if there are none."""
        docs = self.find(texts)
        if (texts.offsets[docs] == texts.offsets[docs + 1]).all():
            return texts
        is_kept = np.ones(len(texts), bool)
        is_kept[docs] = False
        return blanked(texts, is_kept)

    def to_state(self) -> State:
        return {"word_keys": self.word_keys, "text_keys": self.text_keys, "no_is_answer": self.no_is_answer}

    @classmethod
    def from_state(cls, saved: Field) -> "NonAnswers":
        words, texts = (saved[name].array("uint64", ascending=True) for name in ("word_keys", "text_keys"))
        return cls(words, texts, "no_is_answer" in saved.names() and saved["no_is_answer"].flag())


def learn_non_answers(copies: Counter[str]) -> NonAnswers:
    """Find the fillers among free texts, given how many copies of each text there are.

    A filler, such as "Respondent left no comment", is short, often repeated exactly, and has a word about
    answering. A popular real answer would have variants, but no other text has a filler's other words.
    """
    n_documents, listed = copies.total(), _listed()
    needed = min_support(n_documents, _FILLER_SHARE)
    popular = [text for text, count in copies.items() if count >= needed and len(text) <= _LONGEST_FILLER]
    n_yes = sum(copies[text] for text in popular if _words(text) == ["yes"])
    if n_yes >= YES_SHARE * n_documents:
        return NonAnswers(no_is_answer=True)
    suspects = [
        text for text in popular if not _is_listed(words := _words(text)) and listed.cues.intersection(words)
    ]
    if not suspects:
        return NonAnswers()
    originals = [text for text, count in copies.items() if count == 1]
    if len(originals) < max(_MIN_ORIGINALS, n_documents / 4):
        return NonAnswers()
    others = _fold("\n".join(originals))
    fillers = [
        text
        for text in suspects
        if not any(_occurs(word, others) for word in set(_words(text)) - listed.vocabulary)
    ]
    text_keys = np.unique(np.array([_hash(_words(text)) for text in fillers], np.uint64))
    return NonAnswers(hash_words(pack(fillers)), text_keys)


class _Listed(NamedTuple):
    """non_answers.txt. `patterns` holds each line's required groups, and all its words."""

    patterns: list[tuple[list[frozenset[str]], frozenset[str]]]
    vocabulary: frozenset[str]
    cues: frozenset[str]  # the words about answering
    word_keys: Array  # of every spelling of the vocabulary
    word: re.Pattern[str]  # matches the next word, in a script without spaces too


@functools.cache
def _listed() -> _Listed:
    lines = [line for line in _PATTERNS.read_text("utf-8").splitlines() if line and not line.startswith("#")]
    groups = [[frozenset(_fold(group).split()) for group in line.split("|")] for line in lines]
    patterns = [(line[:-1], frozenset().union(*line)) for line in groups]
    vocabulary = frozenset().union(*(words for _, words in patterns))
    cues = frozenset(word for line in groups if len(line) == 3 for word in line[1] if not _is_short(word))
    written = " ".join(lines)
    spellings = [
        form(text) for text in (written, _fold(written)) for form in (str.lower, str.title, str.upper)
    ]
    unspaced = sorted((word for word in vocabulary if is_unspaced(word[0])), key=len, reverse=True)
    word = re.compile("|".join([*unspaced, r"\S+"]))
    return _Listed(patterns, vocabulary, cues, hash_words(pack(spellings)), word)


def _is_short(word: str) -> bool:
    """A short word of one language is too often a different word of another."""
    return len(word.encode()) < 6


def _fold(text: str) -> str:
    """The text without case, accents or apostrophes."""
    decomposed = unicodedata.normalize("NFKD", text.casefold())
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f'’`´]", "", decomposed))


def _words(text: str) -> list[str]:
    """The folded words. Punctuation parts them, but an emoji is a word."""
    spaced = "".join(" " if _is_punctuation(character) else character for character in _fold(text))
    return _listed().word.findall(spaced)


def _is_punctuation(character: str) -> bool:
    return not character.isalnum() if character.isascii() else unicodedata.category(character)[0] in "PC"


def _is_listed(words: Sequence[str]) -> bool:
    distinct = set(words)
    return not words or any(
        distinct <= allowed and all(distinct & group for group in required)
        for required, allowed in _listed().patterns
    )


def _occurs(word: str, text: str) -> bool:
    return word in text if is_unspaced(word[0]) else re.search(rf"\b{re.escape(word)}", text) is not None


def _hash(words: Sequence[str]) -> int:
    spelled = " ".join(words).encode("utf-8", "surrogatepass")
    return int.from_bytes(hashlib.blake2b(spelled, digest_size=8).digest(), "little")
