"""Reads a command's input and writes its rows, and tells the user what was done. Needs pyarrow."""

import csv
import io
import sys
from argparse import Namespace
from dataclasses import fields, replace
from typing import Any, NamedTuple

import numpy as np

from docclust._base.types import Floats, Labels, Positions
from docclust.cli.console import say, standard_output
from docclust.clustering import Clustering, presenting
from docclust.clustering.analysis import Columns
from docclust.clustering.categories import categorize
from docclust.clustering.dates import DateOrderError, read_timeline
from docclust.io.columns import find_column, is_text_name, text_columns, texts_of
from docclust.io.options import ReadOptions
from docclust.io.reading import read
from docclust.io.source import Source, as_text, listed, number_repeats
from docclust.io.writing import escaped_rows, write, write_delimited, write_for_spreadsheets
from docclust.views.overview import counted
from docclust.views.table import printable


class Input(NamedTuple):
    """A command's input: its rows, and the text and title of each."""

    source: Source
    texts: list[str]
    titles: list[str] | None
    text_columns: list[str]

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
            texts = texts_of(source, names)
            if not any(texts):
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
        return cls(source, texts, texts_of(source, [title]) if title else None, names)

    def columns(self, args: Namespace) -> Columns:
        """Return the columns that --by and --time name."""
        names = [find_column(self.source, name) for name in args.by]
        by = {name: categorize(list(map(as_text, self.source.column(name))), name) for name in names}
        if not args.time:
            if args.period or args.date_order:
                raise ValueError("--period and --date-order go with --time.")
            return Columns(by)
        name = find_column(self.source, args.time)
        dayfirst = args.date_order and args.date_order == "dmy"
        try:
            return Columns(by, read_timeline(self.source.column(name), listed([name]), args.period, dayfirst))
        except DateOrderError as error:
            raise ValueError(f"{error.args[0]}; pass --date-order dmy or --date-order mdy.") from None

    def fields(self, position: int) -> dict[str, str]:
        """Return a row's cells as text, except those that are empty or hold the document."""
        row = self.rows_at(np.array([position]))
        cells = {name: as_text(row.column(name)[0]) for name in row.names if name not in self.text_columns}
        return {name: text for name, text in cells.items() if text.strip()}

    def write(self, result: Clustering, labels: Labels, similarities: Floats, target: str) -> None:
        """Write every row with its cluster."""
        write_rows(self.source, cluster_columns(result, labels, similarities), target)

    def rows_at(self, positions: Positions) -> Source:
        is_kept = np.zeros(len(self.source), bool)
        is_kept[positions] = True
        return self.source.filter(is_kept)


def cluster_columns(result: Clustering, labels: Labels, similarities: Floats) -> dict[str, list[Any]]:
    """Return the columns that are added to each row."""
    cluster_names = {cluster.id: cluster.name for cluster in result}
    return {
        "label": labels.tolist(),
        "name": [cluster_names.get(label, "") for label in labels.tolist()],
        "similarity": similarities.astype(float).round(4).tolist(),
    }


def write_rows(source: Source, added: dict[str, list[Any]], target: str) -> None:
    """Write the rows with the `added` columns. The target "-" is CSV on standard output."""
    source, n_own = _extended(source, added), len(source.names)
    new_names = source.names[n_own:]
    try:
        if target == "-":
            _print(source)
        else:
            write(source, target)
    except ValueError as error:
        raise ValueError(f"{target}: {error}") from error
    if target != "-" or new_names != list(added):
        where = "standard output" if target == "-" else target
        columns = f", with the new column{'s' if len(added) > 1 else ''} {listed(new_names)}" if added else ""
        say(f"Wrote {counted(len(source), 'row')} to {where}{columns}.")


def documents_as_rows(result: Clustering, positions: Positions) -> Source:
    """Return what a saved result knows of these documents, in place of the table that it came from."""
    documents = [presenting.document_at(result, position) for position in positions.tolist()]
    records = [{"index": one.position, "title": one.title, "text": one.text} for one in documents]
    names = ["index", "title", "text"] if any(one.title for one in documents) else ["index", "text"]
    return replace(Source.from_records(records), names=names)


def csv_of(source: Source, added: dict[str, list[Any]]) -> bytes:
    """Return the file that `write_rows` would write for a name that ends in .csv."""
    content = io.BytesIO()
    write_for_spreadsheets(_extended(source, added), content, ",")
    return content.getvalue()


def _extended(source: Source, added: dict[str, list[Any]]) -> Source:
    # Spreadsheets and databases take "Label" and "label" for one name.
    distinct, _ = number_repeats([*map(str.casefold, source.names), *added])
    return source.with_columns(dict(zip(distinct[len(source.names) :], added.values(), strict=True)))


def _print(source: Source) -> None:
    stdout = standard_output()
    if stdout.isatty():
        csv.writer(stdout, lineterminator="\n").writerows(map(printable, row) for row in escaped_rows(source))
    else:
        write_delimited(source, stdout.buffer, ",")
