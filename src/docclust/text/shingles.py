"""The hashed three-word shingles of documents, in which every word counts."""

import unicodedata
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.types import Array, Positions
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.scanner import Scanner
from docclust._core.text.shingles import hash_shingles, hash_strings, hash_words
from docclust._core.text.strings import Strings, pack
from docclust.text import characters
from docclust.text.orthography import fold_word

# The scanner's table, in which the characters of scripts without spaces are separators. The scanner then
# skips them, as it does lone letters, lone digits and emoji, and each counts as a word of its own.
_SCANNER_TABLE = np.zeros(0x110000, np.uint64)
# The hash of each character as a word of its own; 0 until it is first met.
_CHARACTER_HASHES = np.zeros(0x110000, np.uint64)
# The entry of _CHARACTER_HASHES for a space or a punctuation mark.
_NO_WORD = 1
# A lexicon with more words than this is started afresh, so that it stays in the processor's cache.
_MAX_WORDS = 1 << 15


class Shingles(NamedTuple):
    """The halves of a 64-bit hash of each shingle, with repeats, in CSR layout."""

    low: Array
    high: Array
    indptr: Positions


class Shingler:
    """Reads blocks of documents on one thread at a time, and keeps its memory from one to the next."""

    def __init__(self) -> None:
        self._lexicon = Lexicon()
        self._word_hashes: Array = np.empty(0, np.uint64)
        self._buffer: Array = np.empty(0, np.uint64)

    def shingles(self, documents: list[Any], tokenized: bool) -> Shingles:
        """Return the shingles of texts, or of lists of tokens, which are taken as they are."""
        if tokenized:
            words = hash_strings(pack(list(chain.from_iterable(documents))))
            offsets = offsets_of(np.fromiter(map(len, documents), np.int64))
        else:
            words, offsets = self._hash_texts(pack(documents))
        return Shingles(*hash_shingles(words, offsets))

    def _hash_texts(self, texts: Strings) -> tuple[Array, Positions]:
        if len(self._lexicon) > _MAX_WORDS:
            self._lexicon, self._word_hashes = Lexicon(_MAX_WORDS), self._word_hashes[:0]
        scanner = Scanner(self._lexicon, _SCANNER_TABLE, _look_up_kind)
        tokens, offsets, unnormalized, spans = scanner.scan(texts, True)
        n_known = len(self._word_hashes)
        new_words = self._lexicon.strings(n_known)
        self._word_hashes = np.concatenate([self._word_hashes, hash_strings(new_words)])
        unfolded = np.unique(tokens[unnormalized])
        unfolded = unfolded[unfolded >= n_known]
        if len(unfolded):
            self._word_hashes[unfolded] = _hash_folded(new_words.take(unfolded - n_known).tolist())
        if len(self._buffer) <= len(texts.data):
            self._buffer = np.empty(len(texts.data) + 1, np.uint64)
        indptr = hash_words(
            texts, tokens, offsets, spans, self._word_hashes, _CHARACTER_HASHES, _look_up_hash, self._buffer
        )
        return self._buffer, indptr


def _hash_folded(words: list[str]) -> Array:
    return hash_strings(pack(list(map(fold_word, words))))


def _is_unspaced(character: str) -> bool:
    return characters.is_unspaced(characters.fold(character)[0])


def _look_up_kind(code_point: int) -> None:
    source = ord(" ") if _is_unspaced(chr(code_point)) else code_point
    if characters.TABLE[source] == 0:
        characters.look_up(source)
    _SCANNER_TABLE[code_point] = characters.TABLE[source]


def _look_up_hash(code_point: int) -> None:
    character = chr(code_point)
    category = unicodedata.category(character)
    # "So" holds the emoji, and "Sc" the currency signs. Thai and its like write vowels as marks.
    if category[0] in "LN" or category in ("So", "Sc") or (category[0] == "M" and _is_unspaced(character)):
        _CHARACTER_HASHES[code_point] = _hash_folded([character])[0]
    else:
        _CHARACTER_HASHES[code_point] = _NO_WORD
