"""Names the nodes of a tree from the matrix or the corpus that it was made of."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy.sparse

from docclust._base.matrix import to_matrix
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Matrix, Positions
from docclust._base.validation import as_rows, as_terms
from docclust._core.sparse.rows import Rows
from docclust._core.text.strings import pack
from docclust.labeling.cluster import Cluster, restore_labels
from docclust.labeling.groups import Groups
from docclust.labeling.names import name_groups
from docclust.persistence import Field, State
from docclust.text.corpus import Corpus
from docclust.text.featurizer import Featurizer


@dataclass(frozen=True, eq=False)
class TermNamer:
    """Names a group by the terms that its rows hold."""

    weights: Matrix
    terms: list[str]

    @classmethod
    def of(cls, rows: Rows, terms: Any) -> Self:
        """Make a namer from rows of length 1 and a name for each of their columns."""
        return cls(scipy.sparse.csr_array(to_matrix(rows), copy=True), as_terms(terms, rows.n_columns))

    def __call__(self, groups: list[Positions]) -> list[str]:
        featurizer = Featurizer(len(self.terms), pack(self.terms))
        with Runner(1) as runner:
            return name_groups(Corpus(as_rows(self.weights, runner), featurizer), Groups.of(groups), runner)

    def matches(self, unassigned: Array) -> bool:
        """Return whether this namer is for the documents of a tree that has this mask."""
        return self.weights.shape[0] == len(unassigned)

    def to_state(self) -> State:
        return {"weights": self.weights, "terms": pack(self.terms)}

    @classmethod
    def from_state(cls, saved: Field) -> Self:
        weights = saved["weights"].rows()
        return cls(to_matrix(weights), saved["terms"].strings(weights.n_columns).tolist())


@dataclass(frozen=True, eq=False)
class CorpusNamer:
    """Names groups of documents. A group that is one of the flat clusters has that cluster's name."""

    corpus: Corpus
    labels: Labels
    clusters: list[Cluster]
    n_threads: int | None = None

    def __call__(self, groups: list[Positions]) -> list[str]:
        names = {}
        for group, docs in enumerate(groups):
            label = self.labels[docs[0]]
            if len(docs) == self.clusters[label].size and (self.labels[docs] == label).all():
                names[group] = self.clusters[label].name
        rest = [group for group in range(len(groups)) if group not in names]
        with Runner(self.n_threads) as runner:
            found = name_groups(self.corpus, Groups.of([groups[at] for at in rest]), runner, names.values())
        names.update(zip(rest, found, strict=True))
        return [names[group] for group in range(len(groups))]

    def matches(self, unassigned: Array) -> bool:
        """Return whether this namer is for the documents of a tree that has this mask."""
        return np.array_equal(unassigned, self.labels < 0)

    def to_state(self) -> State:
        return {
            "clusters": [cluster.to_state() for cluster in self.clusters],
            "labels": self.labels,
            "featurizer": replace(self.corpus.featurizer, embedder=None).to_state(),
            "corpus": replace(self.corpus, vectors=None).to_state(),
        }

    @classmethod
    def from_state(cls, saved: Field) -> Self:
        clusters = [Cluster.from_state(item) for item in saved["clusters"].items()]
        corpus = Corpus.from_state(saved["corpus"], Featurizer.from_state(saved["featurizer"]))
        return cls(corpus, restore_labels(saved["labels"], clusters, corpus.counts.n_rows), clusters)
