"""A clustering as a table for the terminal."""

import math
from collections.abc import Sequence

import numpy as np

from docclust.views.cards import Card, Summary, Trend
from docclust.views.findings import by_value, format_lift, lifts_in, rising, trend_caption
from docclust.views.table import format_table, printable

# By default the table lists this many clusters.
MAX_ROWS = 100
# When it cannot list them all, it lists this many under each theme.
_ROWS_PER_THEME = 4
# The most characters in a sparkline, and the characters for 0 and for each level above it.
_SPARKLINE_WIDTH, _LEVELS = 12, "▁▂▃▄▅▆▇█"


def counted(count: int, noun: str) -> str:
    """Return the count with its noun, such as "1 cluster" or "1,200 documents"."""
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def format_share(share: float) -> str:
    """Return a whole percentage. A small share is never shown as 0%."""
    return f"{share:.0%}" if share > 0.005 else "<1%"


def totals_of(summary: Summary, noun: str = "document") -> str:
    """Return a view's heading, such as "1,200 documents in 40 clusters, under 12 themes"."""
    totals = f"{counted(summary.n_documents, noun)} in {counted(summary.n_clusters, 'cluster')}"
    return f"{totals}, under {counted(len(summary.cards), 'theme')}" if summary.has_themes else totals


def describe_unassigned(summary: Summary, noun: str = "document") -> str:
    """Say what the documents with the label -1 are."""
    parts = []
    if summary.n_non_answers:
        parts.append(counted(summary.n_non_answers, "non-answer"))
    if summary.n_blank:
        parts.append(counted(summary.n_blank, "blank document"))
    if (n_others := summary.n_unassigned - summary.n_blank - summary.n_non_answers) > 0:
        parts.append(f"{counted(n_others, noun)} that {'fits' if n_others == 1 else 'fit'} no cluster")
    return ", ".join(parts)


def format_overview(summary: Summary, most: int | None = MAX_ROWS) -> str:
    """Return a heading, a table of at most `most` clusters (all, for None), notes and findings.

    Clusters are in order of id, unless they are under themes.
    """
    cards, clusters = summary.cards, sorted(summary.clusters, key=lambda card: card.id)
    if most is None or len(clusters) <= most:
        shown = clusters
    elif summary.has_themes:
        shown = [part for card in cards for part in card.parts[:_ROWS_PER_THEME]]
    else:
        shown = clusters[:most]

    notes = []
    if len(shown) < len(clusters):
        notes.append(f"... and {len(clusters) - len(shown):,} more, in .clusters")
    if any(cluster.is_mixed for cluster in shown):
        notes.append("~ marks a mixed cluster: its name fits under a quarter of it.")
    if summary.n_unassigned:
        notes.append(f"Label -1: {describe_unassigned(summary)}.")
    if summary.note:
        notes.append(summary.note)

    paragraphs = [totals_of(summary)]
    if shown:
        paragraphs.append(_cluster_table(summary, shown))
    if notes:
        paragraphs.append("\n".join(notes))
    paragraphs += [_lift_table(cards, column) for column in summary.columns]
    if trend_caption(cards):
        paragraphs.append(_rise_table(cards))
    return "\n\n".join(paragraphs)


def sparkline(trend: Trend) -> str:
    """Return the shares as bars from 0 to the highest. Periods are pooled to fit the width."""
    starts = np.arange(0, len(trend.counts), math.ceil(len(trend.counts) / _SPARKLINE_WIDTH))
    shares = np.add.reduceat(trend.counts, starts) / np.add.reduceat(trend.totals, starts)
    levels = np.rint(shares / (shares.max() or 1) * (len(_LEVELS) - 1)).astype(int)
    return "".join(_LEVELS[level] for level in levels)


def _cluster_table(summary: Summary, clusters: Sequence[Card]) -> str:
    """Return a row for each of these clusters, under its theme if it has one."""
    n_documents, columns = summary.n_documents, summary.columns
    themes = summary.cards if summary.has_themes else []
    has_trends = bool(trend_caption(clusters))
    has_titles = any(cluster.title for cluster in clusters)
    details = [*columns, "trend"] if has_trends else list(columns)

    def row(card: Card, id: str, name: str, description: str) -> list[str]:
        cells = [_top_lift(card, column) for column in columns]
        if trend := card.profile.trend:
            cells.append(f"{sparkline(trend)} rising" if trend.rise else sparkline(trend))
        return [id, f"{card.size:,}", format_share(card.size / n_documents), name, *(cells or [description])]

    def cluster_row(card: Card, indent: str = "") -> list[str]:
        name = f"~{card.name}" if card.is_mixed else card.name
        return row(card, str(card.id), indent + name, card.title if has_titles else ", ".join(card.terms))

    headers = ["id", "size", "share", "name", *(details or ["central document" if has_titles else "terms"])]
    rows = [] if themes else list(map(cluster_row, clusters))
    ids = {cluster.id for cluster in clusters}
    for theme in themes:
        if rows:
            rows.append([""] * len(headers))
        if len(theme.parts) == 1:
            rows.append(cluster_row(theme.parts[0]))
            continue
        rows.append(row(theme, "", theme.name, f"({counted(len(theme.parts), 'cluster')})"))
        rows += [cluster_row(part, "- ") for part in theme.parts if part.id in ids]
    last_flexible = len(headers) - 2 if has_trends else len(headers) - 1
    return format_table(headers, rows, right_aligned=(0, 1, 2), flexible=range(last_flexible, 2, -1))


def _top_lift(card: Card, column: str) -> str:
    """The lift comes first, so that a narrow column cuts only the value."""
    lifts = lifts_in(card, column)
    return f"{format_lift(lifts[0].lift)} {lifts[0].value}" if lifts else ""


def _lift_table(cards: Sequence[Card], column: str) -> str:
    rows = [
        ["" if rank else value, str(card.id), f"{lift.size:,}", format_lift(lift.lift), card.name]
        for value, found in by_value(cards, column).items()
        for rank, (card, lift) in enumerate(found)
    ]
    if not rows:
        return f"No cluster is over-represented in any value of {printable(column)}."
    table = format_table(
        [column, "id", "size", "lift", "name"], rows, right_aligned=(1, 2, 3), flexible=(0, 4)
    )
    return f"Over-represented, by {printable(column)}\n\n{table}"


def _rise_table(cards: Sequence[Card]) -> str:
    rows = [
        [
            "theme" if card.parts else str(card.id),
            rise.since,
            f"{rise.before:.1%}",
            f"{rise.after:.1%}",
            card.name,
        ]
        for card, rise in rising(cards)
    ]
    if not rows:
        return f"Nothing is rising ({trend_caption(cards)})."
    table = format_table(
        ["id", "since", "before", "after", "name"], rows, right_aligned=(0, 2, 3), flexible=[4]
    )
    return f"Rising, as a share of the documents ({trend_caption(cards)})\n\n{table}"
