"""The topic shares of documents under topics that stay fixed."""

import numpy as np

from docclust._base.padded import aligned_zeros, padded, table_blocks, term_major
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats
from docclust._core.sparse.rows import Rows
from docclust._core.topics import admixture

MAX_STEPS = 50
TOLERANCE = 1e-3
# No word is impossible under a topic, so no share of one is 0 / 0.
LEAST_PROBABILITY = 1e-12
# With LEAST_PROBABILITY, this keeps every count over a probability within float32.
MAX_WORDS = 1e12


def check_total(rows: Rows) -> Rows:
    if rows.data.max(initial=0) * float(len(rows.data)) > MAX_WORDS:
        total = rows.data.sum(dtype=np.float64)
        if total > MAX_WORDS:
            raise ValueError(f"X holds {total:.3g} words, and the limit is {MAX_WORDS:.0e}; scale it down.")
    return rows


def topic_table(topics: Array) -> Floats:
    """The table of a topics-by-terms array of probabilities."""
    return term_major(np.maximum(topics, LEAST_PROBABILITY))


def fold_in(
    rows: Rows,
    table: Floats,
    prior: Array,
    runner: Runner,
    *,
    baselines: Floats | None = None,
    collapsed: bool = False,
) -> Floats:
    """A table of shares: each document's expected words by topic, plus `prior`, summing to 1."""
    shares, scale, prior = aligned_zeros(rows.n_rows, len(prior)), padded(np.ones(len(prior))), padded(prior)
    runner.map(
        lambda block: admixture.fold_in(
            rows, table, scale, prior, baselines, collapsed, MAX_STEPS, TOLERANCE, *block, shares
        ),
        table_blocks(rows, len(prior), passes=MAX_STEPS // 4),
    )
    return shares[: rows.n_rows]
