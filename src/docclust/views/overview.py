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
    n_documents: int, clusters: Sequence[Listed], note: str = "", most: int | None = _MOST_ROWS
) -> str:
    """A heading, a row for each of the first `most` clusters, and notes."""
    unassigned = n_documents - sum(cluster.size for cluster in clusters)
    shown = clusters[:most]
    parts = [f"{counted(n_documents, 'document')} in {counted(len(clusters), 'cluster')}"]
    if shown:
        headers = ["id", "size", "share", "name", "central document"]
        rows = [
            [
                str(cluster.id),
                f"{cluster.size:,}",
                format_share(cluster.size / n_documents),
                "~" * cluster.is_mixed + cluster.name,
                cluster.title,
            ]
            for cluster in shown
        ]
        if not any(cluster.title for cluster in shown):
            headers[-1] = "terms"
            for row, cluster in zip(rows, shown, strict=True):
                row[-1] = ", ".join(cluster.terms)
        parts.append(format_table(headers, rows, right_aligned=(0, 1, 2), flexible=(4, 3)))
    notes = [
        f"... and {len(clusters) - len(shown):,} more, in .clusters" * (len(clusters) > len(shown)),
        "~ marks a mixed cluster: its name fits under a quarter of it."
        * any(cluster.is_mixed for cluster in shown),
        f"Label -1: {counted(unassigned, 'document')} with no term in common with any other."
        * (unassigned > 0),
        note,
    ]
    return "\n\n".join(filter(None, [*parts, "\n".join(filter(None, notes))]))


def format_share(share: float) -> str:
    return f"{share:.0%}" if share >= 0.005 else "<1%"
