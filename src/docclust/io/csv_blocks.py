"""Cuts delimited text into blocks of whole rows, and has Arrow parse each block by itself.

Arrow's own chunker lets a stray quote swallow the rows after it. Here each quote must close at the end of its
cell, as RFC 4180 has it.
"""

import codecs
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from docclust.io.arrays import from_strings
from docclust.io.content import Content

UNIT_SEPARATOR = "\x1f"
# The bytes that are read past a block's intended end, to find the end of its last row.
_OVERRUN_BYTES = 1 << 16
# A quote that is still open after this many bytes is taken never to close.
_MAX_QUOTED_BYTES = 1 << 28
# Arrow counts the bytes of a block in 32 bits.
_MAX_BLOCK_BYTES = 1 << 30
# A block is padded to the width of its widest row only if that makes no more cells than this.
_MAX_PADDED_CELLS = 1 << 24


@dataclass(frozen=True)
class Dialect:
    """How the cells are written.

    `padded` drops the spaces at the start of each cell. With `one_column`, delimiters are punctuation, and a
    row is one cell. A delimiter that is not ASCII must have been replaced by the unit separator in the text.
    """

    delimiter: str
    quoted: bool = True
    padded: bool = False
    one_column: bool = False

    @property
    def separator(self) -> str:
        """The character at which Arrow cuts."""
        return self.delimiter if self.delimiter.isascii() and not self.one_column else UNIT_SEPARATOR


class RowError(ValueError):
    """A fault in a row. Its number, from 1, is within the block until the caller adds the rows before."""

    row = 1


class QuoteError(RowError):
    """A quote does not close at the end of its cell."""


class RaggedRowError(RowError):
    """A row has more cells than the table."""

    def __init__(self, row: int, n_cells: int) -> None:
        self.row, self.n_cells = row, n_cells


class _Patterns(NamedTuple):
    """Each of the first four starts at a position outside quotes."""

    skip: re.Pattern[bytes]  # as far as the quotes are in order, to a position outside them
    row: re.Pattern[bytes]  # the rest of a row
    open_quote: re.Pattern[bytes]  # up to a quote in this row that opens a cell, and is not in order
    early_close: re.Pattern[bytes]  # the same, if that quote closes inside its cell
    rows: re.Pattern[bytes]  # all the rows that are in order
    any_row: re.Pattern[bytes]  # one row, whatever its quotes
    padding: re.Pattern[bytes]  # a cell, as group 1, with the spaces before it


@cache
def _patterns(dialect: Dialect) -> _Patterns:
    separator = re.escape(dialect.separator)
    start, padding = rf"(?<![^{separator}\r\n])", " *+" if dialect.padded else ""
    closers = separator + re.escape(dialect.delimiter if dialect.delimiter.isascii() else "")
    end = rf"(?=[{closers}\r\n])"
    quote = '"' if dialect.quoted else "(?!)"
    quoted = f'{quote}[^"]*+(?:""[^"]*+)*+"'
    plain = rf"[^{separator}\r\n]*+"
    cell = f"(?:{start}{padding}{quoted}{end}|(?!{start}{padding}{quote})){plain}"
    cells = f"(?:{cell}{separator})*+"
    row = rf"{cells}{cell}(?:\r?\n|\r(?=[^\n]))"
    if dialect.padded:
        skip = f"(?:{row})*+"
    elif dialect.quoted:
        # Leaping from quote to quote is many times as fast as going cell by cell.
        skip = rf'(?:[^"]*+(?:{start}{quoted}{end}|(?<=[^{separator}\r\n])"))*+[^"]*+'
    else:
        skip = "(?s:.*+)"
    any_cell = f"(?:{padding}{quoted})?+{plain}"
    patterns = (
        skip,
        row,
        f"{cells}{start}{padding}{quote}",
        rf'{cells}{start}{padding}{quoted}[^"{closers}\r\n]',
        f"(?:{row})*+",
        rf"(?!\Z)(?:{any_cell}{separator})*+{any_cell}(?:\r\n?|\n|\Z)",
        f"{start} *+((?:{quoted})?+{plain})",
    )
    return _Patterns(*(re.compile(pattern.encode()) for pattern in patterns))


