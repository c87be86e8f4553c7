"""A clustering as a table for the terminal."""

from collections.abc import Sequence
from typing import Protocol

from docclust.views.table import format_table

_MOST_ROWS = 100


class Listed(Protocol):
    """What the table shows of a cluster."""

    @property
    def id(self) -> int: ...
    @property
    def size(self) -> int: ...
    @property
    def name(self) -> str: ...
    @property
    def is_mixed(self) -> bool: ...
    @property
    def terms(self) -> Sequence[str]: ...
    @property
    def title(self) -> str: ...


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def format_overview(
    n_documents: int, lines: Sequence[Listed], note: str = "", most: int | None = _MOST_ROWS
) -> str:
    """A heading, a row for each of the first `most` clusters, and notes."""
    unassigned = n_documents - sum(line.size for line in lines)
    shown = lines[:most]
    parts = [f"{counted(n_documents, 'document')} in {counted(len(lines), 'cluster')}"]
    if shown:
        headers = ["id", "size", "share", "name", "central document"]
        rows = [
            [
                str(line.id),
                f"{line.size:,}",
                format_share(line.size / n_documents),
                "~" * line.is_mixed + line.name,
                line.title,
            ]
            for line in shown
        ]
        if not any(line.title for line in shown):
            headers[-1] = "terms"
            for row, line in zip(rows, shown, strict=True):
                row[-1] = ", ".join(line.terms)
        parts.append(format_table(headers, rows, right_aligned=(0, 1, 2), flexible=(4, 3)))
    notes = [
        f"... and {len(lines) - len(shown):,} more, in .clusters" * (len(lines) > len(shown)),
        "~ marks a mixed cluster: its name fits under a quarter of it."
        * any(line.is_mixed for line in shown),
        f"Label -1: {counted(unassigned, 'document')} with no term in common with any other."
        * (unassigned > 0),
        note,
    ]
    return "\n\n".join(filter(None, [*parts, "\n".join(filter(None, notes))]))


def format_share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.005 else "<1%"
