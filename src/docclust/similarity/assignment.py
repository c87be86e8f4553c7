"""Scores documents against fixed clusters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Generic, Literal, Protocol, TypeAlias, TypeVar

import numpy as np
import scipy.sparse

from docclust._base.matrix import non_empty
from docclust._base.memory import require_memory
from docclust._base.padded import PaddedMatrix
from docclust._base.parameters import check_int
from docclust._base.table import new_table
from docclust._base.threads import Runner, blocks
from docclust._base.types import Array, Floats, Labels, Matrix, Positions
from docclust._base.validation import as_rows
from docclust._core.sparse import assignment
from docclust._core.sparse.center_table import Table
from docclust._core.sparse.rows import Rows

Norm: TypeAlias = Literal["none", "l1", "l2"]
NORMS = ("none", "l1", "l2")

# The vector multiply-adds in one block of scoring.
BLOCK_WORK = 1 << 19
# The mean margin between a document's best and second-best log membership.
_MEAN_LOG_MARGIN = 4.0
# About this many documents are sampled to measure the mean margin.
_MARGIN_SAMPLE_SIZE = 256
# A posterior this far below the best, in log units, adds nothing to a sum. Raising lower ones to it keeps
# them out of the slow subnormal range.
_MIN_LOG_POSTERIOR = -60


def scoring_work(rows: Rows, width: int) -> Array:
    """Return the running total of the vector multiply-adds that score the rows.

    The fixed cost of a row is that of 8 non-zeros.
    """
    return (rows.indptr + 8 * np.arange(rows.n_rows + 1)) * (1 + width // 8)


def block_work(width: int) -> int:
    """Return the `scoring_work` in one block. A wide table needs many rows to share the lines they load."""
    return BLOCK_WORK * min(1 + width // 128, 32)


def margin_sample(n_rows: int) -> Positions:
    """The rows on which to measure `inverse_temperature`."""
    return np.arange(0, n_rows, 1 + n_rows // _MARGIN_SAMPLE_SIZE)


def mean_margin(scores: Floats) -> float:
    """The mean lead of a row's best score over its second. There must be two columns at least."""
    second, first = np.partition(scores, -2, axis=1)[:, -2:].T
    return float((first - second).mean())


class _HasRows(Protocol):
    @property
    def n_rows(self) -> int: ...


Input = TypeVar("Input", bound=_HasRows)


