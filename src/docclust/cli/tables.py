"""Reads a command's input and writes its rows, and tells the user what was done. Needs pyarrow."""

import csv
import sys
from argparse import Namespace
from dataclasses import fields
from typing import Any, NamedTuple

from docclust._base.types import Floats, Labels
from docclust.cli.console import say, standard_output
from docclust.clustering import Clustering
from docclust.io.columns import find_column, is_text_name, text_columns, texts_of
from docclust.io.options import ReadOptions
from docclust.io.reading import read
from docclust.io.source import Source, listed, number_repeats
from docclust.io.writing import escaped_rows, write, write_delimited
from docclust.views.overview import counted
from docclust.views.table import printable


class Input(NamedTuple):
    """A command's input: its rows, and the text and title of each."""

    source: Source
    texts: list[str]
    titles: list[str] | None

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
        return cls(source, texts, texts_of(source, [title]) if title else None)

    def write(self, result: Clustering, labels: Labels, similarities: Floats, target: str) -> None:
        """Write every row with its cluster."""
        cluster_names = {cluster.id: cluster.name for cluster in result}
        added = {
            "label": labels.tolist(),
            "name": [cluster_names.get(label, "") for label in labels.tolist()],
            "similarity": similarities.astype(float).round(4).tolist(),
        }
        write_rows(self.source, added, target)


def write_rows(source: Source, added: dict[str, list[Any]], target: str) -> None:
    """Write the rows with the `added` columns. The target "-" is CSV on standard output."""
    # Spreadsheets and databases take "Label" and "label" for one name.
    distinct, _ = number_repeats([*map(str.casefold, source.names), *added])
    new_names = distinct[len(source.names) :]
    source = source.with_columns(dict(zip(new_names, added.values(), strict=True)))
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


def _print(source: Source) -> None:
    stdout = standard_output()
    if stdout.isatty():
        csv.writer(stdout, lineterminator="\n").writerows(map(printable, row) for row in escaped_rows(source))
    else:
        write_delimited(source, stdout.buffer, ",")
