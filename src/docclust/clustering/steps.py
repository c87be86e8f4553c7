"""The steps that make one result from another. Each returns the new clusters and their state."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from docclust._base.labels import by_falling_size, group_members, match_clusters
from docclust._base.parameters import as_generator, check_int
from docclust._base.progress import Report, silent
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust._core.sparse.rows import Rows
from docclust.clustering.collection import Collection
from docclust.clustering.fitting import Limits, fit
from docclust.clustering.novelty import place_added
from docclust.clustering.space import Space
from docclust.clustering.state import Settings, State
from docclust.kmeans.closing import warn_if_fewer
from docclust.labeling.cluster import Cluster
from docclust.labeling.coverage import measure_coverages
from docclust.labeling.summaries import summarize
from docclust.similarity.centers import similarities_to_centers

Step = tuple[list[Cluster], State]


def scatter(
    collection: Collection,
    settings: Settings,
    n_clusters: int | None,
    rng: "np.random.Generator",
    runner: Runner,
    *,
    limits: Limits | None = None,
    earlier: tuple[list[Cluster], Labels, int] | None = None,
    report: Report = silent,
) -> Step:
    """A fresh fit. `earlier` is another result's clusters, its places for these documents and next id."""
    n = len(collection.indices)
    if n_clusters is not None and check_int("n_clusters", n_clusters, 1) > n:
        raise ValueError(f"n_clusters={n_clusters} exceeds the {n} documents; ask for at most {n}.")
    old_clusters, start, next_id = earlier or ([], None, 0)
    wanted = n_clusters or (None if start is None else len(np.unique(start[start >= 0])) or None)
    space, features = Space.learn(collection.corpus, collection.vectors, settings.word_weight, runner)
    labels, rule, choice = fit(features, wanted, rng, runner, limits=limits, start=start, report=report)
    weights, k = features.weights, rule.sums.n_rows
    del features
    warn_if_fewer(k, n_clusters or 0, "share no term with any other" if k == 0 else "are alike or empty")
    order = by_falling_size(labels, k)
    inherited: list[Cluster] = []
    if start is not None:
        # Clusters that match an earlier one come first, in its order, and take its id and name.
        matches = match_clusters(labels, start)[order]
        order = order[np.argsort(np.where(matches < 0, len(old_clusters), matches), kind="stable")]
        inherited = [old_clusters[match] for match in np.sort(matches[matches >= 0])]
    places = np.append(np.argsort(order), -1).astype(np.int32)[labels]
    report("Naming", 0, 1)
    similarities = similarities_to_centers(weights, places, k, runner)
    state = State(
        collection, space, places, similarities, next_id, settings, rule.in_order(order, runner), choice
    )
    return _described(state, weights, inherited, k, runner, refresh=True)


def gather(clusters: list[Cluster], state: State, chosen: list[int], runner: Runner) -> Step:
    docs = np.flatnonzero(np.isin(state.places, chosen))
    if not len(docs):
        raise ValueError("gather needs the id of at least one cluster.")
    kept = [place for place in chosen if place >= 0]
    return [clusters[place] for place in kept], replace(
        state,
        collection=state.collection.take(docs, runner),
        places=_renumbering(kept, len(clusters))[state.places[docs]],
        similarities=state.similarities[docs],
        rule=None,
        choice=None,
    )


def split(clusters: list[Cluster], state: State, place: int, n_parts: int, runner: Runner) -> Step:
    docs = np.flatnonzero(state.places == place)
    members = state.collection.take(docs, runner)
    _, features = Space.learn(members.corpus, members.vectors, state.settings.word_weight, runner)
    parts, rule, _ = fit(features, n_parts, as_generator(state.settings.seed), runner)
    k = rule.sums.n_rows
    if k < 2:
        raise ValueError(
            f"Cluster {clusters[place].id} cannot be split: no shared term tells its members apart."
        )
    warn_if_fewer(k, n_parts, "are alike")
    # A member that shares no term with the others stays with the largest part.
    return _replaced(
        clusters, state, [place], docs, np.append(np.argsort(by_falling_size(parts, k)), 0)[parts], runner
    )


