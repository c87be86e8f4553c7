"""Reads the files of a folder or an archive, as the parts of one table or as documents."""

import warnings
from dataclasses import replace
from pathlib import PurePosixPath
from urllib.parse import unquote

import pyarrow as pa

from docclust.io.archives import decompress
from docclust.io.arrays import as_unicode, to_array
from docclust.io.content import Spool
from docclust.io.documents import read_documents
from docclust.io.formats import read_table
from docclust.io.listing import Listing
from docclust.io.options import ReadOptions, format_of, suffix_of
from docclust.io.source import Batches, Source, listed, with_arrays
from docclust.views.overview import counted

# These files come with a data set, and say nothing about its form.
_NOTICES = ("readme", "license", "licence", "citation", "changelog")


def read_listing(listing: Listing, options: ReadOptions, spool: Spool) -> Source:
    """Read the tables if they are at least half of the files, or if there is a --format."""
    tables = [name for name in listing.files if _is_table(name, options)]
    n_data_files = sum(PurePosixPath(name).stem.lower() not in _NOTICES for name in listing.files)
    if tables and (options.format or 2 * len(tables) >= n_data_files):
        for name in sorted(listing.files.keys() - tables):
            listing.skip(name, "beside the tables")
        source = _read_parts(tables, listing, options, spool)
    else:
        source = read_documents(listing, options, spool)
    source.notes += listing.notes()
    return source


def _is_table(name: str, options: ReadOptions) -> bool:
    if options.format:
        # Hadoop's parts have no suffix, and a file of lines can have any.
        return format_of(name) == options.format or suffix_of(name) in ("", ".txt", ".log")
    return format_of(name) is not None


def _read_parts(names: list[str], listing: Listing, options: ReadOptions, spool: Spool) -> Source:
    parts = {}
    for name in names:
        try:
            part = read_table(name, decompress(listing.files[name](spool), spool), options, spool)
        except ValueError as error:
            raise ValueError(f"{name}: {error}") from error
        if len(part):
            parts[name] = _with_partition_keys(part, name)
        else:
            listing.skip(name, "without rows")
    if not parts:
        return Source([], [], 0)
    _check_columns(parts)
    sources = list(parts.values())
    notes = dict.fromkeys(note for part in sources for note in part.notes if not note.startswith("skipped"))
    skips = [f"{note} in {name}" for name, part in parts.items() for note in part.notes if note not in notes]
    return Source(
        list(dict.fromkeys(name for part in sources for name in part.names)),
        Batches(lambda: (batch for part in sources for batch in part.batches)),
        sum(map(len, sources)),
        [f"one table from {counted(len(parts), 'file')}", *notes, *skips],
        repeated={new: old for part in sources for new, old in part.repeated.items()},
        assumed_header_row=sources[0].assumed_header_row,
        untyped=sources[0].untyped if all(part.untyped for part in sources) else (),
    )


def _check_columns(parts: dict[str, Source]) -> None:
    """A delimited part that lacks its header has lost its first row to one, and shows other names."""
    (first_name, first), *others = parts.items()
    differing = [name for name, part in others if set(part.names) != set(first.names)]
    for name in differing:
        if set(first.names).isdisjoint(parts[name].names):
            raise ValueError(
                f"{name} has the columns {listed(parts[name].names)}, and {first_name} has "
                f"{listed(first.names)}; give each part the same header, or pass --no-header."
            )
    if differing:
        message = (
            f"the columns of {listed(differing)} differ from those of {first_name}; missing cells are empty."
        )
        warnings.warn(message, stacklevel=1)


def _with_partition_keys(part: Source, name: str) -> Source:
    """In Hive's layout, a folder named year=2024 stands for a column that its files leave out."""
    for folder in PurePosixPath(as_unicode(name)).parent.parts:
        key, _, value = map(unquote, folder.partition("="))
        if key and value and key not in part.names:
            cell = None if value == "__HIVE_DEFAULT_PARTITION__" else value
            part = _with_constant(part, key, to_array([cell]))
    return part


def _with_constant(part: Source, name: str, cell: pa.Array) -> Source:
    fields = [pa.field(name, cell.type)]
    extended = part.map(lambda _, batch: with_arrays(batch, fields, [pa.repeat(cell[0], len(batch))]))
    return replace(extended, names=[*part.names, name])
