"""The words that `cluster` knows before it reads a text: function words, negators, fillers and letters.

A set of languages is a bit mask, with the bits in the order of `language_names`.
"""

import functools
import string
from pathlib import Path
from typing import NamedTuple

import numpy as np

from docclust._base.types import Array, Labels, Positions
from docclust._core.text.conflation import classify
from docclust._core.text.filters import CASED, LETTER
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings, pack
from docclust.text.orthography import without_accents
from docclust.text.stop_words import function_words, languages, with_normal_forms

NO_WORD = 0
ENGLISH = 1
# Transcribed speech counts as one more language, which a document has beside its own.
SPEECH = 1 << 31
_EVERY_LANGUAGE = (1 << 32) - 1
# The columns of `ListedWords.variants`, which _core/text/filters.pyx explains.
INITIAL, TITLE, UPPER = range(3)

# These mean nothing in any language, and show that a document is speech.
_HESITATIONS = "um umm ummm uh uhh uhm uhuh erm hm hmm hmmm mhm mmm huh ah ahh eh ehm äh ähm euh yeah"
# These are fillers in speech, but have a meaning in writing.
_DISCOURSE_MARKERS = """
    like know mean guess right okay ok alright yep kind sort kinda sorta basically literally gonna wanna er mm
"""
# Question words and particles tell one request from another: "when" from "where", "turn on" from "turn off".
_LIGHT_WORDS = (
    "what when where which who why how many much on off up down out back over next before after again"
)
# People often type these without accents, and few of their function words then become other words.
_OPTIONAL_ACCENTS = ("french", "italian", "portuguese", "spanish")


class ListedWords(NamedTuple):
    """Every lexicon of `cluster` starts with `words`. Each array has a last entry for all other words."""

    words: Strings  # the first, NO_WORD, is empty and stands for a token that was dropped
    lexicon: Lexicon  # of those words; it is never added to
    kinds: Array  # what `classify` makes of it; this has no entry for other words
    lists: Array  # the languages whose lists of function words hold it
    evidence: Array  # the languages that it suggests: those, and English if English spells a word so
    weights: Array  # how strongly: 2 outside ASCII, 1 within, and 0 if it suggests none
    english_leads: Array  # the least that it adds to the lead of English over any other language
    stop_languages: Array  # the languages in which it is left out of texts
    negator_languages: Array
    hesitations: Array
    traits: Array  # for `TokenFilter`
    variants: Labels  # for a word with the trait CASED, the ids of its spellings with capitals
    light_words: Labels  # the ids of the English function words that requests need
    negators: dict[str, str]  # by language, its plainest negator


@functools.cache
def language_names() -> tuple[str, ...]:
    return ("english", *(name for name in languages() if name != "english"))


@functools.cache
def language_bit(name: str) -> int:
    return 1 << language_names().index(name)


@functools.cache
def english_function_words() -> frozenset[str]:
    return frozenset(function_words("english").tolist())


@functools.cache
def listed_words() -> ListedWords:
    lexicon = Lexicon(1 << 13)

    def add(words: list[str]) -> Labels:
        return lexicon.ids(pack(words), add=True)

    def add_spellings(words: list[str]) -> Labels:
        """Add the words in each form in which the reader can give them."""
        return lexicon.ids(with_normal_forms(pack(words)), add=True)

    add([""])
    letters = add(list(string.ascii_lowercase))
    listed = {name: add_spellings(function_words(name).tolist()) for name in language_names()}
    unaccented = {
        name: add([without_accents(word) for word in function_words(name).tolist()])
        for name in _OPTIONAL_ACCENTS
    }
    negator_lists = {name: words for name, *words in map(str.split, _read("negators.txt").splitlines())}
    negators = {name: add_spellings(words) for name, words in negator_lists.items()}
    hesitations, markers = add(_HESITATIONS.split()), add(_DISCOURSE_MARKERS.split())
    light_words = np.concatenate([add(_LIGHT_WORDS.split()), negators["english"]])
    homographs = add(_read("homographs.txt").split())
    # A negator negates however it is written, and "I" always has a capital.
    cased = np.setdiff1d([*letters, *listed["english"]], [*negators["english"], *add(["i"])])
    variants = add([form for word in lexicon.strings().take(cased).tolist() for form in _with_capitals(word)])

    size = len(lexicon) + 1
    lists, negator_languages = _masks(listed, size), _masks(negators, size)
    variant_table = np.zeros((size, 3), np.int32)
    variant_table[cased] = variants.reshape(-1, 3)

    evidence = lists.copy()
    evidence[homographs[lists[homographs] != 0]] |= ENGLISH
    evidence[variant_table[cased, INITIAL]] = evidence[cased]
    weights = np.array([1 if word.isascii() else 2 for word in lexicon.strings().tolist()] + [0], np.uint8)
    weights[evidence == 0] = 0
    english_leads = np.where(evidence & ENGLISH, evidence == ENGLISH, -weights.astype(np.int8)).astype(
        np.int8
    )

    stop_languages: Array = lists | _masks(unaccented, size) | negator_languages
    stop_languages[markers] |= SPEECH
    # Outside English, a lone small letter is most often an article, a preposition or a conjunction.
    stop_languages[letters] = _EVERY_LANGUAGE & ~(ENGLISH | SPEECH)
    stop_languages[[*add(["", "a", "i"]), *hesitations]] = _EVERY_LANGUAGE

    traits: Array = np.zeros(size, np.uint8)
    traits[letters] |= LETTER
    traits[cased] |= CASED
    hesitates = np.zeros(size, np.uint8)
    hesitates[hesitations] = True
    plainest = {name: words[0] for name, words in negator_lists.items()}
    masks = lists, evidence, weights, english_leads, stop_languages, negator_languages
    words = lexicon.strings()
    return ListedWords(
        words, lexicon, classify(words), *masks, hesitates, traits, variant_table, light_words, plainest
    )


@functools.cache
def cased_words() -> Positions:
    """The listed words that have variants with capitals."""
    return np.flatnonzero(listed_words().traits & CASED)


@functools.cache
def cased_variants() -> Positions:
    """For each of the `cased_words`, a row with its variants."""
    return listed_words().variants[cased_words()].astype(np.int64)


def small_letters(n_words: int) -> Labels:
    """For each of a lexicon's words, its id; for a variant with capitals, that of the word without them."""
    ids = np.arange(n_words, dtype=np.int32)
    ids[cased_variants()] = cased_words()[:, None]
    return ids


def for_words(table: Array, n_words: int) -> Array:
    """One of the tables of `ListedWords`, with an entry for each of a lexicon's words."""
    return np.concatenate([table[:-1], np.full(n_words - len(table) + 1, table[-1])])


def _with_capitals(word: str) -> tuple[str, str, str]:
    """The word's INITIAL, TITLE and UPPER variants. A letter has no INITIAL one."""
    initial = word if len(word) == 1 else "^" + word
    return initial, word.capitalize(), word.upper()


def _masks(ids_by_language: dict[str, Labels], size: int) -> Array:
    masks = np.zeros(size, np.uint32)
    for name, ids in ids_by_language.items():
        masks[ids] |= language_bit(name)
    return masks


def _read(name: str) -> str:
    return Path(__file__).with_name(name).read_text("utf-8")
