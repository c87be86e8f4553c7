"""The plain data that pages and plots show, and their colours."""

from collections.abc import Sequence
from datetime import date
from typing import Any, NamedTuple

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
    "#5a63a8",
    "#7d8ea0",
)
# The colour of a plot's lines and main text.
LINE_COLOR = "#39465a"
# The colour of a trend that is rising.
RISING_COLOR = "#d1452e"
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


class Rise(NamedTuple):
    """A share of the documents that has grown by more than chance explains."""

    start: date  # the first day of the period in which it grew
    since: str  # that period's name
    before: float
    after: float
    score: float  # in standard deviations


class Trend(NamedTuple):
    """A cluster's documents in each period, beside all the documents of that period."""

    starts: Sequence[date]
    counts: Sequence[int]
    totals: Sequence[int]
    caption: str  # such as "by month, Jan 2024 to Jun 2025"
    rise: Rise | None = None

    @property
    def shares(self) -> list[float]:
        return [count / total for count, total in zip(self.counts, self.totals, strict=True)]


class Lift(NamedTuple):
    """A value of a column among whose documents a cluster is over-represented."""

    column: str
    value: str
    size: int  # the cluster's documents that have the value
    lift: float
    score: float  # in standard deviations


class Profile(NamedTuple):
    """What the user's other columns say of a cluster. Each column's lifts are in falling order of score."""

    trend: Trend | None = None
    lifts: Sequence[Lift] = ()

    @property
    def rise(self) -> Rise | None:
        return self.trend.rise if self.trend else None


class Card(NamedTuple):
    """What a view shows of one cluster, or of a theme, which has clusters as its `parts`."""

    id: int
    size: int
    name: str
    is_mixed: bool
    terms: Sequence[str]
    documents: Sequence[Excerpt] = ()
    subtopics: Sequence[Subtopic] = ()
    title: str = ""  # of the most central document
    profile: Profile = Profile()
    parts: Sequence["Card"] = ()  # in falling order of size

    @classmethod
    def of(cls, cluster: Any) -> "Card":
        """Return the card of a `Cluster`. A name that the user gave need not use the cluster's words."""
        is_mixed = cluster.is_mixed and not cluster.is_name_given
        return cls(cluster.id, cluster.size, cluster.name, is_mixed, cluster.terms, title=cluster.title)

    @property
    def clusters(self) -> Sequence["Card"]:
        """A theme's clusters, or the cluster itself."""
        return self.parts or [self]

    @property
    def key(self) -> str:
        """The ids of its clusters, as an address holds them."""
        return ".".join(map(str, sorted(card.id for card in self.clusters)))


class Summary(NamedTuple):
    """What a view shows of a clustering. The clusters are in falling order of size."""

    n_documents: int
    cards: Sequence[Card]  # the themes, or else the largest clusters, shown in full
    lines: Sequence[Card] = ()  # the next ones, shown in one line each
    n_left_out: int = 0  # the number of clusters that are not shown
    n_unassigned: int = 0  # the number of documents with the label -1
    n_blank: int = 0  # how many of those are blank
    n_non_answers: int = 0  # how many of those say only such as "n/a"
    note: str = ""
    columns: Sequence[str] = ()  # the names of the columns in which lifts were looked for

    @property
    def has_themes(self) -> bool:
        return any(card.parts for card in self.cards)

    @property
    def clusters(self) -> list[Card]:
        """Every cluster that is shown, whether under a theme or not."""
        return [*clusters_of(self.cards), *self.lines]

    @property
    def n_clusters(self) -> int:
        return len(self.clusters) + self.n_left_out


def clusters_of(cards: Sequence[Card]) -> list[Card]:
    return [cluster for card in cards for cluster in card.clusters]


def color_of(id: int) -> str:
    return PALETTE[id % len(PALETTE)]
