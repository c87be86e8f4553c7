"""The hashed three-word shingles of documents, in which every word and sign counts."""

import unicodedata
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.types import Array, Positions
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.scanner import Scanner
from docclust._core.text.shingles import hash_shingles, hash_strings, hash_words, table_entry
from docclust._core.text.strings import Strings, pack
from docclust.text import characters
from docclust.text.orthography import fold_word

# The scanner's table, in which the characters of scripts without spaces are separators. The scanner then
# skips them, as it does lone letters, lone digits and emoji, and each counts as a word of its own.
_SCANNER_TABLE = np.zeros(0x110000, np.uint64)
# The hash of each character as a word of its own, or else its kind; 0 until it is first met.
_CHARACTER_HASHES = np.zeros(0x110000, np.uint64)
# The hyphens, the figure and en dashes, and the minus sign, which people type for one another.
_AS_HYPHEN = str.maketrans(dict.fromkeys("\u2010\u2012\u2013\u2212", "-"))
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
        # The words that must be folded in Python, and their hashes once they are.
        self._lexicon = Lexicon()
        self._folded_hashes: Array = np.empty(0, np.uint64)
        self._buffers: Array = np.empty((2, 0), np.uint64)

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
            self._lexicon, self._folded_hashes = Lexicon(_MAX_WORDS), self._folded_hashes[:0]
        if self._buffers.shape[1] <= len(texts.data):
            self._buffers = np.empty((2, len(texts.data) + 1), np.uint64)
        token_hashes, word_hashes = self._buffers
        scanner = Scanner(self._lexicon, _SCANNER_TABLE, _look_up_kind)
        tokens, offsets, unnormalized, spans = scanner.scan(texts, True, token_hashes)
        if len(unnormalized):
            new_words = self._lexicon.strings(len(self._folded_hashes)).tolist()
            self._folded_hashes = np.concatenate([self._folded_hashes, _hash_folded(new_words)])
            token_hashes[unnormalized] = self._folded_hashes[tokens[unnormalized]]
        indptr = hash_words(
            texts, token_hashes, offsets, spans, _CHARACTER_HASHES, _look_up_hash, word_hashes
        )
        return word_hashes, indptr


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
        return
    normal = unicodedata.normalize("NFKC", character)[0].translate(_AS_HYPHEN)
    is_space = category[0] == "Z" or category in ("Cc", "Cf")
    is_sign = (category == "Sm" and normal != "|") or normal in "%‰"
    _CHARACTER_HASHES[code_point] = table_entry(ord(normal), is_space, is_sign)
