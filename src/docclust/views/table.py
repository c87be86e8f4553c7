"""Plain-text tables that line up in any script and fit the terminal."""

import shutil
import unicodedata
from collections.abc import Collection

_GAP = "  "
# Every flexible column is narrowed to this width before any is narrowed further.
_COMFORTABLE_WIDTH = 28
# No flexible column is narrowed below this width.
_MIN_WIDTH = 12
_ELLIPSIS = "..."
# Unicode's bidirectional embeddings, overrides and isolates would reorder the rest of the line.
_BIDI_CONTROLS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def printable(text: str) -> str:
    """Return one line with nothing that a terminal would obey: control characters become spaces."""
    if not text.isprintable():
        text = "".join(" " if _is_unsafe(char) else char for char in text)
    return " ".join(text.split())


def shortened(name: str, max_length: int) -> str:
    """Return a printable name of at most `max_length` characters."""
    name = printable(name)
    return name if len(name) <= max_length else name[: max_length - 1].rstrip(" ,") + "…"


def format_table(
    headers: list[str],
    rows: list[list[str]],
    *,
    right_aligned: Collection[int] = (),
    flexible: Collection[int] = (),
    width: int | None = None,
) -> str:
    """Lay out the rows under a ruled header.

    The `flexible` columns are shortened, in the order given, until the table fits `width`, which is the
    terminal's by default.
    """
    cells = [[printable(cell) for cell in row] for row in [headers, *rows]]
    widths = [max(map(_display_width, column)) for column in zip(*cells, strict=True)]
    width = width or shutil.get_terminal_size(fallback=(110, 24)).columns
    for min_width in (_COMFORTABLE_WIDTH, _MIN_WIDTH):
        for column in flexible:
            excess = sum(widths) + len(_GAP) * (len(widths) - 1) - width
            narrowed = max(widths[column] - excess, min_width)
            widths[column] = min(widths[column], narrowed)
    cells.insert(1, ["-" * size for size in widths])

    lines = []
    for row in cells:
        fitted = [_fit(cell, widths[column], column in right_aligned) for column, cell in enumerate(row)]
        lines.append(_GAP.join(fitted).rstrip())
    return "\n".join(lines)


def _is_unsafe(char: str) -> bool:
    """Whether it is a control character, a lone surrogate or a bidirectional control."""
    return unicodedata.category(char) in ("Cc", "Cs") or char in _BIDI_CONTROLS


def _display_width(text: str) -> int:
    """Return the terminal cells that the text takes, as wcwidth counts them."""
    if text.isascii():
        return len(text)
    return sum(map(_character_width, text))


def _character_width(char: str) -> int:
    if unicodedata.category(char) in ("Mn", "Me", "Cf"):  # combining marks and format characters
        return 0
    return 2 if unicodedata.east_asian_width(char) in ("W", "F") else 1


def _fit(text: str, width: int, right_aligned: bool) -> str:
    """Return the text truncated or padded to this display width."""
    if _display_width(text) > width:
        text = _truncate(text, width - len(_ELLIPSIS), max_length=2 * width) + _ELLIPSIS
    padding = " " * (width - _display_width(text))
    return padding + text if right_aligned else text + padding


def _truncate(text: str, width: int, max_length: int) -> str:
    """Cut the text to a display width, between words if that loses little.

    `max_length` is in characters. It bounds the loop, and any run of characters that take no room.
    """
    text = text[:max_length]
    while _display_width(text) > width:
        text = text[:-1]
    whole_words = text.rpartition(" ")[0]
    if len(whole_words) > 0.7 * len(text):
        text = whole_words
    return text.rstrip(" ,")
