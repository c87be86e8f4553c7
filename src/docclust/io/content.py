"""Bytes that can be read many times and from any thread: a file's, or a spool's copy of a stream."""

import io
import os
import stat
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

# Text is read, parsed, labelled and written in blocks of about this size.
BLOCK_BYTES = 1 << 22
# A spool stays in memory up to this size.
SPOOL_MEMORY = 1 << 24


@dataclass(frozen=True)
class Content:
    """The `size` bytes from `start` on, of whatever `read_at(position, size)` reads."""

    read_at: Callable[[int, int], bytes]
    start: int
    size: int

    @classmethod
    def of_bytes(cls, data: bytes) -> "Content":
        return cls(lambda position, size: data[position : position + size], 0, len(data))

    def part(self, start: int, size: int | None = None) -> "Content":
        """The bytes from `start` on: `size` of them, or as many as there are."""
        rest = max(self.size - start, 0)
        return replace(self, start=self.start + start, size=rest if size is None else min(size, rest))

    def read(self, start: int = 0, size: int | None = None) -> bytes:
        part = self.part(start, size)
        return self.read_at(part.start, part.size)

    def starts_with(self, *prefixes: bytes) -> bool:
        return self.read(0, max(map(len, prefixes))).startswith(prefixes)

    def chunks(self, size: int) -> Iterator[bytes]:
        return (self.read(start, size) for start in range(0, self.size, size))

    def line_chunks(self, size: int) -> Iterator[bytes]:
        """Chunks of whole lines, however those end. They have about this size, unless a line is longer."""
        start, n_wanted = 0, size
        while data := self.read(start, n_wanted):
            is_last = start + len(data) == self.size
            # A carriage return at the very end may be the first half of a line end.
            stop = len(data) if is_last else data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1
            if stop:
                yield data[:stop]
            start, n_wanted = start + stop, size if stop else 2 * n_wanted

    def open(self) -> IO[bytes]:
        return io.BufferedReader(_ContentFile(self))


class _ContentFile(io.RawIOBase):
    def __init__(self, content: Content) -> None:
        self._content, self._position = content, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        origin = {os.SEEK_SET: 0, os.SEEK_CUR: self._position, os.SEEK_END: self._content.size}[whence]
        if origin + offset < 0:
            raise OSError("an offset in it lies before its start")
        self._position = origin + offset
        return self._position

    def readinto(self, buffer: Any) -> int:
        data = self._content.read(self._position, len(buffer))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


class AccessError(OSError):
    """The bytes are out of reach, through no fault in them: a spool is full, or a file has changed."""


class Spool:
    """Keeps what can be read only once, or is slow to make again.

    A large spool is a temporary file without a name, so nothing stays behind however the process ends.
    """

    def __init__(self) -> None:
        self._file = tempfile.SpooledTemporaryFile(SPOOL_MEMORY, buffering=0)  # noqa: SIM115
        self._size, self._lock = 0, threading.Lock()
        weakref.finalize(self, self._file.close)

    def keep(self, chunks: Iterable[bytes | memoryview]) -> Content:
        """Append the chunks. Making them may read this spool, but must not add to it."""
        start = self._size
        for chunk in chunks:
            self._append(memoryview(chunk).cast("B"))
        return Content(self._read_at, start, self._size - start)

    def keep_stream(self, stream: Any) -> Content:
        return self.keep(iter(partial(stream.read, BLOCK_BYTES), b""))

    def keep_file(self, path: Path) -> Content:
        """A regular file is read where it is. Only a pipe or a device is copied."""
        status = path.stat()
        if stat.S_ISREG(status.st_mode) and status.st_size:
            return Content(partial(_read_file, path, _version(status)), 0, status.st_size)
        with path.open("rb") as file:
            return self.keep_stream(file)

    def _append(self, data: memoryview) -> None:
        with self._lock:
            try:
                self._file.seek(self._size)
                while data:
                    n_written = self._file.write(data)
                    self._size, data = self._size + n_written, data[n_written:]
            except OSError as error:
                raise AccessError(
                    f"{tempfile.gettempdir()} cannot hold a temporary copy of the input ({error.strerror}); "
                    "set TMPDIR to another folder."
                ) from error

    def _read_at(self, position: int, size: int) -> bytes:
        with self._lock:
            self._file.seek(position)
            return self._file.read(size)


def _version(status: os.stat_result) -> tuple[int, int]:
    return status.st_size, status.st_mtime_ns


def _read_file(path: Path, version: tuple[int, int], position: int, size: int) -> bytes:
    """The file is opened for each read, since a folder may have more parts than a process can keep open."""
    with path.open("rb") as file:
        file.seek(position)
        data = file.read(size)
        if _version(os.fstat(file.fileno())) != version:
            raise AccessError(f"{path} changed while it was being read; run the command on a copy.")
    return data
