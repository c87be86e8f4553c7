"""Writes a command's rows, and tells the user what was written. Needs pyarrow."""

import io
from dataclasses import replace

import numpy as np
import pyarrow as pa

from docclust._base.types import Floats, Labels, Positions
from docclust.cli.console import say, standard_output
from docclust.clustering import Clustering, presenting
from docclust.io.arrays import from_numpy, from_strings
from docclust.io.csv_writing import terminal_lines, write_delimited, write_for_spreadsheets
from docclust.io.source import NewColumns, Source, listed, number_repeats
from docclust.io.writing import write
from docclust.views.overview import counted

CLUSTER_FIELDS = [
    pa.field("label", pa.int64()),
    pa.field("name", pa.string()),
    pa.field("similarity", pa.float64()),
]


def cluster_arrays(result: Clustering, labels: Labels, similarities: Floats) -> list[pa.Array]:
    """Return the arrays of `CLUSTER_FIELDS`, for documents that have these ids."""
    names = from_strings(["", *(cluster.name for cluster in result)], "backslashreplace")
    rows = np.searchsorted([cluster.id for cluster in result], labels, side="right")
    return [
        from_numpy(labels.astype(np.int64)),
        names.take(from_numpy(rows)),
        from_numpy(similarities.astype(float).round(4)),
    ]


def cluster_columns(source: Source, result: Clustering, labels: Labels, similarities: Floats) -> NewColumns:
    """Return the columns that are added to rows whose labels are all at hand."""
    arrays = cluster_arrays(result, labels, similarities)
    return NewColumns.of(
        source, {field.name: array for field, array in zip(CLUSTER_FIELDS, arrays, strict=True)}
    )


def write_rows(source: Source, new: NewColumns, target: str, n_threads: int | None) -> None:
    """Write the rows with the `new` columns. The target "-" is CSV on standard output."""
    renamed = _with_unused_names(source, new)
    try:
        if target == "-":
            _print(renamed.after(source), n_threads)
        else:
            write(source, target, renamed, n_threads)
    except ValueError as error:
        raise ValueError(f"{target}: {error}") from error
    names = [field.name for field in renamed.fields]
    if target != "-" or renamed.fields != new.fields:
        where = "standard output" if target == "-" else target
        columns = f", with the new column{'s' if len(names) > 1 else ''} {listed(names)}" if names else ""
        say(f"Wrote {counted(len(source), 'row')} to {where}{columns}.")


def documents_as_rows(result: Clustering, positions: Positions) -> Source:
    """Return what a saved result knows of these documents, in place of the table that it came from."""
    documents = [presenting.document_at(result, position) for position in positions.tolist()]
    records = [{"index": one.position, "title": one.title, "text": one.text} for one in documents]
    names = ["index", "title", "text"] if any(one.title for one in documents) else ["index", "text"]
    return replace(Source.from_records(records), names=names)


def csv_of(source: Source, new: NewColumns) -> bytes:
    """Return the file that `write_rows` would write for a name that ends in .csv."""
    content = io.BytesIO()
    write_for_spreadsheets(_with_unused_names(source, new).after(source), content, ",", 1)
    return content.getvalue()


def _with_unused_names(source: Source, new: NewColumns) -> NewColumns:
    # Spreadsheets and databases take "Label" and "label" for one name.
    distinct, _ = number_repeats([*map(str.casefold, source.names), *(field.name for field in new.fields)])
    names = distinct[len(source.names) :]
    return new._replace(fields=[field.with_name(name) for field, name in zip(new.fields, names, strict=True)])


def _print(source: Source, n_threads: int | None) -> None:
    stdout = standard_output()
    if stdout.isatty() or not hasattr(stdout, "buffer"):  # a notebook's stream takes only text
        stdout.writelines(terminal_lines(source))
    else:
        write_delimited(source, stdout.buffer, ",", n_threads)
