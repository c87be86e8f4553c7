"""Reads and writes spreadsheet workbooks."""

import io
import math
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any, BinaryIO

from docclust._base.extras import import_extra
from docclust.io.arrays import as_text, as_unicode
from docclust.io.columns import normalize_name
from docclust.io.grid import read_grid
from docclust.io.options import ReadOptions
from docclust.io.source import Source, batch_cells, listed, positioned

# Excel's limits. It measures a cell in UTF-16 code units, so an emoji counts twice.
_MAX_ROWS, _MAX_COLUMNS, _MAX_CELL_LENGTH, _MAX_EXACT = 1_048_575, 16_384, 32_767, 10**15 - 1
_FORMATS = {int: "0", date: "yyyy-mm-dd", time: "hh:mm:ss", timedelta: "[h]:mm:ss"}
_FORMATS[datetime] = "yyyy-mm-dd hh:mm:ss"


def read_workbook(data: bytes, options: ReadOptions) -> Source:
    """Read the sheet asked for, or else the visible one with the most text."""
    calamine = import_extra("python_calamine", "cli")
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        names = [tab.name for tab in book.sheets_metadata if tab.visible == calamine.SheetVisibleEnum.Visible]
        if wanted := normalize_name(options.sheet or ""):
            names = [name for name in book.sheet_names if normalize_name(name) == wanted]
        sheets = {name: book.get_sheet_by_name(name, load_merged_cells=False) for name in names}
        grids = {name: _cells(sheets[name], calamine.CellError) for name in names}
    except calamine.CalamineError as error:
        raise ValueError(f"this is not a workbook that can be read ({error}); see --format.") from error
    if not grids:
        raise ValueError(f"choose a sheet with --sheet, out of {listed(book.sheet_names)}.")
    name = max(grids, key=lambda name: sum(len(as_text(cell)) for row in grids[name] for cell in row))
    source = read_grid(grids[name], options)
    others = [other for other in book.sheet_names if other != name]
    source.notes.insert(0, f'--sheet "{name}", not {listed(others)}' if others else f'sheet "{name}"')
    return source


def write_workbook(source: Source, file: BinaryIO) -> None:
    if len(source) > _MAX_ROWS or len(source.names) > _MAX_COLUMNS:
        raise ValueError(f"{len(source):,} rows of {len(source.names):,} cells do not fit a sheet; use .csv.")
    # If XlsxWriter meets a full disk itself, it leaves a half-closed archive that complains at exit.
    buffer = io.BytesIO()
    book = import_extra("xlsxwriter", "cli").Workbook(buffer, {"in_memory": True})
    sheet = book.add_worksheet()
    sheet.freeze_panes(1, 0)
    formats = {key: book.add_format({"num_format": code}) for key, code in _FORMATS.items()}

    def write_column(column: int, name: str, first_row: int, cells: list[Any]) -> None:
        for row, cell in enumerate(cells, first_row):
            if _is_native(cell):
                sheet.write(row, column, cell, formats.get(type(cell)))
            elif text := as_unicode(cell):
                if len(text.encode("utf-16-le")) // 2 > _MAX_CELL_LENGTH:
                    limit = f"Excel's {_MAX_CELL_LENGTH:,} characters; use .csv, .jsonl or .parquet"
                    raise ValueError(f"the cell of {listed([name])} in row {row:,} is longer than {limit}.")
                # Unlike `write`, this never makes a formula or a link.
                sheet.write_string(row, column, text)

    for column, name in enumerate(source.names):
        write_column(column, name, 0, [name])
    for start, batch in positioned(source.batches):
        for column, name in enumerate(source.names):
            write_column(column, name, 1 + start, batch_cells(batch, name))
    book.close()
    file.write(buffer.getbuffer())


def _cells(sheet: Any, error_type: type[Any]) -> list[list[Any]]:
    """The sheet's rows. An error becomes the text that a spreadsheet shows for it, such as #DIV/0!."""
    rows = sheet.to_python(skip_empty_area=False, empty_as_none=True, preserve_errors=True)
    return [
        [cell.value if isinstance(cell, error_type) else _restore_int(cell) for cell in row] for row in rows
    ]


def _restore_int(cell: Any) -> Any:
    """A workbook has only floats."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) <= _MAX_EXACT else cell


def _is_native(cell: Any) -> bool:
    """Whether an Excel type holds the cell. Its dates start in 1900, and are a day out until March."""
    if isinstance(cell, int | Decimal):
        return -_MAX_EXACT <= cell <= _MAX_EXACT and Decimal(f"{float(cell):.15g}") == cell
    if isinstance(cell, date):
        return (cell.year, cell.month) >= (1900, 3)
    return math.isfinite(cell) if isinstance(cell, float) else isinstance(cell, time | timedelta)
