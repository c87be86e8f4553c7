"""The plain data that pages and plots show."""

from collections.abc import Sequence
from typing import NamedTuple

# Mid-tones, which read on light and on dark. A cluster takes the one at its id, so pages and plots agree.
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


class Excerpt(NamedTuple):
    """A document or its start. `position` is in the original collection; `title` is a given one, or empty."""

    position: int
    title: str
    text: str


class Subtopic(NamedTuple):
    name: str
    size: int


class Card(NamedTuple):
    """One cluster."""

    id: int
    size: int
    name: str
    is_mixed: bool
    terms: Sequence[str]
    documents: Sequence[Excerpt] = ()
    subtopics: Sequence[Subtopic] = ()


class Summary(NamedTuple):
    """Clusters by falling size: the largest as `cards`, the next as `lines`, and `n_left_out` not at all."""

    n_documents: int
    cards: Sequence[Card]
    lines: Sequence[Card] = ()
    n_left_out: int = 0
    n_unassigned: int = 0
    note: str = ""

    @property
    def n_clusters(self) -> int:
        return len(self.cards) + len(self.lines) + self.n_left_out


def color_of(id: int) -> str:
    return PALETTE[id % len(PALETTE)]
