"""Reads a command's input, and tells the user what was read. Needs pyarrow."""

import sys
from argparse import Namespace
from contextlib import suppress
from dataclasses import fields
from datetime import datetime
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa

from docclust._base.types import Positions
from docclust.cli.console import say
from docclust.clustering.analysis import Columns
from docclust.clustering.categories import categorize
from docclust.clustering.dates import DateOrderError, date_text, read_timeline
from docclust.io.arrays import as_text, string_buffers
from docclust.io.columns import batch_texts, find_column, is_text_name, text_columns, texts_of
from docclust.io.options import ReadOptions
from docclust.io.reading import read
from docclust.io.source import Source, batch_cells, listed
from docclust.views.overview import counted


class Input(NamedTuple):
    """A command's input: its rows, and the columns that hold their texts and titles."""

    source: Source
    text_columns: list[str]
    title_column: str | None

    @classmethod
    def read(cls, args: Namespace) -> "Input":
        given = {field.name: getattr(args, field.name) for field in fields(ReadOptions)}
        given.update(text=tuple(args.text), header=args.header or "auto")
        options = ReadOptions(**given)
        if args.file == "-" and sys.stdin is None:
            raise OSError("standard input is closed.")
        origin = "standard input" if args.file == "-" else args.file
        try:
            source = read(args.file, options)
            if not len(source):
                raise ValueError("; ".join(["there are no documents in it", *source.notes]) + ".")
            names = text_columns(source, options)
            if not any(len(string_buffers(batch_texts(batch, names))[0]) for batch in source.batches):
                raise ValueError(f"there is no text in {listed(names)}.")
            title = find_column(source, options.title) if options.title else source.title
        except RecursionError as error:
            raise ValueError(f"{origin}: its values are nested too deeply.") from error
        except ValueError as error:
            raise ValueError(f"{origin}: {error}") from error
        notes = [*source.notes, f"text in {listed(names)}"]
        say(f"Read {counted(len(source), 'document')} from {origin} ({'; '.join(notes)}).")
        if source.repeated:
            say(f"Repeated names are numbered, for --text and in the output: {listed(source.repeated)}.")
        if source.assumed_header_row and not is_text_name(source.repeated.get(names[0], names[0]), options):
            say(
                f"Row {source.assumed_header_row}, with {listed(names)}, is taken as the header. "
                "If it is a document, pass --no-header or --header-row."
            )
        return cls(source, names, title)

    def loaded(self) -> "Input":
        """Return the input with its rows in memory."""
        return self._replace(source=self.source.loaded())

    def texts(self) -> list[str]:
        return texts_of(self.source, self.text_columns)

    def titles(self) -> list[str] | None:
        return texts_of(self.source, [self.title_column]) if self.title_column else None

    def columns(self, args: Namespace) -> Columns:
        """Return the columns that --by and --time name. Equal cells share one object, to save memory."""
        if not args.time and (args.period or args.date_order):
            raise ValueError("--period and --date-order go with --time.")
        values: dict[str, list[str]] = {find_column(self.source, name): [] for name in args.by}
        time, days = args.time and find_column(self.source, args.time), []
        distinct: dict[Any, Any] = {}
        for batch in self.source.batches if values or time else ():
            for name, column in values.items():
                column += [distinct.setdefault(text, text) for text in map(as_text, batch_cells(batch, name))]
            if time:
                days += [distinct.setdefault(day, day) for day in _days(batch, time)]
        by = {name: categorize(column, name) for name, column in values.items()}
        if not time:
            return Columns(by)
        dayfirst = args.date_order and args.date_order == "dmy"
        try:
            return Columns(by, read_timeline(days, listed([time]), args.period, dayfirst))
        except DateOrderError as error:
            raise ValueError(f"{error.args[0]}; pass --date-order dmy or --date-order mdy.") from None

    def fields(self, position: int) -> dict[str, str]:
        """Return a row's cells as text, except those that are empty or hold the document."""
        row = self.rows_at(np.array([position])).loaded()
        cells = {name: as_text(row.column(name)[0]) for name in row.names if name not in self.text_columns}
        return {name: text for name, text in cells.items() if text.strip()}

    def rows_at(self, positions: Positions) -> Source:
        is_kept = np.zeros(len(self.source), bool)
        is_kept[positions] = True
        return self.source.filter(is_kept)


def _days(batch: pa.RecordBatch, name: str) -> list[Any]:
    """Return a column of dates without their times of day, so that few of its values are distinct."""
    cells = batch_cells(batch, name)
    with suppress(TypeError, ValueError):
        times = (cell if isinstance(cell, datetime) else datetime.fromisoformat(cell) for cell in cells)
        return list(map(datetime.date, times))
    return list(
        map(cache(date_text), (as_text(cell) if isinstance(cell, list | dict) else cell for cell in cells))
    )