def cut_blocks(text: Content, dialect: Dialect, size: int) -> Iterator[Content]:
    """Yield blocks of about this size. At a bad quote, yield the rows before it, and raise `QuoteError`."""
    patterns, n_wanted = _patterns(dialect), size + _OVERRUN_BYTES
    while text.size:
        data = text.read(0, n_wanted)
        is_last = len(data) == text.size
        if is_last and not data.endswith(b"\n"):
            data += b"\n"
        position = _match_end(patterns.skip, data, min(size, len(data) - 1))
        if row := patterns.row.match(data, position):
            yield text.part(0, row.end())
            text, n_wanted = text.part(row.end()), size + _OVERRUN_BYTES
            continue
        is_overdue = len(data) > _MAX_QUOTED_BYTES and patterns.open_quote.match(data, position)
        if is_last or is_overdue or patterns.early_close.match(data, position):
            if stop := _match_end(patterns.rows, data, len(data)):
                yield text.part(0, stop)
            raise QuoteError
        n_wanted *= 2
        if n_wanted > 2 * _MAX_BLOCK_BYTES:
            raise ValueError("it has a row of over 1 GB.")


def parse_block(data: bytes, dialect: Dialect, width: int) -> list[pa.Array]:
    """Return a string array for each column, of which there are at least `width`, or else the only one.

    A blank line is a row too. The cells that a short row lacks are null.
    """
    if dialect.padded:
        data = _patterns(dialect).padding.sub(rb"\1", data)
    if data.startswith(codecs.BOM_UTF8):  # Arrow would drop it
        data = codecs.BOM_UTF8 + data
    columns, wider = _parse(data, dialect, width)
    if wider:
        row = max(wider, key=wider.__getitem__)
        if wider[row] * (len(columns[0]) + len(wider)) > _MAX_PADDED_CELLS and wider[row] > 2 * width:
            raise RaggedRowError(row, wider[row])
        columns, _ = _parse(data, dialect, wider[row])
    if dialect.one_column and len(columns) > 1:
        separator = from_strings([UNIT_SEPARATOR])[0]
        columns = [pc.binary_join_element_wise(*columns, separator, null_handling="skip")]
    if not dialect.delimiter.isascii():
        columns = [pc.replace_substring(column, UNIT_SEPARATOR, dialect.delimiter) for column in columns]
    return columns


def as_rows(columns: list[pa.Array]) -> list[list[str]]:
    """Return the rows of a parsed block, each with only the cells that it had."""
    rows = zip(*(column.to_pylist() for column in columns), strict=True)
    return [[cell for cell in row if cell is not None] for row in rows]


def opening_rows(data: bytes, dialect: Dialect, n_rows: int) -> list[list[str]]:
    """Return the first rows of a sample, which may be cut off anywhere, and whose quotes are not checked."""
    stop = 0
    for _ in range(n_rows):
        if row := _patterns(dialect).any_row.match(data, stop):
            stop = row.end()
    return as_rows(parse_block(data[:stop], dialect, 1)) if stop else []


def _match_end(pattern: re.Pattern[bytes], data: bytes, stop: int) -> int:
    match = pattern.match(data, 0, stop)
    return match.end() if match else 0


def _parse(data: bytes, dialect: Dialect, width: int) -> tuple[list[pa.Array], dict[int, int]]:
    """Return the columns of the rows that fit in `width`, and the number of cells in each other row."""
    wider = {}

    def skip_wider(row: Any) -> str:
        wider[row.number] = row.actual_columns
        return "skip"

    table = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(use_threads=False, block_size=len(data) + 1, column_names=[""] * width),
        pyarrow.csv.ParseOptions(
            delimiter=dialect.separator,
            quote_char='"' if dialect.quoted else False,
            newlines_in_values=True,
            ignore_empty_lines=False,
            pad_short_rows=True,
            invalid_row_handler=skip_wider,
        ),
        pyarrow.csv.ConvertOptions(default_column_type=pa.string(), check_utf8=False),
    )
    return [one.chunk(0) if one.num_chunks == 1 else one.combine_chunks() for one in table.columns], wider
