"""Clusters as a picture: their sizes as bars, and their likeness as a map."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from docclust._base.extras import import_extra
from docclust._base.types import Array
from docclust.views.cards import Card, Summary, color_of
from docclust.views.dendrogram import LINE_COLOR, QUIET_COLOR
from docclust.views.overview import counted
from docclust.views.table import printable, shortened

_LONGEST_NAME, _TAG_WIDTH = 40, 14
# In units of the map, which is about 1 across.
_SMALLEST_RADIUS, _ROOM_FOR_TAG, _INKED_AREA = 0.03, 0.05, 0.2
_ROUNDS = 200


def draw_clusters(summary: Summary, cosines: Array) -> Any:
    """Return a new figure of the summary's cards. `cosines` are those of each pair of their centres."""
    pyplot, cards = import_extra("matplotlib.pyplot", "plot"), summary.cards
    height = min(max(6, 1.2 + 0.24 * len(cards)), 60)
    figure, (bars, chart) = pyplot.subplots(
        1,
        2,
        figsize=(6.5 + min(height, 12), height),
        width_ratios=(3.5, min(height, 12)),
        layout="constrained",
    )
    figure.get_layout_engine().set(w_pad=0.12, h_pad=0.1)
    title = f"{counted(summary.n_documents, 'document')} in {counted(summary.n_clusters, 'cluster')}"
    title += f"; the largest {len(cards)}" * (summary.n_left_out > 0)
    figure.suptitle(title, x=0.01, ha="left", color=LINE_COLOR, size=14, weight="bold")
    chart.set_axis_off()
    if cards:
        _draw_sizes(cards, bars)
        _draw_map(cards, cosines, chart)
    else:
        bars.set_axis_off()
    return figure


def lay_out(cosines: Array, radii: Array) -> Array:
    """Return a point for each disc, so that similar ones lie near each other, and none overlap.

    Classical scaling gives the start. Each round then takes a step of stress majorisation, and parts discs.
    """
    k = len(radii)
    if k == 1:
        return np.zeros((1, 2))
    # The centres of texts are all nearly at right angles, so only the order of their cosines is drawn.
    apart = ~np.eye(k, dtype=bool)
    ranks = np.searchsorted(np.sort(-cosines[apart]), -cosines) / apart.sum()
    touching = (radii[:, None] + radii) * apart
    wanted = touching + 0.7 * ranks * apart
    centering = np.eye(k) - 1 / k
    values, vectors = np.linalg.eigh(-0.5 * centering @ wanted**2 @ centering)
    points = vectors[:, [-1, -2]] * np.sqrt(np.maximum(values[[-1, -2]], 0))
    # Points that coincide would have no direction in which to part.
    points += 1e-3 * np.column_stack([np.cos(np.arange(k)), np.sin(np.arange(k))])
    pulls = apart / np.where(apart, wanted, 1) ** 2
    pulls /= pulls.sum(axis=1, keepdims=True)
    for warmth in np.linspace(1, -1, _ROUNDS).clip(0):
        gaps = points[:, None] - points
        distances = np.maximum(np.linalg.norm(gaps, axis=2), 1e-9)
        moves = warmth * pulls * (wanted - distances) + np.maximum(touching - distances, 0)
        points += 0.5 * (gaps * (moves / distances)[..., None]).sum(axis=1)
    return points


def _draw_sizes(cards: Sequence[Card], ax: Any) -> None:
    lines, sizes = range(len(cards)), [card.size for card in cards]
    bars = ax.barh(lines, sizes, 0.68, color=[color_of(card.id) for card in cards])
    ax.bar_label(bars, [f"{size:,}" for size in sizes], padding=4, color=QUIET_COLOR, size=9)
    labels = [f"{shortened(card.name, _LONGEST_NAME)}  #{card.id}" for card in cards]
    ax.set_yticks(lines, labels, parse_math=False, color=LINE_COLOR)
    ax.tick_params(length=0, pad=6)
    ax.set(xticks=[], xlim=(0, 1.2 * max(sizes)), ylim=(max(len(cards), 8) - 0.4, -0.6))
    ax.spines[:].set_visible(False)
    ax.set_title("Documents", loc="left", color=QUIET_COLOR, size=10)


def _draw_map(cards: Sequence[Card], cosines: Array, ax: Any) -> None:
    circle = import_extra("matplotlib.patches", "plot").Circle
    sizes = np.array([card.size for card in cards])
    radii = np.maximum(np.sqrt(_INKED_AREA / np.pi * sizes / sizes.sum()), _SMALLEST_RADIUS)
    reach = radii + _ROOM_FOR_TAG
    points = lay_out(cosines, reach)
    for card, (x, y), radius in zip(cards, points, radii, strict=True):
        ax.add_patch(circle((x, y), radius, color=color_of(card.id), linewidth=0))
        ax.text(x, y, str(card.id), ha="center", va="center_baseline", color="white", size=9, weight="bold")
        tag = textwrap.fill(printable(card.name).partition(", ")[0], _TAG_WIDTH, max_lines=2, placeholder="…")
        ax.text(x, y - radius - 0.006, tag, ha="center", va="top", color=LINE_COLOR, size=9, parse_math=False)
    ax.update_datalim([*(points - reach[:, None]), *(points + reach[:, None]), (-0.4, -0.4), (0.4, 0.4)])
    ax.margins(0.01)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_title("Similar clusters lie near each other", color=QUIET_COLOR, size=10)
