"""Reads CSV and TSV."""

import codecs
import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import dropwhile, islice
from typing import TextIO

import numpy as np

from docclust._base.extras import import_extra
from docclust.io.grid import could_be_name, sheet_of
from docclust.io.sheet import Options, Sheet

_SAMPLE_CHARACTERS, _SAMPLE_ROWS = 1 << 16, 50
# The first wins a tie, so the commonest in prose and numbers comes last.
_DELIMITERS = "\t|;,"
# Arrow needs an eighth of the csv module's instructions per byte, which from here on pays for its import.
_LARGE_BYTES = 1 << 21
_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs"}


def read_delimited(data: bytes, file: TextIO, options: Options, usual: str) -> Sheet:
    """`file` is the text of `data`, and `usual` is the delimiter that the input's name promises."""
    csv.field_size_limit(2**31 - 1)
    sample = file.read(_SAMPLE_CHARACTERS)
    delimiter = options.delimiter or _delimiter(sample, usual)
    padded = f"{delimiter} " in sample.partition("\n")[0]
    grid = None
    if len(data) >= _LARGE_BYTES and not padded and delimiter.isascii():
        grid = _regular_rows(_as_utf8(data, file), delimiter, _agreement(sample, delimiter)[1])
    sheet = sheet_of(grid or _any_rows(file, delimiter, padded), options, delimiter)
    sheet.notes.insert(0, f"separated by {_NAMES.get(delimiter, repr(delimiter))}")
    return sheet


def is_even_table(file: TextIO) -> bool:
    """Whether the text opens with a row of names, perhaps under a title, and then rows just as wide."""
    sample = file.read(_SAMPLE_CHARACTERS)
    file.seek(0)
    delimiter = _delimiter(sample, ",")
    width = _agreement(sample, delimiter)[1]
    # The last row may be cut off.
    rows = [row for row in _opening_rows(sample, delimiter) if any(map(str.strip, row))][:-1]
    table = list(dropwhile(lambda row: len(row) < width, rows))
    return (
        width > 1
        and len(table) > max(1, len(rows) - len(table))
        and all(len(row) == width for row in table)
        and all(could_be_name(cell) and not cell.startswith(" ") for cell in table[0])
    )


def _opening_rows(sample: str, delimiter: str) -> Iterator[list[str]]:
    return islice(csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter), _SAMPLE_ROWS)


def _agreement(sample: str, delimiter: str) -> tuple[int, int]:
    """The most opening rows that the delimiter cuts into the same number of cells, and that number."""
    widths = Counter(len(row) for row in _opening_rows(sample, delimiter) if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 1))


def _delimiter(sample: str, usual: str) -> str:
    # Sniffers lean on the first line, so a title above the header makes them see a single column.
    agreements = {delimiter: _agreement(sample, delimiter) for delimiter in _DELIMITERS}
    best = max(agreements, key=agreements.__getitem__)
    return best if agreements[best][0] else usual


def _any_rows(file: TextIO, delimiter: str, padded: bool) -> list[list[str]]:
    # Tab-separated files come in two kinds: from spreadsheets, which quote, and from scripts, which do not.
    for quote in ['"', None] if delimiter == "\t" else ['"']:
        file.seek(0)
        grid: list[list[str]] = []
        try:
            # Unless strict, one stray quote would swallow the rows after it.
            grid += csv.reader(
                file, delimiter=delimiter, quotechar=quote, skipinitialspace=padded, strict=True
            )
        except csv.Error:
            continue
        return grid
    raise ValueError(
        f"row {len(grid) + 1:,} has a quote that does not close at the end of its cell; "
        'write a quote inside a quoted cell as "".'
    )


def _as_utf8(data: bytes, file: TextIO) -> bytes:
    codec = codecs.lookup(file.encoding).name
    if codec in ("utf-8", "utf-8-sig") or (codec == "cp1252" and data.isascii()):
        return data.removeprefix(codecs.BOM_UTF8)
    file.seek(0)
    return file.read().encode()


def _regular_rows(data: bytes, delimiter: str, width: int) -> list[tuple[str, ...]] | None:
    """What `_any_rows` gives, if every row has this width and every quote is in its place; else None."""
    if not _quotes_in_place(data, delimiter):
        return None
    arrow, arrow_csv = import_extra("pyarrow", "cli"), import_extra("pyarrow.csv", "cli")
    types = {str(column): arrow.string() for column in range(width)}
    try:
        table = arrow_csv.read_csv(
            arrow.BufferReader(data),
            arrow_csv.ReadOptions(column_names=list(types), use_threads=False),
            arrow_csv.ParseOptions(delimiter=delimiter, newlines_in_values=True, ignore_empty_lines=False),
            arrow_csv.ConvertOptions(column_types=types),
        )
    except arrow.ArrowInvalid:
        return None
    return list(zip(*(column.to_pylist() for column in table.columns), strict=True))


def _quotes_in_place(data: bytes, delimiter: str) -> bool:
    """Whether each pair of quotes spans a cell or adjoins the next pair. Arrow does not check this."""
    codes = np.frombuffer(data, np.uint8)
    quotes = np.flatnonzero(codes == ord('"'))
    outside = codes.take(np.concatenate([quotes[::2] - 1, quotes[1::2] + 1]), mode="clip")
    return len(quotes) % 2 == 0 and bool(np.isin(outside, list(f'{delimiter}"\r\n'.encode())).all())
