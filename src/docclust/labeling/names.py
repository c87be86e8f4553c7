"""A name for each cluster: from its counts to a shortlist, from its texts to the wording, then the choice."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from docclust._base.labels import group_members
from docclust._base.matrix import offsets_of
from docclust._base.threads import Runner, blocks
from docclust._base.types import Array, Positions
from docclust._core.labeling.glossary import CANDIDATES, LISTED
from docclust._core.labeling.naming import choose_names
from docclust._core.labeling.shortlists import choose_readings, shortlist
from docclust.labeling.glossary import make_glossary, with_words
from docclust.labeling.passages import read_passages
from docclust.text.corpus import Corpus

UNNAMED = "unnamed"

# Work is measured in entries of the counts. Reading an entry's text costs _READING times as much as
# tallying it, and a cluster's sample of texts holds about _READ_ENTRIES.
_BLOCK_WORK, _CLUSTER_WORK, _READING, _READ_ENTRIES = 1 << 20, 1_000, 16, 5_000
_MAX_RETRIES = 16
_SUBJECT_SHARE = 0.25


def name_clusters(
    corpus: Corpus,
    labels: Array,
    n_clusters: int,
    runner: Runner,
    *,
    only: Sequence[int] | Array | None = None,
    taken: Iterable[str] = (),
) -> list[str]:
    """Only the names that `summarize` gives."""
    namer = Namer(corpus, labels, n_clusters, runner)
    return [wording.name for wording in namer.name(namer.chosen(only), taken)]


@dataclass
class Wording:
    """One cluster's row of each result of the kernels, whose docstrings give the layouts."""

    cluster: int
    listed: Array
    inside: Array
    forms: list[str]
    phrases: list[str]
    runs: Array
    shares: Array
    parts: list[int]
    coverage: float
    suffix: str = ""

    @property
    def name(self) -> str:
        words = [
            self.forms[part] if part < CANDIDATES else self.phrases[part - CANDIDATES] for part in self.parts
        ]
        return (", ".join(words) or UNNAMED) + self.suffix


class Namer:
    """One clustering of a corpus, ready to be named. Cluster c is `members[bounds[c]:bounds[c + 1]]`."""

    def __init__(self, corpus: Corpus, labels: Array, n_clusters: int, runner: Runner) -> None:
        self.corpus, self._runner = with_words(corpus, runner), runner
        self.glossary = make_glossary(self.corpus, runner)
        self.members, self.bounds = group_members(labels, n_clusters)
        self.sizes = self.bounds[1:] - self.bounds[:-1]
        offsets = self.corpus.counts.indptr
        entries = np.bincount(labels + 1, offsets[1:] - offsets[:-1], n_clusters + 1)[1:].astype(np.int64)
        self._work = entries + _READING * np.minimum(entries, _READ_ENTRIES) + _CLUSTER_WORK

    def chosen(self, only: Sequence[int] | Array | None) -> Positions:
        return np.arange(len(self.sizes), dtype=np.int64) if only is None else np.array(only, np.int64)

    def blocks(self, clusters: Positions) -> list[Positions]:
        """Cut the clusters into tasks. Each has its own tallies, so must be long against the vocabulary."""
        size = max(_BLOCK_WORK, self.corpus.counts.n_columns)
        return [clusters[start:stop] for start, stop in blocks(offsets_of(self._work[clusters]), size)]

    def shortlist(self, clusters: Positions) -> tuple[Array, Array, Array]:
        """Return (listed terms, members that hold each candidate, barred flags), a row per cluster."""
        n = len(clusters)
        lists = np.empty((n, LISTED), np.int32), np.empty((n, CANDIDATES), np.int32), np.empty(n, np.uint64)
        shortlist(self.corpus.counts, self.glossary, self.members, self.bounds, clusters, *lists)
        return lists

    def name(self, clusters: Positions, taken: Iterable[str]) -> list[Wording]:
        """Where names clash, the larger cluster keeps its own; the first on a tie."""
        wordings = [one for block in self._runner.map(self._word, self.blocks(clusters)) for one in block]
        used = dict.fromkeys(map(_identity, taken), 1)
        for at in np.argsort(-self.sizes[clusters], kind="stable").tolist():
            if (identity := _identity(wordings[at].name)) in used:
                identity = self._rename(wordings[at], used)
            used[identity] = 1
        return wordings

    def _word(self, clusters: Positions) -> list[Wording]:
        counts, texts, spellings = self.corpus.counts, self.corpus.texts, self.corpus.featurizer.terms
        assert spellings is not None
        listed, inside, barred = self.shortlist(clusters)
        documents, text_bounds = [], np.zeros(len(clusters) + 1, np.int64)
        if texts is not None and self.corpus.featurizer.counter is not None:
            docs, text_bounds = choose_readings(counts, self.members, self.bounds, clusters, listed)
            documents = [texts[doc] for doc in docs.tolist()]
        passages = read_passages(documents, self.corpus.featurizer, self.glossary)
        sizes, incidental = self.sizes[clusters], np.zeros(inside.shape, np.uint8)
        forms, phrases, runs, shares = passages.study(
            text_bounds, sizes, listed, barred, spellings, incidental
        )
        # Such a word stays if it is the best, or if many members hold it: then it is the subject.
        incidental[:, 0] = 0
        for at, slot in np.argwhere(incidental & (inside < _SUBJECT_SHARE * sizes[:, None])).tolist():
            listed[at, slot], forms[at][slot], phrases[at][slot] = -1, "", ""
        parts, coverages = self._choose(clusters, listed, inside, runs, shares)
        columns = clusters.tolist(), listed, inside, forms, phrases, runs, shares, parts, coverages
        return [Wording(*row) for row in zip(*columns, strict=True)]

    def _choose(
        self, clusters: Positions, listed: Array, inside: Array, runs: Array, shares: Array, refused: int = 0
    ) -> tuple[list[list[int]], list[float]]:
        groups = self.members, self.bounds, clusters
        parts, coverages = choose_names(
            self.corpus.counts, self.glossary, *groups, listed, inside, runs, shares, refused
        )
        return [[part for part in row if part >= 0] for row in parts.tolist()], coverages.tolist()

    def _rename(self, wording: Wording, used: dict[frozenset[str], int]) -> frozenset[str]:
        """Give up last parts until the name is free; if none is, number the first choice.

        `used` holds the last number that each name was given. Return the new name's identity.
        """
        first_choice, refused = (wording.parts, wording.coverage), 0
        lists = wording.listed[None], wording.inside[None], wording.runs[None], wording.shares[None]
        for _ in range(_MAX_RETRIES):
            if not wording.parts:
                break
            refused |= 1 << wording.parts[-1] % CANDIDATES
            (wording.parts,), (wording.coverage,) = self._choose(
                self.chosen([wording.cluster]), *lists, refused
            )
            if wording.parts and _identity(wording.name) not in used:
                return _identity(wording.name)
        wording.parts, wording.coverage = first_choice
        plain = _identity(wording.name)
        while _identity(wording.name) in used:
            used[plain] += 1
            wording.suffix = f" ({used[plain]})"
        return _identity(wording.name)


def _identity(name: str) -> frozenset[str]:
    """Names that differ only in letter case or in the order of their words are the same name."""
    return frozenset(name.casefold().replace(",", " ").split())
