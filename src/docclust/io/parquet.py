"""Reads and writes Parquet, keeping each column's type and the file's metadata."""

from collections import Counter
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
    typed = {(field.name, field.type) for batch in source.batches for field in batch.schema}
    n_types = Counter(name for name, dtype in typed if dtype != pa.null())
    mixed = {name for name, dtype in typed if dtype == JSON or n_types[name] > 1}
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
