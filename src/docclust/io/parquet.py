"""Reads and writes Parquet, keeping each column's type."""

import datetime
from contextlib import suppress
from typing import Any, BinaryIO

from docclust._base.extras import import_extra
from docclust.io.sheet import Sheet, as_unicode, distinct

# Given any other mix, Arrow would take the first cell's type and cut the rest to fit.
_ONE_TYPE = (
    {bool},
    {int, float},
    {datetime.date},
    {datetime.datetime},
    {datetime.time},
    {datetime.timedelta},
)


def read_parquet(data: bytes) -> Sheet:
    arrow, parquet = import_extra("pyarrow", "cli"), import_extra("pyarrow.parquet", "cli")
    try:
        table = parquet.ParquetFile(arrow.BufferReader(data)).read()
        originals = dict(zip(distinct(table.column_names), table.columns, strict=True))
        return Sheet({name: _cells(column, arrow) for name, column in originals.items()}, originals=originals)
    except (arrow.ArrowException, OSError) as error:
        raise ValueError(f"this is not a Parquet file that can be read ({error}).") from error


def write_parquet(sheet: Sheet, file: BinaryIO) -> None:
    arrow, parquet = import_extra("pyarrow", "cli"), import_extra("pyarrow.parquet", "cli")
    columns = [
        sheet.originals[name] if name in sheet.originals else _column(cells, arrow)
        for name, cells in sheet.columns.items()
    ]
    parquet.write_table(arrow.table(columns, names=list(map(as_unicode, sheet.columns))), file)


def _cells(column: Any, arrow: Any) -> list[Any]:
    try:
        return column.cast(_in_python(column.type, arrow, times_as_text=False)).to_pylist()
    except (ValueError, OverflowError):
        # Python has no nanoseconds, and no years past 9999.
        return column.cast(_in_python(column.type, arrow, times_as_text=True)).to_pylist()


def _in_python(kind: Any, arrow: Any, times_as_text: bool) -> Any:
    """The nearest type whose values every writer takes, whether or not pandas is installed."""
    types = arrow.types

    def nearest(field: Any) -> Any:
        return field.with_type(_in_python(field.type, arrow, times_as_text))

    if types.is_struct(kind):
        return arrow.struct(map(nearest, kind))
    if types.is_nested(kind):
        return arrow.large_list(nearest(kind.field(0)))
    if types.is_temporal(kind) and (times_as_text or getattr(kind, "tz", None)):
        return arrow.string()
    if getattr(kind, "unit", None) == "ns":
        return arrow.type_for_alias(str(kind).replace("[ns]", "[us]"))
    return kind


def _column(cells: list[Any], arrow: Any) -> Any:
    kinds = {type(cell) for cell in cells if cell is not None}
    if kinds == {datetime.date, datetime.datetime}:
        # A workbook gives a plain date for a time at midnight.
        midnight = datetime.time()
        return arrow.array(
            [
                datetime.datetime.combine(cell, midnight) if type(cell) is datetime.date else cell
                for cell in cells
            ]
        )
    if kinds and any(kinds <= allowed for allowed in _ONE_TYPE):
        # A number too large for 64 bits stays exact as text.
        with suppress(OverflowError, arrow.ArrowInvalid):
            return arrow.array(cells)
    return arrow.array([None if cell is None else as_unicode(cell) for cell in cells], arrow.string())
