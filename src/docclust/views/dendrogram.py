"""The top of a tree, as an outline and as a picture."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from docclust._base.extras import import_extra
from docclust.views.table import printable, shortened

LINE_COLOR, DOT_COLOR, QUIET_COLOR = "#39465a", "#3b7dc4", "#6b7585"
_LONGEST_NAME = 56


class Branch(NamedTuple):
    """A node. In a list of them, `children` are earlier positions, and the root is last."""

    name: str
    size: int
    height: float
    children: tuple[int, ...]


def outline(branches: Sequence[Branch]) -> list[str]:
    """One line per branch, indented under its parent."""
    lines = []
    for at, lasts in _walk(branches):
        branch = branches[at]
        indent = "".join("   " if last else "│  " for last in lasts[:-1])
        joint = ("└─ " if lasts[-1] else "├─ ") if lasts else ""
        text = f"at height {branch.height:.3g}" if branch.children else f" {printable(branch.name)}"
        lines.append(f"{indent}{joint}{branch.size:,} {text}")
    return lines


def draw_dendrogram(branches: Sequence[Branch], ax: Any = None) -> Any:
    """Draw the root on the left, and on the right a line of text for each tip. Return the axes."""
    tips = [at for at, _ in _walk(branches) if not branches[at].children]
    if ax is None:
        pyplot = import_extra("matplotlib.pyplot", "plot")
        ax = pyplot.subplots(figsize=(9, min(1 + 0.28 * len(tips), 200)), layout="constrained")[1]
    # Heights crowd together at the top of a tree of texts, so the axis covers only those that are drawn.
    heights = [branch.height for branch in branches if branch.children] or [0.0]
    span = max(heights) - min(heights) or max(heights) or 1
    edge = min(heights) - 0.08 * span
    spots = {at: (edge, float(line)) for line, at in enumerate(tips)}
    for at, branch in enumerate(branches):
        if branch.children:
            (x0, y0), (x1, y1) = (spots[child] for child in branch.children)
            spots[at] = (branch.height, (y0 + y1) / 2)
            ax.plot([x0, branch.height, branch.height, x1], [y0, y0, y1, y1], color=LINE_COLOR, linewidth=1.3)
    # A dot's area shows the size of its tip.
    sizes = [branches[at].size for at in tips]
    areas = [8 + 160 * size / max(*sizes, 1) for size in sizes]
    ax.scatter([edge] * len(tips), range(len(tips)), areas, DOT_COLOR, zorder=3, clip_on=False)
    labels = [f"{shortened(branches[at].name, _LONGEST_NAME)}  ({branches[at].size:,})" for at in tips]
    ax.yaxis.tick_right()
    ax.set_yticks(range(len(tips)), labels, parse_math=False)
    ax.tick_params(axis="y", length=0, pad=11)
    ax.tick_params(axis="x", colors=QUIET_COLOR)
    ax.set(xlim=(max(heights) + 0.03 * span, edge), ylim=(len(tips) - 0.4, -0.6))
    ax.set_xlabel("height of the merge", color=QUIET_COLOR)
    ax.spines[["left", "top", "right"]].set_visible(False)
    ax.spines["bottom"].set_color(QUIET_COLOR)
    return ax


def _walk(branches: Sequence[Branch]) -> Iterator[tuple[int, tuple[bool, ...]]]:
    """Yield branches from the root, larger side first, with whether each step down took the last side."""
    stack: list[tuple[int, tuple[bool, ...]]] = [(len(branches) - 1, ())] if branches else []
    while stack:
        at, lasts = stack.pop()
        yield at, lasts
        if branches[at].children:
            larger, smaller = sorted(branches[at].children, key=lambda child: -branches[child].size)
            stack += [(smaller, (*lasts, True)), (larger, (*lasts, False))]
