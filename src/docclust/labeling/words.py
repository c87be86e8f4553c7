"""What the namer knows about written words: which say little, and which a headline leaves out."""

import functools
import re
from enum import IntEnum
from itertools import chain, takewhile
from operator import eq
from pathlib import Path
from typing import NamedTuple

from docclust.text.characters import fold, is_unspaced
from docclust.text.listed_words import english_function_words

# The factor on the weight of a word that should name a cluster only if it is clearly the subject.
_WEAK = 0.3
# The factor on the weight of a word that should be shown only if there is no other.
LAST_RESORT = 1e-3
# The factor for one ideograph, which is most often a part of several words.
LONE_IDEOGRAPH = 0.1

# 2024, 3rd, 1990s and 50m are numbers; 3D and 0x80070005 are names.
_NUMBER = re.compile(r"[\W\d_]*\d[\W\d_]*|\d+(?:st|nd|rd|th)|\d\d+[^\W\d]{1,2}|\W?\d[\d.,:]*[ap]m")
# Hashes, serial numbers and user names switch between letters and digits, or end in a long number.
_IDENTIFIER = re.compile(r"\d[^\W\d]+\d+[^\W\d]|\d{4}")
_ENDING = re.compile(r"(?<=\w\w\w)(?:ied|ing|ian|ia|ie|ed|[aeisy])$|(?<=[а-я]{3})[аеиоуыьюяй]+[мвх]?и?$")
# Words that agree in this many characters have one stem.
_STEM_CHARACTERS = 7
# A stem of this many characters matches any longer one that starts with it.
_MIN_PREFIX = 4
# A word of this many characters is repeated by any that holds it: quake and earthquake.
_MIN_COMPOUND_PART = 5
_WORD = re.compile(r"[\w+#]+(?:'t)?")
# Grammar in Japanese and Chinese, which sticks to the word beside it since no space parts them.
_PARTICLE = "[のはがをにでともへ的了]"
_PARTICLES = re.compile(rf"^{_PARTICLE}(?=[^\Wぁ-ゟ]\w)|(?<=\w[^\Wぁ-ゟ]){_PARTICLE}+$")
_HYPHENS = str.maketrans("\u2010\u2011", "--")


class Spelling(IntEnum):
    """How a vocabulary spells its terms."""

    FOLDED = 0
    STEMMED = 1
    TRUECASED = 2  # with capitals only in names that are spelt like function words


class Word(NamedTuple):
    """A term as it is shown."""

    form: str
    fitness: float


@functools.cache
def word_class(name: str) -> frozenset[str]:
    """The words under one heading of word_classes.txt."""
    sections = Path(__file__).with_name("word_classes.txt").read_text("utf-8").split("\n[")[1:]
    bodies = dict(section.split("]\n", 1) for section in sections)
    return frozenset(re.sub(r"#.*", "", bodies[name]).split())


@functools.lru_cache(maxsize=1 << 14)
def read_term(term: str, quoted: tuple[str, bool], spelling: Spelling) -> Word:
    """Show a term as `PhraseIndex.quote` has it, or as the vocabulary does if nothing was quoted."""
    if not quoted[0] and (spelling == Spelling.STEMMED or " " in term):
        # Nobody may have written a stem, or a negation as the vocabulary spells it.
        return Word(term, 0)
    form = as_headline(*quoted) if quoted[0] else term
    if spelling == Spelling.TRUECASED and term[:1].isupper() and _can_be_name(term, form):
        # "Go" has a term of its own only if it is a name, so it keeps its capital at the start of a text.
        return Word(term if len(term) <= 2 or term.isupper() else form, 1)
    if term in english_function_words() and fold(form) != term:
        # The term is "up", though the members write "ups".
        return Word(form, 0)
    if _is_inverted(quoted[0]):
        return Word(form, 0)
    return Word(form, word_factor(form))


@functools.lru_cache(maxsize=1 << 14)
def with_ending_of(term: str, written: str) -> str:
    """Return a written word inflected as the vocabulary has it: "google" and "Googles" give "Google"."""
    n_shared = len(list(takewhile(bool, map(eq, term, written.lower()))))
    is_plain = term.isalpha() and written.isalpha() and fold(written) == written.lower()
    if is_plain and n_shared >= _MIN_PREFIX and written[1:].islower():
        return written[:n_shared] + term[n_shared:]
    return written


def _is_inverted(quoted: str) -> bool:
    """Whether a negation is that of a question, and so holds the subject: "why hasn't my card come?"."""
    negator, _, rest = fold(quoted).replace("’", "'").partition(" ")
    is_contracted = negator in word_class("negators") and negator.endswith(("n't", "nt"))
    return is_contracted and rest.partition(" ")[0] in word_class("determiners")


def _can_be_name(term: str, written: str) -> bool:
    """Whether a function word with capitals, written so, can name a cluster: "Go" can, and "The" cannot."""
    folded = fold(term)
    return folded == fold(written) and folded not in _omitted_words()


@functools.cache
def _openers() -> frozenset[str]:
    """The function words that can start a phrase."""
    return word_class("modals") | word_class("negators") | word_class("modifiers") | word_class("particles")


@functools.cache
def _omitted_words() -> frozenset[str]:
    return word_class("determiners") | word_class("omitted") | word_class("modals")


