"""The rows of an input, whatever its format."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Options:
    """What the user has said about the input."""

    text: tuple[str, ...] = ()
    title: str | None = None
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header: bool = True


@dataclass
class Sheet:
    """Named columns of one length.

    `notes` tell the user how they were read. `originals` are Parquet's own columns, which keep their types.
    `untyped` is for formats in which a number is only text. `text` and `title` are set by formats whose
    columns have fixed roles.
    """

    columns: dict[str, list[Any]]
    notes: list[str] = field(default_factory=list)
    originals: dict[str, Any] = field(default_factory=dict)
    untyped: bool = False
    text: str | None = None
    title: str | None = None

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    def rows(self) -> Iterable[tuple[Any, ...]]:
        return zip(*self.columns.values(), strict=True)


def as_text(cell: Any) -> str:
    """A cell as one would write it; a missing one is empty."""
    if isinstance(cell, str):
        return cell
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=as_text)
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace")
    return "" if cell is None or cell != cell else str(cell)


def as_unicode(cell: Any) -> str:
    """The cell's text without lone surrogates, which JSON can spell and UTF-8 cannot."""
    return as_text(cell).encode(errors="replace").decode()


def distinct(names: Iterable[str]) -> list[str]:
    """Give a number to each name that repeats an earlier one in any letter case: name, name_2."""
    names = list(names)
    given, seen = {name.casefold() for name in names}, set()
    for at, name in enumerate(names):
        number = 1
        while (key := names[at].casefold()) in seen or (number > 1 and key in given):
            number += 1
            names[at] = f"{name}_{number}"
        seen.add(key)
    return names
