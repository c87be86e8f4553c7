"""What the fuzzers of input files share: awkward text, damage to bytes, and a run of the command line."""

import gzip
import io
import json
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

from docclust.cli import main

WORDS = [
    "parcel",
    "late",
    "refund",
    "café",
    "Straße",
    "поезд",
    "猫",
    "😀",
    "007",
    "1e5",
    "NA",
    "null",
    "=1+1",
]
PUNCTUATION = [",", ";", "\t", "|", '"', '""', "'", "\\", "\n", "{", "]", ":", "#"]
# Bytes that mean something in one of the formats.
SYNTAX = [
    b"\x00",
    b"\xff",
    b"\xef\xbb\xbf",
    b"\xff\xfe",
    b"\xc3",
    b"\r",
    b"\r\n",
    b"\n\n",
    b"\x1b[2J",
    b"9" * 30,
]
SYNTAX += [
    b"\\ud800",
    b"NaN",
    b"1e999",
    b"[" * 2000,
    b"{}",
    b"[]",
    b"null",
    *(one.encode() for one in PUNCTUATION),
]


def sentence(rng, marks=PUNCTUATION):
    """Return text that starts and ends with a plain word, so that no reader may trim it."""
    middle = rng.choices([*WORDS, *marks], k=rng.randrange(8))
    return " ".join(["the", *middle, "again"])


def damaged(data, rng, syntax=()):
    """Insert, overwrite, delete or repeat a few runs of bytes, or cut the end off."""
    data = bytearray(data)
    for _ in range(rng.randint(1, 4)):
        start = rng.randrange(len(data) + 1)
        stop = start + rng.choice([0, 0, 1, 1, rng.randrange(40), rng.randrange(len(data) + 1)])
        piece = rng.choice([*SYNTAX, *syntax])
        data[start:stop] = rng.choice([piece, piece, rng.randbytes(1), b"", 2 * data[start:stop]])
    return bytes(data)


def read_back(name, data, rng, options=()):
    """Return (the rows that the command line reads from a file, what it says). Rows are None if it refuses.

    `dedupe --mark` writes every row with all its columns, and does little else.
    """
    if rng.random() < 0.1:
        name, data = f"{name}.gz", gzip.compress(data)
    with tempfile.TemporaryDirectory() as folder:
        source, output = Path(folder, name), Path(folder, "output.jsonl")
        source.write_bytes(data)
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()) as messages:
            status = main(["dedupe", str(source), "--mark", "--threads", "1", "-o", str(output), *options])
        said = messages.getvalue()
        assert "\x1b" not in said, f"a terminal escape is passed on: {said!r}"
        if status:
            assert "docclust: error: " in said, said
            assert list(Path(folder).iterdir()) == [source], "a failed run leaves a file"
            return None, said
        return [json.loads(line) for line in output.read_bytes().splitlines()], said
