"""Plain-text tables that line up in any script and fit the terminal."""

import shutil
import unicodedata
from collections.abc import Collection

_GAP = "  "
# Every flexible column is cut to the first width before any is cut to the second.
_NARROWEST = (28, 12)
# Overrides and isolates of writing direction would reorder the rest of the line.
_DIRECTION_CONTROLS = frozenset("\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069")


def printable(text: str) -> str:
    """One line with nothing that a terminal would obey: control characters become spaces."""
    if not text.isprintable():
        text = "".join(
            " " if unicodedata.category(char) in ("Cc", "Cs") or char in _DIRECTION_CONTROLS else char
            for char in text
        )
    return " ".join(text.split())


def shortened(name: str, longest: int) -> str:
    """A printable name of at most `longest` characters."""
    name = printable(name)
    return name if len(name) <= longest else name[: longest - 1].rstrip(" ,") + "…"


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
    widths = [max(map(_width, column)) for column in zip(*cells, strict=True)]
    width = width or shutil.get_terminal_size((110, 24)).columns
    for narrowest in _NARROWEST:
        for column in flexible:
            excess = sum(widths) + len(_GAP) * (len(widths) - 1) - width
            widths[column] = min(widths[column], max(widths[column] - excess, narrowest))
    cells.insert(1, ["-" * size for size in widths])
    return "\n".join(
        _GAP.join(
            _fit(cell, widths[column], column in right_aligned) for column, cell in enumerate(row)
        ).rstrip()
        for row in cells
    )


def _width(text: str) -> int:
    """The terminal cells that the text takes."""
    if text.isascii():
        return len(text)
    return sum(
        1 + (unicodedata.east_asian_width(char) in "WF")
        for char in text
        if unicodedata.category(char) not in ("Mn", "Me", "Cf")
    )


def _fit(text: str, width: int, right_aligned: bool) -> str:
    if _width(text) > width:
        text = text[: 2 * width]
        while _width(text) > width - 3:
            text = text[:-1]
        whole_words = text.rpartition(" ")[0]
        text = (whole_words if len(whole_words) > 0.7 * len(text) else text).rstrip(" ,") + "..."
    padding = " " * (width - _width(text))
    return padding + text if right_aligned else text + padding
