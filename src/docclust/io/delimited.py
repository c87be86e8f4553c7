"""Reads CSV, TSV and a text per line: works out from the opening how the text is laid out."""

import re
import warnings
from collections import Counter
from dataclasses import replace

from docclust.io.content import Content, Spool
from docclust.io.csv_blocks import UNIT_SEPARATOR, Dialect, QuoteError, opening_rows
from docclust.io.csv_table import read_rows
from docclust.io.grid import LAYOUT_ROWS, are_names, is_header
from docclust.io.options import ReadOptions
from docclust.io.source import Source

_SAMPLE_BYTES = 1 << 17
# The first wins a tie, so the commonest in prose and numbers comes last.
_DELIMITERS = {"\t": "tabs", "|": "bars", ";": "semicolons", ",": "commas"}
# Excel takes its delimiter from such a first line.
_SEP_LINE = re.compile(r'"?sep=([^\r\n"])"?[,;]*(?=[\r\n])', re.IGNORECASE)


def read_delimited(text: Content, options: ReadOptions, format: str | None, spool: Spool) -> Source | None:
    """The result is None if nothing says that the text is a table, and it does not look like one."""
    sample = text.read(0, _SAMPLE_BYTES).decode(errors="ignore")
    declared = _SEP_LINE.match(sample)
    delimiter = options.delimiter or (declared[1] if declared else _detect_delimiter(sample, format))
    if declared:  # what is left of that line is a blank row
        text, sample = text.part(len(declared[0].encode())), sample[declared.end() :]
    opening = _opening_rows(sample, delimiter)
    # A space after the delimiters is either padding, in an even table, or the punctuation of sentences.
    spaces = [[cell.startswith(" ") for cell in row[1:]] for row in opening if len(row) > 1]
    has_spaces, padded = (2 * sum(map(test, spaces)) > len(spaces) for test in (any, all))
    if not (format or declared or options.delimiter or _is_table(opening, options, has_spaces)):
        return None
    is_prose = _is_prose(_opening_rows(sample, delimiter, padded) if padded else opening, options, padded)
    # Padding is dropped only if the header has it too, or if it hides quotes.
    strips = padded and not is_prose and (all(map(any, spaces)) or f'{delimiter} "' in sample)
    if not delimiter.isascii():
        text = _with_unit_separators(text, delimiter, spool)
    dialect = Dialect(delimiter, quoted=options.quoting != "none", padded=strips, one_column=is_prose)
    source = _read_with_doubts(text, dialect, options)
    if len(source.names) > 1:
        source.notes.insert(0, f"separated by {_DELIMITERS.get(delimiter, repr(delimiter))}")
    return source


def _read_with_doubts(text: Content, dialect: Dialect, options: ReadOptions) -> Source:
    """Quotes that do not enclose cells properly may be plain text, as in the TSV that scripts write."""
    may_be_unquoted = options.quoting == "auto" and dialect.delimiter == "\t"
    try:
        source, has_swallowed_rows = read_rows(text, dialect, options)
    except QuoteError as error:
        doubt = f"row {error.row:,} has a quote that does not close at the end of its cell"
        if not may_be_unquoted:
            raise ValueError(f'{doubt}; write it as "" in a quoted cell, or pass --quoting none.') from error
        _warn_of_quotes(doubt, "are plain text", "csv")
        return read_rows(text, replace(dialect, quoted=False), options)[0]
    if options.quoting != "auto" or not has_swallowed_rows:
        return source
    doubt = "quotes span lines that look like rows"
    # Only a program that quotes cells would quote the header, or double a quote.
    opening = text.read(0, _SAMPLE_BYTES)
    if not may_be_unquoted or opening.startswith(b'"') or b'""' in opening:
        _warn_of_quotes(doubt, "enclose cells", "none")
        return source
    try:
        source, _ = read_rows(text, replace(dialect, quoted=False), options)
    except ValueError:  # the rows fit the header only with their quotes, which ends the doubt
        return source
    _warn_of_quotes(doubt, "are plain text", "csv")
    return source


def _warn_of_quotes(doubt: str, assumed: str, other: str) -> None:
    warnings.warn(f"{doubt}. Assumed that quotes {assumed}; if not, pass --quoting {other}.", stacklevel=1)


def _with_unit_separators(text: Content, delimiter: str, spool: Spool) -> Content:
    """Arrow cuts only at an ASCII character, so one stands in for the delimiter. See `Dialect`."""

    def substituted(chunk: bytes) -> bytes:
        if UNIT_SEPARATOR.encode() in chunk:
            raise ValueError(f"it holds the control character 0x1F, so it cannot be cut at {delimiter!r}.")
        return chunk.replace(delimiter.encode(), UNIT_SEPARATOR.encode())

    return spool.keep(map(substituted, text.line_chunks(_SAMPLE_BYTES)))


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


def _opening_rows(sample: str, delimiter: str, padded: bool = False) -> list[list[str]]:
    dialect = Dialect(delimiter, padded=padded)
    data = sample.replace(delimiter, dialect.separator).encode()
    rows = [row for row in opening_rows(data, dialect, LAYOUT_ROWS) if any(map(str.strip, row))]
    # The last row of a long sample may be cut off.
    return rows[:-1] if 4 * len(sample) > _SAMPLE_BYTES and len(rows) > 1 else rows


def _detect_delimiter(sample: str, format: str | None) -> str:
    """The one that cuts most rows to one width."""
    agreement = {}
    for delimiter in _DELIMITERS:
        if widths := Counter(len(row) for row in _opening_rows(sample, delimiter) if len(row) > 1):
            agreement[delimiter] = max((count, width) for width, count in widths.items())
    return max(agreement, key=agreement.__getitem__, default="\t" if format == "tsv" else ",")
