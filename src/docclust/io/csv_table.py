"""Checks delimited text from end to end, and describes it as a table whose blocks are parsed at each pass."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple, TypeVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from docclust._base.types import Array
from docclust.io import content
from docclust.io.arrays import from_numpy, holds_any, is_filled, string_buffers, to_numpy, without_nulls
from docclust.io.content import Content
from docclust.io.csv_blocks import Dialect, RaggedRowError, RowError, as_rows, cut_blocks, parse_block
from docclust.io.grid import Layout, find_layout
from docclust.io.options import ReadOptions
from docclust.io.pipeline import map_ahead
from docclust.io.source import Batches, Source

Result = TypeVar("Result")

# The header is looked for in blocks of this size, which become Python values.
_OPENING_BYTES = 1 << 12
# Quotes are doubted if, of the first this many lines that share a row, this share are as wide as the table.
_N_DOUBTED_LINES, _DOUBTED_SHARE = 1000, 0.8


class _Block(NamedTuple):
    """A block's text, its number of columns, and the position of its first row among all, counted from 0."""

    text: Content
    width: int
    start: int


class _Survey(NamedTuple):
    """What a block holds."""

    text: Content
    extents: Array  # by row: the number of cells up to the last one that is filled
    last_rows: list[int]  # by column: the last row in which it is filled, or -1
    lines_like_rows: list[
        bool
    ]  # for each line that shares a row, whether it is by itself as wide as the table


def read_rows(text: Content, dialect: Dialect, options: ReadOptions) -> tuple[Source, bool]:
    """Return the table, and whether its quotes seem to have swallowed rows."""
    layout = Layout((), 0, 0, is_assumed=False)
    try:
        layout = find_layout(enumerate(_rows(text, dialect), 1), options)
        if len(layout.header) == 1:
            # With one column, programs see no need to quote a comma.
            dialect = replace(dialect, one_column=True, padded=False)
        return _read_table(text, dialect, layout, options.threads)
    except RaggedRowError as error:
        table = f"the header has {len(layout.header)}" if layout.header else "the others have far fewer"
        raise ValueError(
            f"row {error.row:,} has {error.n_cells} cells, but {table}; put quotes around any cell "
            f"that holds {dialect.delimiter!r}, or give the right --delimiter or --header-row."
        ) from error


def read_lines(text: Content, options: ReadOptions) -> Source:
    """Return a row for each line that is not blank, with its number."""
    dialect = Dialect(",", quoted=False, one_column=True)
    blocks, n_lines, n_rows = [], 0, 0
    for survey in _surveys(text, dialect, 1, options.threads, []):
        blocks.append(_Block(survey.text, 1, n_lines))
        n_lines += len(survey.extents)
        n_rows += int(np.count_nonzero(survey.extents))

    def load(block: _Block) -> pa.RecordBatch:
        [lines] = parse_block(block.text.read(), dialect, 1)
        numbers = from_numpy(block.start + 1 + np.arange(len(lines)))
        return _filter(pa.record_batch({"line": numbers, "text": lines}), _filled(lines))

    batches = Batches(lambda: map_ahead(load, blocks, options.threads))
    return Source(["line", "text"], batches, n_rows, ["a text per line"])


