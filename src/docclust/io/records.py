"""Reads JSON and JSON Lines."""

import json
import re
from typing import Any

from docclust.io.grid import sheet_of
from docclust.io.messages import listed
from docclust.io.sheet import Options, Sheet, as_text, distinct

_SPACE = re.compile(r"[\s\ufeff]*")


def read_records(text: str, options: Options) -> Sheet:
    """Read one JSON value or a run of them, whichever the file's name promised."""
    decoder, values, at = json.JSONDecoder(strict=False), [], 0
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        try:
            value, at = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise ValueError(
                f"line {error.lineno:,}, column {error.colno:,} is not valid JSON: {error.msg}."
            ) from error
        values.append(value)
    rows = _rows_in(values[0]) if len(values) == 1 else values
    if rows and all(isinstance(row, list) for row in rows):
        return sheet_of(rows, options)
    records = [row if isinstance(row, dict) else {"text": row} for row in rows]
    keys = list(dict.fromkeys(key for record in records for key in record))
    columns = ([record.get(key) for record in records] for key in keys)
    return Sheet(dict(zip(distinct(keys), columns, strict=True)))


def _rows_in(value: Any) -> list[Any]:
    """The rows of a list, of an object that wraps one, or of the layouts that pandas writes."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    match value:
        case {"columns": list(header), "data": list(rows)} if all(
            isinstance(row, list) and len(row) == len(header) for row in rows
        ):
            names = distinct(map(as_text, header))
            return [dict(zip(names, row, strict=True)) for row in rows]
    parts = list(value.values())
    tables = [
        key for key in value if isinstance(value[key], list) and any(type(row) is dict for row in value[key])
    ]
    if len(tables) > 1:
        raise ValueError(f"there are records under each of {listed(tables)}; keep one list of them.")
    if tables:
        return value[tables[0]]
    if all(isinstance(part, list) and len(part) == len(parts[0]) for part in parts):
        return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    if all(isinstance(part, dict) for part in parts):
        if all(key.isdigit() for key in parts[0]):
            return [{name: part.get(key) for name, part in value.items()} for key in parts[0]]
        return [{"key": key} | part for key, part in value.items()]
    return [value]
