"""The rule that gives a document its cluster."""

from dataclasses import dataclass, field
from typing import Any

from docclust._base.matrix import row_nnz, take_rows
from docclust._base.sums import cluster_sums
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels
from docclust._core.sparse.rows import Rows
from docclust.kmeans.features import Features
from docclust.kmeans.soft import word_scorer
from docclust.similarity.assignment import Scorer


@dataclass(frozen=True, eq=False)
class Rule:
    """The sum of each cluster's rows.

    With `n_entries`, the entries that were added up, they are sums of usage and the likeliest cluster wins.
    With 0 they are sums of weights, and the largest cosine wins.
    """

    sums: Rows
    n_entries: int = 0
    _derived: dict[str, Scorer] = field(default_factory=dict, init=False, repr=False)

    @classmethod
    def of(cls, features: Features, labels: Labels, n_clusters: int, runner: Runner) -> "Rule":
        if features.usage is None:
            return cls(cluster_sums(features.weights, labels, n_clusters, runner))
        n_entries = int(row_nnz(features.usage)[labels >= 0].sum())
        return cls(cluster_sums(features.usage, labels, n_clusters, runner, unit=True), n_entries)

    def __reduce__(self) -> tuple[Any, ...]:
        return Rule, (self.sums, self.n_entries)

    def scorer(self, runner: Runner) -> Scorer:
        if not self._derived:
            sums, n_entries = self.sums, self.n_entries
            self._derived["scorer"] = (
                word_scorer(sums, n_entries, runner) if n_entries else Scorer.cosine(sums, runner)
            )
        return self._derived["scorer"]

    def in_order(self, order: Array, runner: Runner) -> "Rule":
        return Rule(take_rows(self.sums, order, runner), self.n_entries)


def judged_rows(features: Features) -> Rows:
    """The rows that a rule made from these features scores."""
    return features.usage or features.weights
