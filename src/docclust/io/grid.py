"""Finds the table in rows of cells, as people lay them out."""

import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, zip_longest
from statistics import multimode
from typing import Any, NamedTuple

import pyarrow as pa

from docclust.io import source
from docclust.io.arrays import as_text, as_unicode, is_filled, to_array
from docclust.io.columns import is_text_name
from docclust.io.options import ReadOptions
from docclust.io.source import Source, number_repeats
from docclust.views.overview import counted

# Arrow's regular expressions read this pattern too.
NUMBER = re.compile("\\s*[-+]?[$€£]?[.,]?\\d[\\d.,' \u00a0\u202f]*(?:[eE][-+]?\\d+)?[%€]?\\s*")
# The table's layout is judged from this many opening rows.
LAYOUT_ROWS = 50
_MAX_NAME_LENGTH = 40


class Layout(NamedTuple):
    """The header's cells, if any. The table starts after `header_row` rows of the grid."""

    header: Sequence[Any]
    header_row: int
    n_titles: int
    is_assumed: bool

    def table(self, columns: Sequence[int], n_rows: int, n_grid_rows: int) -> Source:
        """Describe the table that has `n_rows` in these columns of the grid. It has no batches yet."""
        given = dict(enumerate(self.header))
        names, repeated = number_repeats(
            [as_unicode(given.get(at)).strip() or f"column{at + 1}" for at in columns]
        )
        notes = []
        if n_blank := n_grid_rows - n_rows - self.n_titles - bool(self.header_row):
            notes.append(f"skipped {counted(n_blank, 'blank row')}")
        if self.n_titles:
            notes.append(f"skipped {counted(self.n_titles, 'row')} above the header in row {self.header_row}")
        return Source(names, [], n_rows, notes, repeated, self.header_row if self.is_assumed else None)


def find_layout(rows: Iterable[tuple[int, Sequence[Any]]], options: ReadOptions) -> Layout:
    """Read the first few of the numbered rows."""
    opening = dict(islice(_filled(rows), options.header if isinstance(options.header, int) else LAYOUT_ROWS))
    header_row = _find_header(opening, options) if opening and options.header == "auto" else options.header
    if not isinstance(header_row, int):
        return Layout((), 0, 0, is_assumed=False)
    if header_row not in opening:
        raise ValueError(f"row {header_row} is blank, so it cannot be the --header-row.")
    n_titles = sum(number < header_row for number in opening)
    return Layout(opening[header_row], header_row, n_titles, options.header == "auto")


def read_grid(grid: Sequence[Sequence[Any]], options: ReadOptions) -> Source:
    """Leave out blank rows, blank columns, and the rows above the header."""
    layout = find_layout(enumerate(grid, 1), options)
    rows = (row for _, row in _filled(enumerate(grid[layout.header_row :])))
    blocks, used, n_rows = [], set[int](), 0
    while block := list(islice(rows, source.BATCH_ROWS)):
        columns = list(zip_longest(layout.header, *block))
        used.update(index for index, cells in enumerate(columns) if any(map(is_filled, cells)))
        blocks.append([to_array(cells[1:]) for cells in columns])
        n_rows += len(block)
    kept = sorted(used)
    table = layout.table(kept, n_rows, len(grid))
    present = [[arrays[index] for index in kept if index < len(arrays)] for arrays in blocks]
    table.batches = [pa.record_batch(arrays, names=table.names[: len(arrays)]) for arrays in present]
    return table


def _filled(rows: Iterable[tuple[int, Sequence[Any]]]) -> Iterator[tuple[int, Sequence[Any]]]:
    return ((number, row) for number, row in rows if any(map(is_filled, row)))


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
