"""Hands the bytes of a table to the reader for its format."""

import re

from docclust.io.content import Content, Spool
from docclust.io.csv_table import read_lines
from docclust.io.decoding import to_utf8
from docclust.io.delimited import read_delimited
from docclust.io.options import ReadOptions, format_of
from docclust.io.parquet import read_parquet
from docclust.io.records import read_records
from docclust.io.source import Source
from docclust.io.workbook import read_workbook

_JSON_START = re.compile(rb'\s*(\{\s*"|\[\s*["{[])')


def read_table(name: str, content: Content, options: ReadOptions, spool: Spool) -> Source:
    format = options.format or format_of(name)
    if format == "parquet" or content.starts_with(b"PAR1\x15"):
        return read_parquet(content)
    if format == "xlsx" or content.starts_with(b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return read_workbook(content.read(), options)
    text, encoding = to_utf8(content, options, spool)
    source: Source | None
    if format in ("json", "jsonl") or (not format and _JSON_START.match(text.read(0, 4096))):
        source = read_records(text, options, format or "json", spool)
    elif format == "lines" or (source := read_delimited(text, options, format, spool)) is None:
        source = read_lines(text, options)
    if encoding:
        source.notes.insert(0, encoding)
    return source
