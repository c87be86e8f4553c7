"""Everything that is said about the clusters of a counted collection."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from docclust._base.labels import cluster_sizes, group_members
from docclust._base.threads import Runner
from docclust._base.types import Array, Positions
from docclust._core.labeling.counting import top_union
from docclust._core.sparse.rows import Rows
from docclust.labeling.candidates import Candidate, Candidates
from docclust.labeling.centrality import central_members
from docclust.labeling.cluster import Cluster, deferred_cluster
from docclust.labeling.coverage import coverages_of
from docclust.labeling.groups import Groups, ranges
from docclust.labeling.names import chosen_clusters, find_candidates, find_names, spellings_of, with_words
from docclust.labeling.selection import Name
from docclust.labeling.terms import TermTable
from docclust.labeling.titles import titles_of
from docclust.labeling.words import LAST_RESORT
from docclust.persistence import State
from docclust.similarity.centers import similarities_to_centers
from docclust.text.corpus import Corpus

# A list of terms or phrases has at most this many.
_N_SHOWN = 10
# A list of terms is chosen from this many, since some are not fit to be shown.
_N_SHORTLISTED = 16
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
    unless `similarities` has it. No name is one of `taken`. `ids` has the id to show for each label. Members
    are given by their `corpus.indices`. Each is a `deferred_cluster`, so they hold on to the corpus and
    the arrays, which must not change, until their details are read.
    """
    chosen = chosen_clusters(only, n_clusters)
    if not len(chosen):
        return []
    corpus = with_words(corpus, runner)
    groups = Groups(*group_members(labels, n_clusters))
    if only is not None:
        groups = groups.take(chosen)
    names, table = find_names(corpus, groups, runner, taken)
    if similarities is None:
        similarities = similarities_to_centers(weights, labels, n_clusters, runner)
    details = _Details(corpus, similarities, labels, n_clusters, chosen, names, table)
    indices = corpus.indices[groups.members]
    indices.flags.writeable = False  # the clusters' indices are views of it
    bounds = groups.bounds.tolist()
    return [
        deferred_cluster(
            label if ids is None else ids[label],
            names[at].text,
            indices[bounds[at] : bounds[at + 1]],
            partial(details.of, at),
        )
        for at, label in enumerate(chosen.tolist())
    ]


@dataclass(eq=False)
class _Details:
    """All but the names of the `chosen` clusters, worked out for all of them when one is first asked for."""

    corpus: Corpus
    similarities: Array
    labels: Array
    n_clusters: int
    chosen: Positions
    names: list[Name]
    name_table: TermTable
    _found: list[State] = field(default_factory=list)

    def of(self, at: int) -> State:
        if not self._found:
            with Runner(1) as runner:
                self._found = self._find(runner)
        return self._found[at]

    def _find(self, runner: Runner) -> list[State]:
        corpus = self.corpus
        every_group = Groups(*group_members(self.labels, self.n_clusters))
        groups = every_group.take(self.chosen)
        table, is_topical = _shortlists(corpus, every_group, self.chosen, runner)
        lists: dict[int, _Lists] = {}
        for block, candidates in find_candidates(corpus, groups, table, runner):
            found = _lists_of(candidates, is_topical[table.entries_of(block)[0]])
            lists.update(zip(block.tolist(), found, strict=True))
        central = central_members(corpus, groups, self.similarities, runner)
        medoids = [docs[0] if docs else -1 for docs in central]
        titles = titles_of(corpus, medoids, [lists[at].telling_terms for at in range(len(central))])
        totals = cluster_sizes(self.labels, self.n_clusters, self.similarities)[self.chosen]
        cohesions = (totals / np.maximum(groups.sizes, 1)).tolist()
        coverages = coverages_of(corpus.counts, groups, _terms_of_names(self.names, self.name_table))
        return [
            {
                "terms": lists[at].terms,
                "central": corpus.indices[central[at]].tolist(),
                "title": titles[at],
                "cohesion": cohesions[at],
                "coverage": coverages[at],
                "frequent_terms": lists[at].frequent_terms,
                "topical_terms": lists[at].topical_terms,
                "phrases": lists[at].phrases,
            }
            for at in range(len(central))
        ]


