"""What there is to see at each place of a result."""

import warnings
from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from docclust._base.extras import import_extra
from docclust._base.labels import cluster_sizes
from docclust._base.types import Positions
from docclust.cli.browse.place import AddressError, Place, Step
from docclust.clustering import Clustering, presenting
from docclust.clustering.analysis import NO_COLUMNS, Columns, profiles_of
from docclust.clustering.result import scatter_documents
from docclust.search import Ranker
from docclust.views.cards import Card, Excerpt, Summary, clusters_of

if TYPE_CHECKING:
    from docclust.cli.inputs import Input

PAGE = 25
# A result may hold a copy of all the counts, so few are kept. Any other is made again from its steps.
KEPT_RESULTS, _KEPT_QUERIES = 8, 4
_NAMES_IN_A_LABEL = 3
# Of the clusters that a query hits, this many get cards, and the rest a line each.
_MAX_CARDS = 24


class Entry(NamedTuple):
    """A document, and the cluster that it is in."""

    document: Excerpt
    card: Card | None


class Explorer:
    """A result and all that follow from it. A place always shows the same. For one thread at a time."""

    def __init__(self, root: Clustering, table: "Input | None" = None, columns: Columns = NO_COLUMNS) -> None:
        """`table` and `columns` have a row for each position of the original collection."""
        self._root, self.has_documents = root, presenting.has_documents(root)
        self._table, self._columns = table, columns
        self.result = lru_cache(KEPT_RESULTS)(self._result)
        self._whole_summary = lru_cache(KEPT_RESULTS)(self._summarize)
        self._hits = lru_cache(_KEPT_QUERIES)(self._search)
        self._label = lru_cache(1024)(self._describe_step)

    def summary(self, place: Place) -> Summary:
        """The clusters. Under a query, only their hits count, and the best take the place of central ones."""
        if not place.query:
            return self._whole_summary(place.steps)
        result, docs = self.result(place.steps), self._chosen(place, ())
        labels, positions = result.labels[docs], result.indices[docs]
        sizes = cluster_sizes(labels)
        ids = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist()
        profiles = profiles_of(labels, len(sizes), self._columns.take(positions))
        cards = [Card.of(result[id])._replace(size=int(sizes[id]), profile=profiles[id]) for id in ids]
        shown, rest = cards[:_MAX_CARDS], cards[_MAX_CARDS:]
        best = [positions[labels == card.id][: presenting.DOCUMENTS_ON_A_CARD].tolist() for card in shown]
        shown = presenting.with_documents(shown, result, best)
        n_unassigned = int(np.count_nonzero(labels < 0))
        return Summary(len(docs), shown, rest, n_unassigned=n_unassigned, columns=list(self._columns.by))

    def theme(self, place: Place, id: int) -> Card:
        """One of the themes on which the browser opens."""
        for theme in self._themes(place):
            if theme.id == id:
                return theme
        raise AddressError(f"There is no theme {id} here.")

    def theme_of(self, place: Place, ids: tuple[int, ...]) -> Card | None:
        """The theme that has just these clusters, if there is one."""
        key = ".".join(map(str, ids))
        return next((theme for theme in self._themes(place) if theme.key == key), None)

    def theme_summary(self, theme: Card) -> Summary:
        """A theme's clusters. Their trends and lifts are still measured against all the documents."""
        summary = Summary(theme.size, theme.parts, columns=list(self._columns.by))
        return presenting.with_central_documents(summary, self._root)

    def trail(self, place: Place) -> list[str]:
        """A few words for each step."""
        return [self._label(place.steps[: depth + 1]) for depth in range(len(place.steps))]

    def cards(self, place: Place, ids: tuple[int, ...]) -> list[Card]:
        result = self.result(place.steps)
        try:
            return [Card.of(result[id]) for id in ids if id >= 0]
        except KeyError as error:
            raise AddressError(error.args[0]) from None

    def listing(self, place: Place, ids: tuple[int, ...], page: int) -> tuple[int, list[Entry]]:
        """Return how many documents these clusters have, and one page of them: best hits or most central."""
        result, docs = self.result(place.steps), self._chosen(place, ids)
        if not place.query:
            docs = docs[np.argsort(-result.similarities[docs], kind="stable")]
        shown = docs[(page - 1) * PAGE : page * PAGE]
        if page > 1 and not len(shown):
            raise AddressError(f"There is no page {page}.")
        excerpts = presenting.excerpts_of(result, result.indices[shown].tolist())
        return len(docs), [_entry(result, doc, excerpt) for doc, excerpt in zip(shown, excerpts, strict=True)]

    def document(self, place: Place, position: int) -> Entry:
        result = self.result(place.steps)
        if not len(found := np.flatnonzero(result.indices == position)):
            raise AddressError(f"Document {position} is not among those that were gathered.")
        return _entry(result, found[0], presenting.document_at(result, position))

    def fields(self, position: int) -> dict[str, str]:
        """A document's other columns, if the table is at hand."""
        return self._table.fields(position) if self._table else {}

    def csv(self, place: Place, ids: tuple[int, ...]) -> bytes:
        """The rows in view, in the order of the collection, each with its cluster at this place."""
        import_extra("pyarrow", "cli")
        from docclust.cli.outputs import cluster_columns, csv_of, documents_as_rows

        result, docs = self.result(place.steps), np.sort(self._chosen(place, ids))
        positions = result.indices[docs]
        rows = self._table.rows_at(positions) if self._table else documents_as_rows(result, positions)
        return csv_of(rows, cluster_columns(rows, result, result.labels[docs], result.similarities[docs]))

    def _themes(self, place: Place) -> Sequence[Card]:
        if place != Place():
            return []
        return [card for card in self._whole_summary(()).cards if card.parts]

    def _result(self, trail: tuple[Step, ...]) -> Clustering:
        if not trail:
            return self._root
        step = trail[-1]
        docs = np.sort(self._chosen(Place(trail[:-1], step.query), step.ids))
        if len(docs) < 2:
            raise AddressError("There are too few documents to scatter. Go back, and gather more.")
        earlier = self.result(trail[:-1])
        # The warning that there are fewer clusters than were asked for is of no use: the page shows them.
        with warnings.catch_warnings(action="ignore"):
            try:
                return scatter_documents(earlier, docs, min(step.n_clusters, len(docs)))
            except ValueError as error:  # the result's size limits cannot be met
                raise AddressError(f"{error} Go back, and choose another number or gather more.") from None

    def _summarize(self, trail: tuple[Step, ...]) -> Summary:
        result = self.result(trail)
        columns = self._columns.take(result.indices) if trail else self._columns
        # A scatter shows as many clusters as were asked for.
        summary = (presenting.flat_summary if trail else presenting.summary_of)(result, columns)
        return summary if summary.has_themes else presenting.with_central_documents(summary, result)

    def _describe_step(self, trail: tuple[Step, ...]) -> str:
        step = trail[-1]
        cards = self.cards(Place(trail[:-1]), step.ids)
        themes = [theme for theme in self._themes(Place(trail[:-1])) if theme.parts[0].id in step.ids]
        if {card.id for card in clusters_of(themes)} == {card.id for card in cards}:
            cards = themes
        names = [card.name for card in cards]
        if len(names) > 1:
            n_more = len(names) - _NAMES_IN_A_LABEL
            names = [name.partition(", ")[0] for name in names[:_NAMES_IN_A_LABEL]]
            names += [f"{n_more} more"] * (n_more > 0)
        label = " + ".join(names + ["no cluster"] * (-1 in step.ids))
        if step.query:
            return f"“{step.query}”" + f" in {label}" * bool(label)
        return label or f"Scattered into {step.n_clusters}"

    def _chosen(self, place: Place, ids: tuple[int, ...]) -> Positions:
        """The rows of the place's result that match its query, best first, and are in these clusters."""
        result = self.result(place.steps)
        docs = np.arange(len(result.indices))
        if place.query:
            hits = self._hits(place.query)
            docs = np.searchsorted(result.indices, hits[np.isin(hits, result.indices)])
        self.cards(place, ids)  # refuses an unknown id
        return docs[np.isin(result.labels[docs], ids)] if ids else docs

    def _search(self, query: str) -> Positions:
        """The original positions of the documents that hold a word of the query, best first."""
        docs, _ = self._ranker.search(query, len(self._root.indices))
        return self._root.indices[docs]

    @cached_property
    def _ranker(self) -> Ranker:
        # A filter keeps the documents that hold a word; smoothing would add those that only borrow it.
        try:
            return Ranker("bm25").fit(presenting.searchable_texts(self._root))
        except ValueError as error:
            raise AddressError(str(error)) from None


def _entry(result: Clustering, doc: int, document: Excerpt) -> Entry:
    id = int(result.labels[doc])
    return Entry(document, Card.of(result[id]) if id >= 0 else None)
