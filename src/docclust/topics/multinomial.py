"""Scores documents against classes that each have one distribution of terms."""

import numpy as np

from docclust._base.padded import aligned_zeros, table_blocks
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats
from docclust._core.sparse.rows import Rows
from docclust._core.sparse.table_product import multiply


def posteriors(
    rows: Rows, logs: Floats, log_priors: Array, runner: Runner, out: Floats | None = None
) -> tuple[Floats, Array]:
    """From a table of log probabilities: (documents by classes, each document's log evidence)."""
    k, evidence = len(log_priors), np.empty(rows.n_rows)
    shares = np.empty((rows.n_rows, k), np.float32) if out is None else out

    def score(block: tuple[int, int]) -> None:
        at, products = slice(*block), aligned_zeros(block[1] - block[0], k)
        multiply(rows, logs, *block, products)
        # Classes by documents, since NumPy is slow along a short last axis.
        scores = np.add(products[:, :k].T, log_priors[:, None], order="C")
        top = scores.max(axis=0)
        scores -= top
        # Below this a posterior is 0 to any sum, and the floor keeps it out of the slow subnormal range.
        weights = np.exp(np.maximum(scores, -60, out=scores), dtype=np.float32)
        totals = weights.sum(axis=0, dtype=np.float64)
        weights /= totals.astype(np.float32)
        shares[at], evidence[at] = weights.T, top + np.log(totals)

    runner.map(score, table_blocks(rows, logs.shape[1], 2))
    return shares, evidence
