"""Reads JSON and JSON Lines."""

import json
import re
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

from docclust.io.arrays import as_unicode
from docclust.io.columns import is_text_name
from docclust.io.content import Content, Spool
from docclust.io.decoding import decode
from docclust.io.grid import read_grid
from docclust.io.options import ReadOptions
from docclust.io.source import Source, listed, number_repeats

_VALUE_START = re.compile(r"[^\s\ufeff]")
_LIST_OF_RECORDS = re.compile(rb"\s*\[\s*\{")
# A value or a fault this near the end of the text in hand may be a number or a word that was cut off.
_LOOKAHEAD = 16


def read_records(text: Content, options: ReadOptions, format: str, spool: Spool) -> Source:
    """Read one JSON value or a run of them. In JSON Lines, an object is always one record.

    A run of records, or a list of them, is read a record at a time. Any other layout is read whole.
    """
    repeated: dict[str, str] = {}
    notes: list[str] = []

    def make_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        """Left alone, the decoder keeps only the last value of a repeated key."""
        if len(record := dict(pairs)) == len(pairs):
            return record
        keys, originals = number_repeats([key for key, _ in pairs])
        repeated.update(originals)
        return {key: value for key, (_, value) in zip(keys, pairs, strict=True)}

    values = _Values(text, json.JSONDecoder(strict=False, object_pairs_hook=make_object))
    if _LIST_OF_RECORDS.match(text.read(0, 4096)):
        rows = values.items()
    else:
        rows = values.run()
        opening = list(islice(rows, 2))
        if len(opening) == 1 and isinstance(opening[0], list):
            opening = opening[0]
        elif len(opening) == 1 and isinstance(opening[0], dict) and format == "json":
            opening = _unwrap(opening[0], options, notes)
        if _is_grid(opening):
            opening += rows
        if _is_grid(opening):
            return read_grid(opening, options)
        rows = chain(opening, rows)
    records = (row if isinstance(row, dict) else {"text": row} for row in rows)
    return Source.from_records(records, spool, notes=notes, repeated=repeated)


def _is_grid(rows: list[Any]) -> bool:
    return bool(rows) and all(isinstance(row, list) for row in rows)


class _Values:
    """Decodes JSON values one after another, holding little more of the text than the current one."""

    def __init__(self, text: Content, decoder: json.JSONDecoder) -> None:
        self._chunks, self._decoder = decode(text), decoder
        self._text, self._position = "", 0
        # Where `_text` starts in the whole, counted from 0.
        self._line = self._column = 0

    def run(self) -> Iterator[Any]:
        while self._peek():
            yield self._value()

    def items(self) -> Iterator[Any]:
        """Yield the items of each list in a run of lists, and any other value as it is."""
        while character := self._peek():
            if character != "[":
                yield self._value()
                continue
            self._position += 1
            while self._peek() != "]":
                yield self._value()
                if self._peek() not in (",", "]"):
                    raise self._error("Expecting ',' delimiter", self._position)
                if self._peek() == ",":
                    self._position += 1
            self._position += 1

    def _peek(self) -> str:
        """Pass over white space, and return the next character; "" at the end."""
        while not (found := _VALUE_START.search(self._text, self._position)):
            self._position = len(self._text)
            if not self._read_more():
                return ""
        self._position = found.start()
        return found[0]

    def _value(self) -> Any:
        while True:
            try:
                value, end = self._decoder.raw_decode(self._text, self._position)
            except json.JSONDecodeError as error:
                may_go_on = error.pos + _LOOKAHEAD > len(self._text) or error.msg.startswith("Unterminated")
                if not (may_go_on and self._read_more()):
                    raise self._error(error.msg, error.pos) from error
            else:
                if end + _LOOKAHEAD <= len(self._text) or not self._read_more():
                    self._position = end
                    return value

    def _read_more(self) -> bool:
        """Drop what has been decoded, and double the rest, so that a long value takes linear time."""
        chunks, n_wanted = [], len(self._text) - self._position
        for chunk in self._chunks:
            chunks.append(chunk)
            n_wanted -= len(chunk)
            if n_wanted < 0:
                break
        if chunks:
            self._line, self._column = self._place(self._position)
            self._text, self._position = "".join([self._text[self._position :], *chunks]), 0
        return bool(chunks)

    def _place(self, position: int) -> tuple[int, int]:
        n_lines = self._text.count("\n", 0, position)
        line_start = self._text.rfind("\n", 0, position) + 1 if n_lines else -self._column
        return self._line + n_lines, position - line_start

    def _error(self, message: str, position: int) -> ValueError:
        line, column = self._place(position)
        return ValueError(f"this is not valid JSON. {message}: line {line + 1:,}, column {column + 1:,}.")


def _unwrap(value: dict[str, Any], options: ReadOptions, notes_out: list[str]) -> list[Any]:
    """The rows of an object: itself, the list that it wraps, or those of a layout that pandas writes."""
    parts = list(value.values())
    if any(isinstance(value.get(name), str) for name in options.text or ["text"]):
        return [value]
    match value:
        case {"columns": list(header), "data": list(rows)} if all(
            isinstance(row, list) and len(row) == len(header) for row in rows
        ):
            keys = dict(enumerate(value["index"])) if isinstance(value.get("index"), list) else {}
            names, _ = number_repeats(["key", *map(as_unicode, header)])
            return [dict(zip(names, [keys.get(n, n), *row], strict=True)) for n, row in enumerate(rows)]
    tables = [key for key, part in value.items() if isinstance(part, list) and dict in map(type, part)]
    if len(tables) > 1:
        raise ValueError(f"there are records under each of {listed(tables)}; keep one list of them.")
    if tables:
        notes_out.append(f"only the records under {listed(tables)}, see --format jsonl")
        return value[tables[0]]
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if not all(isinstance(part, dict) for part in parts):
        return [value]
    if all(map(str.isdigit, parts[0])) or any(is_text_name(key, options) for key in value):
        index = dict.fromkeys(key for part in parts for key in part)
        value = {key: {name: column.get(key) for name, column in value.items()} for key in index}
    return [{"key": key} | record for key, record in value.items()]
