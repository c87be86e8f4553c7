"""Documents as points, with the names of their clusters in place."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from docclust._base.extras import import_extra
from docclust._base.types import Array
from docclust.views.cards import LINE_COLOR, MUTED_COLOR, Card, Summary, color_of
from docclust.views.figures import SLIDE, add_title, first_phrases
from docclust.views.overview import totals_of

_UNASSIGNED_COLOR = "#c9ced6"
# The characters of a name on the map, of one of its lines, and of a name in the legend.
_MAX_NAME_LENGTH, _LINE_LENGTH, _MAX_LEGEND_LENGTH = 24, 16, 34
# A cluster's name goes at the densest of about this many of its points.
_N_CANDIDATES = 300


def draw_documents(summary: Summary, points: Array, ids: Array, n_names: int) -> Any:
    """Return a new figure. Point i is of the cluster `ids[i]`, and has its colour, or that of its theme."""
    pyplot = import_extra("matplotlib.pyplot", "plot")
    figure, ax = pyplot.subplots(figsize=SLIDE, layout="constrained")
    shown = "" if len(points) == summary.n_documents else f" {len(points):,} of them are drawn."
    add_title(figure, totals_of(summary), f"Similar documents lie near each other.{shown}")
    ax.set_axis_off()
    ax.margins(0.04)

    colors = {
        part.id: color_of(card.id) for card in [*summary.cards, *summary.lines] for part in card.clusters
    }
    # The unassigned documents are drawn first, and so lie beneath the rest.
    order = np.argsort(ids >= 0, kind="stable")
    ax.scatter(
        *points[order].T,
        s=np.clip(60_000 / max(len(points), 1), 7, 60),
        c=[colors.get(id, _UNASSIGNED_COLOR) for id in ids[order].tolist()],
        alpha=0.75,
        linewidths=0,
        rasterized=True,
    )
    if summary.has_themes:
        _draw_legend(summary.cards, figure)
    # Names are measured against each other, so the layout must be final.
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    _draw_names(sorted(summary.clusters, key=lambda card: -card.size), points, ids, n_names, ax)
    return figure


def _draw_legend(themes: Sequence[Card], figure: Any) -> None:
    lines = import_extra("matplotlib.lines", "plot")
    legend = figure.legend(
        [lines.Line2D([], [], color=color_of(theme.id), marker="o", linestyle="") for theme in themes],
        [first_phrases(theme.name, _MAX_LEGEND_LENGTH) for theme in themes],
        loc="outside right center",
        frameon=False,
        labelcolor=LINE_COLOR,
        labelspacing=1,
        handletextpad=0.2,
        title="Themes",
        alignment="left",
    )
    legend.get_title().set_color(MUTED_COLOR)
    for text in legend.get_texts():
        text.set_parse_math(False)


def _draw_names(clusters: Sequence[Card], points: Array, ids: Array, n_names: int, ax: Any) -> None:
    """Name the clusters in order, except where a name would cover an earlier one."""
    effects = import_extra("matplotlib.patheffects", "plot")
    halo = [effects.withStroke(linewidth=3, foreground="white", alpha=0.9)]
    taken: list[Any] = []
    for card in clusters:
        if len(taken) == n_names:
            break
        if not len(members := points[ids == card.id]):
            continue
        name = textwrap.fill(first_phrases(card.name, _MAX_NAME_LENGTH), _LINE_LENGTH)
        style = {"color": LINE_COLOR, "size": 9.5, "weight": "bold", "linespacing": 1, "path_effects": halo}
        text = ax.text(*_densest(members), name, ha="center", va="center", parse_math=False, **style)
        box = text.get_window_extent().padded(3)
        if box.count_overlaps(taken):
            text.remove()
        else:
            taken.append(box)


def _densest(points: Array) -> Array:
    """Return the point whose nearest quarter of the points is closest. A cluster may lie in several parts."""
    points = points[:: 1 + len(points) // _N_CANDIDATES]
    distances = np.sort(np.linalg.norm(points[:, None] - points, axis=2), axis=1)
    to_nearest_quarter = distances[:, : 1 + len(points) // 4].sum(axis=1)
    return points[to_nearest_quarter.argmin()]
