"""Converts between Arrow arrays, NumPy arrays and cells, which are Python values.

Plain columns are built from buffers. `pa.array` and `pa.scalar` import pandas if it is installed, which takes
longer than reading most files.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from datetime import date, datetime, time
from types import NoneType
from typing import Any

import numpy as np
import pyarrow as pa

from docclust._base.types import Array

# Cells that no Arrow type holds exactly are kept as JSON: mixed types, nested values and huge integers.
JSON = pa.opaque(pa.large_string(), "json", "docclust")


def from_numpy(values: Array) -> pa.Array:
    data = np.packbits(values, bitorder="little") if values.dtype == bool else np.ascontiguousarray(values)
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [None, pa.py_buffer(data)])


def to_numpy(array: pa.Array) -> Array:
    """The values of an array of numbers or flags that has no nulls."""
    if array.type == pa.bool_():
        return to_numpy(array.cast(pa.uint8())).view(bool)
    kind = (
        "f" if pa.types.is_floating(array.type) else "u" if pa.types.is_unsigned_integer(array.type) else "i"
    )
    dtype = np.dtype(f"{kind}{array.type.byte_width}")
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, len(array), array.offset * dtype.itemsize)


def from_strings(texts: Sequence[str], errors: str = "strict") -> pa.Array:
    """A string array. `errors` says what becomes of a lone surrogate, which UTF-8 cannot spell."""
    encoded = [text.encode("utf-8", errors) for text in texts]
    offsets = np.array(np.cumsum([0, *map(len, encoded)]).tolist(), np.int32)
    return pa.StringArray.from_buffers(len(texts), *map(pa.py_buffer, [offsets, b"".join(encoded)]))


def string_buffers(array: pa.Array) -> tuple[Array, Array]:
    """Return (data, offsets), such that string i has the bytes `data[offsets[i]:offsets[i + 1]]`."""
    _, offsets, data = array.buffers()
    offsets = np.frombuffer(offsets, np.int32, len(array) + 1, 4 * array.offset)
    return np.frombuffer(data or b"", np.uint8)[offsets[0] : offsets[-1]], offsets - offsets[0]


def holds_any(strings: pa.Array, characters: bytes) -> Array:
    """Whether each string has any of these ASCII characters."""
    data, offsets = string_buffers(strings)
    is_found = data == characters[0]
    for character in characters[1:]:
        is_found |= data == character
    holds = np.zeros(len(strings), bool)
    if is_found.any():
        filled = np.flatnonzero(np.diff(offsets))
        holds[filled] = np.logical_or.reduceat(is_found, offsets[filled])
    return holds


def is_string(dtype: pa.DataType) -> bool:
    return dtype in (pa.string(), pa.large_string(), pa.string_view())


def without_nulls(strings: pa.Array) -> pa.Array:
    """The strings as a plain string array, in which a null has become empty."""
    strings = strings.cast(pa.string())
    return strings.fill_null(from_strings([""])[0]) if strings.null_count else strings


def to_array(cells: Sequence[Any]) -> pa.Array:
    """The inverse of `to_cells`, except that a date among cells of other types becomes text."""
    types = set(map(type, cells))
    with suppress(OverflowError, UnicodeEncodeError):
        if types == {str}:
            return from_strings(cells)
        if types in ({int}, {float}):
            return from_numpy(np.array(cells, np.int64 if types == {int} else np.float64))
        types.discard(NoneType)
        if types == {date, datetime}:
            # A workbook gives a plain date for a time at midnight.
            cells = [datetime.combine(cell, time()) if type(cell) is date else cell for cell in cells]
            return pa.array(cells)
        if len(types) <= 1 and not types & {list, dict}:
            return pa.array(cells)
    return pa.array([json.dumps(cell, default=as_text) for cell in cells], JSON)


def to_cells(array: pa.Array) -> list[Any]:
    if array.type == JSON:
        return list(map(json.loads, array.storage.to_pylist()))
    # Python has no nanoseconds, and no years past 9999. Such times are given as text.
    with suppress(ValueError, OverflowError):
        python_type = _python_type(array.type, times_as_text=False)
        return (array if array.type == python_type else array.cast(python_type)).to_pylist()
    return array.cast(_python_type(array.type, times_as_text=True)).to_pylist()


def _python_type(dtype: pa.DataType, times_as_text: bool) -> pa.DataType:
    """The nearest type whose values every writer takes, whether or not pandas is installed."""
    if pa.types.is_struct(dtype):
        return pa.struct([child.with_type(_python_type(child.type, times_as_text)) for child in dtype])
    if pa.types.is_nested(dtype):
        return pa.large_list(_python_type(dtype.field(0).type, times_as_text))
    if pa.types.is_temporal(dtype) and (times_as_text or getattr(dtype, "tz", None)):
        return pa.string()
    if getattr(dtype, "unit", None) == "ns":
        return pa.type_for_alias(str(dtype).replace("[ns]", "[us]"))
    return dtype


def as_text(cell: Any) -> str:
    """A cell as one would write it. A missing one, or NaN, is empty."""
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=as_text)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return "" if cell is None or cell != cell else str(cell)


def as_unicode(cell: Any) -> str:
    """The cell's text with its lone surrogates escaped. JSON can spell them, and UTF-8 cannot."""
    return as_text(cell).encode(errors="backslashreplace").decode()


def is_filled(cell: Any) -> bool:
    return (cell != "" and not cell.isspace()) if isinstance(cell, str) else cell is not None
