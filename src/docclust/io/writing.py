"""Writes a source's rows in any of the output formats."""

import codecs
import csv
import json
import math
import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from docclust._base.files import atomic_write
from docclust.io.grid import NUMBER
from docclust.io.parquet import write_parquet
from docclust.io.source import Source, as_text, batch_cells, to_cells
from docclust.io.workbook import write_workbook

_FORMULA = re.compile(r"\s*[-+=@＝＋－＠]")
# A number that prints back as it was typed: no spare zero, no exponent, and no more digits than Excel keeps.
_NUMERAL = re.compile(r"(?=.{1,15}\Z)(?!-0\Z|-?0\.0000)-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?")


def write(source: Source, path: str) -> None:
    """Write in the format that the path's suffix gives."""
    suffix = Path(path).suffix.lower()
    with atomic_write(path) as file:
        if suffix in (".csv", ".tsv"):
            write_for_spreadsheets(source, file, "," if suffix == ".csv" else "\t")
        elif suffix in (".json", ".jsonl"):
            _write_json(_with_numbers(source), file, as_array=suffix == ".json")
        else:
            (write_workbook if suffix == ".xlsx" else write_parquet)(_with_numbers(source), file)


def write_for_spreadsheets(source: Source, file: BinaryIO, delimiter: str) -> None:
    # Without a byte-order mark, Excel reads a file in the system's code page.
    file.write(codecs.BOM_UTF8)
    write_delimited(source, file, delimiter)


def write_delimited(source: Source, file: BinaryIO, delimiter: str) -> None:
    encoder = codecs.getwriter("utf-8")(file, "backslashreplace")
    csv.writer(encoder, delimiter=delimiter).writerows(escaped_rows(source))


def escaped_rows(source: Source) -> Iterator[Iterable[str]]:
    """The header and the rows, as text that no spreadsheet takes for a formula."""
    yield _escape_formulas(source.names)
    for batch in source.batches:
        yield from zip(*(_escape_formulas(batch_cells(batch, name)) for name in source.names), strict=True)


def _escape_formulas(cells: list[Any]) -> list[str]:
    texts = (cell if isinstance(cell, str) else as_text(cell) for cell in cells)
    return [f"'{text}" if _FORMULA.match(text) and not NUMBER.fullmatch(text) else text for text in texts]


def _with_numbers(source: Source) -> Source:
    """The source with each of its untyped columns as numbers, if every cell prints back the same."""
    numbers = {}
    for name in source.untyped:
        if all(map(_NUMERAL.fullmatch, filter(None, cells := source.column(name)))):
            numbers[name] = [json.loads(cell) if cell else None for cell in cells]
    return source.with_columns(numbers)


def _write_json(source: Source, file: BinaryIO, as_array: bool) -> None:
    before, separator, end = ("[\n", ",\n", "\n]\n") if as_array else ("", "\n", "\n")
    for batch in source.batches:
        names = batch.schema.names
        for cells in zip(*map(to_cells, batch.columns), strict=True):
            record = _finite(dict(zip(names, cells, strict=True)))
            file.write((before + as_text(record)).encode(errors="backslashreplace"))
            before = separator
    file.write(end.encode())


def _finite(cell: Any) -> Any:
    """JSON has no NaN, which becomes null, and no infinity, which becomes text."""
    if isinstance(cell, dict):
        return {key: _finite(value) for key, value in cell.items()}
    if isinstance(cell, list):
        return list(map(_finite, cell))
    return (as_text(cell) or None) if isinstance(cell, float) and not math.isfinite(cell) else cell
