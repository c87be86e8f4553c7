"""Each cluster's share of the documents over time, as small multiples."""

import math
from typing import Any

from docclust._base.extras import import_extra
from docclust.views.cards import LINE_COLOR, MUTED_COLOR, PALETTE, RISING_COLOR, Card, Summary, Trend
from docclust.views.figures import SLIDE, add_title, first_phrases
from docclust.views.findings import format_rise, rising, trend_caption
from docclust.views.overview import counted, totals_of

_N_COLUMNS = 4
# The height of a row of panels, in inches.
_ROW_HEIGHT = 2.2
_MAX_NAME_LENGTH = 32
_STEADY_COLOR, _GRID_COLOR = PALETTE[0], "#e4e7ec"


def draw_trends(summary: Summary, n_panels: int) -> Any:
    """Return a new figure, with a panel for each cluster that is rising and then for the largest others."""
    pyplot = import_extra("matplotlib.pyplot", "plot")
    risers = [card for card, _ in rising(summary.clusters)]
    steady = sorted((card for card in summary.clusters if not card.profile.rise), key=lambda card: -card.size)
    panels = [(card, card.profile.trend) for card in [*risers, *steady][:n_panels] if card.profile.trend]
    n_columns = max(min(len(panels), _N_COLUMNS), 1)
    n_rows = max(math.ceil(len(panels) / n_columns), 1)
    figure, axes = pyplot.subplots(
        n_rows, n_columns, figsize=(SLIDE[0], 0.9 + _ROW_HEIGHT * n_rows), squeeze=False, layout="constrained"
    )
    found = f"{len(risers):,} rising" if risers else "none rising"
    caption = f"Share of documents {trend_caption(summary.cards)}. Each panel has its own scale."
    add_title(figure, f"{totals_of(summary)}, {found}", caption if panels else "")
    for (card, trend), ax in zip(panels, axes.flat, strict=False):
        _draw_panel(card, trend, ax)
    for ax in axes.flat[len(panels) :]:
        ax.remove()
    return figure


def _draw_panel(card: Card, trend: Trend, ax: Any) -> None:
    dates, ticker = (import_extra(f"matplotlib.{name}", "plot") for name in ("dates", "ticker"))
    color = RISING_COLOR if trend.rise else _STEADY_COLOR
    ax.plot(trend.starts, trend.shares, color=color, linewidth=1.8, marker="o", markersize=2.5, clip_on=False)
    ax.fill_between(trend.starts, trend.shares, color=color, alpha=0.12, linewidth=0)
    name = first_phrases(card.name, _MAX_NAME_LENGTH)
    ax.set_title(name, loc="left", pad=19, color=LINE_COLOR, size=11, weight="bold", parse_math=False)
    note = format_rise(trend.rise) if trend.rise else counted(card.size, "document")
    note_color = color if trend.rise else MUTED_COLOR
    ax.annotate(note, (0, 1), (0, 6), "axes fraction", "offset points", color=note_color, size=9.5)

    ax.set_ylim(0, 1.08 * max(trend.shares) or 0.01)
    ax.yaxis.set_major_locator(ticker.MaxNLocator(4, steps=[1, 2, 5, 10]))
    ax.yaxis.set_major_formatter(lambda share, _: f"{100 * share:g}%")
    locator = dates.AutoDateLocator(minticks=2, maxticks=6)
    ax.xaxis.set_major_locator(locator)
    ax.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, show_offset=False))
    ax.tick_params(length=0, colors=MUTED_COLOR, labelsize=9)
    ax.grid(axis="y", color=_GRID_COLOR)
    ax.set_axisbelow(True)
    ax.spines[:].set_visible(False)
