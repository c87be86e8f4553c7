"""Drives a `Partition`: loads it, and runs Hartigan's method until few documents move."""

import numpy as np

from docclust._base.table import new_table
from docclust._base.threads import Runner, blocks
from docclust._base.types import Array
from docclust._base.weights import Weights, relative_weights
from docclust._core.kmeans.hartigan import Partition
from docclust._core.sparse.rows import Rows
from docclust.similarity.assignment import BLOCK_WORK, scoring_work

# Between the steps of a local search, passes stop once they move at most this fraction of the documents.
SEARCH_TOL = 0.01
# A pass is cut into stages of this much `scoring_work`. A pass of one stage runs on one thread.
_STAGE_WORK = 1 << 25
# After a full pass, this fraction of the documents, those with the smallest margins, form an active set.
_ACTIVE_FRACTION = 0.2
# The most passes over the active set before the next full one.
_ACTIVE_PASSES = 3
# The margins that are sampled to find the active set's threshold.
_SAMPLED_MARGINS = 512


def new_partition(
    rows: Rows, labels: Array, capacity: int, runner: Runner, euclidean: bool = False, weights: Weights = None
) -> Partition:
    """`capacity` is the most clusters that it will hold. Only the ratios of the positive `weights` count."""
    relative = None if weights is None else relative_weights(weights)
    partition = Partition(rows, new_table(rows, capacity, runner), euclidean, relative)
    relabel(partition, labels, runner)
    return partition


def relabel(partition: Partition, labels: Array, runner: Runner) -> int:
    """Move the documents whose label differs; return how many."""
    labels = np.ascontiguousarray(labels, np.int32)
    ranges = blocks(partition.rows.indptr, 1 << 23)
    return sum(runner.in_order(lambda start, stop: partition.relabel(labels, start, stop), ranges))


def hartigan(partition: Partition, runner: Runner, max_passes: int, tol: float = SEARCH_TOL) -> int:
    """Move documents until a full pass moves at most the fraction `tol`; return the number of passes."""
    n_documents = partition.rows.n_rows
    work = scoring_work(partition.rows, partition.table.width)
    stages = blocks(work, _STAGE_WORK)

    def run_stage(start: int, stop: int, max_margin: float) -> int:
        if len(stages) > 1:
            # Threads score against the sums as they stand. The documents that would gain are then taken in
            # order and scored again, so every move is exact and the thread count changes nothing.
            runner.over(
                work[start : stop + 1],
                lambda first, last: partition.sweep(start + first, start + last, max_margin, False),
                4 * BLOCK_WORK,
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
            for _ in range(_ACTIVE_PASSES):
                if sweep(threshold) <= tol * n_documents / 4:
                    break
    return max_passes
