"""Reads CSV and TSV."""

import csv
import io
from itertools import islice
from typing import TextIO

from docclust.cli.database import scratch_database
from docclust.cli.grid import sheet_of
from docclust.cli.sheet import Options, Sheet

_SAMPLE_CHARACTERS, _SAMPLE_ROWS = 1 << 18, 20
_NAMES = {",": "commas", ";": "semicolons", "\t": "tabs"}


def read_delimited(file: TextIO, options: Options, usual: str) -> Sheet:
    """`usual` is the delimiter that the file's name promises."""
    csv.field_size_limit(2**31 - 1)
    sample = file.read(_SAMPLE_CHARACTERS)
    delimiter = options.delimiter or _delimiter(sample, usual)
    padded = f"{delimiter} " in sample.partition("\n")[0]
    # Tab-separated files come in two kinds: from spreadsheets, which quote, and from scripts, which do not.
    for quoting in (csv.QUOTE_MINIMAL, csv.QUOTE_NONE)[: 1 + (delimiter == "\t")]:
        file.seek(0)
        grid: list[list[str]] = []
        try:
            # Unless strict, one stray quote would swallow the rows after it.
            grid += csv.reader(
                file, delimiter=delimiter, quoting=quoting, skipinitialspace=padded, strict=True
            )
        except csv.Error:
            continue
        sheet = sheet_of(grid, options, delimiter)
        sheet.notes.insert(0, f"separated by {_NAMES.get(delimiter, repr(delimiter))}")
        return sheet
    raise ValueError(
        f"row {len(grid) + 1:,} has a quote that does not close at the end of its cell; "
        'write a quote inside a quoted cell as "".'
    )


def _delimiter(sample: str, usual: str) -> str:
    # Starting the sniffer costs as much as reading 10 MB, so a file that keeps its promise is spared it.
    rows = islice(csv.reader(io.StringIO(sample, newline=""), delimiter=usual), _SAMPLE_ROWS)
    widths = set(map(len, filter(None, rows)))
    if not widths or (len(widths) == 1 and widths != {1}):
        return usual
    with scratch_database() as (database, path):
        path.write_text(io.StringIO(sample, newline=None).read(), encoding="utf-8", newline="")
        query = "SELECT Delimiter FROM sniff_csv(?, ignore_errors = true)"
        return database.execute(query, [str(path)]).fetchone()[0]
