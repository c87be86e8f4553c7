"""Turns bytes into text."""

import codecs
import io
import re
from typing import TextIO

from docclust._base.extras import import_extra
from docclust.io.options import ReadOptions

# When one bad byte rules out the right encoding and all its kin, chardet names another with 0.02 or less.
_MIN_CONFIDENCE = 0.03
# Plain ASCII can pass for UTF-7 or HZ, which nobody saves tables in.
_DETECTION = {"prefer_superset": True, "exclude_encodings": ["utf-7", "hz"]}
_ADVICE = "give the right --encoding, and --encoding-errors replace to read past bad bytes"


class NotTextError(ValueError):
    """The bytes are binary data."""


def open_text(data: bytes, options: ReadOptions) -> TextIO:
    """The text in the encoding given, or else in the one that chardet names."""
    if not (encoding := options.encoding):
        found = import_extra("chardet", "cli").detect(data, max_bytes=len(data) or 1, **_DETECTION)
        if not (encoding := found["encoding"]):
            raise NotTextError("this is not text, Parquet or a workbook. If it is text, give its --encoding.")
        if not encoding.lower().startswith("utf") and not data.isascii():
            _refuse_garbling(data, encoding, found["confidence"])
    # chardet has checked that its encoding fits, except for a character that the file's end cuts off.
    if options.encoding or not data.endswith(b"\n"):
        _decode(data, encoding, options.encoding_errors)
    if data.startswith(codecs.BOM_UTF8) and codecs.lookup(encoding).name == "utf-8":
        encoding = "utf-8-sig"
    return io.TextIOWrapper(io.BytesIO(data), encoding, options.encoding_errors, newline="")


def _decode(data: bytes, encoding: str, errors: str = "strict") -> str:
    try:
        return data.decode(encoding, errors)
    except UnicodeDecodeError as error:
        line = len(re.split("\r\n?|\n", error.object[: error.start].decode(encoding, "replace")))
        raise ValueError(f"line {line:,} is not {encoding}; {_ADVICE}.") from error


def _refuse_garbling(data: bytes, encoding: str, confidence: float) -> None:
    """chardet names only an encoding that fits every byte, even if that garbles all the good rows."""
    as_utf8 = data.decode(errors="replace")
    n_non_ascii = len(as_utf8) - len(as_utf8.encode("ascii", "ignore"))
    if 2 * as_utf8.count("\ufffd") <= n_non_ascii:
        _decode(data, "utf-8")
    # No text has C1 control characters. They are what Windows' quotes and dashes become in ISO 8859.
    if confidence < _MIN_CONFIDENCE or re.search("[\x80-\x9f]", data.decode(encoding, "replace")):
        raise ValueError(f"its encoding is unclear or mixed; {_ADVICE}.")
