"""Turns bytes into text."""

import codecs
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import filterfalse
from typing import TextIO

from docclust._base.extras import import_extra
from docclust.io.options import ReadOptions

_SAMPLE_LINES = 10_000
# When a bad byte rules out the right code page and all its kin, chardet names another with less than this.
_MIN_CONFIDENCE = 0.03
# Plain ASCII can pass for UTF-7 or HZ, which nobody saves tables in.
_DETECTION = {"prefer_superset": True, "exclude_encodings": ["utf-7", "hz"]}
_ADVICE = "give the right --encoding, and --encoding-errors replace to read past bad bytes"


class NotTextError(ValueError):
    """The bytes are binary data."""


@contextmanager
def open_text(data: bytes, options: ReadOptions) -> Iterator[TextIO]:
    """The text, decoded as it is read. A byte that does not fit is reported with its line."""
    encoding = options.encoding or _detect(data)
    if data.startswith(codecs.BOM_UTF8) and codecs.lookup(encoding).name == "utf-8":
        encoding = "utf-8-sig"
    try:
        yield io.TextIOWrapper(io.BytesIO(data), encoding, options.encoding_errors, newline="")
    except UnicodeDecodeError:
        _require_encoding(data, encoding)
        raise


def _detect(data: bytes) -> str:
    """Ask chardet. It judges by the opening, so it gets lines beyond ASCII from all through the data."""
    file = io.BytesIO(data)
    blocks = filterfalse(bytes.isascii, iter(lambda: file.read(4096) + file.readline(), b""))
    lines = [line for block in blocks for line in filterfalse(bytes.isascii, io.BytesIO(block))]
    # In UTF-16 and binary data, which have NULs, and in ISO 2022, a line means nothing by itself.
    needs_all = b"\0" in data or (not lines and b"\x1b$" in data)
    sample = data if needs_all else b"".join(lines[:: 1 + len(lines) // _SAMPLE_LINES])
    found = import_extra("chardet", "cli").detect(sample, max_bytes=len(sample) or 1, **_DETECTION)
    if not (encoding := str(found["encoding"] or "")):
        raise NotTextError("this is not text, Parquet or a workbook. If it is text, give its --encoding.")
    if not encoding.lower().startswith("utf"):
        # chardet names an encoding that fits every byte, even if that garbles the rows that are UTF-8.
        runs = re.findall("[^\0-\x7f]+", sample.decode(errors="replace"))
        if 10 * sum(len(run) for run in runs if "\ufffd" not in run) > sum(map(len, runs)):
            _require_encoding(data, "utf-8")
        # No text has C1 control characters. They are what Windows' quotes and dashes become in ISO 8859.
        has_controls = re.search("[\x80-\x9f]", sample.decode(encoding, "ignore"))
        if has_controls or found["confidence"] < _MIN_CONFIDENCE:
            raise ValueError(f"its encoding is unclear or mixed; {_ADVICE}.")
    return encoding


def _require_encoding(data: bytes, encoding: str) -> None:
    try:
        data.decode(encoding)
    except UnicodeDecodeError as error:
        line = len(re.split("\r\n?|\n", error.object[: error.start].decode(encoding, "replace")))
        raise ValueError(f"line {line:,} is not {encoding}; {_ADVICE}.") from error
