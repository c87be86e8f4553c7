"""Drives a partition: loads it, and runs Hartigan's method until few documents move."""

from typing import TypeAlias

import numpy as np

from docclust._base.matrix import to_matrix
from docclust._base.padded import padded_width
from docclust._base.table import check_capacity, new_table
from docclust._base.threads import Runner, blocks
from docclust._base.types import Array
from docclust._base.weights import Weights, relative_weights
from docclust._core.kmeans.dense_partition import MAX_COLUMNS, DensePartition
from docclust._core.kmeans.hartigan import Partition
from docclust._core.sparse.rows import Rows
from docclust.similarity.assignment import BLOCK_WORK, block_work, scoring_work

AnyPartition: TypeAlias = Partition | DensePartition

# Between the steps of a local search, passes stop once they move at most this fraction of the documents.
SEARCH_TOL = 0.01
# A pass is cut into stages of this much `scoring_work`. A sparse pass of one stage runs on one thread.
_STAGE_WORK = 1 << 25
# After a full pass, this fraction of the documents, those with the smallest margins, form an active set.
_ACTIVE_FRACTION = 0.2
# The most passes over the active set before the next full one.
_ACTIVE_PASSES = 3
# The same for quantised rows, where the active set is mostly close calls, which cost several times more.
_QUANTIZED_ACTIVE_PASSES = 1
# The margins that are sampled to find the active set's threshold.
_SAMPLED_MARGINS = 512
# Dense rows are quantised if they have this many columns, and a pass takes this many multiply-adds.
_MIN_QUANTIZED_COLUMNS = 32
_MIN_QUANTIZED_WORK = 1 << 20
# The values that a thread quantises at a time.
_QUANTIZED_BLOCK = 1 << 19
# The multiply-adds in one block of 8-bit products.
_SCREENED_BLOCK = 1 << 24
# The origin of the quantised means is the mean of about this many rows.
_ORIGIN_SAMPLE = 256


def new_partition(
    rows: Rows, labels: Array, capacity: int, runner: Runner, euclidean: bool = False, weights: Weights = None
) -> Partition:
    """`capacity` is the most clusters that it will hold. Only the ratios of the positive `weights` count."""
    relative = None if weights is None else relative_weights(weights)
    partition = Partition(rows, new_table(rows, capacity, runner), euclidean, relative)
    relabel(partition, labels, runner)
    return partition


def suits_dense_partition(rows: Rows, capacity: int) -> bool:
    """Whether the rows are dense, and so many and so wide that `dense_partition` is the faster."""
    is_wide = _MIN_QUANTIZED_COLUMNS <= rows.n_columns <= MAX_COLUMNS
    return rows.dense and is_wide and len(rows.data) * capacity >= _MIN_QUANTIZED_WORK


def dense_partition(
    rows: Rows, labels: Array, capacity: int, runner: Runner, euclidean: bool = False, weights: Weights = None
) -> DensePartition:
    """Like `new_partition`, but moves are screened by 8-bit products."""
    relative = None if weights is None else relative_weights(weights)
    origin = to_matrix(rows)[:: 1 + rows.n_rows // _ORIGIN_SAMPLE].mean(axis=0)
    partition = DensePartition(rows, check_capacity(capacity), euclidean, origin, relative)
    runner.over(rows.indptr, partition.quantize, _QUANTIZED_BLOCK)
    relabel(partition, labels, runner)
    return partition


def relabel(partition: AnyPartition, labels: Array, runner: Runner) -> int:
    """Move the documents whose label differs; return how many."""
    labels = np.ascontiguousarray(labels, np.int32)
    ranges = blocks(partition.rows.indptr, 1 << 23)
    return sum(runner.in_order(lambda start, stop: partition.relabel(labels, start, stop), ranges))


def macqueen(partition: DensePartition, docs: Array, runner: Runner) -> None:
    """Add `docs` to their best clusters, whose means follow after each stage (MacQueen, 1967)."""
    labels = partition.labels.copy()
    for start, stop in blocks(_pass_work(partition), _STAGE_WORK):
        runner.check()
        joining = docs[slice(*np.searchsorted(docs, (start, stop)))]
        _propose(partition, joining, runner)
        labels[joining] = partition.targets[joining]
        partition.relabel(labels, start, stop)


def hartigan(partition: AnyPartition, runner: Runner, max_passes: int, tol: float = SEARCH_TOL) -> int:
    """Move documents until a full pass moves at most the fraction `tol`; return the number of passes.

    In each stage, threads score documents against the sums as they stand. Those that would gain are then
    taken in order and scored again, so every move is exact and the thread count changes nothing.
    """
    n_documents, work = partition.rows.n_rows, _pass_work(partition)
    stages = blocks(work, _STAGE_WORK)
    n_active_passes = _QUANTIZED_ACTIVE_PASSES if isinstance(partition, DensePartition) else _ACTIVE_PASSES

    def run_stage(start: int, stop: int, max_margin: float) -> int:
        if isinstance(partition, DensePartition):
            is_active = (partition.margins[start:stop] < max_margin) & (partition.labels[start:stop] >= 0)
            _propose(partition, start + is_active.nonzero()[0], runner)
            return partition.commit(start, stop)
        if len(stages) > 1:
            runner.over(
                work[start : stop + 1],
                lambda first, last: partition.sweep(start + first, start + last, max_margin, False),
                max(4 * BLOCK_WORK, block_work(partition.table.width)),
            )
            max_margin = 0
        return partition.sweep(start, stop, max_margin, True)

    def sweep(max_margin: float) -> int:
        return sum(runner.in_order(lambda start, stop: run_stage(start, stop, max_margin), stages))

    for n_passes in range(1, max_passes + 1):
        n_moved = sweep(np.inf)
        if n_moved <= tol * n_documents:
            return n_passes
        if n_documents >= _SAMPLED_MARGINS and n_moved < _ACTIVE_FRACTION * n_documents:
            margins = partition.margins[:: n_documents // _SAMPLED_MARGINS]
            rank = int(_ACTIVE_FRACTION * len(margins))
            threshold = np.partition(margins, rank)[rank]
            for _ in range(n_active_passes):
                if sweep(threshold) <= tol * n_documents / 4:
                    break
    return max_passes


def _pass_work(partition: AnyPartition) -> Array:
    return scoring_work(partition.rows, padded_width(len(partition.sizes)))


def _propose(partition: DensePartition, docs: Array, runner: Runner) -> None:
    n_blocks = 1 + len(docs) * partition.rows.n_columns * len(partition.sizes) // _SCREENED_BLOCK
    size = 1 + len(docs) // n_blocks
    runner.map(partition.propose, [docs[start : start + size] for start in range(0, len(docs), size)])
