"""Opens a file, a folder or standard input, and hands it to the reader for its format."""

import io
import re
import sys
from itertools import islice
from pathlib import Path
from typing import TextIO

from docclust._base.extras import import_extra
from docclust.io.delimited import is_even_table, read_delimited
from docclust.io.grid import is_header
from docclust.io.messages import listed
from docclust.io.parquet import read_parquet
from docclust.io.records import read_records
from docclust.io.sheet import Options, Sheet
from docclust.io.workbook import read_workbook
from docclust.views.overview import counted

FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx", "lines")
_SUFFIXES = (
    {f".{name}": name for name in FORMATS}
    | {".ndjson": "jsonl", ".tab": "tsv"}
    | dict.fromkeys((".xlsm", ".xlsb", ".xls", ".ods"), "xlsx")
)
_JSON = re.compile(r'\s*(\{\s*"|\[\s*["{[])')
_TERMINAL_ESCAPE = re.compile(rb"\x1b[\[\]]")


def format_of(path: str) -> str | None:
    """The format that a file's name promises."""
    return _SUFFIXES.get(Path(path).suffix.lower())


def read(source: str, options: Options) -> Sheet:
    """Read every row of `source`, where "-" is standard input."""
    if source != "-" and Path(source).is_dir():
        return _read_folder(Path(source), options)
    data = sys.stdin.buffer.read() if source == "-" else Path(source).read_bytes()
    format = options.format or format_of(source)
    if format == "parquet" or data.startswith(b"PAR1\x15"):
        return read_parquet(data)
    if format == "xlsx" or data.startswith(b"PK\x03\x04"):
        return read_workbook(data, options)
    if (file := _open_text(data, options)) is None:
        raise ValueError("this is not text, Parquet or a workbook. If it is text, give its --encoding.")
    format = format or _format_inside(file, options)
    if format in ("csv", "tsv"):
        sheet = read_delimited(data, file, options, "," if format == "csv" else "\t")
    elif format in ("json", "jsonl"):
        sheet = read_records(file.read(), options)
    else:
        lines = {number: line.rstrip("\r\n") for number, line in enumerate(file, 1) if not line.isspace()}
        sheet = Sheet({"line": list(lines), "text": list(lines.values())}, ["a text per line"], text="text")
    if not data.isascii():
        sheet.notes.insert(0, file.encoding)
    return sheet


def _open_text(data: bytes, options: Options) -> TextIO | None:
    """The text of the bytes, or None if they are not text."""
    if not (encoding := options.encoding):
        # chardet takes a text with many terminal escapes for binary data.
        plain = _TERMINAL_ESCAPE.sub(b"  ", data) if b"\x1b" in data else data
        detect = import_extra("chardet", "cli").detect
        encoding = detect(plain, max_bytes=len(data) or 1, prefer_superset=True)["encoding"]
    return io.TextIOWrapper(io.BytesIO(data), encoding, newline="") if encoding else None


def _format_inside(file: TextIO, options: Options) -> str:
    """For an input whose name says nothing: it is a table only if it begins with a header."""
    head = list(islice(file, 5))
    file.seek(0)
    if _JSON.match("".join(head)):
        return "json"
    # A comma with a space after it belongs to a sentence, such as "Fine product, review, five stars".
    separator = r'"?[,;\t|]"?' if options.text else r'"?(?:[,;](?! )|[\t|])"?'
    rows = [re.split(separator, line.strip().strip('"')) for line in head]
    named = any(is_header(row, options) and (len(row) > 1 or options.text) for row in rows)
    return "csv" if named or options.delimiter or is_even_table(file) else "lines"


def _read_folder(folder: Path, options: Options) -> Sheet:
    texts, skipped = {}, []
    for path in sorted(folder.rglob("*"), key=lambda path: path.parts):
        inside = path.relative_to(folder)
        if path.is_file() and not any(part.startswith(".") for part in inside.parts):
            if (file := _open_text(path.read_bytes(), options)) is None:
                skipped.append(inside.as_posix())
                continue
            try:
                texts[inside.as_posix()] = file.read()
            except UnicodeError as error:
                raise ValueError(f"{inside} is not {file.encoding}; give the right --encoding.") from error
    notes = ["a text per file"]
    if skipped:
        notes.append(f"skipped {counted(len(skipped), 'file')} without plain text: {listed(skipped)}")
    return Sheet({"file": list(texts), "text": list(texts.values())}, notes, text="text", title="file")