def _read_table(
    text: Content, dialect: Dialect, layout: Layout, n_threads: int | None
) -> tuple[Source, bool]:
    width, blocks, n_grid_rows, n_rows = len(layout.header), [], 0, 0
    used = {index for index, cell in enumerate(layout.header) if is_filled(cell)}
    like_rows: list[bool] = []
    for survey in _surveys(text, dialect, width, n_threads, like_rows):
        first = max(layout.header_row - n_grid_rows, 0)
        extents = survey.extents[first:]
        # A surplus cell would shift the rest.
        if width and len(ragged := np.flatnonzero(extents > width)):
            raise RaggedRowError(n_grid_rows + first + int(ragged[0]) + 1, int(extents[ragged[0]]))
        if extents.any():
            blocks.append(_Block(survey.text, len(survey.last_rows), n_grid_rows))
        used.update(index for index, row in enumerate(survey.last_rows) if row >= first)
        like_rows += survey.lines_like_rows[: _N_DOUBTED_LINES - len(like_rows)]
        n_grid_rows += len(survey.extents)
        n_rows += int(np.count_nonzero(extents))
    kept = sorted(used)
    source = layout.table(kept, n_rows, n_grid_rows)
    names = source.untyped = tuple(source.names)

    def load(block: _Block) -> pa.RecordBatch:
        columns = parse_block(block.text.read(), dialect, max(block.width, kept[-1] + 1))
        batch = pa.record_batch([without_nulls(columns[index]) for index in kept], names=list(names))
        batch = batch.slice(max(layout.header_row - block.start, 0))
        is_kept = np.zeros(len(batch), bool)
        for column in batch.columns:
            is_kept |= _filled(column)
            if is_kept.all():
                break
        return _filter(batch, is_kept)

    source.batches = Batches(lambda: map_ahead(load, blocks, n_threads))
    return source, sum(like_rows) > _DOUBTED_SHARE * len(like_rows)


def _rows(text: Content, dialect: Dialect) -> Iterator[list[str]]:
    def parse(block: Content) -> list[list[str]]:
        return as_rows(parse_block(block.read(), dialect, 1))

    for rows in _numbering_errors(map(parse, cut_blocks(text, dialect, _OPENING_BYTES)), len):
        yield from rows


def _surveys(
    text: Content, dialect: Dialect, width: int, n_threads: int | None, like_rows: list[bool]
) -> Iterator[_Survey]:
    """Survey each block. `width` is the header's, or 0 without one. `like_rows` is the lines so far."""
    widest = max(width, 1)

    def survey(block: Content) -> _Survey:
        nonlocal widest  # only saves parsing twice
        data = block.read()
        columns = parse_block(data, dialect, widest)
        widest = max(width, 1, sum(not column.null_count for column in columns))
        extents, last_rows = np.zeros(len(columns[0]), np.int32), []
        for number, column in enumerate(columns, 1):
            rows = np.flatnonzero(_filled(column))
            extents[rows] = number
            last_rows.append(int(rows[-1]) if len(rows) else -1)
        is_doubted = len(columns) > 1 and len(like_rows) < _N_DOUBTED_LINES and b'"' in data
        lines = _lines_like_rows(columns, dialect.delimiter, width) if is_doubted else []
        return _Survey(block, extents, last_rows, lines)

    surveys = map_ahead(survey, cut_blocks(text, dialect, content.BLOCK_BYTES), n_threads)
    return _numbering_errors(surveys, lambda found: len(found.extents))


def _numbering_errors(results: Iterator[Result], count_rows: Callable[[Result], int]) -> Iterator[Result]:
    """Yield the blocks' results, and number the row of an error from the start of the text."""
    n_rows = 0
    try:
        for result in results:
            n_rows += count_rows(result)
            yield result
    except RowError as error:
        error.row += n_rows
        raise


def _lines_like_rows(columns: list[pa.Array], delimiter: str, width: int) -> list[bool]:
    """For the first lines that share a row, whether each is as wide as the header, or else the widest row."""
    width = width or sum(column.null_count < len(column) for column in columns)
    spans_lines = np.zeros(len(columns[0]), bool)
    for column in columns:
        spans_lines |= holds_any(column, b"\r\n")
    positions = from_numpy(np.flatnonzero(spans_lines)[:_N_DOUBTED_LINES])
    rows = as_rows([column.take(positions) for column in columns]) if len(positions) else []
    found = (
        line.count(delimiter) + 1 == width
        for row in rows
        for line in re.findall("[^\r\n]+", delimiter.join(row))
    )
    return list(islice(found, _N_DOUBTED_LINES))


def _filled(strings: pa.Array) -> Array:
    """`is_filled`, for each string."""
    strings = without_nulls(strings)
    return (np.diff(string_buffers(strings)[1]) > 0) & ~to_numpy(pc.utf8_is_space(strings))


def _filter(batch: pa.RecordBatch, is_kept: Array) -> pa.RecordBatch:
    return batch if is_kept.all() else batch.filter(from_numpy(is_kept))
