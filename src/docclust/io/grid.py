"""Finds the table in rows of cells, as people lay them out."""

import re
import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

from docclust.io.columns import is_text_name
from docclust.io.messages import listed
from docclust.io.sheet import Options, Sheet, as_text, distinct
from docclust.views.overview import counted

NUMBER = re.compile(r"\s*[-+]?[$€£]?[.,]?\d[\d.,' \u00a0\u202f]*(?:[eE][-+]?\d+)?[%€]?\s*")
_HEAD_ROWS = 50
_LONGEST_NAME, _MOST_WORDS_IN_NAME = 40, 4


def sheet_of(grid: Sequence[Sequence[Any]], options: Options, delimiter: str | None = None) -> Sheet:
    """Leave out blank rows and those above the header. `delimiter` is what cut the cells, if anything did."""
    # Nearly always the last cell shows that a row is not blank, which saves a call.
    numbers = [
        number
        for number, row in enumerate(grid, 1)
        if (row and type(row[-1]) is str and row[-1].strip()) or _extent(row)
    ]
    rows = [grid[number - 1] for number in numbers]
    if not rows:
        return Sheet({})
    notes = [f"skipped {counted(len(grid) - len(rows), 'blank row')}"] * (len(rows) < len(grid))
    header: Sequence[Any] = []
    if options.header:
        at = _header_row(rows[:_HEAD_ROWS], options)
        header, rows, numbers = rows[at], rows[at + 1 :], numbers[at + 1 :]
        notes += [f"skipped {counted(at, 'row')} above the header"] * (at > 0)
    if delimiter and len(header) == 1:
        # With one column, programs see no need to quote a comma.
        rows = [[delimiter.join(row)] for row in rows]
    elif delimiter and header:
        for number, row in zip(numbers, rows, strict=True):
            if len(row) > len(header) and _extent(row) > len(header):
                raise ValueError(
                    f"row {number:,} has {_extent(row)} cells, but the header has {len(header)}; put quotes "
                    f"around any cell that holds {delimiter!r}, or give the right --delimiter."
                )
    names, columns = [], []
    for at in range(max(map(len, [header, *rows]))):
        name = as_text(header[at]).strip() if at < len(header) else ""
        cells = [row[at] if at < len(row) else None for row in rows]
        if name or _extent(cells):
            names.append(name or f"column{at + 1}")
            columns.append(cells)
    return Sheet(dict(zip(distinct(names), columns, strict=True)), notes, untyped=bool(delimiter))


def is_header(row: Sequence[Any], options: Options) -> bool:
    """Whether the row holds the text column's name. A usual name counts only among other names."""
    cells = list(map(as_text, row))
    return any(is_text_name(cell, options) for cell in cells) and (
        bool(options.text) or all(map(could_be_name, cells))
    )


def could_be_name(cell: str) -> bool:
    return len(cell) <= _LONGEST_NAME and not NUMBER.fullmatch(cell)


def _header_row(rows: list[Sequence[Any]], options: Options) -> int:
    extents = list(map(_extent, rows))
    count, width = max((count, extent) for extent, count in Counter(extents).items())
    named = [at for at, row in enumerate(rows) if is_header(row, options)]
    # A lone name over even, wider rows is a title, such as "Comments".
    headers = [at for at in named if extents[at] > 1] or named * (width == 1 or count < 0.7 * len(rows))
    if headers:
        return headers[0]
    # A title has fewer cells than the table under it.
    at = next(at for at, extent in enumerate(extents) if extent >= width)
    if not options.text and (numbers := list(filter(NUMBER.fullmatch, map(as_text, rows[at])))):
        raise ValueError(
            f"the table's first row holds the number {numbers[0]}, so it may not be a header; "
            "pass --no-header, or name the text column with --text."
        )
    if not options.text and (sentences := list(filter(_is_statement, map(as_text, rows[at])))):
        warnings.warn(
            f"the row with {listed(sentences[:1])} is taken as the header; if it is a document, "
            "pass --no-header.",
            stacklevel=1,
        )
    return at


def _is_statement(cell: str) -> bool:
    """Unlike a column's name, or a survey's question."""
    is_long = len(cell) > _LONGEST_NAME or len(cell.split()) > _MOST_WORDS_IN_NAME
    return is_long and not cell.rstrip().endswith(("?", ":", "？"))


def _extent(row: Sequence[Any]) -> int:
    """The number of cells up to the last one that is filled."""
    extent = len(row)
    while extent and not as_text(row[extent - 1]).strip():
        extent -= 1
    return extent
