"""Reads and writes Parquet, keeping each column's type and the file's metadata."""

from collections.abc import Hashable, Iterator
from decimal import Decimal
from types import NoneType
from typing import Any, BinaryIO

import pyarrow as pa

from docclust._base.extras import import_extra
from docclust.io import content
from docclust.io.arrays import JSON, as_unicode, to_array, to_cells
from docclust.io.content import AccessError, Content
from docclust.io.source import BATCH_ROWS, Batches, Source, batch_cells, batch_column, grouped, number_repeats

# A row group is written for about every this many bytes of rows.
_ROW_GROUP_BYTES = 1 << 25


def read_parquet(stored: Content) -> Source:
    def open_file() -> Any:
        parquet = import_extra("pyarrow.parquet", "cli")
        return parquet.ParquetFile(stored.open(), buffer_size=content.BLOCK_BYTES // 16, pre_buffer=False)

    def read() -> Iterator[pa.RecordBatch]:
        file = open_file()
        for group in range(file.num_row_groups):
            sizes = file.metadata.row_group(group)
            n_fitting = content.BLOCK_BYTES * sizes.num_rows // max(sizes.total_byte_size, 1)
            # The stored size says too little of a column whose values repeat.
            n_rows = min(max(n_fitting, 1), 4 * BATCH_ROWS)
            for batch in file.iter_batches(n_rows, [group], use_threads=False):
                yield batch.rename_columns(names) if repeated else batch

    try:
        names, repeated = number_repeats(open_file().schema_arrow.names)
        return Source(names, Batches(read), sum(map(len, read())), repeated=repeated)
    except AccessError:
        raise
    except (pa.ArrowException, OSError) as error:
        raise ValueError(f"this is not a Parquet file that can be read ({error}).") from error


def common_schema(source: Source) -> pa.Schema:
    """Return a schema that holds every cell exactly, in one pass, or in two if types are mixed."""
    fields: dict[str, pa.Field] = {}
    n_values = dict.fromkeys(source.names, 0)
    mixed, metadata = set(), None
    for batch in source.batches:
        metadata = metadata or batch.schema.metadata
        for field, array in zip(batch.schema, batch.columns, strict=True):
            n_values[field.name] += len(array) - array.null_count
            if field.type != pa.null() and field.type != fields.setdefault(field.name, field).type:
                mixed.add(field.name)
    mixed |= {name for name, field in fields.items() if field.type == JSON}
    examples: dict[str, dict[Hashable, Any]] = {name: {} for name in mixed}
    for batch in source.batches if mixed else ():
        for name in mixed.intersection(batch.schema.names):
            examples[name] |= {_kind(cell): cell for cell in batch_cells(batch, name)}
    fields |= {name: pa.field(name, _common_type(list(examples[name].values()))) for name in mixed}
    found = [fields.get(name, pa.field(name, pa.null())) for name in source.names]
    return pa.schema(
        [one if n_values[one.name] == len(source) else one.with_nullable(True) for one in found], metadata
    )


def write_parquet(source: Source, file: BinaryIO, schema: pa.Schema) -> None:
    with import_extra("pyarrow.parquet", "cli").ParquetWriter(file, schema) as writer:
        for group in grouped((_conformed(batch, schema) for batch in source.batches), _ROW_GROUP_BYTES):
            writer.write_table(pa.Table.from_batches(group, schema))


def _kind(cell: Any) -> Hashable:
    """What decides which types can hold the cell."""
    if type(cell) is int:
        return max(cell, ~cell).bit_length()
    if isinstance(cell, Decimal):
        return cell.adjusted(), cell.as_tuple().exponent
    return type(cell).__name__


def _common_type(cells: list[Any]) -> pa.DataType:
    """A type that holds every cell exactly, which is text if no other does."""
    if (dtype := to_array(cells).type) != JSON:
        return dtype
    if all(
        type(cell) in (NoneType, float) or (type(cell) is int and -(2**53) <= cell < 2**53) for cell in cells
    ):
        return pa.float64()
    return pa.string()


def _conformed(batch: pa.RecordBatch, schema: pa.Schema) -> pa.RecordBatch:
    arrays = [_converted(batch_column(batch, field.name), field.type) for field in schema]
    return pa.RecordBatch.from_arrays(arrays, schema=schema)


def _converted(array: pa.Array, dtype: pa.DataType) -> pa.Array:
    if array.type == dtype:
        return array
    if array.null_count == len(array):
        return pa.nulls(len(array), dtype)
    cells = to_cells(array)
    if dtype == pa.string():
        cells = [None if cell is None else as_unicode(cell) for cell in cells]
    if dtype == pa.float64():
        return pa.array(cells, dtype)
    return to_array(cells).cast(dtype)
