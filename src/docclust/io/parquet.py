"""Reads and writes Parquet, keeping each column's type and the file's metadata."""

from types import NoneType
from typing import Any, BinaryIO

import pyarrow as pa

from docclust._base.extras import import_extra
from docclust.io.source import BATCH_ROWS, JSON, Source, as_unicode, number_repeats, to_array


def read_parquet(data: bytes) -> Source:
    try:
        table = import_extra("pyarrow.parquet", "cli").ParquetFile(pa.BufferReader(data)).read()
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"this is not a Parquet file that can be read ({error}).") from error
    names, repeated = number_repeats(table.column_names)
    table = table.rename_columns(names) if repeated else table
    return Source(names, table.to_batches(BATCH_ROWS), repeated=repeated)


def write_parquet(source: Source, file: BinaryIO) -> None:
    types: dict[str, set[pa.DataType]] = {name: set() for name in source.names}
    for batch in source.batches:
        for field in batch.schema:
            types[field.name].add(field.type)
    mixed = {name for name in types if JSON in types[name] or len(types[name] - {pa.null()}) > 1}
    tables = [pa.table(batch).drop_columns(mixed & set(batch.schema.names)) for batch in source.batches]
    table = pa.concat_tables(tables, promote_options="default")
    for name in mixed:
        table = table.append_column(name, _with_one_type(source.column(name)))
    import_extra("pyarrow.parquet", "cli").write_table(table.select(source.names), file)


def _with_one_type(cells: list[Any]) -> pa.Array:
    """An array whose type holds every cell exactly, which is text if no other does."""
    if (array := to_array(cells)).type != JSON:
        return array
    if all(type(cell) in (NoneType, float) or (type(cell) is int and abs(cell) <= 2**53) for cell in cells):
        return pa.array(cells, pa.float64())
    return pa.array([None if cell is None else as_unicode(cell) for cell in cells], pa.string())
