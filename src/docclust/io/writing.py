"""Writes a source's rows in any of the output formats, a batch at a time."""

import json
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docclust._base.files import atomic_write
from docclust.io.arrays import (
    as_text,
    from_numpy,
    string_buffers,
    to_array,
    to_cells,
    to_numpy,
    without_nulls,
)
from docclust.io.csv_writing import write_for_spreadsheets
from docclust.io.parquet import common_schema, write_parquet
from docclust.io.source import NewColumns, Source, batch_column
from docclust.io.workbook import write_workbook

# A number prints back as it was typed if it has no spare zero and no exponent,
_NUMERAL = r"^(-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?)?$"
# is neither minus zero nor so small that it would get an exponent, and has no more digits than Excel keeps.
_UNPRINTABLE_NUMERAL = r"^(-0$|-?0\.0000|.{16})"


def write(source: Source, path: str, new: NewColumns | None = None, n_threads: int | None = None) -> None:
    """Write in the format that the path's suffix gives. The file appears only when it is complete."""
    suffix, new = Path(path).suffix.lower(), new or NewColumns.of(source, {})
    table = new.after(source)
    with atomic_write(path) as file:
        if suffix in (".csv", ".tsv"):
            write_for_spreadsheets(table, file, "," if suffix == ".csv" else "\t", n_threads)
            return
        types = _numeric_types(source)
        if suffix == ".parquet":
            own = common_schema(_with_numbers(source, types, _cast_numerals))
            schema = pa.schema([*own, *new.fields], own.metadata)
            write_parquet(_with_numbers(table, types, _cast_numerals), file, schema)
        elif suffix == ".xlsx":
            write_workbook(_with_numbers(table, types, _parse_numerals), file)
        else:
            _write_json(_with_numbers(table, types, _parse_numerals), file, as_array=suffix == ".json")


def _numeric_types(source: Source) -> dict[str, pa.DataType]:
    """The type of each untyped column in which every cell is a number that prints back the same."""
    types = dict.fromkeys(source.untyped, pa.int64())
    for batch in source.batches if types else ():
        for name in list(types):
            cells = without_nulls(batch_column(batch, name))
            if not _matches(cells, _NUMERAL).all() or _matches(cells, _UNPRINTABLE_NUMERAL).any():
                del types[name]
            elif _matches(cells, r"\.").any():
                types[name] = pa.float64()
        if not types:
            break
    return types


def _matches(strings: pa.Array, pattern: str) -> Any:
    return to_numpy(pc.match_substring_regex(strings, pattern))


def _with_numbers(
    source: Source, types: dict[str, pa.DataType], convert: Callable[[pa.Array, pa.DataType], pa.Array]
) -> Source:
    def converted(_: int, batch: pa.RecordBatch) -> pa.RecordBatch:
        columns = zip(batch.schema.names, batch.columns, strict=True)
        arrays = [convert(without_nulls(one), types[name]) if name in types else one for name, one in columns]
        return pa.record_batch(arrays, names=batch.schema.names)

    return source.map(converted) if types else source


def _cast_numerals(strings: pa.Array, dtype: pa.DataType) -> pa.Array:
    is_filled = from_numpy(np.diff(string_buffers(strings)[1]) > 0)
    return pc.if_else(is_filled, strings, pa.nulls(len(strings), pa.string())).cast(dtype)


def _parse_numerals(strings: pa.Array, _: pa.DataType) -> pa.Array:
    """Each cell keeps a type of its own, so that 2 does not become 2.0 beside 2.5."""
    return to_array([json.loads(cell) if cell else None for cell in strings.to_pylist()])


def _write_json(source: Source, file: BinaryIO, as_array: bool) -> None:
    before, separator, end = ("[\n", ",\n", "\n]\n") if as_array else ("", "\n", "\n")
    for batch in source.batches:
        names = batch.schema.names
        for cells in zip(*map(to_cells, batch.columns), strict=True):
            record = _finite(dict(zip(names, cells, strict=True)))
            file.write((before + as_text(record)).encode(errors="backslashreplace"))
            before = separator
    file.write(end.encode())


def _finite(cell: Any) -> Any:
    """JSON has no NaN, which becomes null, and no infinity, which becomes text."""
    if isinstance(cell, dict):
        return {key: _finite(value) for key, value in cell.items()}
    if isinstance(cell, list):
        return list(map(_finite, cell))
    return (as_text(cell) or None) if isinstance(cell, float) and not math.isfinite(cell) else cell
