"""The English function words that are terms in some collections: names such as "IT", and light words."""

import numpy as np

from docclust._base.types import Array, Labels, Positions
from docclust._core.text.conflation import ASCII
from docclust._core.text.strings import pack
from docclust.text.listed_words import (
    ENGLISH,
    INITIAL,
    TITLE,
    UPPER,
    cased_variants,
    cased_words,
    listed_words,
)
from docclust.text.non_answers import YES_SHARE
from docclust.text.token_streams import WordStatistics

# Light words are kept where a text has at most this many tokens on average,
_SHORT_TEXT = 20
# and at least this many words recur, so that the IDF of a light word is far below that of a subject.
_VARIED_WORDS = 500
# Answers to a closed question have at most this many tokens on average.
_SHORT_ANSWER = 3
# A function word with capitals of its own is a name if it has them in this share of its documents.
_NAME_SHARE = 0.1
# It is that name in small letters too, if it has capitals more than this many times as often.
_ALWAYS_NAME_RATIO = 2


def light_words_of(statistics: WordStatistics) -> Labels:
    """The ids of the function words that the collection needs, if its texts are short.

    Answers to a closed question need "yes" and "no". Many varied texts need the light words.
    """
    n_documents, listed = statistics.n_by_languages.total(), listed_words()
    if statistics.n_tokens <= _SHORT_ANSWER * n_documents:
        yes = listed.lexicon.ids(pack(["yes"]))
        spellings = np.append(yes, listed.variants[yes])
        if statistics.frequencies[spellings].sum() >= YES_SHARE * max(n_documents, 1):
            return np.append(yes, listed.lexicon.ids(pack(["no"])))
    is_short = statistics.n_tokens <= _SHORT_TEXT * n_documents
    is_varied = np.count_nonzero(statistics.frequencies[statistics.kinds == ASCII] > 1) >= _VARIED_WORDS
    return listed.light_words if is_short and is_varied else np.zeros(0, np.int32)


def truecase(frequencies: Array) -> Positions:
    """Truecasing (Lita and others, 2003): leave a frequency only to the variants that are names.

    One or two capitals among small letters always are, as in "vitamin A" and "the IT team". Return the ids of
    the words that are names however they are written.
    """
    listed, cased = listed_words(), cased_words()
    initial, title, upper = (listed.variants[cased, variant] for variant in (INITIAL, TITLE, UPPER))
    sizes = np.diff(listed.words.offsets)[cased]
    is_word = sizes > 1  # a letter's variants are itself and its capital
    n_initial = np.where(is_word, frequencies[initial], 0)
    n_plain = frequencies[cased] + n_initial
    is_acronym = (sizes <= 2) | (frequencies[upper] >= _NAME_SHARE * n_plain)
    is_name = ~is_word | ((frequencies[title] > 0) & (frequencies[title] >= _NAME_SHARE * n_plain))
    frequencies[cased] += np.where(is_name, 0, n_initial + frequencies[title])
    frequencies[title] = np.where(is_name, frequencies[title] + n_initial, 0)
    frequencies[upper[~is_acronym]] = 0
    frequencies[initial[is_word]] = 0
    n_names = frequencies[title] + frequencies[upper]
    return cased[is_word & (frequencies[cased] > 0) & (n_names > _ALWAYS_NAME_RATIO * frequencies[cased])]


def linked_words(light_words: Labels, names: Positions) -> tuple[Array, Array]:
    """Pairs of listed words that are one term: "Go" and "GO", "R" and "r", and "don't" and "not"."""
    listed, cased = listed_words(), cased_words()
    small = np.concatenate([names, cased[listed.variants[cased, INITIAL] == cased]])
    negators = light_words[listed.negator_languages[light_words] & ENGLISH != 0]
    pairs = [
        (listed.variants[cased, TITLE], listed.variants[cased, UPPER]),
        (small, listed.variants[small, TITLE]),
        (small, listed.variants[small, UPPER]),
        (negators.repeat(len(negators)), np.tile(negators, len(negators))),
    ]
    left, right = zip(*pairs, strict=True)
    return np.concatenate(left), np.concatenate(right)


def stop_languages_without(kept: Array) -> Array:
    """A copy of the listed words' stop languages, in which these are not English stop words."""
    stop_languages = listed_words().stop_languages.copy()
    stop_languages[kept] &= ~np.uint32(ENGLISH)
    return stop_languages


def words_to_resolve(frequencies: Array) -> Positions:
    """The words that occur, and those from which `resolve_capitals` may take their terms."""
    cased, variants = cased_words(), cased_variants()
    is_needed = frequencies > 0
    is_needed[variants[:, TITLE]] |= is_needed[variants[:, INITIAL]]
    is_needed[cased] |= is_needed[variants[:, TITLE]] | is_needed[variants[:, UPPER]]
    return is_needed.nonzero()[0]


def resolve_capitals(stopped: Labels, terms: Labels, stop_languages: Array) -> None:
    """Give the variants with capitals their terms and stop languages, in place.

    A variant that has a term is a name, unless its word is among the `stopped` ones. Any other is read as the
    word in small letters.
    """
    cased, variants = cased_words(), cased_variants()
    initial, title = variants[:, INITIAL], variants[:, TITLE]
    terms[initial] = terms[np.where(initial == cased, cased, title)]
    if len(stopped):
        terms[variants[np.isin(cased, stopped)]] = -1
    is_plain = terms[variants] < 0
    plain_variants = variants[is_plain]
    plain_words = cased[is_plain.nonzero()[0]]
    terms[plain_variants] = terms[plain_words]
    stop_languages[plain_variants] = stop_languages[plain_words]
