"""Probabilistic latent semantic indexing."""

import numpy as np

from docclust._base.matrix import row_nnz
from docclust._base.padded import padded
from docclust._base.parameters import as_generator, check_int, check_number
from docclust._base.progress import Progress, Report, reporting
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Seed
from docclust._core.sparse.rows import Rows
from docclust.metrics.fold_in import fold_in
from docclust.topics.admixture import Admixture
from docclust.topics.model import by_falling_share, check_n_components
from docclust.topics.sides import Side, distributions
from docclust.topics.start import start

MOMENTUM = 0.9
# Added to every count: too little to matter, but a count that reached 0 could never grow again.
TRACE = 1e-9
# The gain is averaged over this many iterations, since momentum makes single ones uneven.
WINDOW = 4


class PLSI(Admixture):
    """Probabilistic latent semantic indexing: the topics and shares of greatest likelihood, by EM.

    This is the objective of NMF with Kullback-Leibler loss. It never falls: a step with momentum that
    lowers it is taken back. An iteration takes O(non-zeros x n_components) time. Memory is
    O((documents + terms) x n_components). Topics are numbered by falling size, and an empty document
    gets `shares_`.

    Parameters
    ----------
    n_components : int, default 10
    background : float or bool, default 0
        The share of every document, at most 0.99, that comes from a fixed topic with the frequencies of
        the whole collection. It soaks up common words. True means 0.5.
    max_iter : int, default 200
    tol : float, default 1e-4
        Stop once an iteration adds less than this to the mean log probability of a word.
    random_state : int, Generator, RandomState or None, default 0
    n_threads : int, optional
    progress : bool or callable, default False

    Attributes
    ----------
    components_ : float32 array of shape (n_components, n_terms)
        The probability of each term in each topic. The background is not among them.
    shares_ : array of shape (n_components,)
        Each topic's share of the words that did not come from the background.
    background_ : array of shape (n_terms,)
    background_share_ : float
    objectives_ : array
        The mean log probability of a word, before each iteration that was kept.
    n_iter_ : int

    Examples
    --------
    >>> X = [[9, 6, 0, 0], [8, 7, 0, 0], [9, 5, 0, 0], [0, 0, 9, 6], [0, 0, 8, 5]]
    >>> PLSI(2).fit(X).word_topics([[1, 0, 0, 2]]).topics
    array([0, 1], dtype=int32)
    """

    def __init__(
        self,
        n_components: int = 10,
        *,
        background: float = 0.0,
        max_iter: int = 200,
        tol: float = 1e-4,
        random_state: Seed = 0,
        n_threads: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_components = n_components
        self.background = background
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress

    def _fit(self, rows: Rows, runner: Runner) -> None:
        k, rng = check_n_components(self.n_components, rows, 4), as_generator(self.random_state)
        share = _check_share(self.background)
        max_iter, tol = check_int("max_iter", self.max_iter, 1), check_number("tol", self.tol, 0)
        with reporting(self.progress) as report:
            docs, terms, priors = start(rows, k, rng, runner, report)
            docs.restart(priors.doc_line)
            terms.restart(priors.term_line)
            background = terms.lengths / terms.lengths.sum()
            self.n_iter_, objectives = _climb(docs, terms, _odds(share, background), max_iter, tol, report)
        self.objectives_ = np.array(objectives) + np.log1p(-share)
        self.background_, self.background_share_ = background, share
        order, self.shares_ = by_falling_share(terms.totals[:k])
        self.components_ = distributions(terms.weights, k)[order]

    def _shares(self, rows: Rows, runner: Runner) -> Floats:
        prior = TRACE * np.maximum(self._fitted("shares_", len(self.components_)), 1e-6)
        return fold_in(rows, self._table, prior, runner, baselines=self._baselines(rows))

    def _baselines(self, rows: Rows) -> Floats | None:
        odds = _odds(self.background_share_, self._fitted("background_", rows.n_columns))
        return None if odds is None else odds[rows.indices]


def _check_share(background: float) -> float:
    if isinstance(background, bool | np.bool_):
        return 0.5 if background else 0.0
    return check_number("background", background, 0, 0.99)


def _odds(share: float, background: Array) -> Floats | None:
    """Each term's weight under the background, against topics whose shares sum to 1."""
    return (background * (share / (1 - share))).astype(np.float32) if share else None


def _climb(
    docs: Side, terms: Side, odds: Floats | None, max_iter: int, tol: float, report: Report
) -> tuple[int, list[float]]:
    """Run EM, and leave `terms` at the best point measured. Return (iterations, objectives)."""
    by_doc = None if odds is None else odds[docs.rows.indices]
    by_term = None if odds is None else np.repeat(odds, row_nnz(terms.rows))
    trace, words = padded(np.full(docs.n_topics, TRACE)), docs.lengths.sum()
    docs.weights /= docs.weights.sum(axis=1, keepdims=True)
    objectives: list[float] = []
    momentum, best = 0.0, (docs.weights, terms.weights, terms.totals)
    for iteration in range(1, max_iter + 1):
        point, scale = (docs.weights.copy(), terms.weights.copy(), terms.totals), terms.scale()
        # The evidence is that of the point where the step starts.
        evidence = docs.step(
            terms.weights, scale, trace, baselines=by_doc, momentum=momentum, unit=True, measure=True
        )
        report("likelihood", iteration, None)
        if objectives and evidence / words < objectives[-1]:
            if not momentum:
                break  # plain EM falls only by rounding
            docs.weights[:], terms.weights[:], terms.totals = best
            momentum, scale = 0.0, terms.scale()
            docs.step(terms.weights, scale, trace, baselines=by_doc, unit=True)
            terms.step(docs.weights, scale, trace, baselines=by_term)
            continue
        objectives.append(evidence / words)
        best = point
        if len(objectives) > WINDOW and objectives[-1] - objectives[-1 - WINDOW] < tol * WINDOW:
            break
        terms.step(docs.weights, scale, trace, baselines=by_term, momentum=momentum)
        momentum = MOMENTUM
    docs.weights[:], terms.weights[:], terms.totals = best
    return iteration, objectives
