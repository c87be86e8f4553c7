"""Writes CSV and TSV in which no cell can become a formula.

The lines are put together by Arrow's string kernels. Its CSV writer would quote every text, which tools such
as `cut` do not undo.
"""

import codecs
from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docclust._base.types import Array
from docclust.io.arrays import (
    as_text,
    from_numpy,
    from_strings,
    holds_any,
    is_string,
    string_buffers,
    to_cells,
    to_numpy,
    without_nulls,
)
from docclust.io.grid import NUMBER
from docclust.io.pipeline import map_ahead
from docclust.io.source import Source, batch_column
from docclust.views.table import printable

# A sign that starts a formula, after any white space.
_FORMULA = r"^[\t-\r\x1c-\x1f\x85\p{Z}]*[-+=@＝＋－＠]"
_NUMBER = f"^(?:{NUMBER.pattern})$"


def write_for_spreadsheets(source: Source, file: BinaryIO, delimiter: str, n_threads: int | None) -> None:
    # Without a byte-order mark, Excel reads a file in the system's code page.
    file.write(codecs.BOM_UTF8)
    write_delimited(source, file, delimiter, n_threads)


def write_delimited(source: Source, file: BinaryIO, delimiter: str, n_threads: int | None) -> None:
    """Quote only the cells that need it, and end each line with CRLF, as RFC 4180 has it."""
    encode = partial(_lines, delimiter=delimiter, line_end="\r\n")
    for lines in map_ahead(encode, _columns(source), n_threads):
        file.write(lines.data)


def terminal_lines(source: Source) -> Iterator[str]:
    """Yield the table as CSV with a row to a line, and nothing that a terminal would obey."""
    for columns in _columns(source):
        shown = [from_strings(list(map(printable, _as_strings(column).to_pylist()))) for column in columns]
        yield _lines(shown, ",", "\n").tobytes().decode()


def _columns(source: Source) -> Iterator[list[pa.Array]]:
    """Yield the columns of the header, and then those of each batch."""
    yield [from_strings([name], "backslashreplace") for name in source.names]
    for batch in source.batches:
        if len(batch):
            yield [batch_column(batch, name) for name in source.names]


def _lines(columns: list[pa.Array], delimiter: str, line_end: str) -> Array:
    """Return the bytes of these rows."""
    openers = from_strings(["", "'", '"', "\"'"])
    pieces = []
    for number, column in enumerate(columns, 1):
        cells = _as_strings(column)
        end = delimiter if number < len(columns) else line_end
        is_quoted = holds_any(cells, f'"\r\n{delimiter}'.encode())
        if len(columns) == 1:  # an empty cell alone would make a blank line
            is_quoted |= np.diff(string_buffers(cells)[1]) == 0
        is_formula = _is_formula(cells)
        if is_quoted.any() or is_formula.any():
            pieces.append(openers.take(from_numpy(np.where(is_quoted, 2, 0) + is_formula)))
            pieces.append(pc.replace_substring(cells, '"', '""') if is_quoted.any() else cells)
            pieces.append(from_strings([end, f'"{end}']).take(from_numpy(is_quoted.view(np.int8))))
        else:
            pieces += [cells, from_strings([end])[0]]
    return string_buffers(pc.binary_join_element_wise(*pieces, openers[0]))[0]


def _is_formula(cells: pa.Array) -> Array:
    has_sign = to_numpy(pc.match_substring_regex(cells, _FORMULA))
    return has_sign & ~to_numpy(pc.match_substring_regex(cells, _NUMBER)) if has_sign.any() else has_sign


def _as_strings(column: pa.Array) -> pa.Array:
    """`as_unicode`, for each cell."""
    if is_string(column.type) or pa.types.is_integer(column.type):
        return without_nulls(column)
    if column.type == pa.float64() and pc.all(pc.is_finite(column)).as_py():
        # Arrow writes 1.0 as 1. Python, which does not, is slower, so it gets each value once.
        encoded = column.dictionary_encode()
        texts = from_strings(list(map(repr, encoded.dictionary.to_pylist())))
        return without_nulls(texts.take(encoded.indices))
    return from_strings(list(map(as_text, to_cells(column))), "backslashreplace")
