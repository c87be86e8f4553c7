"""Writes the input's rows again, with their clusters."""

import codecs
import csv
import json
import math
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, compress, count
from pathlib import Path
from types import SimpleNamespace
from typing import Any, BinaryIO

from docclust._base.files import atomic_write
from docclust.io.grid import NUMBER
from docclust.io.parquet import write_parquet
from docclust.io.sheet import Sheet, as_text, distinct
from docclust.io.workbook import write_workbook
from docclust.views.table import printable

_BLOCK_ROWS = 4096
_FORMULA = re.compile(r"\s*[-+=@＝＋－＠]")
# Leading zeros and more digits than a double holds mark a code, not a quantity.
_QUANTITY = re.compile(r"(?=.{1,15}\Z)-?(0|[1-9][0-9]*)(\.[0-9]+)?")


def check_targets(sources: list[str], output: str | None, *others: str | None) -> None:
    """Refuse, before any work, files that cannot be written or would replace an input or each other."""
    if output not in (None, "-") and Path(str(output)).suffix.lower() not in _WRITERS:
        raise ValueError(f"{output}: the name after -o must end in one of {', '.join(_WRITERS)}.")
    if "-" in others:
        raise ValueError("only -o can write to standard output; give the others a file name.")
    taken = set()
    for target in filter(None, [None if output == "-" else output, *others]):
        path = Path(os.path.realpath(target))
        if path.is_dir() or not path.parent.is_dir():
            raise ValueError(f"{target} is {'a folder' if path.is_dir() else 'not in a folder that exists'}.")
        if path in taken:
            raise ValueError(f"{target} is given for two outputs; choose another name for one.")
        taken.add(path)
        for source in sources:
            if source != "-" and Path(os.path.realpath(source)) in path.parents:
                raise ValueError(f"{target} is inside the input folder; write it somewhere else.")
            if path.is_file() and _is_source(path, source):
                raise ValueError(f"{target} is an input, and would be lost; choose another name.")


def with_columns(sheet: Sheet, added: dict[str, list[Any]]) -> Sheet:
    """The sheet with more columns. Where names clash, the new column gives way."""
    names = distinct([*sheet.columns, *added])[len(sheet.columns) :]
    return replace(sheet, columns=sheet.columns | dict(zip(names, added.values(), strict=True)))


def write(sheet: Sheet, target: str) -> None:
    """Write in the format that the name promises; "-" is CSV on standard output."""
    if target == "-":
        if sys.stdout.isatty():
            csv.writer(sys.stdout, lineterminator="\n").writerows(
                map(printable, row) for row in chain.from_iterable(_inert_rows(sheet))
            )
        else:
            _write_delimited(sheet, sys.stdout.buffer, ",", "utf-8")
        return
    suffix = Path(target).suffix.lower()
    if sheet.untyped and suffix not in (".csv", ".tsv"):
        sheet = replace(sheet, columns={name: _typed(cells) for name, cells in sheet.columns.items()})
    try:
        with atomic_write(target) as file:
            _WRITERS[suffix](sheet, file)
    except ValueError as error:
        raise ValueError(f"{target}: {error}") from error


def _is_source(path: Path, source: str) -> bool:
    try:
        return os.path.samestat(
            path.stat(), os.fstat(sys.stdin.fileno()) if source == "-" else os.stat(source)
        )
    except OSError:
        return False


def _typed(cells: list[Any]) -> list[Any]:
    """A column of text as numbers, if that is all it holds."""
    if all(not cell or (isinstance(cell, str) and _QUANTITY.fullmatch(cell)) for cell in cells):
        return [(json.loads(cell) if cell else None) if isinstance(cell, str) else cell for cell in cells]
    return cells


def _inert(cells: list[Any]) -> list[str]:
    """The cells as text. A spreadsheet takes what follows an apostrophe as text too."""
    kinds = set(map(type, cells))
    if kinds == {int} or (kinds == {float} and all(map(math.isfinite, cells))):
        return list(map(repr, cells))
    texts = cells.copy() if kinds == {str} else list(map(as_text, cells))
    for at in compress(count(), map(_FORMULA.match, texts)):
        if not NUMBER.fullmatch(texts[at]):
            texts[at] = f"'{texts[at]}"
    return texts


def _inert_rows(sheet: Sheet) -> Iterator[Iterable[Sequence[str]]]:
    """The header, then the rows, a block at a time."""
    yield [_inert(list(sheet.columns))]
    for at in range(0, len(sheet), _BLOCK_ROWS):
        yield zip(*(_inert(cells[at : at + _BLOCK_ROWS]) for cells in sheet.columns.values()), strict=True)


def _write_delimited(sheet: Sheet, file: BinaryIO, delimiter: str, encoding: str = "utf-8-sig") -> None:
    # Without a byte-order mark, Excel reads a file in the system's code page.
    encoded = codecs.getwriter(encoding)(file, "backslashreplace")
    for rows in _inert_rows(sheet):
        lines: list[str] = []
        csv.writer(SimpleNamespace(write=lines.append), delimiter=delimiter).writerows(rows)
        encoded.write("".join(lines))


def _write_json(sheet: Sheet, file: BinaryIO, start: bytes, between: bytes, end: bytes) -> None:
    file.write(start)
    for at, row in enumerate(sheet.rows()):
        record = _finite(dict(zip(sheet.columns, row, strict=True)))
        line = json.dumps(record, ensure_ascii=False, default=as_text)
        file.write(between * (at > 0) + line.encode(errors="backslashreplace"))
    file.write(end)


def _finite(cell: Any) -> Any:
    """JSON has no NaN or infinity."""
    if isinstance(cell, dict):
        return {key: _finite(value) for key, value in cell.items()}
    if isinstance(cell, list):
        return list(map(_finite, cell))
    return None if isinstance(cell, float) and not math.isfinite(cell) else cell


_WRITERS: dict[str, Callable[[Sheet, BinaryIO], None]] = {
    ".csv": partial(_write_delimited, delimiter=","),
    ".tsv": partial(_write_delimited, delimiter="\t"),
    ".json": partial(_write_json, start=b"[\n", between=b",\n", end=b"\n]\n"),
    ".jsonl": partial(_write_json, start=b"", between=b"\n", end=b"\n"),
    ".parquet": write_parquet,
    ".xlsx": write_workbook,
}
