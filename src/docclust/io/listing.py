"""The files of a folder, and a record of everything in it that is not read."""

import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from docclust.io.content import Content, Spool
from docclust.io.source import listed


@dataclass
class Listing:
    """For each file's relative name, a function that fetches it; and for each reason, what it skips."""

    files: dict[str, Callable[[Spool], Content]] = field(default_factory=dict)
    skipped: dict[str, list[str]] = field(default_factory=dict)

    def skip(self, name: str, reason: str) -> None:
        self.skipped.setdefault(reason, []).append(name)

    def notes(self) -> list[str]:
        return [f"skipped {len(names):,} {reason}: {listed(names)}" for reason, names in self.skipped.items()]


def is_hidden(name: str) -> bool:
    """Also true of the markers that Spark, Office and macOS leave beside the data."""
    return name.startswith((".", "~$")) or name in ("_SUCCESS", "_metadata", "_common_metadata", "__MACOSX")


def list_folder(folder: Path) -> Listing:
    """The files at any depth, in order of name. A link to a folder may lead anywhere, so is not followed."""
    listing = Listing()

    def add(parent: Path) -> None:
        for path in sorted(parent.iterdir(), key=lambda path: path.name):
            name = path.relative_to(folder).as_posix()
            if is_hidden(path.name):
                listing.skip(name, "hidden")
            elif os.path.isfile(path):
                listing.files[name] = partial(Spool.keep_file, path=path)
            elif os.path.islink(path) and os.path.isdir(path):
                listing.skip(f"{name}/", "linked")
            else:
                try:
                    add(path)
                except OSError:
                    listing.skip(name, "unreadable")

    add(folder)
    return listing