class BlockScorer(Generic[Input]):
    """All that follows from being able to score a block of rows against every cluster."""

    @property
    def n_clusters(self) -> int:
        raise NotImplementedError

    def score_block(self, rows: Input, start: int, stop: int) -> tuple[Floats, Array]:
        """Return every score of rows [start, stop), and whether each row is assigned."""
        raise NotImplementedError

    def best(self, rows: Input, runner: Runner) -> tuple[Labels, Floats]:
        """Each row's best cluster, the lowest on a tie, and its score; -1 and 0 if unassigned."""
        labels, best = np.empty(rows.n_rows, np.int32), np.empty(rows.n_rows, np.float32)

        def choose(start: int, stop: int) -> None:
            scores, assigned = self.score_block(rows, start, stop)
            chosen = scores.argmax(axis=1)
            labels[start:stop] = np.where(assigned, chosen, -1)
            best[start:stop] = np.where(assigned, scores[np.arange(len(scores)), chosen], 0)

        self._over_blocks(rows, choose, runner)
        return labels, best

    def for_each_block(self, rows: Input, task: Callable[[slice, Floats], object], runner: Runner) -> None:
        """Call `task(docs, scores)` on blocks of rows, so that all scores are never held at once."""

        def run_task(start: int, stop: int) -> None:
            scores, _ = self.score_block(rows, start, stop)
            task(slice(start, stop), scores)

        self._over_blocks(rows, run_task, runner)

    def scores(self, rows: Input, runner: Runner) -> Floats:
        """Return every score, in shape (n_rows, n_clusters)."""
        out = _new_output(rows.n_rows, self.n_clusters)
        self.for_each_block(rows, out.__setitem__, runner)
        return out

    def chosen(self, rows: Input, labels: Array, runner: Runner) -> Floats:
        """Each row's score for the cluster given; 0 for -1."""
        out = np.empty(rows.n_rows, np.float32)

        def select(docs: slice, scores: Floats) -> None:
            out[docs] = scores[np.arange(len(scores)), labels[docs]]

        self.for_each_block(rows, select, runner)
        out[labels < 0] = 0
        return out

    def memberships(
        self,
        rows: Input,
        inverse_temperature: float,
        sizes: Array,
        top: int | None,
        runner: Runner,
        unassigned: Array | None = None,
    ) -> Matrix:
        """Return the tempered softmax of the scores. An unassigned row is shared in proportion to `sizes`.

        With `top`, return a `csr_array` of each row's largest few, scaled to sum to 1 again. `unassigned`
        marks more rows as such.
        """
        k = self.n_clusters
        n_kept = k if top is None else min(check_int("top", top, 1), k)
        data = _new_output(rows.n_rows, n_kept)
        indices = np.empty((0 if top is None else rows.n_rows, n_kept), np.int32)

        def softmax(start: int, stop: int) -> None:
            scores, assigned = self.score_block(rows, start, stop)
            if unassigned is not None:
                assigned &= ~unassigned[start:stop]
            scores[~assigned] = 0  # all of its scores may be minus infinity
            best = scores.argmax(axis=1)[:, None]
            weights = np.exp(inverse_temperature * (scores - np.take_along_axis(scores, best, axis=1)))
            # Rounding must not let another cluster tie with the label.
            np.put_along_axis(weights, best, 1 + 1e-6, axis=1)
            weights[~assigned] = sizes if sizes.any() else 1
            if top is not None:
                largest = np.argpartition(-weights, n_kept - 1, axis=1)[:, :n_kept]
                indices[start:stop] = np.sort(largest, axis=1)
                weights = np.take_along_axis(weights, indices[start:stop], axis=1)
            data[start:stop] = weights / weights.sum(axis=1, keepdims=True, dtype=np.float64)

        self._over_blocks(rows, softmax, runner)
        if top is None:
            return data
        indptr = np.arange(0, data.size + 1, n_kept, dtype=np.int32 if data.size < 2**31 else np.int64)
        return scipy.sparse.csr_array((data.ravel(), indices.ravel(), indptr), shape=(rows.n_rows, k))

    def inverse_temperature(self, rows: Input, runner: Runner) -> float:
        """Return the factor on the scores that gives these few rows a mean margin of `_MEAN_LOG_MARGIN`."""
        scores = self.scores(rows, runner)[self.best(rows, runner)[0] >= 0]
        if scores.shape[1] < 2 or not len(scores):
            return 1.0
        margin = mean_margin(scores)
        return _MEAN_LOG_MARGIN / margin if 1e-30 < margin < np.inf else 1.0

    def _over_blocks(self, rows: Input, task: Callable[[int, int], object], runner: Runner) -> None:
        raise NotImplementedError


