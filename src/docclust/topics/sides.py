"""The two halves of a fit, documents by topics and terms by topics, each updated from the other."""

import numpy as np

from docclust._base.padded import aligned_zeros, padded, table_blocks
from docclust._base.sums import row_sums
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats
from docclust._core.sparse.rows import Rows
from docclust._core.topics import admixture


class Side:
    """The documents or the terms of a fit.

    Attributes
    ----------
    counts : the expected number of each row's words from each topic, after the last step.
    weights : what the other side reads: the counts, carried on by momentum, plus the prior.
    totals : the sum of each lane of `weights`.
    lengths : the number of words in each row.
    """

    def __init__(self, rows: Rows, n_topics: int, runner: Runner) -> None:
        self.rows, self.n_topics, self.runner = rows, n_topics, runner
        self.counts, self.weights = aligned_zeros(rows.n_rows, n_topics), aligned_zeros(rows.n_rows, n_topics)
        self.totals: Array = np.zeros(self.counts.shape[1])
        self.blocks = table_blocks(rows, self.counts.shape[1])
        self.lengths = row_sums(rows, rows.data)

    def restart(self, priors: Floats) -> None:
        """Make the weights the counts plus `priors`."""
        np.add(self.counts, priors, out=self.weights)
        self.totals = self.weights.sum(axis=0, dtype=np.float64)

    def join(self, hosts: Array) -> None:
        """Make topic t part of topic `hosts[t]`. The weights are lost until `restart`."""
        self.n_topics = int(hosts.max()) + 1
        firsts = np.unique(hosts, return_index=True)[1]
        del self.weights
        earlier, self.counts = self.counts, aligned_zeros(self.rows.n_rows, self.n_topics)
        self.counts[:, : self.n_topics] = earlier.take(firsts, axis=1)
        for guest in np.setdiff1d(np.arange(len(hosts)), firsts):
            self.counts[:, hosts[guest]] += earlier[:, guest]
        self.weights = aligned_zeros(self.rows.n_rows, self.n_topics)

    def topic_sizes(self) -> Array:
        """The expected number of words from each topic."""
        return self.counts.sum(axis=0, dtype=np.float64)[: self.n_topics]

    def scale(self) -> Floats:
        """The factors that make each lane of `weights` sum to 1."""
        return padded(1 / self.totals[: self.n_topics])

    def step(
        self,
        other: Floats,
        scale: Floats,
        priors: Floats,
        *,
        floors: Floats | None = None,
        baselines: Floats | None = None,
        momentum: float = 0,
        unit: bool = False,
        measure: bool = False,
    ) -> float:
        """Run `admixture.step` on every row. With `measure`, return the log evidence of all the words."""
        rows, priors = self.rows, np.atleast_2d(priors)

        def run(block: tuple[int, int]) -> tuple[Array, float]:
            values = rows.data[rows.indptr[block[0]] : rows.indptr[block[1]]]
            evidence = np.empty_like(values) if measure else None
            totals = admixture.step(
                rows, other, scale, priors, floors, baselines, momentum, unit,
                *block, self.weights, self.counts, evidence
            )  # fmt: skip
            return totals, 0 if evidence is None else (np.log(evidence) * values).sum(dtype=np.float64)

        results = self.runner.map(run, self.blocks)
        self.totals = sum((totals for totals, _ in results), np.zeros(len(scale)))
        return float(sum(evidence for _, evidence in results))


def distributions(table: Floats, n_topics: int) -> Floats:
    """The lanes of a table as rows that each sum to 1."""
    vectors = np.array(table[:, :n_topics].T, order="C")
    vectors /= vectors.sum(axis=1, keepdims=True)
    return vectors
