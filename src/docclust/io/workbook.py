"""Reads and writes spreadsheet workbooks."""

import datetime
import io
import math
from decimal import Decimal
from typing import Any, BinaryIO

from docclust._base.extras import import_extra
from docclust.io.columns import folded
from docclust.io.grid import sheet_of
from docclust.io.messages import listed
from docclust.io.sheet import Options, Sheet, as_text, as_unicode

# Excel's limits.
_MOST_ROWS, _MOST_COLUMNS, _LONGEST_CELL, _EXACT_BELOW = 1_048_575, 16_384, 32_767, 10**15
_TIME_FORMATS = {
    datetime.datetime: "yyyy-mm-dd hh:mm:ss",
    datetime.date: "yyyy-mm-dd",
    datetime.time: "hh:mm:ss",
    datetime.timedelta: "[h]:mm:ss",
}


def read_workbook(data: bytes, options: Options) -> Sheet:
    """Read the sheet asked for, or else the visible one with the most text."""
    calamine = import_extra("python_calamine", "cli")
    try:
        book = calamine.CalamineWorkbook.from_filelike(io.BytesIO(data))
        visible = calamine.SheetVisibleEnum.Visible
        grids = {
            tab.name: book.get_sheet_by_name(tab.name, load_merged_cells=False).to_python(empty_as_none=True)
            for tab in book.sheets_metadata
            if (folded(tab.name) == folded(options.sheet) if options.sheet else tab.visible == visible)
        }
    except calamine.CalamineError as error:
        raise ValueError(f"this is not a workbook that can be read ({error}).") from error
    if not grids:
        raise ValueError(f"choose a sheet with --sheet, out of {listed(book.sheet_names)}.")
    name = max(grids, key=lambda name: sum(len(as_text(cell)) for row in grids[name] for cell in row))
    sheet = sheet_of([list(map(_whole, row)) for row in grids[name]], options)
    sheet.notes.insert(0, f'sheet "{name}"' + f" of {len(grids)}, see --sheet" * (len(grids) > 1))
    return sheet


def write_workbook(sheet: Sheet, file: BinaryIO) -> None:
    if len(sheet) > _MOST_ROWS or len(sheet.columns) > _MOST_COLUMNS:
        raise ValueError(f"{len(sheet):,} rows of {len(sheet.columns):,} cells do not fit a sheet; use .csv.")
    book = import_extra("xlsxwriter", "cli").Workbook(file, {"in_memory": True})
    tab = book.add_worksheet()
    tab.freeze_panes(1, 0)
    formats = {kind: book.add_format({"num_format": code}) for kind, code in _TIME_FORMATS.items()}
    for column, (name, cells) in enumerate(sheet.columns.items()):
        for row, cell in enumerate([name, *cells]):
            if isinstance(cell, bool):
                tab.write_boolean(row, column, cell)
            elif isinstance(cell, int | float | Decimal) and _fits(cell):
                tab.write_number(row, column, cell)
            elif type(cell) in formats and not _before_calendar(cell):
                tab.write_datetime(row, column, cell, formats[type(cell)])
            elif len(text := as_unicode(cell)) > _LONGEST_CELL:
                raise ValueError(
                    f'row {row:,} has {len(text):,} characters in "{name}", and a workbook\'s cell holds '
                    f"{_LONGEST_CELL:,}; use .csv, .jsonl or .parquet."
                )
            elif text:
                # Unlike `write`, this never makes a formula or a link.
                tab.write_string(row, column, text)
    book.close()


def _whole(cell: Any) -> Any:
    """A workbook has only floats."""
    return int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < _EXACT_BELOW else cell


def _fits(number: int | float | Decimal) -> bool:
    """Whether a cell holds every digit."""
    if isinstance(number, float):
        return math.isfinite(number)
    return -_EXACT_BELOW < number < _EXACT_BELOW and Decimal(f"{float(number):.15g}") == number


def _before_calendar(cell: Any) -> bool:
    """Excel's dates start in 1900, and are a day out until March."""
    return isinstance(cell, datetime.date) and (cell.year, cell.month) < (1900, 3)
