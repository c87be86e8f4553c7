"""A clustering as a table for the terminal."""

from collections.abc import Sequence
from typing import Protocol

from docclust.views.table import format_table

# By default the table lists this many clusters.
_MAX_ROWS = 100


class ClusterLike(Protocol):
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
    """Return the count with its noun, such as "1 cluster" or "1,200 documents"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def format_share(share: float) -> str:
    """Return a whole percentage. A small share is never shown as 0%."""
    return f"{share:.0%}" if share >= 0.005 else "<1%"


def format_overview(
    n_documents: int,
    clusters: Sequence[ClusterLike],
    note: str = "",
    most: int | None = _MAX_ROWS,
    *,
    n_blank: int = 0,
    n_non_answers: int = 0,
) -> str:
    """Return a heading, a row for each of the first `most` clusters (all, for None), and notes.

    The blank documents and the non-answers are among those that no cluster holds.
    """
    shown = clusters[:most]
    n_unassigned = n_documents - sum(cluster.size for cluster in clusters)
    notes = []
    if len(shown) < len(clusters):
        notes.append(f"... and {len(clusters) - len(shown):,} more, in .clusters")
    if any(cluster.is_mixed for cluster in shown):
        notes.append("~ marks a mixed cluster: its name fits under a quarter of it.")
    if n_unassigned > 0:
        notes.append(_unassigned_note(n_unassigned, n_blank, n_non_answers))
    if note:
        notes.append(note)

    paragraphs = [f"{counted(n_documents, 'document')} in {counted(len(clusters), 'cluster')}"]
    if shown:
        paragraphs.append(_cluster_table(shown, n_documents))
    if notes:
        paragraphs.append("\n".join(notes))
    return "\n\n".join(paragraphs)


def _unassigned_note(n_unassigned: int, n_blank: int, n_non_answers: int) -> str:
    parts = []
    if n_non_answers:
        parts.append(counted(n_non_answers, "non-answer"))
    if n_blank:
        parts.append(counted(n_blank, "blank document"))
    if (n_others := n_unassigned - n_blank - n_non_answers) > 0:
        parts.append(f"{counted(n_others, 'document')} with no term in common with any other")
    return f"Label -1: {', '.join(parts)}."


def _cluster_table(clusters: Sequence[ClusterLike], n_documents: int) -> str:
    has_titles = any(cluster.title for cluster in clusters)
    headers = ["id", "size", "share", "name", "central document" if has_titles else "terms"]
    rows = [
        [
            str(cluster.id),
            f"{cluster.size:,}",
            format_share(cluster.size / n_documents),
            f"~{cluster.name}" if cluster.is_mixed else cluster.name,
            cluster.title if has_titles else ", ".join(cluster.terms),
        ]
        for cluster in clusters
    ]
    return format_table(headers, rows, right_aligned=(0, 1, 2), flexible=(4, 3))