def join(clusters: list[Cluster], state: State, places: list[int], runner: Runner) -> Step:
    docs = np.flatnonzero(np.isin(state.places, places))
    return _replaced(clusters, state, places, docs, np.zeros(len(docs), np.int32), runner)


def add(clusters: list[Cluster], state: State, collection: Collection, runner: Runner) -> Step:
    space, features = Space.learn(collection.corpus, collection.vectors, state.settings.word_weight, runner)
    places = place_added(features, state.places, as_generator(state.settings.seed), runner)
    k = int(places.max()) + 1
    similarities = similarities_to_centers(features.weights, places, k, runner)
    state = State(collection, space, places, similarities, state.next_id, state.settings)
    return _described(state, features.weights, clusters, k, runner, refresh=True)


def rename(
    clusters: list[Cluster], state: State | None, names: dict[int, str], runner: Runner
) -> list[Cluster]:
    """`names` is by place. Without the documents, a coverage cannot be measured, and stays."""
    coverages = [clusters[place].coverage for place in names]
    if state is not None and names:
        members, bounds = group_members(state.places, len(clusters))
        groups = [members[bounds[place] : bounds[place + 1]] for place in names]
        coverages = measure_coverages(state.collection.corpus, list(names.values()), groups, runner)
    clusters = list(clusters)
    for (place, name), coverage in zip(names.items(), coverages, strict=True):
        clusters[place] = replace(clusters[place], name=name, coverage=coverage)
    return clusters


def _replaced(
    clusters: list[Cluster], state: State, gone: list[int], docs: Array, parts: Array, runner: Runner
) -> Step:
    """The clusters at `gone` make way for `parts`, the new labels of their documents."""
    kept = [place for place in range(len(clusters)) if place not in gone]
    places = _renumbering(kept, len(clusters))[state.places]
    places[docs] = len(kept) + parts
    weights, k = state.features(runner).weights, int(places.max()) + 1
    similarities = state.similarities.copy()
    similarities[docs] = similarities_to_centers(weights, places, k, runner)[docs]
    state = replace(state, places=places, similarities=similarities, rule=None, choice=None)
    return _described(state, weights, [clusters[place] for place in kept], k, runner, refresh=False)


def _renumbering(kept: Sequence[int], n_clusters: int) -> Labels:
    places = np.full(n_clusters + 1, -1, np.int32)
    places[kept] = np.arange(len(kept))
    return places


def _described(
    state: State, weights: Rows, kept: list[Cluster], k: int, runner: Runner, refresh: bool
) -> Step:
    """The first places are `kept`, with their ids and names; the rest are new, and take the next ids.

    With `refresh`, the kept clusters' members have changed, so all else about them is worked out again.
    """
    first = 0 if refresh else len(kept)
    positions, clusters = state.collection.indices, kept[:first]
    found = summarize(
        state.collection.corpus,
        weights,
        state.places,
        k,
        runner,
        similarities=state.similarities,
        only=range(first, k),
        taken=[cluster.name for cluster in kept],
    )
    for place, cluster in enumerate(found, first):
        if place < len(kept):
            cluster = replace(cluster, id=kept[place].id)
        elif state.next_id != len(kept):
            cluster = replace(cluster, id=state.next_id + place - len(kept))
        if positions[-1] >= len(positions):  # after a gather, rows are no longer the original positions
            cluster = replace(
                cluster, indices=positions[cluster.indices], central=positions[cluster.central].tolist()
            )
        clusters.append(cluster)
    if refresh:
        clusters = rename(clusters, state, {place: one.name for place, one in enumerate(kept)}, runner)
    return clusters, replace(state, next_id=state.next_id + k - len(kept))
