"""Opens a file, a folder or standard input, and hands it to the reader for its format."""

import re
import sys
from pathlib import Path

from docclust.io.archives import decompress, is_archive
from docclust.io.decoding import open_text
from docclust.io.delimited import read_delimited
from docclust.io.documents import is_document
from docclust.io.folders import read_archive, read_listing
from docclust.io.listing import Listing, list_folder
from docclust.io.options import ReadOptions, format_of
from docclust.io.parquet import read_parquet
from docclust.io.records import read_records
from docclust.io.source import Source
from docclust.io.workbook import read_workbook

_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*["{[])')


def read(path: str, options: ReadOptions) -> Source:
    """Read every row of a file or a folder. The path "-" is standard input."""
    if path == "-":
        return _read_file(path, sys.stdin.buffer.read(), options)
    if Path(path).is_dir():
        return read_listing(list_folder(Path(path)), options, _read_file)
    return _read_file(Path(path).name, Path(path).read_bytes(), options)


def _read_file(name: str, data: bytes, options: ReadOptions) -> Source:
    data = decompress(data)
    format = options.format or format_of(name)
    if format != "xlsx" and is_archive(data):
        return read_archive(data, options, _read_file)
    if not format and is_document(name, data):
        return read_listing(Listing({name: lambda: data}), options, _read_file)
    if format == "parquet" or data.startswith(b"PAR1\x15"):
        return read_parquet(data)
    if format == "xlsx" or data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(data, options)
    file = open_text(data, options)
    if format in ("json", "jsonl") or (not format and _JSON_START.match(file.read(4096))):
        file.seek(0)
        source = read_records(file.read(), options, format or "json")
    elif format != "lines" and (table := read_delimited(file, options, format)) is not None:
        source = table
    else:
        file.seek(0)
        lines = ((number, line.rstrip("\r\n")) for number, line in enumerate(file, 1))
        records = [{"line": number, "text": text} for number, text in lines if text.strip()]
        source = Source.from_records(records, notes=["a text per line"])
    if not data.isascii():
        source.notes.insert(0, file.encoding)
    return source
