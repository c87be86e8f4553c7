"""The container: an uncompressed zip of one JSON document and `.npy` arrays."""

import json
import math
import os
import tokenize
import zipfile
from typing import Any, TypeAlias

import numpy as np

from docclust._base.files import atomic_write
from docclust._base.memory import require_memory
from docclust._base.types import Array

FilePath: TypeAlias = str | os.PathLike[str]

VERSION = 2
_MANIFEST = "docclust.json"
# In a zip file, the first member's name starts at this byte.
_FIRST_NAME = 30
# What the zip, JSON and NumPy readers raise for damaged input.
_READ_ERRORS = (
    *(zipfile.BadZipFile, tokenize.TokenError, SyntaxError, EOFError),
    *(RuntimeError, ValueError, TypeError, KeyError, OverflowError),
)


def write_archive(path: FilePath, content: Any) -> None:
    """Write nested JSON values and arrays. The same content always gives the same bytes."""
    arrays: dict[str, Array] = {}
    manifest = json.dumps(
        {"version": VERSION, "content": _detach_arrays(content, "", arrays)}, allow_nan=False
    )
    with atomic_write(path) as file, zipfile.ZipFile(file, "w") as archive:
        archive.writestr(_member_info(_MANIFEST), manifest)
        for name, array in arrays.items():
            with archive.open(_member_info(f"{name}.npy"), "w", force_zip64=array.nbytes > 1 << 30) as member:
                little_endian = array.astype(array.dtype.newbyteorder("<"), copy=False)
                np.lib.format.write_array(member, little_endian, (1, 0), allow_pickle=False)


def read_archive(path: FilePath) -> tuple[int, Any, dict[str, Array]]:
    """Return the format version, the JSON content, and the arrays by name.

    Every member is checked against its checksum. Nothing larger than the file is allocated.
    """
    name = os.fspath(path)
    with open(path, "rb") as file:
        file_size = os.fstat(file.fileno()).st_size
        starts_with_manifest = file.read(_FIRST_NAME + len(_MANIFEST)).endswith(_MANIFEST.encode())
        try:
            with zipfile.ZipFile(file) as archive:
                _check_members(archive, file_size)
                manifest = json.loads(archive.read(_MANIFEST))
                version = manifest["version"]
                if type(version) is not int or version < 1:
                    raise ValueError("it has no format version")
                if version <= VERSION:
                    require_memory(file_size, f"Loading {name}", "Save the model with documents=False.")
                    return version, manifest.get("content"), _read_arrays(archive, file_size)
        except _READ_ERRORS as error:
            if not starts_with_manifest:
                raise ValueError(f"{name} is not a model saved by docclust.") from None
            raise ValueError(f"{name} is cut off or damaged: {str(error).rstrip('.')}.") from None
    raise ValueError(
        f"{name} has format version {version}, and this docclust reads up to {VERSION}; "
        "upgrade docclust to open this newer file."
    )


def attach_arrays(content: Any, arrays: dict[str, Array]) -> Any:
    """Return the content with each reference replaced by its array, which is taken out of `arrays`."""
    if isinstance(content, list):
        return [attach_arrays(item, arrays) for item in content]
    if not isinstance(content, dict):
        return content
    if content.keys() != {"npy"}:
        return {key: attach_arrays(value, arrays) for key, value in content.items()}
    if content["npy"] not in arrays:
        raise ValueError(f"the array {content['npy']!r:.80} is missing")
    return arrays.pop(content["npy"])


def _detach_arrays(content: Any, path: str, arrays_out: dict[str, Array]) -> Any:
    """Return the content with each array replaced by a reference, which is its path in the content."""
    if isinstance(content, np.ndarray):
        # The memory layout is kept, because the order of floating-point additions follows it.
        arrays_out[path[1:]] = content if content.flags.forc else content.copy("K")
        return {"npy": path[1:]}
    if isinstance(content, dict):
        return {key: _detach_arrays(value, f"{path}/{key}", arrays_out) for key, value in content.items()}
    if isinstance(content, list):
        return [_detach_arrays(item, f"{path}/{index}", arrays_out) for index, item in enumerate(content)]
    return content


def _member_info(name: str) -> zipfile.ZipInfo:
    """Describe a member without the time or the operating system, which would change the bytes."""
    info = zipfile.ZipInfo(name)
    info.create_system = 3
    info.external_attr = 0o644 << 16
    return info


def _check_members(archive: zipfile.ZipFile, file_size: int) -> None:
    members = archive.infolist()
    if any(member.compress_type != zipfile.ZIP_STORED for member in members):
        raise ValueError("its members have been compressed")
    if sum(max(member.file_size, member.compress_size) for member in members) > file_size:
        raise ValueError("it claims more bytes than it has")
    if not all(0 <= member.header_offset < file_size for member in members):
        raise ValueError("a member lies outside it")


def _read_arrays(archive: zipfile.ZipFile, file_size: int) -> dict[str, Array]:
    return {
        member.filename.removesuffix(".npy"): _read_array(archive, member, file_size)
        for member in archive.infolist()
        if member.filename.endswith(".npy")
    }


def _read_array(archive: zipfile.ZipFile, member: zipfile.ZipInfo, file_size: int) -> Array:
    """NumPy allocates whatever the header claims, so the header is checked first."""
    with archive.open(member) as file:
        version = np.lib.format.read_magic(file)
        shape, _, dtype = np.lib.format.read_array_header_1_0(file)
        if version != (1, 0) or dtype.kind not in "biufSUMm" or not dtype.itemsize:
            raise ValueError(f"{member.filename} is not an array of a plain type")
        n_bytes = member.file_size - file.tell()
        # An empty array could claim any length on its other axes.
        if math.prod(shape) * dtype.itemsize != n_bytes or not all(0 <= size <= file_size for size in shape):
            raise ValueError(f"{member.filename} claims the shape {shape}, but has {n_bytes} bytes")
        file.seek(0)
        array = np.lib.format.read_array(file, allow_pickle=False)
    return array.astype(dtype.newbyteorder("="), copy=False)
