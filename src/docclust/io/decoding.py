"""Turns bytes into text. The readers of text formats see only valid UTF-8."""

import codecs
import io
import re
from collections.abc import Iterator
from typing import NamedTuple

from docclust._base.extras import import_extra
from docclust.io.content import Content, Spool
from docclust.io.options import ReadOptions

# Bytes are decoded in chunks that stay in the processor's cache.
_CHUNK_BYTES = 1 << 18
# chardet gets at most this many lines, out of about this many bytes of them.
_SAMPLE_LINES, _SAMPLE_BYTES = 10_000, 1 << 22
# UTF-16, UTF-32 and binary data have more than this share of NULs.
_MAX_NUL_SHARE = 0.001
# When a bad byte rules out the right code page and all its kin, chardet names another with less than this.
_MIN_CONFIDENCE = 0.03
# Plain ASCII can pass for UTF-7 or HZ, which nobody saves tables in.
_DETECTION = {"prefer_superset": True, "exclude_encodings": ["utf-7", "hz"]}
_ADVICE = "give the right --encoding, and --encoding-errors replace to read past bad bytes"


class NotTextError(ValueError):
    """The bytes are binary data."""


class Text(NamedTuple):
    """Valid UTF-8 without a byte-order mark, and the encoding that it came in, unless that was ASCII."""

    content: Content
    encoding: str | None


class _Scan(NamedTuple):
    """What one pass over the bytes shows. `sample` has lines beyond ASCII, from all through them."""

    sample: bytes
    is_ascii: bool
    is_utf8: bool


def to_utf8(content: Content, options: ReadOptions, spool: Spool) -> Text:
    """UTF-8 stays where it is, and other text goes to the spool. A bad byte is reported with its line."""
    scan = _scan(content)
    encoding = options.encoding or _detect(content, scan.sample)
    is_read_as_utf8 = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")
    has_mark = is_read_as_utf8 and content.starts_with(codecs.BOM_UTF8)
    if has_mark:
        encoding = "utf-8-sig"
    if is_read_as_utf8 and scan.is_utf8:
        content = content.part(len(codecs.BOM_UTF8) if has_mark else 0)
    else:
        if is_read_as_utf8 and options.encoding_errors == "strict":
            _require_encoding(content, encoding)
        texts = decode(content, encoding, options.encoding_errors)
        content = spool.keep(text.encode(errors="replace") for text in texts)
    return Text(content, None if scan.is_ascii else encoding)


def read_text(content: Content, options: ReadOptions) -> str:
    return to_utf8(content, options, Spool()).content.read().decode()


def decode(content: Content, encoding: str = "utf-8", errors: str = "strict") -> Iterator[str]:
    """Yield the text in chunks."""
    decoder, end = codecs.getincrementaldecoder(encoding)(errors), 0
    try:
        for chunk in content.chunks(_CHUNK_BYTES):
            end += len(chunk)
            yield decoder.decode(chunk, final=end == content.size)
    except UnicodeDecodeError as error:
        before = content.part(0, end - len(error.object) + error.start)
        line_ends = io.IncrementalNewlineDecoder(None, translate=True)
        n_lines = sum(line_ends.decode(text).count("\n") for text in decode(before, encoding, "replace"))
        n_lines += line_ends.decode("", final=True).count("\n")
        raise ValueError(f"line {n_lines + 1:,} is not {encoding}; {_ADVICE}.") from error


def _scan(content: Content) -> _Scan:
    """The sample is of every `stride`-th chunk beyond ASCII. When it is full, the stride doubles."""
    kept: list[bytes] = []
    escaped, is_utf8, n_chunks, stride = b"", True, 0, 1
    for chunk in content.line_chunks(_CHUNK_BYTES):
        if chunk.isascii():
            # ISO 2022 spells other alphabets in ASCII, after an escape.
            if not escaped and b"\x1b" in chunk and b"\x1b$" in chunk:
                escaped = chunk
            continue
        is_utf8 = is_utf8 and _is_utf8(chunk)
        if n_chunks % stride == 0:
            kept.append(b"".join(line for line in chunk.splitlines(keepends=True) if not line.isascii()))
            if len(kept) > 1 and sum(map(len, kept)) > _SAMPLE_BYTES:
                kept, stride = kept[::2], 2 * stride
        n_chunks += 1
    lines = b"".join(kept).splitlines(keepends=True)
    return _Scan(b"".join(lines[:: 1 + len(lines) // _SAMPLE_LINES]) or escaped, not n_chunks, is_utf8)


def _is_utf8(data: bytes) -> bool:
    try:
        data.decode()
    except UnicodeDecodeError:
        return False
    return True


def _detect(content: Content, sample: bytes) -> str:
    """Ask chardet. It judges by the opening, so it gets the sample, unless a line means nothing by itself."""
    opening = content.read(0, _CHUNK_BYTES)
    if opening.count(0) > _MAX_NUL_SHARE * len(opening):
        sample = opening
    if not sample:
        return "utf-8"
    found = import_extra("chardet", "cli").detect(sample, max_bytes=len(sample), **_DETECTION)
    if not (encoding := str(found["encoding"] or "")):
        raise NotTextError("this is not text, Parquet or a workbook. If it is text, give its --encoding.")
    if not encoding.lower().startswith("utf"):
        # chardet names an encoding that fits every byte, even if that garbles the rows that are UTF-8.
        runs = re.findall("[^\0-\x7f]+", sample.decode(errors="replace"))
        if 10 * sum(len(run) for run in runs if "\ufffd" not in run) > sum(map(len, runs)):
            _require_encoding(content, "utf-8")
        # No text has C1 control characters. They are what Windows' quotes and dashes become in ISO 8859.
        has_controls = re.search("[\x80-\x9f]", sample.decode(encoding, "ignore"))
        if has_controls or found["confidence"] < _MIN_CONFIDENCE:
            raise ValueError(f"its encoding is unclear or mixed; {_ADVICE}.")
    return encoding


def _require_encoding(content: Content, encoding: str) -> None:
    for _ in decode(content, encoding):
        pass
