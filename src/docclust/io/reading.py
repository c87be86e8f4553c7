"""Opens a file, an archive, a folder or standard input."""

import sys
from pathlib import Path

from docclust.io.archives import decompress, is_archive, list_archive
from docclust.io.content import SPOOL_MEMORY, Content, Spool
from docclust.io.documents import is_document
from docclust.io.folders import read_listing
from docclust.io.formats import read_table
from docclust.io.listing import Listing, list_folder
from docclust.io.options import ReadOptions, format_of
from docclust.io.source import Source


def read(path: str, options: ReadOptions) -> Source:
    """Check every row of a file or a folder, and return them as a source. The path "-" is standard input."""
    spool = Spool()
    if path != "-" and Path(path).is_dir():
        return read_listing(list_folder(Path(path)), options, spool)
    name = Path(path).name
    content = spool.keep_stream(sys.stdin.buffer) if path == "-" else spool.keep_file(Path(path))
    if content.size <= SPOOL_MEMORY:  # a small file may then change, as a log does, while the command runs
        content = Content.of_bytes(content.read())
    content, notes = decompress(content, spool), []
    if (options.format or format_of(name)) != "xlsx" and is_archive(content):
        # An archive of one file is that file, and any other is a folder.
        listing = list_archive(content)
        if len(listing.files) != 1:
            return read_listing(listing, options, spool)
        [(name, fetch)] = listing.files.items()
        content, notes = decompress(fetch(spool), spool), listing.notes()
    if not (options.format or format_of(name)) and is_document(name, content):
        source = read_listing(Listing({name: lambda _: content}), options, spool)
    else:
        source = read_table(name, content, options, spool)
    source.notes += notes
    return source
