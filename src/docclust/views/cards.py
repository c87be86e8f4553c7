"""The plain data that pages and plots show, and their colours."""

from collections.abc import Sequence
from typing import NamedTuple

# Mid-tones, which are legible on light and dark backgrounds. A cluster's id picks its colour in every view.
PALETTE = (
    "#3b7dc4",
    "#dd7f2a",
    "#2f9e78",
    "#cf5362",
    "#8a6bcb",
    "#2aa0b5",
    "#b8962a",
    "#c862a8",
    "#6f9a37",
    "#9a7560",
)
# The colour of a plot's lines and main text.
LINE_COLOR = "#39465a"
# The colour of a plot's axes and secondary text.
MUTED_COLOR = "#6b7585"


class Excerpt(NamedTuple):
    """A document, or the start of one."""

    position: int  # in the original collection
    title: str  # the user's, or empty
    text: str


class Subtopic(NamedTuple):
    """A part of a cluster."""

    name: str
    size: int


class Card(NamedTuple):
    """What a view shows of one cluster."""

    id: int
    size: int
    name: str
    is_mixed: bool
    terms: Sequence[str]
    documents: Sequence[Excerpt] = ()
    subtopics: Sequence[Subtopic] = ()


class Summary(NamedTuple):
    """What a view shows of a clustering. The clusters are in falling order of size."""

    n_documents: int
    cards: Sequence[Card]  # the largest clusters, shown in full
    lines: Sequence[Card] = ()  # the next ones, shown in one line each
    n_left_out: int = 0  # the number of clusters that are not shown
    n_unassigned: int = 0  # the number of documents with the label -1
    note: str = ""

    @property
    def n_clusters(self) -> int:
        return len(self.cards) + len(self.lines) + self.n_left_out


def color_of(id: int) -> str:
    return PALETTE[id % len(PALETTE)]
