"""Reads JSON and JSON Lines."""

import json
import re
from typing import Any

from docclust.io.columns import is_text_name
from docclust.io.grid import read_grid
from docclust.io.options import ReadOptions
from docclust.io.source import Source, as_unicode, listed, number_repeats

_VALUE_START = re.compile(r"[^\s\ufeff]")


def read_records(text: str, options: ReadOptions, format: str) -> Source:
    """Read one JSON value or a run of them. In JSON Lines, an object is always one record."""
    repeated: dict[str, str] = {}
    notes: list[str] = []

    def make_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        """Left alone, the decoder keeps only the last value of a repeated key."""
        if len(record := dict(pairs)) == len(pairs):
            return record
        keys, originals = number_repeats([key for key, _ in pairs])
        repeated.update(originals)
        return {key: value for key, (_, value) in zip(keys, pairs, strict=True)}

    decoder, rows, end = json.JSONDecoder(strict=False, object_pairs_hook=make_object), [], 0
    while start := _VALUE_START.search(text, end):
        try:
            value, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            raise ValueError(f"this is not valid JSON. {error}.") from error
        rows.append(value)
    if len(rows) == 1 and isinstance(rows[0], list):
        rows = rows[0]
    elif len(rows) == 1 and isinstance(rows[0], dict) and format == "json":
        rows = _unwrap(rows[0], options, notes)
    if rows and all(isinstance(row, list) for row in rows):
        return read_grid(rows, options)
    records = [row if isinstance(row, dict) else {"text": row} for row in rows]
    return Source.from_records(records, notes=notes, repeated=repeated)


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
