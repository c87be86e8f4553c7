"""What each Unicode character is to the scanner, worked out from `unicodedata` when first met."""

import unicodedata

import numpy as np

# The kinds, and the layout of an entry, are those of _core/text/scanner.pyx.
SEPARATOR, IGNORED, APOSTROPHE, EMOJI, UNSPACED, LETTER, MARK = range(1, 8)
# An entry has room for a folded character of this many bytes.
_MAX_BYTES = 6
# The table is filled in pages of this many code points.
_PAGE = 64

_UNSPACED = (
    (0x0E00, 0x0EFF),  # Thai, Lao
    (0x1000, 0x109F),  # Myanmar
    (0x1780, 0x17FF),  # Khmer
    (0x1950, 0x19DF),  # Tai Le, New Tai Lue
    (0x1A20, 0x1AAF),  # Tai Tham
    (0x2E80, 0x312F),  # Han radicals and iteration marks, kana, Bopomofo
    (0x31A0, 0xA4CF),  # Han, Yi
    (0xF900, 0xFAFF),  # Han
    (0x1B000, 0x1B16F),  # kana
    (0x20000, 0x3FFFF),  # Han
)
_VARIATION_SELECTORS = ((0x180B, 0x180F), (0xFE00, 0xFE0F), (0xE0100, 0xE01EF))
# Skin tones are left out, so that they make no new word.
_EMOJI = ((0x231A, 0x23FF), (0x2600, 0x27BF), (0x2B05, 0x2B55), (0x1F1E6, 0x1F3FA), (0x1F400, 0x1FAFF))
# Jamo combine into syllables, and a word of syllables may end in a particle.
_HANGUL = ((0x1100, 0x11FF), (0xAC00, 0xD7A3))

# Pages that no text has touched take no memory. Threads that fill one together write the same values.
TABLE = np.zeros(0x110000, np.uint64)


def without_marks(first: int, last: int) -> dict[int, str]:
    """For each character in this range that is a letter with marks, the letter."""
    decomposed = {code: unicodedata.normalize("NFD", chr(code)) for code in range(first, last + 1)}
    return {code: parts[0] for code, parts in decomposed.items() if len(parts) > 1 and parts[0].isalpha()}


# Folded letters that their script treats as another letter.
LETTER_VARIANTS = {
    # Greek drops its accents in capitals.
    **without_marks(0x0386, 0x03CE),
    **without_marks(0x1F00, 0x1FFC),
    ord("ё"): "е",
    # As Lucene's Arabic and Persian normalizers do: alef with hamza, and the forms of yeh, kaf and heh.
    **dict(zip(map(ord, "أإآٱىیےېکةۀہ"), "ااااييييكههه", strict=True)),
    # Persian and Arabic digits.
    **{0x06F0 + digit: chr(0x0660 + digit) for digit in range(10)},
}


def fold(text: str) -> str:
    """The text case-folded, and in Unicode's normal form NFKC."""
    if text.isascii():
        return text.lower()
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    # The Turkish İ folds to i and a dot, which would keep İstanbul apart from Istanbul.
    return folded.replace("i\u0307", "i").replace("’", "'").replace("ʼ", "'")


def is_word(folded: str) -> bool:
    """A lone letter is no word; a lone syllable or ideograph is."""
    return len(folded) > 1 or folded >= "\u3000" or (folded != "" and is_unspaced(folded))


def is_unspaced(character: str) -> bool:
    """Whether the character's script puts no spaces between words."""
    return _within(character, _UNSPACED) and not character.isdecimal()


def look_up(code_point: int) -> None:
    """Fill the page of TABLE that holds this code point."""
    first = code_point - code_point % _PAGE
    TABLE[first : first + _PAGE] = [_entry(chr(code)) for code in range(first, first + _PAGE)]


def _within(character: str, ranges: tuple[tuple[int, int], ...]) -> bool:
    code = ord(character)
    return code >= ranges[0][0] and any(low <= code <= high for low, high in ranges)


def _kind(character: str, folded: str) -> int:
    category = unicodedata.category(character)
    if folded == "'":
        return APOSTROPHE
    if _within(character, _EMOJI) and category in ("So", "Cn") and folded == character:
        return EMOJI
    # U+0640 only stretches an Arabic word. U+200B is the one format character that parts words.
    if (category == "Cf" and character != "\u200b") or character == "\u0640":
        return IGNORED
    if category[0] not in "LMN" or any(unicodedata.category(part)[0] not in "LMN" for part in folded):
        return SEPARATOR
    if unicodedata.category(folded[0])[0] == "M":
        return IGNORED if _within(character, _VARIATION_SELECTORS) else MARK
    return UNSPACED if is_unspaced(folded[0]) else LETTER


def _may_be_respelt(letter: str) -> bool:
    """Whether the rules in orthography.py can change a word that holds this folded letter."""
    is_variant = letter == "ı" or ord(letter) in LETTER_VARIANTS
    return is_variant or unicodedata.combining(letter) > 0 or _within(letter, _HANGUL)


def _entry(character: str) -> int:
    folded = fold(character)
    kind = _kind(character, folded)
    if kind == IGNORED:
        folded = ""
    elif kind == SEPARATOR and folded not in ("_", "+", "#"):
        folded = " "
    too_long = len(folded.encode()) > _MAX_BYTES
    data = (character if too_long else folded).encode()
    unnormalized = too_long or kind == MARK or (kind == LETTER and any(map(_may_be_respelt, folded)))
    folded_bytes = int.from_bytes(data, "little")
    return folded_bytes | len(data) << 48 | kind << 56 | unnormalized << 63
