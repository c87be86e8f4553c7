"""A result beside the user's other columns: the tables of `crosstab` and `trends`, and what views show."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from docclust._base.labels import map_labels
from docclust._base.types import Array, Labels
from docclust.clustering.categories import Categories, categorize, check_column
from docclust.clustering.contingency import (
    MIN_LIFT,
    count_cells,
    count_table,
    critical_score,
    find_rises,
    surprises,
)
from docclust.clustering.dates import Period, Timeline, period_name, read_timeline
from docclust.views.cards import Lift, Profile, Rise, Trend

if TYPE_CHECKING:
    from docclust.clustering.result import Clustering

# A share of a handful of documents is noise, so a period is drawn only if it has this many documents,
_WELL_FILLED = 100
# or this share of the mean period's.
_THIN_SHARE = 0.2


class Columns(NamedTuple):
    """What is known of each document beside its text: columns of categories by name, and its period."""

    by: Mapping[str, Categories] = {}
    timeline: Timeline | None = None

    def take(self, docs: Array) -> "Columns":
        by = {name: categories.take(docs) for name, categories in self.by.items()}
        return Columns(by, self.timeline and self.timeline.take(docs))


NO_COLUMNS = Columns()


def read_columns(
    result: "Clustering", by: Any, dates: Any, period: Period | None, dayfirst: bool | None
) -> Columns:
    """Validate the arguments of a view. `by` is one column, a mapping from names to columns, or None."""
    if dates is None and (period is not None or dayfirst is not None):
        raise ValueError("period and dayfirst go with dates.")
    if by is None:
        by = {}
    elif not isinstance(by, Mapping):
        name = getattr(by, "name", None)
        by = {name if name and isinstance(name, str) else "value": by}
    return Columns(
        {str(name): _categories(result, column, "by") for name, column in by.items()},
        None if dates is None else _timeline(result, dates, period, dayfirst),
    )


def crosstab(result: "Clustering", values: Any) -> dict[str, Any]:
    categories = _categories(result, values, "values")
    cells = count_cells(result._labels, categories)
    return {
        **_cluster_columns(result, cells.labels),
        "value": [categories.values[code] for code in cells.codes.tolist()],
        "count": cells.counts,
        "share": cells.shares,
        "lift": cells.lifts,
    }


def trends(result: "Clustering", dates: Any, period: Period | None, dayfirst: bool | None) -> dict[str, Any]:
    periods = _timeline(result, dates, period, dayfirst).periods
    counts = count_table(result._labels, len(result), periods)
    scores = np.zeros(counts.shape)
    # The last column is that of the missing dates, which come before and after nothing.
    scores[:, :-1] = surprises(counts[:, :-1])
    volumes = counts.sum(axis=0)
    rows, codes = np.nonzero(np.outer(counts.any(axis=1), volumes > 0))
    return {
        **_cluster_columns(result, rows - 1),
        "period": [periods.values[code] for code in codes.tolist()],
        "count": counts[rows, codes],
        "share": counts[rows, codes] / volumes[codes],
        "surprise": scores[rows, codes],
    }


def profiles_of(labels: Labels, n_clusters: int, columns: Columns) -> list[Profile]:
    """Return each cluster's trend, and the values in which it is over-represented."""
    lifts: list[list[Lift]] = [[] for _ in range(n_clusters)]
    for name, categories in columns.by.items():
        cells = count_cells(labels, categories)
        scores, ratios = cells.scores, cells.lifts
        threshold = critical_score(n_clusters * len(categories.values) * len(columns.by))
        found = np.flatnonzero((cells.labels >= 0) & (ratios >= MIN_LIFT) & (scores > threshold))
        for cell in found[np.argsort(-scores[found], kind="stable")]:
            value = categories.values[cells.codes[cell]]
            text = "(missing)" if value is None else str(value)
            lift = Lift(name, text, int(cells.counts[cell]), float(ratios[cell]), float(scores[cell]))
            lifts[cells.labels[cell]].append(lift)
    if columns.timeline is None:
        return [Profile(None, some) for some in lifts]
    return list(map(Profile, _trends_of(labels, n_clusters, columns.timeline), lifts))


def _trends_of(labels: Labels, n_clusters: int, timeline: Timeline) -> list[Trend | None]:
    table = count_table(labels, n_clusters, timeline.periods)[:, :-1]
    used = np.flatnonzero(table.any(axis=0))
    if not len(used):
        return [None] * n_clusters
    counts, volumes = table[1:, used], table.sum(axis=0)[used]
    starts = [timeline.periods.values[code] for code in used]
    drawn = np.flatnonzero(volumes >= min(_WELL_FILLED, _THIN_SHARE * volumes.mean()))
    axis = [starts[column] for column in drawn]
    span = " to ".join(period_name(start, timeline.period) for start in dict.fromkeys([axis[0], axis[-1]]))
    caption, totals = f"by {timeline.period}, {span}", volumes[drawn].tolist()
    found = [Trend(axis, row, totals, caption) for row in counts[:, drawn].tolist()]
    for label, rise in find_rises(counts, volumes).items():
        start = starts[rise.start]
        shown = Rise(start, period_name(start, timeline.period), rise.before, rise.after, rise.score)
        found[label] = found[label]._replace(rise=shown)
    return list(found)


def _cluster_columns(result: "Clustering", labels: Array) -> dict[str, Any]:
    names = np.array([cluster.name for cluster in result] + [""], dtype=object)
    return {"label": map_labels(labels, result._ids), "name": names[labels].tolist()}


def _categories(result: "Clustering", column: Any, name: str) -> Categories:
    column = check_column(column, name)
    docs = _rows_of(result, len(column), name)
    return categorize(column, name).take(docs)


def _timeline(result: "Clustering", column: Any, period: Period | None, dayfirst: bool | None) -> Timeline:
    column = check_column(column, "dates")
    docs = _rows_of(result, len(column), "dates")
    return read_timeline(column, "dates", period, dayfirst).take(docs)


def _rows_of(result: "Clustering", length: int, name: str) -> Any:
    """Return where the result's documents are in a column of this length."""
    corpus = result._documents
    if length == len(corpus.indices):
        return slice(None)
    if length == corpus.n_seen:
        return corpus.indices
    documents = f"{len(corpus.indices):,} documents"
    if corpus.n_seen > len(corpus.indices):
        documents += f", or of the {corpus.n_seen:,} that they came from"
    raise ValueError(f"{name} must have one value for each of the {documents}; got {length:,}.")
