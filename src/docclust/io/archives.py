"""Opens compressed files and zip archives. They are known by their first bytes, so a pipe works too."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable
from functools import partial

import pyarrow as pa

from docclust.io.listing import Listing, is_hidden

_DECOMPRESSORS: dict[bytes, Callable[[bytes], bytes]] = {
    rb"\x1f\x8b": gzip.decompress,
    rb"BZh[1-9]1AY&SY": bz2.decompress,
    rb"\xfd7zXZ\x00": lzma.decompress,
    rb"\x28\xb5\x2f\xfd": lambda data: pa.input_stream(pa.py_buffer(data), compression="zstd").read(),
}
_DAMAGE = (OSError, EOFError, ValueError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
# Workbooks and Word files are zip archives too, with one of these members.
_OFFICE_MEMBERS = frozenset({"[Content_Types].xml", "mimetype"})


def decompress(data: bytes) -> bytes:
    """The content of gzip, bzip2, xz or Zstandard data. Other data is returned as it is."""
    for magic, decompressor in _DECOMPRESSORS.items():
        if re.match(magic, data):
            try:
                return decompressor(data)
            except _DAMAGE as error:
                raise ValueError(f"its compressed data is damaged or cut off ({error}).") from error
    return data


def is_archive(data: bytes) -> bool:
    return data.startswith(b"PK\x03\x04") and _OFFICE_MEMBERS.isdisjoint(_open(data).namelist())


def list_archive(data: bytes) -> Listing:
    archive, listing = _open(data), Listing()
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


def _open(data: bytes) -> zipfile.ZipFile:
    try:
        return zipfile.ZipFile(io.BytesIO(data))
    except (*_DAMAGE, NotImplementedError) as error:
        raise ValueError(f"this is not a zip file that can be read ({error}).") from error


def _extract(archive: zipfile.ZipFile, member: zipfile.ZipInfo) -> bytes:
    try:
        return archive.read(member)
    except (*_DAMAGE, RuntimeError) as error:
        raise ValueError(f"it is damaged or has a password, and cannot be unpacked ({error}).") from error