class _Lists(NamedTuple):
    terms: list[str]
    frequent_terms: list[str]
    topical_terms: list[str]
    telling_terms: list[str]  # those of `terms` that show a sentence to be about the cluster
    phrases: list[str]


def _lists_of(candidates: Candidates, is_topical: Array) -> Iterator[_Lists]:
    table = candidates.table
    is_shown = candidates.fitness > LAST_RESORT
    is_telling = (candidates.fitness == 1) & (table.shares > table.base_rates)
    return map(
        _Lists,
        _best_forms(candidates, np.where(is_shown, candidates.weights, 0)),
        _best_forms(candidates, np.where(is_shown, table.totals, 0)),
        _best_forms(candidates, np.where(is_shown & is_topical, _heaviness(table), 0)),
        _best_forms(candidates, np.where(is_telling, candidates.weights, 0)),
        [_phrases(candidates, group) for group in range(table.n_groups)],
    )


def _shortlists(corpus: Corpus, groups: Groups, chosen: Positions, runner: Runner) -> tuple[TermTable, Array]:
    """Return the table of the terms that the `chosen` groups may list, and which entries are topical."""
    table = TermTable.of_groups(corpus.counts, groups, runner)
    factors = table.spelling_factors(spellings_of(corpus))
    heaviness = _heaviness(table) * factors
    is_topical = _topical_entries(table, heaviness)
    rankings = [
        (table.weights * factors, _N_SHORTLISTED),
        (table.totals * factors, _N_SHORTLISTED),
        (np.where(is_topical, heaviness, 0), _N_HEAVY),
    ]
    entries, indptr = top_union(table.indptr, rankings)
    kept, indptr = ranges(indptr[chosen], np.diff(indptr)[chosen])
    return table.take(entries[kept], indptr), is_topical[entries[kept]]


def _terms_of_names(names: list[Name], table: TermTable) -> list[list[int]]:
    """The distinct columns that each name shows."""
    terms = table.terms.tolist()
    return [
        [term for bit, term in enumerate(terms[start:stop]) if name.entries >> bit & 1]
        for name, (start, stop) in zip(names, pairwise(table.indptr.tolist()), strict=True)
    ]


def _heaviness(table: TermTable) -> Array:
    """Each term's weight in a centre of binary TF-IDF vectors."""
    return table.shares * np.log1p(1 / table.base_rates)


def _topical_entries(table: TermTable, heaviness: Array) -> Array:
    """Whether each entry is among its cluster's heavy terms, and among no other's."""
    heavy, _ = top_union(table.indptr, [(heaviness, _N_HEAVY)])
    terms = table.terms[heavy]
    is_topical = np.zeros(len(table.terms), bool)
    is_topical[heavy] = np.bincount(terms)[terms] == 1
    return is_topical


def _best_forms(candidates: Candidates, scores: Array) -> list[list[str]]:
    """Each cluster's terms with the highest positive scores. Several can be pieces of one word."""
    forms = np.array([*candidates.forms, ""], object)
    return [_distinct(row) for row in forms[candidates.table.top(scores, 2 * _N_SHOWN)].tolist()]


def _phrases(candidates: Candidates, group: int) -> list[str]:
    """The group's phrases of several words, commonest first, without those inside a better one."""
    kept: list[Candidate] = []
    better = ""  # their texts, each on a line
    for phrase in candidates.of(group):
        if phrase.phrase >= 0 and " " in phrase.text and phrase.text not in better:
            kept.append(phrase)
            better += phrase.text + "\n"
    return [phrase.text for phrase in sorted(kept, key=lambda phrase: -phrase.share)]


def _distinct(forms: Iterable[str]) -> list[str]:
    return list(islice(filter(None, dict.fromkeys(forms)), _N_SHOWN))
