"""The container: an uncompressed zip of one JSON document and `.npy` arrays."""

import io
import json
import math
import os
import re
import struct
import zipfile
import zlib
from typing import Any, BinaryIO, TypeAlias

import numpy as np

from docclust._base.files import atomic_write
from docclust._base.memory import require_memory
from docclust._base.types import Array

FilePath: TypeAlias = str | os.PathLike[str]

VERSION = 1
_MANIFEST = "docclust.json"
# The fixed part of a zip member's own header ends with the lengths of its name and its extra field.
_LOCAL_HEADER = struct.Struct("<26xHH")
# NumPy's own reader evaluates the header, takes any type, and allocates whatever the shape claims.
_NPY_HEADER = re.compile(
    rb"\x93NUMPY\x01\x00..\{'descr': '([<|](?:[biufSU][1-9]\d{0,7}|[Mm]8\[\w{1,12}\]))', "
    rb"'fortran_order': (True|False), 'shape': \(([\d, ]{0,80})\), \} *\n",
    re.DOTALL,
)


def write_archive(path: FilePath, content: Any, arrays: dict[str, Array]) -> None:
    """The same content always gives the same bytes."""
    manifest = json.dumps({"version": VERSION, "content": content}, allow_nan=False)
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_entry(_MANIFEST), manifest)
        for name, array in arrays.items():
            with archive.open(_entry(f"{name}.npy"), "w", force_zip64=array.nbytes > 1 << 30) as member:
                little = array.astype(array.dtype.newbyteorder("<"), copy=False)
                np.lib.format.write_array(member, little, (1, 0), allow_pickle=False)


def _entry(name: str) -> zipfile.ZipInfo:
    entry = zipfile.ZipInfo(name)
    entry.create_system, entry.external_attr = 3, 0o644 << 16
    return entry


class Archive:
    """A file's bytes, in memory, so that nothing depends on the file afterwards.

    A member is checked and parsed when it is asked for. Nothing larger than the file is allocated.
    """

    def __init__(self, path: FilePath) -> None:
        self.name = os.fspath(path)
        with open(path, "rb") as file:
            self.size = os.fstat(file.fileno()).st_size
            start = file.read(_LOCAL_HEADER.size + len(_MANIFEST))
            try:
                self._members = self._read_members(file)
                manifest = json.loads(self._member(_MANIFEST).tobytes())
                version, self.content = manifest["version"], manifest.get("content")
                if type(version) is not int or version < 1:
                    raise ValueError("it has no format version")
            except (zipfile.BadZipFile, RuntimeError, ValueError, TypeError, KeyError) as error:
                if not start.endswith(_MANIFEST.encode()):
                    raise ValueError(f"{self.name} is not a model saved by docclust.") from None
                raise ValueError(f"{self.name} is cut off or damaged: {error}.") from None
        if version > VERSION:
            raise ValueError(
                f"{self.name} has format version {version}, and this docclust reads up to {VERSION}; "
                "upgrade docclust to open this newer file."
            )

    def array(self, name: str) -> Array:
        data = self._member(f"{name}.npy")
        if not (header := _NPY_HEADER.match(data[:256].tobytes())) or header.end() % 16:
            raise ValueError("is not an array of a plain type")
        dtype = np.dtype(header[1].decode())
        shape = [int(length) for length in header[3].replace(b",", b" ").split()]
        # An empty array could claim any length on its other axes.
        if math.prod(shape) * dtype.itemsize != len(data) - header.end() or max([0, *shape]) > self.size:
            raise ValueError(f"claims the shape {tuple(shape)}, but has {len(data) - header.end()} bytes")
        values = data[header.end() :].view(dtype).astype(dtype.newbyteorder("="), copy=False)
        return values.reshape(shape, order="F" if header[2] == b"True" else "C")

    def _member(self, name: str) -> Array:
        if name not in self._members:
            raise ValueError(f"{name} is missing")
        data, checksum = self._members[name]
        if zlib.crc32(data.data) != checksum:
            raise ValueError(f"{name} fails its checksum")
        return data

    def _read_members(self, file: io.BufferedReader) -> dict[str, tuple[Array, int]]:
        with zipfile.ZipFile(file) as archive:
            archive.getinfo(_MANIFEST)
            entries = archive.infolist()
        if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
            raise ValueError("its members have been compressed")
        if sum(entry.file_size for entry in entries) > self.size:
            raise ValueError("it claims more bytes than it has")
        require_memory(self.size, f"Loading {self.name}", "Save the model with documents=False.")
        members = {}
        for entry in entries:
            self._seek_data(file, entry)
            data = np.empty(entry.file_size, np.uint8)
            if file.readinto(data.data) != len(data):
                raise ValueError(f"{entry.filename} ends early")
            members[entry.filename] = data, entry.CRC
        return members

    def _seek_data(self, file: BinaryIO, entry: zipfile.ZipInfo) -> None:
        if not 0 <= entry.header_offset <= self.size - _LOCAL_HEADER.size:
            raise ValueError(f"{entry.filename} lies outside it")
        file.seek(entry.header_offset)
        file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), os.SEEK_CUR)
