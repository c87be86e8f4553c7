"""Finds the columns that hold the documents."""

import unicodedata
from typing import Any

from docclust.cli.console import listed
from docclust.cli.sheet import Options, Sheet, as_text
from docclust.text.documents import spread

_USUAL_NAMES = frozenset(
    {"text", "body", "content", "document", "message", "comment", "description", "review", "abstract"}
)
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 200, 500
# A column with this many times the prose of any other is plainly the text.
_PLAIN_LEAD = 3


def folded(name: str) -> str:
    """What is left of a name without letter case and stray spaces."""
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_text_name(name: str, options: Options) -> bool:
    """Whether this is a name given with --text or, without one, a usual name for a column of text."""
    if options.text:
        return folded(name) in map(folded, options.text)
    return folded(name).removesuffix("s") in _USUAL_NAMES


def find_column(sheet: Sheet, wanted: str) -> str:
    if wanted in sheet.columns:
        return wanted
    found = [name for name in sheet.columns if folded(name) == folded(wanted)]
    if not found:
        raise ValueError(f'there is no column "{wanted}"; the columns are {listed(sheet.columns)}.')
    return found[0]


def text_columns(sheet: Sheet, options: Options) -> list[str]:
    """The columns given with --text, or else the one that is plain to see."""
    if options.text:
        return list(dict.fromkeys(find_column(sheet, name) for name in options.text))
    if sheet.text:
        return [sheet.text]
    title = options.title and find_column(sheet, options.title)
    prose = {name: _prose(cells) for name, cells in sheet.columns.items() if name != title}
    if not (most := max(prose.values(), default=0)):
        raise ValueError(f"found no text; name its column with --text, out of {listed(sheet.columns)}.")
    rivals = [name for name in prose if _PLAIN_LEAD * prose[name] > most]
    for found in (
        [name for name in prose if folded(name) == "text" and prose[name]],
        [name for name in rivals if is_text_name(name, options)],
        rivals,
    ):
        if len(found) == 1:
            return found
    raise ValueError(f"the text could be in {listed(rivals)}; choose with --text, which can be repeated.")


def texts_of(sheet: Sheet, names: list[str]) -> list[str]:
    """A document for each row: its cells in these columns, a line each."""
    columns = [map(_document, sheet.columns[name]) for name in names]
    return ["\n".join(filter(None, cells)) for cells in zip(*columns, strict=True)]


def _document(cell: Any) -> str:
    """The values of a nested cell are its text; its keys and escapes are not."""
    if isinstance(cell, list | dict):
        return "\n".join(map(_document, cell.values() if isinstance(cell, dict) else cell))
    return as_text(cell)


def _prose(cells: list[Any]) -> float:
    """The letters in a sample of the column. Ids, links and codes, which have no spaces, hardly count."""
    filled = [cell for cell in cells if isinstance(cell, str) and cell]
    sample = [filled[row][:_SAMPLE_CHARACTERS].strip() for row in spread(len(filled), _SAMPLE_ROWS)]
    letters = sum(
        sum(map(str.isalpha, cell)) * (1 if " " in cell or not cell.isascii() else 0.05) for cell in sample
    )
    return letters * len(filled) / max(len(sample), 1)
