"""Drives a Partition: loading it, and incremental moves until it settles."""

import numpy as np

from docclust._base.table import new_table
from docclust._base.threads import Runner, blocks
from docclust._base.types import Array
from docclust._core.kmeans.hartigan import Partition
from docclust._core.sparse.rows import Rows
from docclust.similarity.assignment import BLOCK_WORK, scoring_work

# A pass of less work than this is one sequential sweep. A longer one is cut into stages of this much.
_STAGE_WORK = 1 << 25
# After a full pass, this share of the documents, the closest calls, get a few more turns.
_CLOSE_SHARE = 0.2
_CLOSE_TURNS = 3
# Between the steps of a search, passes stop once they move this share of the documents.
ROUGH = 0.01


def new_partition(
    rows: Rows, labels: Array, capacity: int, runner: Runner, euclidean: bool = False
) -> Partition:
    """`capacity` is the most clusters that it will hold."""
    partition = Partition(rows, new_table(rows, capacity, runner), euclidean)
    relabel(partition, labels, runner)
    return partition


def relabel(partition: Partition, labels: Array, runner: Runner) -> int:
    """Move the documents whose label differs; return how many."""
    labels = np.ascontiguousarray(labels, np.int32)
    ranges = blocks(partition.rows.indptr, 1 << 23)
    return sum(runner.in_order(lambda start, stop: partition.relabel(labels, start, stop), ranges))


def settle(partition: Partition, runner: Runner, max_passes: int, tolerance: float) -> int:
    """Move documents until a full pass moves at most `tolerance` of them; return the number of passes."""
    n_documents = partition.rows.n_rows
    work = scoring_work(partition.rows, partition.table.width)
    stages = blocks(work, _STAGE_WORK)

    def stage(start: int, stop: int, below: float) -> int:
        if len(stages) > 1:
            # Threads score against the sums as they stand. Those documents that would gain are then taken
            # in order and scored again, so every move is exact and the thread count changes nothing.
            runner.over(
                work[start : stop + 1],
                lambda first, last: partition.sweep(start + first, start + last, below, False),
                4 * BLOCK_WORK,
            )
            below = 0
        return partition.sweep(start, stop, below, True)

    def sweep(below: float) -> int:
        return sum(runner.in_order(lambda start, stop: stage(start, stop, below), stages))

    for n_passes in range(1, max_passes + 1):
        n_moved = sweep(np.inf)
        if n_moved <= tolerance * n_documents:
            return n_passes
        if n_documents >= 512 and n_moved < _CLOSE_SHARE * n_documents:
            margins = partition.margins[:: n_documents // 512]
            rank = int(_CLOSE_SHARE * len(margins))
            close = np.partition(margins, rank)[rank]
            for _ in range(_CLOSE_TURNS):
                if sweep(close) <= tolerance * n_documents / 4:
                    break
    return max_passes
