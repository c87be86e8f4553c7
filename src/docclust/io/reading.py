"""Opens a file, an archive, a folder or standard input."""

import sys
from pathlib import Path

from docclust.io.archives import decompress, is_archive, list_archive
from docclust.io.documents import is_document
from docclust.io.folders import read_listing
from docclust.io.formats import read_table
from docclust.io.listing import Listing, list_folder
from docclust.io.options import ReadOptions, format_of
from docclust.io.source import Source


def read(path: str, options: ReadOptions) -> Source:
    """Read every row of a file or a folder. The path "-" is standard input."""
    if path != "-" and Path(path).is_dir():
        return read_listing(list_folder(Path(path)), options)
    name = Path(path).name
    data = decompress(sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes())
    notes = []
    if (options.format or format_of(name)) != "xlsx" and is_archive(data):
        # An archive of one file is that file, and any other is a folder.
        listing = list_archive(data)
        if len(listing.files) != 1:
            return read_listing(listing, options)
        [(name, read_bytes)] = listing.files.items()
        data, notes = decompress(read_bytes()), listing.notes()
    if not (options.format or format_of(name)) and is_document(name, data):
        source = read_listing(Listing({name: lambda: data}), options)
    else:
        source = read_table(name, data, options)
    source.notes += notes
    return source
