"""Write a file so that nobody ever sees half of it."""

import errno
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO


def check_writable(path: str | os.PathLike[str]) -> None:
    """Refuse a write-protected file. Renaming over it would succeed, and so would any write by root."""
    if os.path.isfile(path) and not (os.access(path, os.W_OK) and os.stat(path).st_mode & 0o222):
        raise PermissionError(errno.EACCES, "The file is write-protected", os.fspath(path))


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """Yield a binary file that takes the place of `path` when the block succeeds.

    Until then an earlier file stays whole, even if the process is killed. Its
    permissions are kept, and a symbolic link is written through, not replaced. A
    device or a pipe cannot be replaced, and is written directly. A write-protected
    file is refused.
    """
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as file:
            yield file
        return
    check_writable(path)
    target = Path(os.path.realpath(path))
    draft = target.with_name(f".docclust-{os.urandom(8).hex()}.tmp")
    try:
        # Unlike tempfile, `open` gives a new file the permissions of the umask.
        with open(draft, "xb") as file:
            if target.exists():
                shutil.copymode(target, draft)
            yield file
            file.flush()
            os.fsync(file.fileno())
        os.replace(draft, target)
    except OSError as error:
        if error.errno and error.filename in (None, str(draft)):
            error.filename = os.fspath(path)
        raise
    finally:
        draft.unlink(missing_ok=True)
