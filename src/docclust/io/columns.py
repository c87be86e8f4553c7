"""Finds the columns that hold the documents."""

import re
import unicodedata
from typing import Any

import pyarrow as pa

from docclust.io.arrays import as_text, from_strings, is_filled, is_string, to_cells, without_nulls
from docclust.io.options import ReadOptions
from docclust.io.source import BATCH_ROWS, Source, batch_cells, batch_column, listed

_USUAL_NAME = re.compile("(text|body|content|document|message|comment|description|review|abstract)s?")
# Columns are compared on about this many rows, taken from all through the table.
_SAMPLE_ROWS = 4000
# A column with this many times the prose of any other is plainly the text.
_PROSE_RATIO = 3
# Cells with fewer letters than this, on average, are names and not sentences.
_SENTENCE_LETTERS = 20


def normalize_name(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def is_text_name(name: str, options: ReadOptions) -> bool:
    """Whether this is a name given with --text or, without one, a usual name for a column of text."""
    if options.text:
        return normalize_name(name) in map(normalize_name, options.text)
    return _USUAL_NAME.fullmatch(normalize_name(name)) is not None


def find_column(source: Source, wanted: str) -> str:
    found = [name for name in source.names if normalize_name(name) == normalize_name(wanted)]
    if not found:
        raise ValueError(f'there is no column "{wanted}"; the columns are {listed(source.names)}.')
    return wanted if wanted in found else found[0]


def text_columns(source: Source, options: ReadOptions) -> list[str]:
    """The columns given with --text, or else the one that is plain to see."""
    if options.text:
        return list(dict.fromkeys(find_column(source, name) for name in options.text))
    title = options.title and find_column(source, options.title)
    originals = {name: source.repeated.get(name, name) for name in source.names if name != title}
    if len(named := [name for name in originals if normalize_name(originals[name]) == "text"]) == 1:
        return named
    usual = {name for name in originals if is_text_name(originals[name], options)}
    filled = _sample_filled_cells(source)
    letters = {name: _mean_letters(filled[name]) for name in originals}
    prose = {name: len(filled[name]) * letters[name] for name in originals}
    if not (most := max(prose.values(), default=0)):
        raise ValueError(f"found no text; name its column with --text, out of {listed(source.names)}.")
    candidates = [name for name in prose if _PROSE_RATIO * prose[name] > most]
    if len(preferred := usual.intersection(candidates)) == 1:
        return list(preferred)
    best = max(candidates, key=prose.__getitem__)
    # A full column of people or teams can outweigh the few answers beside it.
    for name in originals:
        is_sparse = not filled[name] or (letters[name] > letters[best] and name not in candidates)
        if is_sparse and (name in usual or letters[best] < _SENTENCE_LETTERS):
            candidates.append(name)
    # Nested values may mix the text with names and addresses, so the user must ask for them.
    if len(candidates) > 1 or any(isinstance(cell, list | dict) for cell in filled[best]):
        raise ValueError(f"the text could be in {listed(candidates)}; choose with --text, once or more.")
    return candidates


def texts_of(source: Source, names: list[str]) -> list[str]:
    """A document for each row: its cells in these columns, a line each."""
    return [text for batch in source.batches for text in batch_texts(batch, names).to_pylist()]


def batch_texts(batch: pa.RecordBatch, names: list[str]) -> pa.Array:
    """The documents of a batch, as a string array. A lone surrogate, which JSON can spell, becomes "?"."""
    if len(names) == 1 and is_string((column := batch_column(batch, names[0])).type):
        return without_nulls(column)
    columns = [map(_document, batch_cells(batch, name)) for name in names]
    return from_strings(["\n".join(filter(None, cells)) for cells in zip(*columns, strict=True)], "replace")


def _document(cell: Any) -> str:
    """The values of a nested cell are its text; its keys and escapes are not."""
    if isinstance(cell, (list, dict)):
        return "\n".join(map(_document, cell.values() if isinstance(cell, dict) else cell))
    return cell if isinstance(cell, str) else as_text(cell)


def _sample_filled_cells(source: Source) -> dict[str, list[Any]]:
    filled: dict[str, list[Any]] = {name: [] for name in source.names}
    share = _SAMPLE_ROWS / len(source)
    run = max(BATCH_ROWS, len(source) // _SAMPLE_ROWS)
    for batch in source.batches:
        for start in range(0, len(batch), run):
            head = batch.slice(start, 1 + int(share * min(run, len(batch) - start)))
            for name, array in zip(head.schema.names, head.columns, strict=True):
                filled[name] += filter(is_filled, to_cells(array))
    return filled


def _mean_letters(cells: list[Any]) -> float:
    """In the starts of about a hundred cells. Ids, links and codes, which have no spaces, hardly count."""
    cells = cells[:: 1 + len(cells) // 100]
    texts = [_document(cell)[:500].strip() for cell in cells if isinstance(cell, str | list | dict)]
    weights = [1 if " " in text or not text.isascii() else 0.05 for text in texts]
    total = sum(weight * sum(map(str.isalpha, text)) for weight, text in zip(weights, texts, strict=True))
    return total / max(len(cells), 1)
