"""The document-topic and term-topic factors of a fit, each of which is updated from the other."""

from collections.abc import Callable
from functools import partial

import numpy as np

from docclust._base.padded import PaddedMatrix
from docclust._base.sums import row_sums
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats
from docclust._core.sparse.rows import Rows
from docclust._core.topics import admixture

# EM adds this to every count: too little to matter, but a count that reached 0 could never grow again.
EPSILON = 1e-9
# The rows of a factor whose square roots are held at once.
CHUNK_ROWS = 4096


class Factor:
    """Documents by topics if `rows` is the count matrix, or terms by topics if it is the transpose.

    The updates take `scale`, the term-topic factor's `normalizers()`, and `pseudo_counts`, which has one
    row for all or one for each. With `evaluate`, they return the unnormalised log likelihood of all words
    before the update, and otherwise 0.

    Attributes
    ----------
    counts : the expected number of each row's words from each topic, after the last update.
    weights : what the other factor reads: the counts, extrapolated by momentum, plus the pseudo-counts.
    totals : the column sums of `weights`.
    lengths : the number of words in each row.
    """

    def __init__(self, rows: Rows, n_topics: int, runner: Runner) -> None:
        self.rows, self.n_topics, self.runner = rows, n_topics, runner
        self.counts = PaddedMatrix(rows.n_rows, n_topics)
        self.weights = PaddedMatrix(rows.n_rows, n_topics)
        self.totals: Array = np.zeros(n_topics)
        self.lengths = row_sums(rows, rows.data)
        self._blocks = self.counts.product_blocks(rows)

    def reset_weights(self, pseudo_counts: PaddedMatrix) -> None:
        """Make the weights the counts plus `pseudo_counts`, with no momentum."""
        np.add(self.counts.values, pseudo_counts.values, out=self.weights.values)
        self.totals = self.weights.column_sums()

    def merge_topics(self, merged_into: Array) -> None:
        """Add the counts of topic t into topic `merged_into[t]`. The weights become zeros."""
        self.n_topics = int(merged_into.max()) + 1
        first_members = np.unique(merged_into, return_index=True)[1]
        del self.weights  # lowers the peak memory
        unmerged = self.counts.values
        self.counts = PaddedMatrix.from_array(unmerged[:, first_members])
        for topic in np.setdiff1d(np.arange(len(merged_into)), first_members):
            self.counts.values[:, merged_into[topic]] += unmerged[:, topic]
        self.weights = PaddedMatrix(self.rows.n_rows, self.n_topics)

    def normalizers(self) -> Floats:
        """Return the factors that make each column of `weights` sum to 1."""
        return (1 / self.totals).astype(np.float32)

    def bhattacharyya_coefficients(self) -> Array:
        """Return the overlap, from 0 to 1, of each pair of topics as distributions over the rows."""
        products = np.zeros((self.n_topics, self.n_topics))
        for start in range(0, self.rows.n_rows, CHUNK_ROWS):
            roots = np.sqrt(self.counts.values[start : start + CHUNK_ROWS])
            products += roots.T @ roots
        norms = np.sqrt(products.diagonal()) + 1e-30
        return np.minimum(products / np.outer(norms, norms), 1)

    def em_update(
        self,
        other: PaddedMatrix,
        scale: Floats,
        pseudo_counts: PaddedMatrix,
        *,
        background: Floats | None = None,
        momentum: float = 0,
        normalize: bool = False,
        evaluate: bool = False,
    ) -> float:
        """Make one EM update. `background` is each non-zero's likelihood under a background topic."""
        e_step = partial(admixture.em, self.rows, other.buffer, scale, background)
        return self._update(e_step, pseudo_counts, momentum, normalize=normalize, evaluate=evaluate)

    def cvb0_update(
        self,
        other: PaddedMatrix,
        scale: Floats,
        pseudo_counts: PaddedMatrix,
        own_prior: Floats,
        other_prior: Floats,
        *,
        momentum: float,
        evaluate: bool = False,
    ) -> float:
        """Make one CVB0 update, under the Dirichlet priors of this factor and of the other."""
        e_step = partial(admixture.cvb0, self.rows, other.buffer, scale, own_prior, other_prior)
        return self._update(e_step, pseudo_counts, momentum, normalize=False, evaluate=evaluate)

    def _update(
        self,
        make_e_step: Callable[[], admixture.EStep],
        pseudo_counts: PaddedMatrix,
        momentum: float,
        *,
        normalize: bool,
        evaluate: bool,
    ) -> float:
        rows, weights, counts = self.rows, self.weights.buffer, self.counts.buffer

        def update_block(block: tuple[int, int]) -> tuple[Array, float]:
            start, stop = block
            data = rows.data[rows.indptr[start] : rows.indptr[stop]]
            totals = np.empty(self.n_topics)
            likelihoods = np.empty_like(data) if evaluate else None
            admixture.update(
                make_e_step(), pseudo_counts.buffer, momentum, normalize, start, stop,
                weights, counts, totals, likelihoods,
            )  # fmt: skip
            if likelihoods is None:
                return totals, 0.0
            return totals, (np.log(likelihoods) * data).sum(dtype=np.float64)

        results = self.runner.map(update_block, self._blocks)
        self.totals = sum((totals for totals, _ in results), np.zeros(self.n_topics))
        return float(sum(log_likelihood for _, log_likelihood in results))


def constant_pseudo_counts(prior: Array | float, n_topics: int) -> PaddedMatrix:
    """Return pseudo-counts that are the same for every row: one number, or one for each topic."""
    pseudo_counts = PaddedMatrix(1, n_topics)
    pseudo_counts.values[:] = prior
    return pseudo_counts


def topic_distributions(term_topic: Floats) -> Floats:
    """Turn weights of shape (n_terms, n_topics) into a row of probabilities for each topic."""
    topics = np.array(term_topic.T, order="C")
    topics /= topics.sum(axis=1, keepdims=True)
    return topics
