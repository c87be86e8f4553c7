"""The rows of an input, as record batches that are read again at each pass."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa

from docclust._base.types import Array
from docclust.io import content
from docclust.io.arrays import to_array, to_cells
from docclust.io.content import Content, Spool

# The most rows that are held as Python values at a time.
BATCH_ROWS = 1024


@dataclass(frozen=True)
class Batches:
    """Record batches that `read` makes afresh for each loop over them."""

    read: Callable[[], Iterator[pa.RecordBatch]]

    def __iter__(self) -> Iterator[pa.RecordBatch]:
        return self.read()


@dataclass
class Source:
    """A table, and how it was read. Its input has been checked from end to end.

    A batch may leave out a column that is null in all its rows, which keeps the cost of sparse records
    linear, and a column's type may differ between batches. `repeated` has the original name of each column
    that was numbered, `untyped` the columns in which a number is only text, and `title` the default --title.
    """

    names: list[str]
    batches: Iterable[pa.RecordBatch]
    n_rows: int
    notes: list[str] = field(default_factory=list)
    repeated: dict[str, str] = field(default_factory=dict)
    assumed_header_row: int | None = None
    untyped: Sequence[str] = ()
    title: str | None = None

    @classmethod
    def from_records(
        cls, records: Iterable[dict[str, Any]], spool: Spool | None = None, **details: Any
    ) -> Self:
        """Read the records once, and keep their batches in a spool."""
        spool, names, kept, n_rows = spool or Spool(), dict[str, None](), [], 0
        for block in _record_blocks(records):
            keys = dict.fromkeys(key for record in block for key in record)
            names |= keys
            # A batch without any column would have no rows.
            columns = {key: to_array([row.get(key) for row in block]) for key in keys or list(names)[:1]}
            batch = pa.record_batch(columns)
            kept.append(spool.keep(map(memoryview, [batch.schema.serialize(), batch.serialize()])))
            n_rows += len(batch)
        return cls(list(names), Batches(lambda: map(_deserialize, kept)), n_rows, **details)

    def __len__(self) -> int:
        return self.n_rows

    def column(self, name: str) -> list[Any]:
        return [cell for batch in self.batches for cell in batch_cells(batch, name)]

    def loaded(self) -> Self:
        """A copy that holds its rows in memory."""
        return replace(self, batches=list(self.batches))

    def map(self, function: Callable[[int, pa.RecordBatch], pa.RecordBatch]) -> Self:
        """A copy with the batches `function(start, batch)`, where `start` is the first row's position."""
        return replace(self, batches=Batches(lambda: (function(*pair) for pair in positioned(self.batches))))

    def filter(self, kept: Array) -> Self:
        """A copy with only the rows for which `kept` is true."""
        filtered = self.map(lambda start, batch: _filter_batch(batch, kept[start : start + len(batch)]))
        return replace(filtered, n_rows=int(kept.sum()))


class NewColumns(NamedTuple):
    """Columns to write after a source's own.

    `rows` yields each of the source's batches with its new arrays. It is read once, as the output is written.
    """

    fields: list[pa.Field]
    rows: Iterable[tuple[pa.RecordBatch, list[pa.Array]]]

    @classmethod
    def of(cls, source: Source, columns: dict[str, pa.Array]) -> "NewColumns":
        """Return the columns of arrays that are already whole."""
        rows = (
            (batch, [array.slice(start, len(batch)) for array in columns.values()])
            for start, batch in positioned(source.batches)
        )
        return cls([pa.field(name, array.type) for name, array in columns.items()], rows)

    def after(self, source: Source) -> Source:
        """Return the source with these columns. Its batches can be read only once."""
        batches = (with_arrays(batch, self.fields, arrays) for batch, arrays in self.rows)
        return replace(source, names=source.names + [new.name for new in self.fields], batches=batches)


def positioned(batches: Iterable[pa.RecordBatch]) -> Iterator[tuple[int, pa.RecordBatch]]:
    start = 0
    for batch in batches:
        yield start, batch
        start += len(batch)


def grouped(batches: Iterable[pa.RecordBatch], n_bytes: int) -> Iterator[list[pa.RecordBatch]]:
    """Yield runs of batches that have at least this size, except for the last."""
    group, size = [], 0
    for batch in batches:
        group.append(batch)
        size += batch.get_total_buffer_size()
        if size >= n_bytes:
            yield group
            group, size = [], 0
    if group:
        yield group


def with_arrays(
    batch: pa.RecordBatch, fields: Sequence[pa.Field], arrays: Sequence[pa.Array]
) -> pa.RecordBatch:
    """Return the batch with more columns."""
    schema = pa.schema([*batch.schema, *fields], batch.schema.metadata)
    return pa.RecordBatch.from_arrays([*batch.columns, *arrays], schema=schema)


def batch_column(batch: pa.RecordBatch, name: str) -> pa.Array:
    index = batch.schema.get_field_index(name)
    return batch.column(index) if index >= 0 else pa.nulls(len(batch))


def batch_cells(batch: pa.RecordBatch, name: str) -> list[Any]:
    return to_cells(batch_column(batch, name))


def _record_blocks(records: Iterable[dict[str, Any]]) -> Iterator[list[dict[str, Any]]]:
    """Cut the records into batches. The first one reaches to a record that has a key."""
    block, n_characters, has_keys = [], 0, False
    for record in records:
        block.append(record)
        n_characters += sum([len(cell) for cell in record.values() if type(cell) is str])
        has_keys = has_keys or bool(record)
        if has_keys and (len(block) >= BATCH_ROWS or n_characters >= content.BLOCK_BYTES):
            yield block
            block, n_characters = [], 0
    if block:
        yield block


def _deserialize(kept: Content) -> pa.RecordBatch:
    return pa.ipc.open_stream(kept.read()).read_next_batch()


def _filter_batch(batch: pa.RecordBatch, kept: Array) -> pa.RecordBatch:
    """Join the runs of kept rows. Arrow's own filter does not take every type, such as string views."""
    runs = np.flatnonzero(np.diff(kept, prepend=False, append=False)).reshape(-1, 2).tolist() or [[0, 0]]
    arrays = [pa.concat_arrays([array[start:stop] for start, stop in runs]) for array in batch.columns]
    return pa.record_batch(arrays, schema=batch.schema)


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
