"""Hands the bytes of a table to the reader for its format."""

import re

from docclust.io.decoding import open_text
from docclust.io.delimited import read_delimited
from docclust.io.options import ReadOptions, format_of
from docclust.io.parquet import read_parquet
from docclust.io.records import read_records
from docclust.io.source import Source
from docclust.io.workbook import read_workbook

_JSON_START = re.compile(r'\s*(\{\s*"|\[\s*["{[])')


def read_table(name: str, data: bytes, options: ReadOptions) -> Source:
    format = options.format or format_of(name)
    if format == "parquet" or data.startswith(b"PAR1\x15"):
        return read_parquet(data)
    if format == "xlsx" or data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return read_workbook(data, options)
    source: Source | None
    with open_text(data, options) as file:
        if format in ("json", "jsonl") or (not format and _JSON_START.match(file.read(4096))):
            file.seek(0)
            source = read_records(file.read(), options, format or "json")
        elif format == "lines" or (source := read_delimited(file, options, format)) is None:
            file.seek(0)
            lines = ((number, line.rstrip("\r\n")) for number, line in enumerate(file, 1))
            records = [{"line": number, "text": text} for number, text in lines if text.strip()]
            source = Source.from_records(records, notes=["a text per line"])
    if not data.isascii():
        source.notes.insert(0, file.encoding)
    return source
