"""Reads and writes Parquet, keeping each column's type."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, BinaryIO

from docclust._base.extras import import_extra
from docclust.cli.sheet import Sheet, as_text

_NESTED = ("list", "array", "struct", "map")
_EXACT_IN_PYTHON = ("boolean", "integer", "uinteger", "float", "double", "decimal", "date", "timestamp")
_SQL_TYPES: dict[frozenset[type], str] = {
    frozenset({bool}): "BOOLEAN",
    frozenset({int}): "BIGINT",
    frozenset({float}): "DOUBLE",
    frozenset({int, float}): "DOUBLE",
}


def read_parquet(data: bytes) -> Sheet:
    if not data.startswith(b"PAR1") or not data.endswith(b"PAR1"):
        raise ValueError("this is not a Parquet file, or it is cut off.")
    with _scratch_database() as (database, path):
        path.write_bytes(data)
        table = database.read_parquet(str(path))
        sheet = Sheet({})
        for name, kind in zip(table.columns, table.types, strict=True):
            exact = kind.id in _EXACT_IN_PYTHON or kind.id.endswith("int")
            cast = "" if exact else "::JSON" if kind.id in _NESTED else "::VARCHAR"
            cells = [cell for (cell,) in table.select(_quoted(name) + cast).fetchall()]
            sheet.columns[name] = [cell and json.loads(cell) for cell in cells] if cast == "::JSON" else cells
            sheet.types[name] = str(kind)
    return sheet


def write_parquet(sheet: Sheet, file: BinaryIO) -> None:
    types = {name: sheet.types.get(name) or _type_of(cells) for name, cells in sheet.columns.items()}
    with _scratch_database() as (database, path):
        with path.open("w", encoding="utf-8", errors="replace") as lines:
            for row in sheet.rows():
                record = {
                    name: as_text(cell) if kind == "VARCHAR" and cell is not None else cell
                    for (name, kind), cell in zip(types.items(), row, strict=True)
                }
                print(json.dumps(record, ensure_ascii=False, default=str), file=lines)
        table = database.read_json(
            str(path), columns=types, format="newline_delimited", maximum_object_size=1 << 28
        )
        table.write_parquet(str(written := path.with_suffix(".parquet")))
        with written.open("rb") as source:
            shutil.copyfileobj(source, file)


@contextmanager
def _scratch_database() -> Iterator[tuple[Any, Path]]:
    """Give a connection, and a private path by which to hand it data.

    DuckDB never sees the user's paths, which it would take for patterns or addresses.
    """
    duckdb = import_extra("duckdb", "cli")
    with TemporaryDirectory(prefix="docclust-") as folder:
        config = {"autoinstall_known_extensions": False, "temp_directory": folder}
        with duckdb.connect(config=config) as database:
            database.execute("SET enable_progress_bar = false")
            try:
                yield database, Path(folder, "data")
            except duckdb.Error as error:
                raise ValueError(str(error).partition("\n")[0].replace(folder, "")) from error


def _type_of(cells: list[Any]) -> str:
    if any(isinstance(cell, int) and abs(cell) >= 2**63 for cell in cells):
        return "VARCHAR"
    return _SQL_TYPES.get(frozenset(type(cell) for cell in cells if cell is not None), "VARCHAR")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
