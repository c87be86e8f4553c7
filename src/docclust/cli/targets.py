"""Refuses, before any work, outputs that cannot be written or would replace an input or each other."""

import os
import sys
from pathlib import Path

from docclust._base.files import check_writable
from docclust.io.options import OUTPUT_SUFFIXES


def check_targets(inputs: list[str], table: str | None, *others: str | None) -> None:
    """`table` is the argument of -o, and `others` are those of the other options that write a file."""
    if "-" in others:
        raise ValueError("only -o can write to standard output; give the others a file name.")
    targets = list(filter(None, others))
    if table and table != "-":
        if Path(table).suffix.lower() not in OUTPUT_SUFFIXES:
            raise ValueError(f"{table}: the name after -o must end in one of {', '.join(OUTPUT_SUFFIXES)}.")
        targets.insert(0, table)
    taken = set()
    for target in targets:
        path = Path(os.path.realpath(target))
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"{target} must name a file in a folder that exists.")
        if path in taken:
            raise ValueError(f"{target} is given for two outputs; choose another name for one.")
        taken.add(path)
        for name in inputs:
            if name != "-" and Path(os.path.realpath(name)) in path.parents:
                raise ValueError(f"{target} is inside the input folder; write it somewhere else.")
            if path.is_file() and _is_same_file(path, name):
                raise ValueError(f"{target} is an input, and would be lost; choose another name.")
        check_writable(target)


def _is_same_file(path: Path, name: str) -> bool:
    if name == "-" and sys.stdin is None:
        return False
    try:
        return os.path.samestat(path.stat(), os.fstat(sys.stdin.fileno()) if name == "-" else os.stat(name))
    except OSError:
        return False
