"""Undoes what exports and anonymisers leave in text: escaped characters, and masks over private words.

A few texts in any collection look escaped or masked by chance, so a kind is undone only if it is common.
"""

import quopri
import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from docclust._base.types import Array
from docclust._core.text.strings import Strings, pack
from docclust.text.documents import spread

# A kind is common if it occurs once in this many characters, and at least twice.
_SPACING = 20_000
# About the most characters that are searched to tell.
_SEARCHED_CHARACTERS = 1 << 18

# Words that say that something is missing.
_MISSING = (
    "redacted|redaction|removed|withheld|deleted|anonymi[sz]ed|masked|censored|unreadable|illegible|inaudible"
)
# The kinds of private words that a placeholder stands for.
_PRIVATE = "name|person|patient|e-?mail|phone|address|location|date|time|org|organi[sz]ation|number|url|pii"
# The words that may stand before those.
_OWNERS = "first|last|full|my|your|user|customer|client|staff|doctor|agent|company|account|card|order|home"
# What the brackets of a placeholder hold. Any longer remark in brackets is the writer's own.
_PLACEHOLDER = (
    rf"(?:(?:[a-z']+[ _]){{0,2}}(?:{_MISSING})(?:[ _:]+(?:{_PRIVATE}|words?|text|by[ ][a-z]+))?[ _]?[\d:]*"
    r"|(?:cid|image):[^][<>{}()\n]{0,60}"
    rf"|(?<!\()(?:(?:{_OWNERS})[ _]?)?(?:{_PRIVATE})(?:[ _](?:{_PRIVATE}))?[ _]?\d*)"
)
# A ticket often starts with its category, as in "[Phone] No signal".
_CATEGORY = r"(?<![^\n]\[)(?<=\[)(?-i:Phone|E-?mail|Location|Address|Time|Date)\]"
_OTHER_BACKSLASH = re.compile(r"""\\(?![nrt"'/]|u[0-9a-fA-F]{4})|\b[A-Za-z]:\\""")
# A backslash between two names, as in DOMAIN\user, that cannot be an escape.
_SEPARATING_BACKSLASH = re.compile(r"\\(?<=\w.)(?![nrt]|u[0-9a-fA-F]{4})[a-z]")


class _Kind(NamedTuple):
    pattern: re.Pattern[str]
    replacement: str | Callable[[re.Match[str]], str]
    starts: tuple[bytes, ...]  # every match starts with one of these


def _from_utf16(match: re.Match[str]) -> str:
    """The characters of escapes that each hold four hexadecimal digits. Control characters become spaces."""
    units = bytes.fromhex("".join(re.findall("[0-9A-Fa-f]{4}", match[0])))
    return re.sub("[\0-\x08\x0e-\x1f]", " ", units.decode("utf-16-be", "replace"))


def _from_backslashes(match: re.Match[str]) -> str:
    return {"n": "\n", "r": "\r", "t": "\t"}.get(match[0][1]) or _from_utf16(match)


def _from_quoted_printable(match: re.Match[str]) -> str:
    return quopri.decodestring(match[0].encode()).decode("utf-8", "replace")


# Saved models hold these names.
_KINDS = {
    # Office Open XML: _x000D_
    "office": _Kind(re.compile("_x[0-9A-Fa-f]{4}_(?:_x[0-9A-Fa-f]{4}_)*"), _from_utf16, (b"_x",)),
    # JSON and the like: \n, \u00e9
    "backslash": _Kind(
        re.compile(r"\\(?:[nrt]|u[0-9a-fA-F]{4}(?:\\u[0-9a-fA-F]{4})*)"), _from_backslashes, (b"\\",)
    ),
    # E-mail: =0D, =C3=A9, =20 at the end of a line, and the = that breaks a line at 76 characters
    "quoted-printable": _Kind(
        re.compile(
            r"=(?:0[9AD]|3D|[C-F][0-9A-F](?:(?:=\r?\n)?=[89AB][0-9A-F])+|20(?==|\s*\n|\Z)|(?<=.{73})\r?\n)"
        ),
        _from_quoted_printable,
        (b"=",),
    ),
    # [name redacted], <PERSON_1>, {{email}}, (inaudible), [cid:image001.png]
    "placeholder": _Kind(
        re.compile(rf"[\[<{{(](?!{_CATEGORY})[\[<{{]?{_PLACEHOLDER}[]>}})]+", re.IGNORECASE),
        " ",
        (b"[", b"<", b"{", b"("),
    ),
    # XXXX, XX/XX/XXXX, xxxx1234, REDACTED. XX by itself is a numeral, or a size.
    "mask": _Kind(
        re.compile(r"[XxR](?<!\w.)(?!(?<![/:-].)X(?![\w/:]))(?:(?<!R)[Xx]+\d*|(?<=R)EDACTED)\b"),
        " ",
        (b"XX", b"Xx", b"xX", b"xx", b"RE"),
    ),
}
KIND_NAMES = frozenset(_KINDS)


def find_residue(texts: Sequence[str]) -> tuple[str, ...]:
    """The names of the kinds that are common in these texts."""
    n_searched = len(texts) * _SEARCHED_CHARACTERS // max(sum(map(len, texts)), 1)
    searched = "\n".join(map(texts.__getitem__, spread(len(texts), n_searched).tolist()))
    needed = max(len(searched) / _SPACING, 2)
    # Bytes are counted many times faster than a pattern is sought, and most kinds have too few to be common.
    data = np.frombuffer(searched.encode("utf-8", "surrogatepass"), np.uint8)
    possible = [name for name, kind in _KINDS.items() if _count_starts(data, kind.starts) >= needed]
    counts = {name: len(_KINDS[name].pattern.findall(searched)) for name in possible}
    # Where backslashes part names, some of the names start with n, r or t by chance.
    if "backslash" in counts:
        counts["backslash"] -= len(_SEPARATING_BACKSLASH.findall(searched))
    return tuple(name for name, count in counts.items() if count >= needed)


def _count_starts(data: Array, starts: Sequence[bytes]) -> int:
    """How often these strings of one or two bytes occur."""
    total = 0
    for first, *rest in starts:
        is_start = data == first
        total += int(np.count_nonzero(is_start[:-1] & (data[1:] == rest[0]) if rest else is_start))
    return total


def remove_residue(texts: Strings, kinds: Sequence[str]) -> tuple[Strings, int]:
    """Return (texts, the number of escapes and masks undone). With none, the input itself is returned."""
    if not kinds:
        return texts, 0
    cleaned, total = texts.tolist(), 0
    for name in kinds:
        kind = _KINDS[name]
        for doc, text in enumerate(cleaned):
            # In a path or a formula, a backslash escapes nothing.
            if name != "backslash" or not _OTHER_BACKSLASH.search(text):
                cleaned[doc], count = kind.pattern.subn(kind.replacement, text)
                total += count
    return (pack(cleaned) if total else texts), total
