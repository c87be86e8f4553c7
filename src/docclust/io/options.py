"""What the user can say about an input, by its options and by its name."""

import re
from dataclasses import dataclass
from pathlib import PurePath
from typing import Literal

FORMATS = ("csv", "tsv", "json", "jsonl", "parquet", "xlsx", "lines")
OUTPUT_SUFFIXES = (".csv", ".tsv", ".json", ".jsonl", ".parquet", ".xlsx")
_COMPRESSED = re.compile(r"\.(gz|bz2|xz|zst|zstd)$")
_FORMAT_OF_SUFFIX = {f".{name}": name for name in FORMATS} | {".ndjson": "jsonl", ".tab": "tsv"}
_FORMAT_OF_SUFFIX |= dict.fromkeys((".xlsm", ".xlsb", ".xls", ".ods"), "xlsx")


@dataclass(frozen=True)
class ReadOptions:
    """The command line's input options. One that is None was not given."""

    text: tuple[str, ...] = ()
    title: str | None = None
    format: str | None = None
    encoding: str | None = None
    encoding_errors: Literal["strict", "replace"] = "strict"
    delimiter: str | None = None
    quoting: Literal["auto", "csv", "none"] = "auto"
    sheet: str | None = None
    header: int | Literal["auto", "none"] = "auto"
    threads: int | None = None


def suffix_of(name: str) -> str:
    """The suffix in lower case, under any that marks compression."""
    return PurePath(_COMPRESSED.sub("", name.lower())).suffix


def format_of(name: str) -> str | None:
    return _FORMAT_OF_SUFFIX.get(suffix_of(name))
