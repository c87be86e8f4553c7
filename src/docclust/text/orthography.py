"""Spellings that are the same word by the rules of their own script."""

import re

from docclust.text.characters import LETTER_VARIANTS, fold, without_marks

_ACCENTS = {
    **without_marks(0x00C0, 0x024F),
    **without_marks(0x1E00, 0x1EFF),
    **dict(zip(map(ord, "ıøłđœæ"), ["i", "o", "l", "d", "oe", "ae"], strict=True)),
}
# Hebrew points, Arabic vowel signs, and stress marks on Greek or Cyrillic letters.
_OPTIONAL_MARKS = re.compile(
    "[\u0591-\u05c7\u0610-\u061a\u064b-\u065f\u0670\u06d6-\u06dc\u06df-\u06e4\u06e7\u06e8\u06ea-\u06ed]+"
    "|(?<=[\u0370-\u04ff])[\u0300-\u036f]+"
)
_TURKISH_ENDING = re.compile(
    """
    (l[ıiuü]k? | s[ıiuü]z | [cç][ıiuü] | [ıiuü]?nc[ıiuü])?                  # derivation
    (l[ae]r)?                                                             # plural
    (s?[ıiuü] | [ıiuü]?[mn]([ıiuü]z)?)?                                   # possession
    ([ny]?[aeıiuü] | n?[dt][ae](n|ki(ler)?)? | n?[ıiuü]n(ki)? | y?l[ae] | n?[cç][ae])?  # case
    (y?[dt][ıiuü][rmk]? | y[ıiuü][mz] | y?m[ıiuü]ş | y?ken | y?s[ae])?    # copula
    """,
    re.VERBOSE,
)
# Korean particles, by whether the syllable before them ends in a consonant or in a vowel.
_AFTER_EITHER = (
    "에서",
    "에게",
    "한테",
    "부터",
    "까지",
    "보다",
    "처럼",
    "마다",
    "에",
    "의",
    "도",
    "만",
    "들",
    "로",
)
_AFTER_CONSONANT = ("으로", "이랑", "이나", "입니다", "이에요", "이", "은", "을", "과", *_AFTER_EITHER)
_AFTER_VOWEL = ("입니다", "예요", "랑", "가", "는", "를", "와", *_AFTER_EITHER)
# Only these follow a noun of one syllable, since the others end many nouns of two: 결과, 휴가, 속도.
_AFTER_ONE_SYLLABLE = {"에서", "에", "으로", "이", "은", "을", "는", "를"}
# Common nouns that end as a particle does. A word that ends in one of them is left whole.
_PROTECTED_NOUNS = """
    고양이 호랑이 원숭이 거북이 어린이 젊은이 손잡이 걸이 놀이 길이 높이 넓이 깊이
    도로 경로 통로 결과 효과 성과 평가 증가 추가 휴가 국가 전문가 문의 회의 주의 불만
    속도 온도 습도 제도 만족도 신뢰도 인지도 난이도 해상도 한반도 제주도 경기도 강원도
"""
_PROTECTED_ENDINGS = tuple(_PROTECTED_NOUNS.split())
_FIRST_SYLLABLE, _LAST_SYLLABLE = "가", "힣"
# Syllables come in runs of this many, of which the first has no final consonant.
_FINALS = 28


def fold_word(word: str) -> str:
    """A word of the scanner's without the script rules, as models saved by version 0.2 read it."""
    return fold(word.removeprefix("'"))


def normalize(word: str) -> str:
    """The one spelling of a word of the scanner's; empty if it is only a Turkish ending.

    The dotless ı stays, since Turkish stemming needs it.
    """
    word = fold(word)
    if word.startswith("'"):
        word = "" if _TURKISH_ENDING.fullmatch(word, 1) else word[1:]
    while not word.isascii():
        plain = _without_particle(_OPTIONAL_MARKS.sub("", word).translate(LETTER_VARIANTS))
        if plain == word:
            break
        word = fold(plain)
    return word


def with_dots(word: str) -> str:
    """The capital of the Turkish ı is I, which folds to i, so the two small letters must be one too."""
    return fold(word.replace("ı", "i")) if "ı" in word else word


def normal_term(word: str) -> str:
    """The term of a word that is not stemmed."""
    return with_dots(normalize(word))


def without_accents(word: str) -> str:
    """A folded word as it is typed on a keyboard that has only ASCII's Latin letters."""
    return word.translate(_ACCENTS)


def _without_particle(word: str) -> str:
    if not word or not _FIRST_SYLLABLE <= word[-1] <= _LAST_SYLLABLE or word.endswith(_PROTECTED_ENDINGS):
        return word
    for size in (3, 2, 1):
        noun, particle = word[:-size], word[-size:]
        if not noun or (len(noun) == 1 and particle not in _AFTER_ONE_SYLLABLE):
            continue
        if noun[-1] < _FIRST_SYLLABLE:  # a foreign word or a number
            allowed: tuple[str, ...] = _AFTER_CONSONANT + _AFTER_VOWEL
        else:
            allowed = _AFTER_CONSONANT if (ord(noun[-1]) - ord(_FIRST_SYLLABLE)) % _FINALS else _AFTER_VOWEL
        if particle in allowed:
            return noun
    return word
