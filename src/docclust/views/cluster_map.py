"""Clusters as a picture: their sizes as bars, and their similarity as a map."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from docclust._base.extras import import_extra
from docclust._base.types import Array
from docclust.views.cards import LINE_COLOR, MUTED_COLOR, Card, Summary, color_of
from docclust.views.overview import totals_of
from docclust.views.table import printable, shortened

# The characters of a name that a bar's label shows.
_MAX_NAME_LENGTH = 40
# The characters in one line of a disc's caption.
_CAPTION_WIDTH = 14
# The smallest radius of a disc. This and the next three are in units of the map, which is about 1 across.
_MIN_RADIUS = 0.03
# The margin round a disc that is kept free for its caption.
_CAPTION_MARGIN = 0.05
# The area of all the discs together.
_TOTAL_DISC_AREA = 0.2
# The target gap between the two least similar discs.
_MAX_GAP = 0.7
# The iterations of the layout.
_N_ITERATIONS = 200


def draw_clusters(summary: Summary, cosines: Array) -> Any:
    """Return a new figure of the summary's cards. `cosines` are those of each pair of their centres."""
    pyplot = import_extra("matplotlib.pyplot", "plot")
    cards = summary.cards
    # In inches. The figure grows with the number of bars, and the map grows with it up to a limit.
    height = min(max(6, 1.2 + 0.24 * len(cards)), 60)
    map_width = min(height, 12)
    figure, (bar_axes, map_axes) = pyplot.subplots(
        1, 2, figsize=(6.5 + map_width, height), width_ratios=(3.5, map_width), layout="constrained"
    )
    figure.get_layout_engine().set(w_pad=0.12, h_pad=0.1)
    title = totals_of(summary)
    if summary.n_left_out > 0:
        title += f"; the largest {len(cards)}"
    figure.suptitle(title, x=0.01, ha="left", color=LINE_COLOR, size=14, weight="bold")
    map_axes.set_axis_off()
    if cards:
        _draw_sizes(cards, bar_axes)
        _draw_map(cards, cosines, map_axes)
    else:
        bar_axes.set_axis_off()
    return figure


def lay_out(cosines: Array, radii: Array) -> Array:
    """Return a point for each disc, so that similar ones lie near each other, and none overlap.

    This is multidimensional scaling (MDS). Classical MDS gives the start. Each iteration takes a step of
    stress majorisation (Gansner, Koren and North, "Graph drawing by stress majorization", 2004), and pushes
    overlapping discs apart. The step size falls to 0 halfway, so the later iterations only remove overlaps.
    """
    k = len(radii)
    if k == 1:
        return np.zeros((1, 2))
    # The centres of texts are all nearly at right angles, so only the ranks of their cosines are drawn.
    off_diagonal = ~np.eye(k, dtype=bool)
    ranks = np.searchsorted(np.sort(-cosines[off_diagonal]), -cosines) / off_diagonal.sum()
    min_distances = np.where(off_diagonal, radii[:, None] + radii, 0)
    targets = np.where(off_diagonal, min_distances + _MAX_GAP * ranks, 0)

    points = _classical_mds(targets)
    # Points that coincide would have no direction in which to move apart.
    angles = np.arange(k)
    points += 1e-3 * np.column_stack([np.cos(angles), np.sin(angles)])

    weights = np.zeros((k, k))
    weights[off_diagonal] = 1 / targets[off_diagonal] ** 2
    weights /= weights.sum(axis=1, keepdims=True)
    for step_size in np.linspace(1, -1, _N_ITERATIONS).clip(0):
        differences = points[:, None] - points
        distances = np.maximum(np.linalg.norm(differences, axis=2), 1e-9)
        overlaps = np.maximum(min_distances - distances, 0)
        shifts = step_size * weights * (targets - distances) + overlaps
        displacements = differences * (shifts / distances)[..., None]
        # Each point of a pair moves half of the way.
        points += 0.5 * displacements.sum(axis=1)
    return points


def _classical_mds(distances: Array) -> Array:
    """Return points in the plane, from the top two eigenvectors of the double-centred squared distances."""
    k = len(distances)
    centering = np.eye(k) - 1 / k
    eigenvalues, eigenvectors = np.linalg.eigh(-0.5 * centering @ distances**2 @ centering)
    top_two = [-1, -2]
    return eigenvectors[:, top_two] * np.sqrt(np.maximum(eigenvalues[top_two], 0))


def _draw_sizes(cards: Sequence[Card], ax: Any) -> None:
    rows = range(len(cards))
    sizes = [card.size for card in cards]
    bars = ax.barh(rows, sizes, height=0.68, color=[color_of(card.id) for card in cards])
    ax.bar_label(bars, [f"{size:,}" for size in sizes], padding=4, color=MUTED_COLOR, size=9)
    labels = [f"{shortened(card.name, _MAX_NAME_LENGTH)}  #{card.id}" for card in cards]
    ax.set_yticks(rows, labels, parse_math=False, color=LINE_COLOR)
    ax.tick_params(length=0, pad=6)
    # There is room for at least eight bars, so that a few are not drawn thick.
    n_rows = max(len(cards), 8)
    ax.set(xticks=[], xlim=(0, 1.2 * max(sizes)), ylim=(n_rows - 0.4, -0.6))
    ax.spines[:].set_visible(False)
    ax.set_title("Documents", loc="left", color=MUTED_COLOR, size=10)


def _draw_map(cards: Sequence[Card], cosines: Array, ax: Any) -> None:
    patches = import_extra("matplotlib.patches", "plot")
    sizes = np.array([card.size for card in cards])
    areas = _TOTAL_DISC_AREA * sizes / sizes.sum()
    radii = np.maximum(np.sqrt(areas / np.pi), _MIN_RADIUS)
    outer_radii = radii + _CAPTION_MARGIN
    points = lay_out(cosines, outer_radii)
    for card, (x, y), radius in zip(cards, points, radii, strict=True):
        ax.add_patch(patches.Circle((x, y), radius, color=color_of(card.id), linewidth=0))
        ax.text(x, y, str(card.id), ha="center", va="center_baseline", color="white", size=9, weight="bold")
        first_phrase = printable(card.name).partition(", ")[0]
        caption = textwrap.fill(first_phrase, _CAPTION_WIDTH, max_lines=2, placeholder="…")
        below = y - radius - 0.006
        ax.text(x, below, caption, ha="center", va="top", color=LINE_COLOR, size=9, parse_math=False)
    ax.update_datalim(points - outer_radii[:, None])
    ax.update_datalim(points + outer_radii[:, None])
    # The view has a least size, so that one or two discs do not fill it.
    ax.update_datalim([(-0.4, -0.4), (0.4, 0.4)])
    ax.margins(0.01)
    ax.set_aspect("equal", adjustable="datalim")
    ax.set_title("Similar clusters lie near each other", color=MUTED_COLOR, size=10)
