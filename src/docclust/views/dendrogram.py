"""The top of a tree, as an outline and as a picture."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from docclust._base.extras import import_extra
from docclust.views.cards import LINE_COLOR, MUTED_COLOR, PALETTE
from docclust.views.table import printable, shortened

# The characters of a name that a leaf's label shows.
_MAX_NAME_LENGTH = 56


class Branch(NamedTuple):
    """A node of the tree. In a list of nodes, `children` are earlier positions, and the root is last."""

    name: str
    size: int
    height: float
    children: tuple[int, ...]


def outline(branches: Sequence[Branch]) -> list[str]:
    """Return one line for each node, indented under its parent."""
    lines = []
    for node, prefix in _preorder(branches):
        branch = branches[node]
        text = f"at height {branch.height:.3g}" if branch.children else f" {printable(branch.name)}"
        lines.append(f"{prefix}{branch.size:,} {text}")
    return lines


def draw_dendrogram(branches: Sequence[Branch], ax: Any = None) -> Any:
    """Draw the root on the left, and on the right a line of text for each leaf. Return the axes."""
    leaves = [node for node, _ in _preorder(branches) if not branches[node].children]
    if ax is None:
        pyplot = import_extra("matplotlib.pyplot", "plot")
        figure_height = min(1 + 0.28 * len(leaves), 200)
        _, ax = pyplot.subplots(figsize=(9, figure_height), layout="constrained")

    # Heights crowd together at the top of a tree of texts, so the axis covers only those that are drawn.
    heights = [branch.height for branch in branches if branch.children] or [0.0]
    # If the heights are all equal, or all 0, the axis still needs a length.
    span = (max(heights) - min(heights)) or max(heights) or 1
    leaf_x = min(heights) - 0.08 * span
    _draw_links(branches, leaves, leaf_x, ax)
    _draw_leaves([branches[leaf] for leaf in leaves], leaf_x, ax)

    ax.set(xlim=(max(heights) + 0.03 * span, leaf_x), ylim=(len(leaves) - 0.4, -0.6))
    ax.tick_params(axis="x", colors=MUTED_COLOR)
    ax.set_xlabel("height of the merge", color=MUTED_COLOR)
    ax.spines[["left", "top", "right"]].set_visible(False)
    ax.spines["bottom"].set_color(MUTED_COLOR)
    return ax


def _draw_links(branches: Sequence[Branch], leaves: list[int], leaf_x: float, ax: Any) -> None:
    """Join the children of each merge by a bracket at its height."""
    points = {leaf: (leaf_x, float(row)) for row, leaf in enumerate(leaves)}
    for node, branch in enumerate(branches):
        if branch.children:
            (x0, y0), (x1, y1) = (points[child] for child in branch.children)
            points[node] = (branch.height, (y0 + y1) / 2)
            ax.plot([x0, branch.height, branch.height, x1], [y0, y0, y1, y1], color=LINE_COLOR, linewidth=1.3)


def _draw_leaves(leaves: list[Branch], x: float, ax: Any) -> None:
    """Give each leaf a label, and a dot whose area shows its size."""
    rows = range(len(leaves))
    largest = max([1, *(leaf.size for leaf in leaves)])
    areas = [8 + 160 * leaf.size / largest for leaf in leaves]
    ax.scatter([x] * len(leaves), rows, s=areas, c=PALETTE[0], zorder=3, clip_on=False)
    labels = [f"{shortened(leaf.name, _MAX_NAME_LENGTH)}  ({leaf.size:,})" for leaf in leaves]
    ax.yaxis.tick_right()
    ax.set_yticks(rows, labels, parse_math=False)
    ax.tick_params(axis="y", length=0, pad=11)


def _preorder(branches: Sequence[Branch]) -> Iterator[tuple[int, str]]:
    """Yield each node, the larger child first, with the lines that lead to it in an outline."""
    # Each item is a node, its own prefix, and the indent of its children.
    stack = [(len(branches) - 1, "", "")] if branches else []
    while stack:
        node, prefix, indent = stack.pop()
        yield node, prefix
        if branches[node].children:
            larger, smaller = sorted(branches[node].children, key=lambda child: -branches[child].size)
            stack.append((smaller, indent + "└─ ", indent + "   "))
            stack.append((larger, indent + "├─ ", indent + "│  "))
