"""Everything that is said about the clusters of a counted collection."""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import numpy as np

from docclust._base.labels import cluster_sizes, group_members
from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._core.sparse.rows import Rows
from docclust.labeling.candidates import Candidate, Candidates
from docclust.labeling.centrality import central_members
from docclust.labeling.cluster import Cluster
from docclust.labeling.coverage import coverages_of
from docclust.labeling.groups import Groups
from docclust.labeling.names import chosen_clusters, find_candidates, with_words
from docclust.labeling.selection import choose_names
from docclust.labeling.terms import TermTable
from docclust.labeling.titles import titles_of
from docclust.labeling.words import LAST_RESORT
from docclust.similarity.centers import similarities_to_centers
from docclust.text.corpus import Corpus

# A list of terms or phrases has at most this many.
_N_SHOWN = 10
# This many of a centre's terms count as heavy.
_N_HEAVY = 20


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
    chosen = chosen_clusters(only, n_clusters)
    if not len(chosen):
        return []
    corpus = with_words(corpus, runner)
    every_group = Groups(*group_members(labels, n_clusters))
    groups = every_group.take(chosen)
    table = TermTable.of_groups(corpus.counts, every_group, runner)
    topical = _topical_entries(table)[chosen]
    listed = np.hstack([table.shortlists()[chosen], topical])
    entries, indptr = table.kept_entries(listed)
    candidates = find_candidates(corpus, groups, table.take(entries, indptr))
    names = choose_names(candidates, groups.sizes, taken)
    coverages = coverages_of(corpus.counts, groups, [candidates.terms_of(name.parts) for name in names])

    shortlisted = candidates.table
    is_shown = candidates.fitness > LAST_RESORT
    is_topical = _flags(topical, len(table.terms))[entries]
    terms = _best_forms(candidates, np.where(is_shown, candidates.weights, 0))
    frequent_terms = _best_forms(candidates, np.where(is_shown, shortlisted.totals, 0))
    topical_terms = _best_forms(candidates, np.where(is_shown & is_topical, _heaviness(shortlisted), 0))

    if similarities is None:
        similarities = similarities_to_centers(weights, labels, n_clusters, runner)
    cohesions = cluster_sizes(labels, n_clusters, similarities)[chosen] / np.maximum(groups.sizes, 1)
    central = central_members(corpus, groups, similarities, runner)
    is_telling = (candidates.fitness == 1) & (shortlisted.shares > shortlisted.base_rates)
    telling_terms = _best_forms(candidates, np.where(is_telling, candidates.weights, 0))
    titles = titles_of(corpus, [docs[0] if docs else -1 for docs in central], telling_terms)
    groups.members.flags.writeable = False  # the clusters' indices are views of it
    bounds = groups.bounds.tolist()
    return [
        Cluster(
            id=label if ids is None else ids[label],
            size=bounds[at + 1] - bounds[at],
            name=names[at].text,
            terms=terms[at],
            indices=groups.members[bounds[at] : bounds[at + 1]],
            central=central[at],
            title=titles[at],
            cohesion=cohesions.item(at),
            coverage=coverages[at],
            frequent_terms=frequent_terms[at],
            topical_terms=topical_terms[at],
            phrases=_phrases(candidates, at),
        )
        for at, label in enumerate(chosen.tolist())
    ]


def _heaviness(table: TermTable) -> Array:
    """Each term's weight in a centre of binary TF-IDF vectors."""
    return table.shares * np.log1p(1 / table.base_rates)


def _topical_entries(table: TermTable) -> Array:
    """Each cluster's heavy terms that are heavy in no other, as entries of the table, or -1."""
    heavy = table.top(_heaviness(table), _N_HEAVY)
    terms = table.terms[heavy[heavy >= 0]]
    heavy[heavy >= 0] = np.where(np.bincount(terms)[terms] == 1, heavy[heavy >= 0], -1)
    return heavy


def _flags(entries: Array, n_entries: int) -> Array:
    """Whether each entry is among these, which may be padded with -1."""
    flags = np.zeros(n_entries, bool)
    flags[entries[entries >= 0]] = True
    return flags


def _best_forms(candidates: Candidates, scores: Array) -> list[list[str]]:
    """Each cluster's terms with the highest positive scores. Several can be pieces of one word."""
    forms = np.array([*candidates.forms, ""], object)
    return [_distinct(row) for row in forms[candidates.table.top(scores, 2 * _N_SHOWN)].tolist()]


def _phrases(candidates: Candidates, group: int) -> list[str]:
    """The group's phrases of several words, commonest first, without those inside a better one."""
    kept: list[Candidate] = []
    better = ""  # their texts, each on a line
    for phrase in candidates.phrases_of(group):
        if " " in phrase.text and phrase.text not in better:
            kept.append(phrase)
            better += phrase.text + "\n"
    return [phrase.text for phrase in sorted(kept, key=lambda phrase: -phrase.share)]


def _distinct(forms: Iterable[str]) -> list[str]:
    return list(islice(filter(None, dict.fromkeys(forms)), _N_SHOWN))
