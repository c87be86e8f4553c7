"""Reads CSV and TSV with the csv module. Arrow's parser takes no title rows, and lets bad quoting pass."""

import csv
import io
import re
import warnings
from collections import Counter
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any, TextIO

from docclust.io.grid import LAYOUT_ROWS, are_names, is_header, read_grid
from docclust.io.options import ReadOptions
from docclust.io.source import Source

_SAMPLE_CHARACTERS = 1 << 16
# The first wins a tie, so the commonest in prose and numbers comes last.
_DELIMITERS = {"\t": "tabs", "|": "bars", ";": "semicolons", ",": "commas"}
# Excel takes its delimiter from such a first line.
_SEP_LINE = re.compile(r'"?sep=([^\r\n"])"?[,;]*[\r\n]', re.IGNORECASE)


def read_delimited(file: TextIO, options: ReadOptions, format: str | None) -> Source | None:
    """The result is None if nothing says that the text is a table, and it does not look like one."""
    csv.field_size_limit(2**31 - 1)
    file.seek(0)
    sample = file.read(_SAMPLE_CHARACTERS)
    declared = _SEP_LINE.match(sample)
    delimiter = options.delimiter or (declared[1] if declared else _detect_delimiter(sample, format))
    sample = sample[declared.end() :] if declared else sample
    opening = _opening_rows(sample, delimiter)
    # A space after the delimiters is either padding, in an even table, or the punctuation of sentences.
    spaces = [[cell.startswith(" ") for cell in row[1:]] for row in opening if len(row) > 1]
    has_spaces, padded = (2 * sum(map(test, spaces)) > len(spaces) for test in (any, all))
    if not (format or declared or options.delimiter or _is_table(opening, options, has_spaces)):
        return None
    is_prose = _is_prose(_opening_rows(sample, delimiter, skipinitialspace=padded), options, padded)
    # Padding is dropped only if the header has it too, or if it hides quotes.
    strips = padded and not is_prose and (all(map(any, spaces)) or f'{delimiter} "' in sample)

    def read(quoting: str) -> Source:
        rows = _read_rows(file, quoting, delimiter, skipinitialspace=strips)
        rows = chain([[]], islice(rows, 1, None)) if declared else rows
        return read_grid(([delimiter.join(row)] for row in rows) if is_prose else rows, options, delimiter)

    try:
        source = read(options.quoting)
    except csv.Error:
        source = read("none")
    if len(source.names) > 1:
        source.notes.insert(0, f"separated by {_DELIMITERS.get(delimiter, repr(delimiter))}")
    return source


def _is_table(opening: list[list[str]], options: ReadOptions, has_spaces: bool) -> bool:
    """Whether a header near the top names the text column, or stands over rows of its own width."""
    named = [row for row in opening[:5] if is_header(row, options)]
    if has_spaces or (options.text and named):
        return bool(options.text and named)
    table = [row for row in opening if len(row) >= max(2, len(opening[-1]))]
    is_even = 2 * len(table) > len(opening) > 1 and len(set(map(len, table))) == 1
    return any(len(row) > 1 for row in named) or (is_even and are_names(table[0]))


def _is_prose(opening: list[list[str]], options: ReadOptions, padded: bool) -> bool:
    """Whether the rows are one column of sentences, whose commas were left unquoted."""
    start = next((index for index, row in enumerate(opening) if len(row) > 1), 0)
    is_ragged = len(set(map(len, opening[start:]))) > 1
    has_lone_header = start > 0 and not is_header(opening[start], options)
    if padded:
        return is_ragged or has_lone_header
    return is_ragged and has_lone_header and is_header(opening[0], options)


def _opening_rows(sample: str, delimiter: str, **dialect: Any) -> list[list[str]]:
    reader = csv.reader(io.StringIO(sample, newline=""), delimiter=delimiter, **dialect)
    rows = [row for row in islice(reader, LAYOUT_ROWS) if any(map(str.strip, row))]
    # The last row of a long sample may be cut off.
    return rows[:-1] if 2 * len(sample) > _SAMPLE_CHARACTERS and len(rows) > 1 else rows


def _detect_delimiter(sample: str, format: str | None) -> str:
    """The one that cuts most rows to one width. `csv.Sniffer` is misled by a title above the header."""
    agreement = {}
    for delimiter in _DELIMITERS:
        if widths := Counter(len(row) for row in _opening_rows(sample, delimiter) if len(row) > 1):
            agreement[delimiter] = max((count, width) for width, count in widths.items())
    return max(agreement, key=agreement.__getitem__, default="\t" if format == "tsv" else ",")


def _read_rows(file: TextIO, quoting: str, delimiter: str, **dialect: Any) -> Iterator[list[str]]:
    """Raise `csv.Error` if the quotes are plain text, as in tab-separated files that scripts write."""
    file.seek(0)
    # Unless strict, one stray quote would swallow the rows after it.
    quote = None if quoting == "none" else '"'
    reader = csv.reader(file, strict=True, delimiter=delimiter, quotechar=quote, **dialect)
    may_be_unquoted = quoting == "auto" and delimiter == "\t"
    # For each of the first lines that share a row, whether it is by itself as wide as the table.
    like_rows: list[bool] = []
    n_rows = n_lines = width = 0
    try:
        for row in reader:
            width = max(width, len(row))
            if reader.line_num > n_lines + 1 and width > 1 and len(like_rows) < 1000:
                lines = re.findall("[^\r\n]+", delimiter.join(row))
                like_rows += [line.count(delimiter) + 1 == width for line in lines]
            n_rows, n_lines = n_rows + 1, reader.line_num
            yield row
    except csv.Error as error:
        doubt = f"row {n_rows + 1:,} has a quote that does not close at the end of its cell"
        if not may_be_unquoted:
            raise ValueError(f'{doubt}; write it as "" in a quoted cell, or pass --quoting none.') from error
    else:
        if quoting != "auto" or sum(like_rows) <= 0.8 * len(like_rows):
            return
        doubt = "quotes span lines that look like rows"
    assumed, other = ("are plain text", "csv") if may_be_unquoted else ("enclose cells", "none")
    warnings.warn(f"{doubt}. Assumed that quotes {assumed}; if not, pass --quoting {other}.", stacklevel=1)
    if may_be_unquoted:
        raise csv.Error(doubt)
