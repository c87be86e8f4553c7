"""Scores documents against fixed clusters."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
import scipy.sparse

from docclust._base.matrix import non_empty, take_rows
from docclust._base.memory import require_memory
from docclust._base.parameters import check_int
from docclust._base.table import new_table
from docclust._base.threads import Runner, blocks
from docclust._base.types import Array, Floats, Labels, Matrix
from docclust._base.validation import as_rows
from docclust._core.sparse import assignment
from docclust._core.sparse.center_table import Table
from docclust._core.sparse.rows import Rows

Norm: TypeAlias = Literal["none", "l1", "l2"]
NORMS = ("none", "l1", "l2")

# Multiply-adds of eight lanes in one block of scoring.
BLOCK_WORK = 1 << 19
# This much is done before a second thread could help.
_INLINE_WORK = 1 << 20
# A typical document's cluster gets e ** this times the membership of its runner-up.
_TYPICAL_LEAD = 4.0


def scoring_work(rows: Rows, width: int) -> Array:
    """The running total of the work of scoring each row."""
    return _work(rows.indptr, np.arange(rows.n_rows + 1), width)


def _work(n_entries: Any, n_rows: Any, width: int) -> Any:
    return (n_entries + 8 * n_rows) * (1 + width // 8)


@dataclass(frozen=True)
class Scorer:
    """A row's score for a cluster is (row . cluster) / norm(row) * scale + bias.

    `norm` is "none", "l1" for the sum of the row, or "l2". A row that shares no term with any cluster
    is unassigned, unless the scorer is `assign_all`.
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
        """`scales` and `biases` are by cluster; a bias of minus infinity bars its cluster."""
        lanes = np.zeros((2, table.width), np.float32)
        lanes[0, : table.n_clusters], lanes[1, : table.n_clusters] = scales, biases
        lanes[1, table.n_clusters :] = -np.inf
        return cls(table, lanes[0], lanes[1], norm, assign_all)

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
        """With `unit`, the centres are scaled to length 1."""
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

    def best(self, rows: Rows, runner: Runner) -> tuple[Labels, Floats]:
        """Each row's best cluster, the lowest on a tie, and its score; -1 and 0 if unassigned."""
        labels, scores = np.empty(rows.n_rows, np.int32), np.empty(rows.n_rows, np.float32)
        self._over(
            rows,
            lambda start, stop: assignment.assign(
                rows, *self._rule, start, stop, labels[start:], scores[start:]
            ),
            runner,
        )
        return labels, scores

    def scores(self, rows: Rows, runner: Runner) -> Floats:
        """Rows by clusters."""
        out = _new_output(rows.n_rows, self.table.n_clusters)

        def write(start: int, stop: int) -> None:
            out[start:stop] = self._block(rows, start, stop)[0]

        self._over(rows, write, runner)
        return out

    def chosen(self, rows: Rows, labels: Array, runner: Runner) -> Floats:
        """Each row's score for the cluster given; 0 for -1."""
        out = np.empty(rows.n_rows, np.float32)

        def write(start: int, stop: int) -> None:
            own = labels[start:stop]
            out[start:stop] = np.where(
                own < 0, 0, self._block(rows, start, stop)[0][np.arange(len(own)), own]
            )

        self._over(rows, write, runner)
        return out

    def inverse_temperature(self, rows: Rows, runner: Runner) -> float:
        """The factor from scores to log memberships that suits these rows, judged by a few of them."""
        rows = take_rows(rows, np.arange(0, rows.n_rows, 1 + rows.n_rows // 256), runner)
        scores, assigned = self._block(rows, 0, rows.n_rows)
        if scores.shape[1] < 2 or not assigned.any():
            return 1.0
        second, first = np.partition(scores[assigned], -2, axis=1)[:, -2:].T
        lead = float((first - second).mean())
        return _TYPICAL_LEAD / lead if 1e-30 < lead < np.inf else 1.0

    def memberships(
        self, rows: Rows, inverse_temperature: float, sizes: Array, top: int | None, runner: Runner
    ) -> Matrix:
        """The softmax of the scores; for an unassigned row, the clusters' shares of `sizes`.

        With `top`, a `csr_array` of each row's largest few, scaled to sum to 1 again.
        """
        k = self.table.n_clusters
        kept = k if top is None else min(check_int("top", top, 1), k)
        out = _new_output(rows.n_rows, kept)
        columns = np.empty((0 if top is None else rows.n_rows, kept), np.int32)

        def write(start: int, stop: int) -> None:
            scores, assigned = self._block(rows, start, stop)
            scores[~assigned] = 0  # every lane may be barred
            best = scores.argmax(axis=1)[:, None]
            shares = np.exp(inverse_temperature * (scores - np.take_along_axis(scores, best, axis=1)))
            # Rounding must not let another cluster draw level with the label.
            np.put_along_axis(shares, best, 1 + 1e-6, axis=1)
            shares[~assigned] = sizes if sizes.any() else 1
            if top is not None:
                columns[start:stop] = np.sort(np.argpartition(-shares, kept - 1, axis=1)[:, :kept], axis=1)
                shares = np.take_along_axis(shares, columns[start:stop], axis=1)
            out[start:stop] = shares / shares.sum(axis=1, keepdims=True, dtype=np.float64)

        self._over(rows, write, runner)
        if top is None:
            return out
        offsets = np.arange(0, out.size + 1, kept, dtype=np.int32 if out.size < 2**31 else np.int64)
        return scipy.sparse.csr_array((out.ravel(), columns.ravel(), offsets), shape=(rows.n_rows, k))

    def _over(self, rows: Rows, task: Callable[[int, int], object], runner: Runner) -> None:
        if rows.n_columns != self.table.n_terms:
            raise ValueError(
                f"The documents have {rows.n_columns} columns, but the centres {self.table.n_terms}."
            )
        if _work(rows.indptr.item(-1), rows.n_rows, self.table.width) <= _INLINE_WORK:
            runner.in_order(task, [(0, rows.n_rows)])
        else:
            runner.over(scoring_work(rows, self.table.width), task, BLOCK_WORK)

    @property
    def _rule(self) -> tuple[Table, Floats, Floats, int, bool]:
        return self.table, self.scales, self.biases, NORMS.index(self.norm), self.assign_all

    def _block(self, rows: Rows, start: int, stop: int) -> tuple[Floats, Array]:
        """Every score of these rows, and whether each is assigned."""
        labels, best = np.empty(stop - start, np.int32), np.empty(stop - start, np.float32)
        scores = assignment.assign(rows, *self._rule, start, stop, labels, best, keep=True)
        return scores[:, : self.table.n_clusters], labels >= 0


def _new_output(n_rows: int, k: int) -> Floats:
    job = f"A score for each of {n_rows:,} documents and {k:,} clusters"
    require_memory(4 * n_rows * k, job, "Ask for the largest few with top=, or pass fewer documents.")
    return np.empty((n_rows, k), np.float32)


def as_cosines(scores: Floats) -> Floats:
    """Take back, in place, what rounding has carried past 1 or -1."""
    return np.clip(scores, -1, 1, out=scores)


def nearest_centers(rows: Rows, centers: Rows, runner: Runner) -> tuple[Labels, Floats]:
    """`assign` on validated input."""
    labels, scores = Scorer.cosine(centers, runner).best(rows, runner)
    return labels, as_cosines(scores)


def assign(X: Matrix, centroids: Matrix, *, n_threads: int | None = None) -> tuple[Labels, Floats]:
    """Give each row the centroid with the largest cosine.

    Time is the entries of X times the centroids, over eight. Neither input needs rows of length 1.

    Parameters
    ----------
    X : matrix of shape (n, n_terms), sparse or dense
    centroids : matrix of shape (k, n_terms), sparse or dense
    n_threads : int, optional

    Returns
    -------
    labels : int32 array of shape (n,)
        The lowest on a tie; -1 for a row whose cosines are all 0, as when it shares no term.
    similarities : float32 array of shape (n,)

    Examples
    --------
    >>> assign([[0, 0, 3, 4], [0, 0, 0, 0]], [[0.5, 0.5, 0, 0], [0, 0, 1, 0]])
    (array([ 1, -1], dtype=int32), array([0.6, 0. ], dtype=float32))
    """
    with Runner(n_threads) as runner:
        rows = as_rows(X, runner, allow_empty=True)
        return nearest_centers(rows, as_rows(centroids, runner, "centroids"), runner)