@functools.lru_cache(maxsize=1 << 14)
def word_factor(written: str) -> float:
    """How fit a term is to be shown, from 0 for never to 1.

    English function words turn up in texts of any language, and among a user's own terms.
    """
    folded = fold(written)
    words = folded.split()
    is_acronym = written.isupper() and len(written) < 4
    if not words:
        return 0
    has_signs = not folded.isalpha()
    if has_signs and (_NUMBER.fullmatch(folded) or folded.startswith("@")):
        return LAST_RESORT
    if is_acronym and folded not in _omitted_words() and folded not in word_class("negators"):
        return 1
    if len(words) > 1 and (words[0] in word_class("negators") or words[0] in word_class("modals")):
        return word_factor(words[-1])
    if words[-1] in word_class("particles") and len(words) > 1:
        return word_factor(words[0])
    if folded in ("yes", "no"):  # the answers to a closed question have no other words
        return LAST_RESORT
    if words[0] in english_function_words() or words[-1] in english_function_words():
        return 0
    if folded in word_class("vague") or folded in word_class("profane"):
        return _WEAK
    if has_signs and _IDENTIFIER.search(folded):
        return _WEAK
    if len(written) == 1 and is_unspaced(written):
        return LONE_IDEOGRAPH
    if len(written) <= 2 and written.isalpha() and written.islower():
        return _WEAK
    return 1


@functools.lru_cache(maxsize=1 << 14)
def _stems(text: str) -> frozenset[str]:
    """Crude stems of the content words, or the character bigrams of a script without spaces."""
    folded = fold(text)
    return frozenset(chain.from_iterable(map(_word_stems, _WORD.findall(folded)))) or frozenset([folded])


@functools.lru_cache(maxsize=1 << 14)
def _word_stems(word: str) -> tuple[str, ...]:
    if is_unspaced(word[-1]):
        return tuple(word[at : at + 2] for at in range(max(len(word) - 1, 1)))
    if word == "s" or word in english_function_words():
        return ()
    if not word.isalpha():
        return (word,)
    return (_ENDING.sub("", word.removesuffix("s"))[:_STEM_CHARACTERS],)


def repeats(text: str, other: str) -> bool:
    """Whether two texts have forms of one word: car and cars, Israel and Israeli, bed bug and bedbug."""
    # A name such as "Go" has no stem within a longer text.
    if (text in other or other in text) and (
        is_unspaced(text[0]) or text in other.split() or other in text.split()
    ):
        return True
    shorter, longer = sorted([_solid(text), _solid(other)], key=len)
    if len(shorter) >= _MIN_COMPOUND_PART and shorter in longer:
        return True
    other_stems = _stems(other)
    for stem in _stems(text):
        for other_stem in other_stems:
            # Comparing the first letters rules out most pairs.
            if stem[0] == other_stem[0] and _is_same_stem(stem, other_stem):
                return True
    return False


@functools.lru_cache(maxsize=1 << 14)
def _solid(text: str) -> str:
    return fold(text).replace(" ", "").replace("-", "")


def stutters(text: str) -> bool:
    """Whether a text has one word twice, as where a title runs into the text under it."""
    return " " in text and len(_stems(text)) < count_words(text)


def _is_same_stem(stem: str, other: str) -> bool:
    shorter, longer = (stem, other) if len(stem) < len(other) else (other, stem)
    return shorter == longer or (
        len(shorter) >= _MIN_PREFIX and longer.startswith(shorter) and longer.isalpha()
    )


@functools.lru_cache(maxsize=1 << 14)
def count_words(text: str) -> int:
    """The number of words that are not English function words; at least 1."""
    function_words = english_function_words()
    return len([word for word in fold(text).split() if word not in function_words]) or 1


def is_connective(function_word: str) -> bool:
    """Whether a function word, or none, can join two parts of a name, as "of" can and "you" cannot."""
    return function_word in word_class("connectives") or function_word not in english_function_words()


def copula_before(omitted: list[str], complement: str) -> str:
    """Return the copula among the words before a complement, if a headline needs it; else "".

    "Card declined" and "card not working" read well without one, but "service good" does not.
    """
    copulas = [word for word in omitted if word in word_class("copulas")]
    if not copulas:
        return ""
    head = complement.split()[0].lower()
    is_clear = head.endswith(("ed", "ing", "en")) or head in english_function_words()
    return "" if is_clear or head in word_class("negators") else copulas[0]


@functools.lru_cache(maxsize=1 << 14)
def as_headline(quoted: str, is_lowerable: bool) -> str:
    """Return quoted words as a headline has them: "Card has not arrived" gives "card not arrived".

    `is_lowerable` says that the first word's capital, if it has one, is due to the start of a sentence.
    """
    if not quoted.isascii():
        quoted = _PARTICLES.sub("", quoted.translate(_HYPHENS))
    if not is_lowerable and quoted.isalnum():
        return quoted
    words = quoted.split()
    if (
        (is_lowerable or (len(words) > 1 and words[0].lower() in _openers()))
        and _is_capitalized(words[0])
        and not any(map(_is_capitalized, words[1:]))
    ):
        words[0] = words[0].lower()
    if len(words) > 2 and not _is_capitalized(words[-1]):
        words = _without_omitted(words)
    return " ".join(words)


def _without_omitted(words: list[str]) -> list[str]:
    """The first and the last word always stay."""
    kept, omitted = words[:1], []
    for word in words[1:-1]:
        is_main_verb = word in word_class("infinitives") and kept[-1].lower() in word_class("negators")
        if word.lower() in _omitted_words() and not is_main_verb:
            omitted.append(word)
        else:
            kept += [copula_before(omitted, word), word]
            omitted = []
    return list(filter(None, [*kept, copula_before(omitted, words[-1]), words[-1]]))


def _is_capitalized(word: str) -> bool:
    """Paris is; NASA, iPhone, McDonald and X-ray are not."""
    return word[0].isupper() and word[1:2].isalpha() and word[1:].islower()
