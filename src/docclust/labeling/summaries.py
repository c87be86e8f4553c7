"""Everything that is said about the clusters of a counted collection."""

from collections.abc import Iterable, Sequence
from functools import partial
from itertools import compress, islice
from typing import Any

import numpy as np

from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Positions
from docclust._core.labeling.centrality import central_members
from docclust._core.labeling.glossary import CANDIDATES, FREQUENT
from docclust._core.sparse.rows import Rows
from docclust.labeling.cluster import Cluster
from docclust.labeling.names import Namer, Wording
from docclust.labeling.titles import titles_of
from docclust.similarity.centers import similarities_to_centers
from docclust.text.corpus import Corpus

_SHOWN = 10
_FIRST_HEAVY = CANDIDATES + FREQUENT


def summarize(
    corpus: Corpus,
    weights: Rows,
    labels: Array,
    n_clusters: int,
    runner: Runner,
    *,
    ids: Sequence[Any] | None = None,
    similarities: Array | None = None,
    only: Sequence[int] | Array | None = None,
    taken: Iterable[str] = (),
) -> list[Cluster]:
    """Return a Cluster for each of `only`, in that order; by default for all. `labels` run from -1.

    `weights` are unit rows in any columns. They serve only to find each document's similarity to its centre,
    unless `similarities` has it. No name is one of `taken`. `ids` has the id to show for each label.
    """
    namer = Namer(corpus, labels, n_clusters, runner)
    clusters = namer.chosen(only)
    if not len(clusters):
        return []
    wordings = namer.name(clusters, taken)
    if similarities is None:
        similarities = similarities_to_centers(weights, labels, n_clusters, runner)
    central, cohesions = _centrality(namer, np.ascontiguousarray(similarities, np.float32), clusters, runner)
    titles = titles_of(corpus, [docs[0] for docs in central])
    topical = _topical(namer, clusters, wordings, runner)
    namer.members.flags.writeable = False  # the clusters' indices are views of it
    bounds = namer.bounds.tolist()
    return [
        Cluster(
            id=wording.cluster if ids is None else ids[wording.cluster],
            size=bounds[wording.cluster + 1] - bounds[wording.cluster],
            name=wording.name,
            terms=_shown(wording.forms[:CANDIDATES]),
            indices=namer.members[bounds[wording.cluster] : bounds[wording.cluster + 1]],
            central=[doc for doc in central[at] if doc >= 0],
            title=titles[at],
            cohesion=cohesions[at],
            coverage=wording.coverage,
            frequent_terms=_shown(wording.forms[CANDIDATES:_FIRST_HEAVY]),
            topical_terms=_shown(compress(wording.forms[_FIRST_HEAVY:], topical[at])),
            phrases=_phrases(wording),
        )
        for at, wording in enumerate(wordings)
    ]


def _centrality(
    namer: Namer, similarities: Floats, clusters: Positions, runner: Runner
) -> tuple[list[list[int]], list[float]]:
    """Return each cluster's central members, padded with -1, and its cohesion."""
    find = partial(central_members, namer.corpus.counts, similarities, namer.members, namer.bounds)
    central, cohesions = map(np.concatenate, zip(*runner.map(find, namer.blocks(clusters)), strict=True))
    return central.tolist(), cohesions.tolist()


def _topical(namer: Namer, clusters: Positions, wordings: list[Wording], runner: Runner) -> list[list[bool]]:
    """For each heavy term of each cluster, whether it is heavy in no other."""
    lists = [np.array([wording.listed for wording in wordings])]
    if len(clusters) < len(namer.sizes):
        others = np.setdiff1d(namer.chosen(None), clusters)
        lists += [listed for listed, _, _ in runner.map(namer.shortlist, namer.blocks(others))]
    heavy = np.concatenate(lists)[:, _FIRST_HEAVY:] + 1
    return (np.bincount(heavy.ravel())[heavy[: len(clusters)]] == 1).tolist()


def _phrases(wording: Wording) -> list[str]:
    if not any(wording.phrases):
        return []
    order = (-wording.shares * wording.inside).argsort(kind="stable").tolist()
    distinct: dict[str, str] = {}
    for phrase in filter(None, map(wording.phrases.__getitem__, order)):
        distinct.setdefault(phrase.casefold().replace("-", " "), phrase)
    return _shown(distinct.values())


def _shown(forms: Iterable[str]) -> list[str]:
    """Several pairs of characters can stitch to one word, and padding has the empty form."""
    return list(islice(filter(None, dict.fromkeys(forms)), _SHOWN))
