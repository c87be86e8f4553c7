"""The language of each document, from its own function words and from those of its collection."""

import functools
from collections import Counter

import numpy as np

from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._core.text.conflation import ACCENTED, ALPHABETIC, ASCII
from docclust._core.text.strings import Strings
from docclust.text.documents import Batch
from docclust.text.listed_words import ENGLISH, SPEECH, for_words, language_bit, language_names, listed_words
from docclust.text.stop_words import function_words
from docclust.text.token_streams import TokenBlock, WordStatistics, read_streams

# A collection has a language if this share of its documents suggest it,
_MIN_SHARE = 0.02
# with distinct function words of this total weight. Names such as "de Gaulle" bring only one or two.
_MIN_EVIDENCE = 3
# An ASCII word that no document of a known language holds counts this much toward English.
_UNCLAIMED_WEIGHT = 0.5
# Letters from beyond ASCII decide the language only if this share of the collection's words has one.
_MIN_FOREIGN_SHARE = 0.1
# The letters beyond ASCII of the languages, as normalised. The most widely written come first.
_ALPHABETS = {
    "spanish": "áéíñóú",
    "french": "àâçèéêëîïôùûœ",
    "german": "äöü",
    "portuguese": "àáâãçéêíóôõú",
    "turkish": "âçğıöşü",
    "italian": "àèéìòù",
    "polish": "ąćęłńóśźż",
    "swedish": "åäö",
    "danish": "åæø",
    "czech": "áčďéěíňóřšťúůýž",
    "romanian": "ăâîșşțţ",
    "hungarian": "áéíóöőúüű",
    "russian": "абвгдежзийклмнопрстуфхцчшщъыьэюя",
    "ukrainian": "абвгґдеєжзиіїйклмнопрстуфхцчшщьюя",
    "greek": "αβγδεζηθικλμνξοπρστυφχψω",
    "arabic": "ءؤئابتثجحخدذرزسشصضطظعغفقكلمنهوي",
    "persian": "ءؤئابپتثجچحخدذرزژسشصضطظعغفقكگلمنهوي",
    "hindi": "".join(map(chr, range(0x0900, 0x0980))),
}


def detect_languages(batch: Batch) -> list[str]:
    """English, and then the other languages of these documents."""
    with Runner(1) as runner:
        return _find_languages(read_streams([batch], runner).statistics)


def rank_languages(statistics: WordStatistics) -> list[str]:
    """The collection's languages, English among them. The first is taken for a document that shows none.

    Such documents are short, so their words must tell: the language whose documents' words make up most of
    the collection comes first. Where function words are too few for that, as in answers of one word, the
    letters decide.
    """
    found = _find_languages(statistics)
    claims = statistics.certain | statistics.possible & mask_of(found)
    is_listed = for_words(listed_words().lists, len(claims)) != 0
    frequencies = np.where(is_listed, 0, statistics.frequencies)
    totals = {name: float(frequencies[claims & language_bit(name) != 0].sum()) for name in found}
    unclaimed = np.flatnonzero((claims == 0) & (frequencies > 0))
    kinds = statistics.kinds[unclaimed]
    foreign = unclaimed[(kinds == ACCENTED) | (kinds == ALPHABETIC)]
    n_foreign = frequencies[foreign].sum()
    if n_foreign > max(*totals.values(), _MIN_FOREIGN_SHARE * frequencies.sum()) and not statistics.tokenized:
        name = _language_of_letters(statistics.words.strings().take(foreign), found)
        totals[name] = totals.get(name, 0) + frequencies[unclaimed].sum()
    else:
        totals["english"] += _UNCLAIMED_WEIGHT * frequencies[unclaimed[kinds == ASCII]].sum()
    return sorted(totals, key=lambda name: -totals[name])


def mask_of(names: list[str]) -> int:
    return sum(map(language_bit, names))


def stop_lists(block: TokenBlock, ranking: list[str]) -> Array:
    """For each document, the languages whose stop words it loses: its own, and those that cannot clash."""
    languages = np.full(len(block.languages), language_bit(ranking[0]), np.uint32)
    for bit in map(language_bit, reversed(ranking)):
        languages[block.languages & bit != 0] = bit
    languages[block.certain] = block.languages[block.certain]
    languages[languages & _other_scripts() != 0] |= ENGLISH
    languages[block.spoken] |= SPEECH
    return languages


def _find_languages(statistics: WordStatistics) -> list[str]:
    """Greedy set cover: a language is chosen only for documents that those before it do not explain.

    So none brings its relatives, which share many of its function words.
    """
    listed = listed_words()
    n_listed = len(listed.words)
    used_in = (statistics.certain | statistics.possible)[:n_listed] & listed.evidence[:n_listed]
    used_in[listed.evidence[:n_listed] & ENGLISH != 0] = 0
    used = np.flatnonzero(used_in)
    names = language_names()
    is_used = used_in[used, None] >> np.arange(len(names), dtype=np.uint32) & 1
    evidence = dict(zip(names, (listed.weights[used] @ is_used).tolist(), strict=True))
    bits = {name: language_bit(name) for name in names[1:] if evidence[name] >= _MIN_EVIDENCE}

    found = ["english"]
    left = Counter(statistics.n_by_languages)
    while bits:
        left = Counter({mask: n for mask, n in left.items() if not mask & language_bit(found[-1])})
        sizes = {name: sum(n for mask, n in left.items() if mask & bit) for name, bit in bits.items()}
        best = max(bits, key=lambda name: (sizes[name], evidence[name]))
        if sizes[best] < _MIN_SHARE * statistics.n_by_languages.total():
            break
        found.append(best)
        del bits[best]
    return found


def _language_of_letters(words: Strings, found: list[str]) -> str:
    """The language whose alphabet has the most of these words' letters; on a tie, one already `found`."""
    letters = Counter("".join(words.tolist()))
    return max(
        [*found, *_ALPHABETS], key=lambda name: sum(map(letters.__getitem__, _ALPHABETS.get(name, "")))
    )


@functools.cache
def _other_scripts() -> int:
    """The languages that are not written in Latin letters, whose texts often quote English."""
    return mask_of(
        [name for name in language_names() if not any(map(str.isascii, function_words(name).tolist()))]
    )
