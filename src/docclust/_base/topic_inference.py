"""Inference under fixed topics, known as folding in (Hofmann, 1999).

Both the topic models and `metrics.perplexity` use it, so it lies below both.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from docclust._base.padded import PaddedMatrix
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats
from docclust._core.sparse.rows import Rows
from docclust._core.topics import admixture

MAX_ITER = 50
TOL = 1e-3
# No term is impossible under a topic, so no responsibility is 0 / 0.
MIN_PROBABILITY = 1e-12
# With MIN_PROBABILITY, this keeps every count divided by a probability within float32.
MAX_WORDS = 1e12


def check_word_count(rows: Rows) -> Rows:
    upper_bound = rows.data.max(initial=0) * float(len(rows.data))
    if upper_bound > MAX_WORDS:
        total = rows.data.sum(dtype=np.float64)
        if total > MAX_WORDS:
            raise ValueError(f"X holds {total:.3g} words, and the limit is {MAX_WORDS:.0e}; scale it down.")
    return rows


def term_topic_matrix(components: Array) -> PaddedMatrix:
    """Turn probabilities of shape (n_topics, n_terms) into the matrix that the functions here read."""
    return PaddedMatrix.from_array(np.maximum(components, MIN_PROBABILITY).T)


def fold_in_em(
    rows: Rows, term_topic: PaddedMatrix, prior: Array, runner: Runner, background: Floats | None = None
) -> PaddedMatrix:
    """Return each document's topic proportions by EM, with `prior` added to its expected counts.

    `background` is the likelihood of each non-zero under a background topic.
    """
    e_step = partial(admixture.em, rows, term_topic.buffer, _unscaled(term_topic), background)
    return _fold_in(rows, e_step, prior.astype(np.float32), runner)


def fold_in_cvb0(rows: Rows, term_topic: PaddedMatrix, prior: Array, runner: Runner) -> PaddedMatrix:
    """Return each document's topic proportions by CVB0, under the Dirichlet `prior`."""
    prior = prior.astype(np.float32)
    e_step = partial(admixture.cvb0, rows, term_topic.buffer, _unscaled(term_topic), prior)
    return _fold_in(rows, e_step, prior, runner)


def word_probabilities(
    rows: Rows, term_topic: PaddedMatrix, doc_topic: PaddedMatrix, runner: Runner
) -> Floats:
    """Return the probability of each non-zero's term under its document's topic proportions."""
    probabilities = np.empty_like(rows.data)

    def score_block(block: tuple[int, int]) -> None:
        e_step = admixture.em(rows, term_topic.buffer, _unscaled(term_topic))
        admixture.word_probabilities(e_step, doc_topic.buffer, *block, probabilities)

    runner.map(score_block, term_topic.product_blocks(rows))
    return probabilities


def _fold_in(
    rows: Rows, make_e_step: Callable[[], admixture.EStep], prior: Floats, runner: Runner
) -> PaddedMatrix:
    doc_topic = PaddedMatrix(rows.n_rows, len(prior))
    runner.map(
        lambda block: admixture.fold_in(make_e_step(), prior, MAX_ITER, TOL, *block, doc_topic.buffer),
        doc_topic.product_blocks(rows, n_passes=MAX_ITER // 4),
    )
    return doc_topic


def _unscaled(term_topic: PaddedMatrix) -> Floats:
    """Return the scale of topics that already sum to 1."""
    return np.ones(term_topic.n_columns, np.float32)
