"""The rows of an input as record batches, and the conversion of arrays to cells, which are Python values."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from types import NoneType
from typing import Any, Self

import numpy as np
import pyarrow as pa

from docclust._base.types import Array

BATCH_ROWS = 1024
# Cells that no Arrow type holds exactly are kept as JSON: mixed types, nested values and huge integers.
JSON = pa.opaque(pa.large_string(), "json", "docclust")


@dataclass
class Source:
    """A table, and how it was read.

    A batch may leave out a column that is null in all its rows, which keeps the cost of sparse records
    linear, and a column's type may differ between batches. `repeated` has the original name of each column
    that was numbered, `untyped` the columns in which a number is only text, and `title` the default --title.
    """

    names: list[str]
    batches: list[pa.RecordBatch]
    notes: list[str] = field(default_factory=list)
    repeated: dict[str, str] = field(default_factory=dict)
    assumed_header_row: int | None = None
    untyped: Sequence[str] = ()
    title: str | None = None

    @classmethod
    def from_records(cls, records: Sequence[dict[str, Any]], **details: Any) -> Self:
        names, batches = list(dict.fromkeys(key for record in records for key in record)), []
        for start in range(0, len(records), BATCH_ROWS):
            block = records[start : start + BATCH_ROWS]
            # A batch without any column would have no rows.
            keys = dict.fromkeys(key for record in block for key in record) or names[:1]
            batches.append(pa.record_batch({key: to_array([row.get(key) for row in block]) for key in keys}))
        return cls(names, batches, **details)

    def __len__(self) -> int:
        return sum(map(len, self.batches))

    def column(self, name: str) -> list[Any]:
        return [cell for batch in self.batches for cell in batch_cells(batch, name)]

    def filter(self, kept: Array) -> Self:
        """A copy with only the rows for which `kept` is true."""
        masks = np.split(kept, np.cumsum([len(batch) for batch in self.batches])[:-1])
        return replace(self, batches=list(map(_filter_batch, self.batches, masks)))

    def with_columns(self, columns: dict[str, list[Any]]) -> Self:
        """A copy in which these columns replace those of the same names, or else follow the last."""
        batches, start = [], 0
        for batch in self.batches:
            new = {name: to_array(cells[start : start + len(batch)]) for name, cells in columns.items()}
            arrays = dict(zip(batch.schema.names, batch.columns, strict=True)) | new
            fields = [pa.field(name, new[name].type) if name in new else batch.field(name) for name in arrays]
            batches.append(pa.record_batch(arrays, schema=pa.schema(fields, batch.schema.metadata)))
            start += len(batch)
        return replace(self, names=list(dict.fromkeys([*self.names, *columns])), batches=batches)


def _filter_batch(batch: pa.RecordBatch, kept: Array) -> pa.RecordBatch:
    """Join the runs of kept rows. Arrow's own filter does not take every type, such as string views."""
    runs = np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2).tolist() or [[0, 0]]
    arrays = [pa.concat_arrays([array[start:stop] for start, stop in runs]) for array in batch.columns]
    return pa.record_batch(arrays, schema=batch.schema)


def batch_cells(batch: pa.RecordBatch, name: str) -> list[Any]:
    index = batch.schema.get_field_index(name)
    return to_cells(batch.column(index)) if index >= 0 else [None] * len(batch)


def to_array(cells: Sequence[Any]) -> pa.Array:
    """The inverse of `to_cells`, except that a date among cells of other types becomes text."""
    types = set(map(type, cells))
    with suppress(OverflowError, UnicodeEncodeError):
        # Plain columns avoid `pa.array`, whose import of pandas takes longer than reading most files.
        if types == {str}:
            encoded = list(map(str.encode, cells))
            offsets = np.array(np.cumsum([0, *map(len, encoded)]).tolist(), np.int32)
            return pa.StringArray.from_buffers(len(cells), *map(pa.py_buffer, [offsets, b"".join(encoded)]))
        if types in ({int}, {float}):
            data = np.array(cells, np.int64 if types == {int} else np.float64)
            dtype = pa.from_numpy_dtype(data.dtype)
            return pa.Array.from_buffers(dtype, len(data), [None, pa.py_buffer(data)])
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


def number_repeats(names: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Distinct names (name, name_2), and the original of each one that was numbered."""
    given, counts, distinct = set(names), Counter[str](), []
    for name in names:
        counts[name] += 1
        while counts[name] > 1 and f"{name}_{counts[name]}" in given:
            counts[name] += 1
        distinct.append(name if counts[name] == 1 else f"{name}_{counts[name]}")
    return distinct, {new: old for new, old in zip(distinct, names, strict=True) if new != old}


def listed(names: Iterable[str], limit: int = 12) -> str:
    """The first few names in quotes, for a message."""
    quoted = [f'"{name:.80}"' for name in names]
    shown = ", ".join(quoted[:limit])
    return shown if len(quoted) <= limit else f"{shown} and {len(quoted) - limit:,} more"