@dataclass(frozen=True)
class Scorer(BlockScorer[Rows]):
    """A row's score for a cluster is (row . cluster) / norm(row) * scale + bias.

    `norm` is "none", "l1" for the sum of the row, or "l2". A row that shares no term with any cluster
    is unassigned, unless `assign_all` is set.
    """

    table: Table
    scales: Floats
    biases: Floats
    norm: Norm
    assign_all: bool = False

    @classmethod
    def of_table(
        cls, table: Table, scales: Array | float, biases: Array, norm: Norm, assign_all: bool = False
    ) -> "Scorer":
        """`scales` and `biases` are by cluster; a bias of minus infinity rules its cluster out."""
        padded_scales = np.zeros(table.width, np.float32)
        padded_scales[: table.n_clusters] = scales
        padded_biases = np.full(table.width, -np.inf, np.float32)
        padded_biases[: table.n_clusters] = biases
        return cls(table, padded_scales, padded_biases, norm, assign_all)

    @classmethod
    def affine(cls, weights: PaddedMatrix, scales: Array | float, biases: Array) -> "Scorer":
        """Scores are `row @ weights * scales + biases`, and every row is assigned."""
        return cls.of_table(weights.as_center_table(), scales, biases, "none", assign_all=True)

    @classmethod
    def linear(
        cls,
        centers: Rows,
        biases: Array,
        norm: Norm,
        runner: Runner,
        assign_all: bool = False,
        unit: bool = False,
    ) -> "Scorer":
        """Score by products with sparse centres. With `unit`, those are scaled to length 1."""
        table = new_table(centers, centers.n_rows, runner)
        runner.in_order(
            lambda start, stop: table.fill(centers, start, stop, unit), blocks(centers.indptr, 1 << 24)
        )
        return cls.of_table(table, 1, biases, norm, assign_all)

    @classmethod
    def cosine(cls, centers: Rows, runner: Runner) -> "Scorer":
        """Scores are cosines. An empty centre is never chosen."""
        biases = np.full(centers.n_rows, -np.inf)
        biases[non_empty(centers)] = 0
        return cls.linear(centers, biases, "l2", runner, unit=True)

    @property
    def n_clusters(self) -> int:
        return self.table.n_clusters

    def best(self, rows: Rows, runner: Runner) -> tuple[Labels, Floats]:
        """Each row's best cluster, the lowest on a tie, and its score; -1 and 0 if unassigned."""
        labels, scores = np.empty(rows.n_rows, np.int32), np.empty(rows.n_rows, np.float32)

        def assign_block(start: int, stop: int) -> None:
            assignment.assign(rows, *self._kernel_arguments, start, stop, labels[start:], scores[start:])

        self._over_blocks(rows, assign_block, runner)
        return labels, scores

    def posteriors(self, rows: Rows, runner: Runner, out: Floats | None = None) -> tuple[Floats, Array]:
        """Take the scores as joint log likelihoods. Return their softmax, and each row's log-sum-exp."""
        posteriors = np.empty((rows.n_rows, self.table.n_clusters), np.float32) if out is None else out
        log_evidence = np.empty(rows.n_rows)

        def softmax(docs: slice, scores: Floats) -> None:
            weights = scores.T.copy()  # NumPy reduces slowly along a short last axis
            best = weights.max(axis=0)
            weights -= best
            np.maximum(weights, _MIN_LOG_POSTERIOR, out=weights)
            np.exp(weights, out=weights)
            totals = weights.sum(axis=0, dtype=np.float64)
            weights /= totals.astype(np.float32)
            posteriors[docs] = weights.T
            log_evidence[docs] = best + np.log(totals)

        self.for_each_block(rows, softmax, runner)
        return posteriors, log_evidence

    def _over_blocks(self, rows: Rows, task: Callable[[int, int], object], runner: Runner) -> None:
        if rows.n_columns != self.table.n_terms:
            raise ValueError(
                f"The documents have {rows.n_columns} columns, but the centres {self.table.n_terms}."
            )
        runner.over(scoring_work(rows, self.table.width), task, block_work(self.table.width))

    @property
    def _kernel_arguments(self) -> tuple[Table, Floats, Floats, int, bool]:
        return self.table, self.scales, self.biases, NORMS.index(self.norm), self.assign_all

    def score_block(self, rows: Rows, start: int, stop: int) -> tuple[Floats, Array]:
        """Return every score of rows [start, stop), and whether each row is assigned."""
        labels, best = np.empty(stop - start, np.int32), np.empty(stop - start, np.float32)
        scores = assignment.assign(
            rows, *self._kernel_arguments, start, stop, labels, best, return_scores=True
        )
        return scores, labels >= 0


def _new_output(n_rows: int, k: int) -> Floats:
    job = f"A score for each of {n_rows:,} documents and {k:,} clusters"
    require_memory(4 * n_rows * k, job, "Ask for the largest few with top=, or pass fewer documents.")
    return np.empty((n_rows, k), np.float32)


def as_cosines(scores: Floats) -> Floats:
    """Clip, in place, the scores that rounding has carried past 1 or -1."""
    return np.clip(scores, -1, 1, out=scores)


def nearest_centers(rows: Rows, centers: Rows, runner: Runner) -> tuple[Labels, Floats]:
    """`assign` on validated input."""
    labels, scores = Scorer.cosine(centers, runner).best(rows, runner)
    return labels, as_cosines(scores)


def assign(X: Matrix, centroids: Matrix, *, n_threads: int | None = None) -> tuple[Labels, Floats]:
    """Give each row the centroid with the largest cosine.

    Time is O(non-zeros x centroids). Neither input needs rows of length 1.

    Parameters
    ----------
    X : matrix of shape (n, n_terms)
        A row for each document, sparse or dense.
    centroids : matrix of shape (k, n_terms)
        A row for each cluster, sparse or dense.
    n_threads : int, optional
        The most threads to use; by default, one for each available processor.

    Returns
    -------
    labels : int32 array of shape (n,)
        The lowest on a tie; -1 for a row whose cosines are all 0, as when it shares no term.
    similarities : float32 array of shape (n,)
        Each row's cosine with that centroid; 0 for label -1.

    Examples
    --------
    >>> assign([[0, 0, 3, 4], [0, 0, 0, 0]], [[0.5, 0.5, 0, 0], [0, 0, 1, 0]])
    (array([ 1, -1], dtype=int32), array([0.6, 0. ], dtype=float32))
    """
    with Runner(n_threads) as runner:
        rows = as_rows(X, runner, allow_empty=True)
        return nearest_centers(rows, as_rows(centroids, runner, "centroids"), runner)
