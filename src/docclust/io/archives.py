"""Opens compressed files and zip archives. They are known by their first bytes, so a pipe works too."""

import bz2
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from typing import IO, Any

import pyarrow as pa

from docclust.io.content import AccessError, Content, Spool
from docclust.io.listing import Listing, is_hidden

_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9]1AY&SY": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
    rb"\x28\xb5\x2f\xfd": lambda file: pa.input_stream(file, compression="zstd"),
}
_DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
# Workbooks and Word files are zip archives too, with one of these members.
_OFFICE_MEMBERS = frozenset({"[Content_Types].xml", "mimetype"})


def decompress(content: Content, spool: Spool) -> Content:
    """The content of gzip, bzip2, xz or Zstandard data. Other data is returned as it is."""
    opening = content.read(0, 16)
    for magic, decompressor in _DECOMPRESSORS.items():
        if re.match(magic, opening):
            try:
                with decompressor(content.open()) as stream:
                    return spool.keep_stream(stream)
            except AccessError:
                raise
            except _DAMAGE as error:
                raise ValueError(f"its compressed data is damaged or cut off ({error}).") from error
    return content


def is_archive(content: Content) -> bool:
    return content.starts_with(b"PK\x03\x04") and _OFFICE_MEMBERS.isdisjoint(_open(content).namelist())


def list_archive(content: Content) -> Listing:
    archive, listing = _open(content), Listing()
    for member in sorted(archive.infolist(), key=lambda member: member.filename.split("/")):
        name = member.filename.removeprefix("./")
        if member.is_dir():
            continue
        if any(map(is_hidden, name.split("/"))):
            listing.skip(name, "hidden")
        elif name in listing.files:
            listing.skip(name, "with a repeated name")
        else:
            listing.files[name] = partial(_extract, archive, member)
    return listing


def _open(content: Content) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(content.open())
    except (*_DAMAGE, NotImplementedError) as error:
        raise ValueError(f"this is not a zip file that can be read ({error}).") from error


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo, spool: Spool) -> Content:
    try:
        with archive.open(member) as stream:
            return spool.keep_stream(stream)
    except AccessError:
        raise
    except (*_DAMAGE, RuntimeError) as error:
        raise ValueError(f"it is damaged or has a password, and cannot be unpacked ({error}).") from error
