import os
import stat
import subprocess
import sys

import pytest

from docclust._base.files import atomic_write

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions, links and pipes")


def write(path, data=b"new"):
    with atomic_write(path) as file:
        file.write(data)


def test_a_failure_leaves_the_earlier_file_and_no_draft(path):
    path.write_bytes(b"old")
    with pytest.raises(TypeError):
        write(path, "not bytes")
    assert [file.read_bytes() for file in path.parent.iterdir()] == [b"old"]


def test_a_process_that_dies_leaves_the_earlier_file(path):
    path.write_bytes(b"old")
    script = """
import os, sys
from docclust._base.files import atomic_write
with atomic_write(sys.argv[1]) as file:
    file.write(bytes(100_000))
    os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == 9
    assert path.read_bytes() == b"old"


def test_an_error_names_the_path_that_was_given(tmp_path):
    with pytest.raises(FileNotFoundError, match="wanted"):
        write(tmp_path / "missing" / "wanted")


@posix
def test_links_and_permissions_stay(path):
    path.write_bytes(b"old")
    path.chmod(0o640)
    link = path.with_name("link")
    link.symlink_to(path)
    write(link)
    assert (link.is_symlink(), path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (True, b"new", 0o640)


@posix
def test_a_pipe_is_written_and_not_replaced(path):
    os.mkfifo(path)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write(path)
        assert reader.read() == b"new"
