"""Finds the table in rows of cells, as people lay them out."""

import re
import warnings
from collections.abc import Iterable, Sequence
from itertools import chain, count, islice, zip_longest
from statistics import multimode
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


def read_grid(grid: Iterable[Sequence[Any]], options: ReadOptions, delimiter: str | None = None) -> Source:
    """Leave out blank rows and those above the header. `delimiter` is what cut the cells, if anything did."""
    source, numbers = Source([], []), count(1)
    filled = ((number, row) for row, number in zip(grid, numbers, strict=False) if any(map(is_filled, row)))
    opening = dict(islice(filled, options.header if isinstance(options.header, int) else LAYOUT_ROWS))
    if opening and options.header == "auto":
        source.assumed_header_row = _find_header(opening, options)
    above: list[Sequence[Any]] = []
    if isinstance(header_row := source.assumed_header_row or options.header, int):
        if header_row not in opening:
            raise ValueError(f"row {header_row} is blank, so it cannot be the --header-row.")
        above = [opening.pop(number) for number in list(opening) if number <= header_row]
    *titles, header = above or [()]
    rows = (_fit(number, row, len(header), delimiter) for number, row in chain(opening.items(), filled))
    # Only one batch of rows at a time is held as Python values.
    blocks, used = [], set[int]()
    while block := list(islice(rows, BATCH_ROWS)):
        columns = dict(enumerate(zip_longest(header, *block, fillvalue="" if delimiter else None)))
        used.update(index for index, cells in columns.items() if any(map(is_filled, cells)))
        blocks.append([to_array(cells[1:]) for cells in columns.values()])
    given, kept = dict(enumerate(header)), sorted(used)
    names = [as_unicode(given.get(index)).strip() or f"column{index + 1}" for index in kept]
    source.names, source.repeated = number_repeats(names)
    source.untyped = tuple(source.names) if delimiter else ()
    for arrays in blocks:
        present = [arrays[index] for index in kept if index < len(arrays)]
        source.batches.append(pa.record_batch(present, names=source.names[: len(present)]))
    if n_blank := next(numbers) - 1 - len(above) - len(source):
        source.notes.append(f"skipped {counted(n_blank, 'blank row')}")
    if titles:
        source.notes.append(f"skipped {counted(len(titles), 'row')} above the header in row {header_row}")
    return source


def _fit(number: int, row: Sequence[Any], width: int, delimiter: str | None) -> Sequence[Any]:
    """With one column, programs see no need to quote a comma. With more, a surplus cell shifts the rest."""
    if delimiter and len(row) > width > 1 and _extent(row) > width:
        raise ValueError(
            f"row {number:,} has {_extent(row)} cells, but the header has {width}; put quotes "
            f"around any cell that holds {delimiter!r}, or give the right --delimiter or --header-row."
        )
    return [delimiter.join(row)] if delimiter and width == 1 else row


def is_header(row: Sequence[Any], options: ReadOptions) -> bool:
    """Whether the row holds the text column's name. A usual name counts only among other names."""
    has_name = any(is_text_name(as_text(cell), options) for cell in row)
    return has_name and (bool(options.text) or are_names(row))


def are_names(row: Sequence[Any]) -> bool:
    return all(len(cell) <= _MAX_NAME_LENGTH and not NUMBER.fullmatch(cell) for cell in map(as_text, row))


def _find_header(rows: dict[int, Sequence[Any]], options: ReadOptions) -> int:
    """The header's row number. Only rows that are narrower than the table can lie above it."""
    n_filled = {number: sum(map(is_filled, row)) for number, row in rows.items()}
    width, usual_filled = max(multimode(map(_extent, rows.values()))), max(multimode(n_filled.values()))
    wide = [number for number, row in rows.items() if _extent(row) >= width]
    # A row of group names reaches across the table too, but is at least half empty.
    full = {number for number in rows if 2 * n_filled[number] > usual_filled}
    # A lone name over wider rows is a title, such as "Comments".
    named = [n for n, row in rows.items() if n_filled[n] >= min(2, width) and is_header(row, options)]
    if named and named[0] <= min(set(wide) & full, default=wide[0]):
        return named[0]
    # If the first wide row looks like data, a header that lacks its last name may head the full rows above.
    top = min(number for number in rows if full.issuperset(range(number, wide[0])))
    first = wide[0] if are_names(rows[wide[0]]) else top
    cells = list(map(as_text, rows[first]))
    is_named = bool(options.text) or any(is_text_name(cell, options) for cell in cells)
    if not is_named and any(map(NUMBER.fullmatch, cells)):
        raise ValueError(f"row {first} holds a number, unlike a header; pass --no-header or --header-row.")
    if named and named[0] in wide[:5]:
        warnings.warn(f"if row {named[0]} is the header, pass --header-row {named[0]}.", stacklevel=1)
    return first


def _extent(row: Sequence[Any]) -> int:
    """The number of cells up to the last one that is filled."""
    return max((number for number, cell in enumerate(row, 1) if is_filled(cell)), default=0)
