"""What the figures share."""

from typing import Any

from docclust.views.cards import LINE_COLOR, MUTED_COLOR
from docclust.views.table import printable, shortened

# The size of a 16:9 slide, in inches.
SLIDE = (13.33, 7.5)
# The height that a title and its caption take, in inches.
_HEADING_HEIGHT = 0.85


def add_title(figure: Any, title: str, caption: str) -> None:
    """Put a title over a caption at the top left, and keep the axes below them."""
    width, height = figure.get_size_inches()
    left = 0.2 / width
    figure.suptitle(title, x=left, y=1 - 0.18 / height, ha="left", color=LINE_COLOR, size=16, weight="bold")
    figure.text(left, 1 - 0.52 / height, caption, va="top", color=MUTED_COLOR, size=11)
    figure.get_layout_engine().set(rect=(0, 0, 1, 1 - _HEADING_HEIGHT / height), w_pad=0.15, h_pad=0.1)


def first_phrases(name: str, max_length: int) -> str:
    """Return as many of a name's whole phrases as fit, or else the start of the first."""
    name = printable(name)
    while len(name) > max_length and ", " in name:
        name = name.rpartition(", ")[0]
    return shortened(name, max_length)
