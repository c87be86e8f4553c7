"""Finds the table in rows of cells, as people lay them out."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import islice, zip_longest
from typing import Any

import pyarrow as pa

from docclust.io.columns import is_text_name
from docclust.io.options import ReadOptions
from docclust.io.source import BATCH_ROWS, Source, as_text, as_unicode, is_filled, number_repeats, to_array
from docclust.views.overview import counted

NUMBER = re.compile(r"\s*[-+]?[$€£]?[.,]?\d[\d.,' \u00a0\u202f]*(?:[eE][-+]?\d+)?[%€]?\s*")
# The table's layout is judged from this many opening rows.
LAYOUT_ROWS = 50
_MAX_NAME_LENGTH = 40


def read_grid(grid: Sequence[Sequence[Any]], options: ReadOptions, delimiter: str | None = None) -> Source:
    """Leave out blank rows and those above the header. `delimiter` is what cut the cells, if anything did."""
    rows = {number: row for number, row in enumerate(grid, 1) if any(map(is_filled, row))}
    source = Source([], [])
    header: Sequence[Any] = []
    if len(rows) < len(grid):
        source.notes.append(f"skipped {counted(len(grid) - len(rows), 'blank row')}")
    if rows and options.header == "auto":
        source.assumed_header_row = _find_header(dict(islice(rows.items(), LAYOUT_ROWS)), options)
    if isinstance(header_row := source.assumed_header_row or options.header, int):
        if header_row not in rows:
            raise ValueError(f"row {header_row} is blank, so it cannot be the --header-row.")
        *titles, header = [rows.pop(number) for number in range(header_row + 1) if number in rows]
        if titles:
            source.notes.append(f"skipped {counted(len(titles), 'row')} above the header in row {header_row}")
    for number, row in rows.items():
        if delimiter and len(row) > len(header) == 1:
            # With one column, programs see no need to quote a comma.
            rows[number] = [delimiter.join(row)]
        elif delimiter and len(row) > len(header) > 1 and _extent(row) > len(header):
            raise ValueError(
                f"row {number:,} has {_extent(row)} cells, but the header has {len(header)}; put quotes "
                f"around any cell that holds {delimiter!r}, or give the right --delimiter or --header-row."
            )
    columns = list(zip_longest(*rows.values(), fillvalue="" if delimiter else None))
    kept = [
        (as_unicode(name).strip() or f"column{number}", cells or [None] * len(rows))
        for number, (name, cells) in enumerate(zip_longest(header, columns), 1)
        if is_filled(name) or any(map(is_filled, cells or ()))
    ]
    source.names, source.repeated = number_repeats([name for name, _ in kept])
    source.untyped = tuple(source.names) if delimiter else ()
    for start in range(0, len(rows), BATCH_ROWS):
        arrays = [to_array(cells[start : start + BATCH_ROWS]) for _, cells in kept]
        source.batches.append(pa.record_batch(arrays, names=source.names))
    return source


def is_header(row: Sequence[Any], options: ReadOptions) -> bool:
    """Whether the row holds the text column's name. A usual name counts only among other names."""
    has_name = any(is_text_name(as_text(cell), options) for cell in row)
    return has_name and (bool(options.text) or are_names(row))


def are_names(row: Sequence[Any]) -> bool:
    return all(len(cell) <= _MAX_NAME_LENGTH and not NUMBER.fullmatch(cell) for cell in map(as_text, row))


def _find_header(rows: dict[int, Sequence[Any]], options: ReadOptions) -> int:
    """The header's row number. Only rows that are narrower than the table can lie above it."""
    n_filled = {number: sum(map(is_filled, row)) for number, row in rows.items()}
    width, usual_filled = _mode(map(_extent, rows.values())), _mode(n_filled.values())
    wide = [number for number, row in rows.items() if _extent(row) >= width]
    # A row of group names reaches across the table too, but is at least half empty.
    first_full = next((number for number in wide if 2 * n_filled[number] > usual_filled), wide[0])
    # A lone name over wider rows is a title, such as "Comments".
    named = [n for n, row in rows.items() if n_filled[n] >= min(2, width) and is_header(row, options)]
    # In a table of one column, only a blank row can set a title apart.
    after_blank = [number for number in wide[:5] if width == 1 and number - 1 not in rows]
    if named and (named[0] <= first_full or named[0] in after_blank):
        return named[0]
    if not options.text and any(NUMBER.fullmatch(as_text(cell)) for cell in rows[wide[0]]):
        raise ValueError(f"row {wide[0]} holds a number, unlike a header; pass --no-header or --header-row.")
    if named and named[0] in wide[:5]:
        warnings.warn(f"if row {named[0]} is the header, pass --header-row {named[0]}.", stacklevel=1)
    return wide[0]


def _extent(row: Sequence[Any]) -> int:
    """The number of cells up to the last one that is filled."""
    return max((number for number, cell in enumerate(row, 1) if is_filled(cell)), default=0)


def _mode(values: Iterable[int]) -> int:
    return max((count, value) for value, count in Counter(values).items())[1]
