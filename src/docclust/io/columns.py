"""Finds the columns that hold the documents."""

import unicodedata
from typing import Any, NamedTuple

from docclust.io.messages import listed
from docclust.io.sheet import Options, Sheet, as_text
from docclust.text.documents import spread

_USUAL_NAMES = frozenset(
    {"text", "body", "content", "document", "message", "comment", "description", "review", "abstract"}
)
_SAMPLE_ROWS, _SAMPLE_CHARACTERS = 200, 500
# A column with this many times the prose of any other is plainly the text.
_PLAIN_LEAD = 3
_SENTENCE_LETTERS = 20


class _Measure(NamedTuple):
    """How many of a column's cells are filled, and the mean letters of prose in a sample of those."""

    n_filled: int
    letters: float
    is_nested: bool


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
    columns = {name: _measure(cells) for name, cells in sheet.columns.items() if name != title}
    prose = {name: column.n_filled * column.letters for name, column in columns.items()}
    if not (most := max(prose.values(), default=0)):
        raise ValueError(f"found no text; name its column with --text, out of {listed(sheet.columns)}.")
    rivals = [name for name in prose if _PLAIN_LEAD * prose[name] > most]
    for found in (
        [name for name in prose if folded(name) == "text" and prose[name]],
        [name for name in rivals if is_text_name(name, options)],
        # Nested values may mix the text with names and addresses, so the user must ask for them.
        [] if any(columns[name].is_nested for name in rivals) else rivals,
    ):
        if len(found) == 1:
            if not (sparse := _sparse_rivals(found[0], columns, options)):
                return found
            raise ValueError(
                f"the text could be in {listed(found)}, or in {listed(sparse)} with few rows or none filled; "
                "choose with --text."
            )
    raise ValueError(f"the text could be in {listed(rivals)}; choose with --text, which can be repeated.")


def texts_of(sheet: Sheet, names: list[str]) -> list[str]:
    """A document for each row: its cells in these columns, a line each."""
    columns = [
        [cell if isinstance(cell, str) else _document(cell) for cell in sheet.columns[name]] for name in names
    ]
    if len(columns) == 1:
        return columns[0]
    return ["\n".join(filter(None, cells)) for cells in zip(*columns, strict=True)]


def _document(cell: Any) -> str:
    """The values of a nested cell are its text; its keys and escapes are not."""
    if isinstance(cell, list | dict):
        return "\n".join(map(_document, cell.values() if isinstance(cell, dict) else cell))
    return as_text(cell)


def _sparse_rivals(best: str, columns: dict[str, _Measure], options: Options) -> list[str]:
    """Columns that may be the text, and lose to `best` only because they were left blank."""

    def standing(name: str) -> int:
        return (folded(name) == "text") + is_text_name(name, options)

    def is_rival(name: str, column: _Measure) -> bool:
        if column.n_filled >= columns[best].n_filled or standing(name) < standing(best):
            return False
        if standing(name) > standing(best):
            return not column.n_filled or column.letters > columns[best].letters
        # A full column of people or teams can outweigh the few answers beside it.
        is_short = not standing(best) and columns[best].letters < _SENTENCE_LETTERS
        return is_short and (not column.n_filled or column.letters >= _SENTENCE_LETTERS)

    return [name for name, column in columns.items() if is_rival(name, column)]


def _measure(cells: list[Any]) -> _Measure:
    """Ids, links and codes, which have no spaces, hardly count."""
    filled = [cell for cell in cells if (cell.strip() if isinstance(cell, str) else cell is not None)]
    cells = [filled[row] for row in spread(len(filled), _SAMPLE_ROWS)]
    sample = [
        _document(cell)[:_SAMPLE_CHARACTERS].strip() for cell in cells if isinstance(cell, str | list | dict)
    ]
    letters = sum(
        sum(map(str.isalpha, text)) * (1 if " " in text or not text.isascii() else 0.05) for text in sample
    )
    is_nested = any(isinstance(cell, list | dict) for cell in cells)
    return _Measure(len(filled), letters / max(len(cells), 1), is_nested)
