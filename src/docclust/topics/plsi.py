"""Probabilistic latent semantic indexing (Hofmann, 1999), with a background topic (Zhai et al., 2004)."""

import numpy as np

from docclust._base.matrix import row_nnz
from docclust._base.padded import PaddedMatrix
from docclust._base.parameters import as_generator, check_int, check_number
from docclust._base.progress import Progress, Report, reporting
from docclust._base.threads import Runner
from docclust._base.topic_inference import fold_in_em
from docclust._base.types import Array, Floats, Seed
from docclust._core.sparse.rows import Rows
from docclust.persistence import Field, State
from docclust.topics.admixture import Admixture
from docclust.topics.factors import EPSILON, Factor, constant_pseudo_counts, topic_distributions
from docclust.topics.initialization import initialize
from docclust.topics.model import check_n_components, sort_topics

MOMENTUM = 0.9
# The gain is averaged over this many iterations, since momentum makes single ones uneven.
WINDOW = 4


class PLSI(Admixture):
    """Probabilistic latent semantic indexing: the maximum-likelihood topics and proportions, by EM.

    This is the objective of NMF with Kullback-Leibler loss. It never falls: a step with momentum that
    lowers it is taken back. An iteration takes O(non-zeros x n_components) time. Memory is
    O((documents + terms) x n_components). Topics are numbered by falling size, and an empty document
    gets `shares_`.

    Parameters
    ----------
    n_components : int, default 10
        The number of topics.
    background : float or bool, default 0
        The share of every document, at most 0.99, that comes from a fixed topic with the frequencies of
        the whole collection. It soaks up common words. True means 0.5.
    max_iter : int, default 200
        The most iterations to run after the initialisation.
    tol : float, default 1e-4
        Stop once an iteration adds less than this to the mean log probability of a word.
    random_state : int, Generator, RandomState or None, default 0
        The same seed gives the same result at any number of threads.
    n_threads : int, optional
        The number of threads. By default, all the processors that this process may use.
    progress : bool or callable, default False
        True shows a progress bar. A callable is called with (stage, done, total).

    Attributes
    ----------
    components_ : float32 array of shape (n_components, n_terms)
        The probability of each term in each topic. The background is not among them.
    shares_ : array of shape (n_components,)
        Each topic's share of the words that did not come from the background.
    background_ : array of shape (n_terms,)
        The probability of each term in the background topic.
    background_share_ : float
        The share of every document that comes from the background topic.
    objectives_ : array of shape (n_kept_iterations,)
        The mean log probability of a word, before each iteration that was kept.
    n_iter_ : int
        The number of iterations that were run after the initialisation.
    terms_ : list of str, or None
        The names of the columns, if `fit` was given them.
    n_features_in_ : int
        The number of columns in the fit.
    feature_names_in_ : array of shape (n_terms,)
        The names of the columns. It is set only by a fit on a data frame whose column names are strings.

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
        k = check_n_components(self.n_components, rows, n_copies=4)
        rng = as_generator(self.random_state)
        background_share = _check_background(self.background)
        max_iter = check_int("max_iter", self.max_iter, 1)
        tol = check_number("tol", self.tol, 0)
        with reporting(self.progress) as report:
            docs, terms, priors = initialize(rows, k, rng, runner, report)
            docs.reset_weights(priors.doc_pseudo_counts())
            terms.reset_weights(priors.term_pseudo_counts())
            frequencies = terms.lengths / terms.lengths.sum()
            background = _background_weights(background_share, frequencies)
            self.n_iter_, objectives = _fit_em(docs, terms, background, max_iter, tol, report)
        self.objectives_ = np.array(objectives) + np.log1p(-background_share)
        self.background_, self.background_share_ = frequencies, background_share
        order, self.shares_ = sort_topics(terms.totals)
        self.components_ = topic_distributions(terms.weights.values)[order]

    def _doc_topic(self, rows: Rows, runner: Runner) -> PaddedMatrix:
        # A prior this small decides only for an empty document.
        prior = EPSILON * np.maximum(self._checked_attribute("shares_", len(self.components_)), 1e-6)
        return fold_in_em(rows, self._table, prior, runner, self._background_likelihoods(rows))

    def _background_likelihoods(self, rows: Rows) -> Floats | None:
        frequencies = self._checked_attribute("background_", rows.n_columns)
        weights = _background_weights(self.background_share_, frequencies)
        return None if weights is None else weights[rows.indices]

    def _save_fit(self) -> State:
        return super()._save_fit() | {
            "n_iter": self.n_iter_,
            "objectives": self.objectives_,
            "background": self.background_,
            "background_share": self.background_share_,
        }

    def _restore_fit(self, saved: Field) -> None:
        super()._restore_fit(saved)
        self.n_iter_ = saved["n_iter"].count()
        self.objectives_ = saved["objectives"].array("float64")
        self.background_ = saved["background"].array("float64", (self.n_features_in_,), 0, 1)
        self.background_share_ = saved["background_share"].number(0, 0.99)


def _check_background(background: float) -> float:
    if isinstance(background, bool | np.bool_):
        return 0.5 if background else 0.0
    return check_number("background", background, 0, 0.99)


def _background_weights(share: float, frequencies: Array) -> Floats | None:
    """Return each term's weight under the background, beside topics whose proportions sum to 1."""
    if share == 0:
        return None
    odds = share / (1 - share)
    return (frequencies * odds).astype(np.float32)


class _Checkpoint:
    """A copy of the weights of both factors."""

    def __init__(self, docs: Factor, terms: Factor) -> None:
        self.docs, self.terms = docs, terms
        self.doc_weights = PaddedMatrix(docs.rows.n_rows, docs.n_topics)
        self.term_weights = PaddedMatrix(terms.rows.n_rows, terms.n_topics)

    def save(self) -> None:
        self.doc_weights.copy_from(self.docs.weights)
        self.term_weights.copy_from(self.terms.weights)
        self.term_totals = self.terms.totals

    def restore(self) -> None:
        self.docs.weights.copy_from(self.doc_weights)
        self.terms.weights.copy_from(self.term_weights)
        self.terms.totals = self.term_totals


def _fit_em(
    docs: Factor, terms: Factor, background: Floats | None, max_iter: int, tol: float, report: Report
) -> tuple[int, list[float]]:
    """Run EM with momentum, which restarts whenever the likelihood falls.

    Leave the factors at the best point evaluated. Return the number of iterations, and the objectives.
    """
    doc_background = None if background is None else background[docs.rows.indices]
    term_background = None if background is None else np.repeat(background, row_nnz(terms.rows))
    epsilon = constant_pseudo_counts(EPSILON, docs.n_topics)

    def update_docs(momentum: float) -> float:
        """Return the objective at the point where the update starts."""
        log_likelihood = docs.em_update(
            terms.weights,
            terms.normalizers(),
            epsilon,
            background=doc_background,
            momentum=momentum,
            normalize=True,
            evaluate=True,
        )
        return float(log_likelihood / docs.lengths.sum())

    def update_terms(momentum: float) -> None:
        terms.em_update(
            docs.weights, terms.normalizers(), epsilon, background=term_background, momentum=momentum
        )

    docs.weights.normalize_rows()
    current, best = _Checkpoint(docs, terms), _Checkpoint(docs, terms)
    objectives: list[float] = []
    momentum = 0.0
    for iteration in range(1, max_iter + 1):
        current.save()
        objective = update_docs(momentum)
        report("likelihood", iteration, None)
        if objectives and objective < objectives[-1]:
            if momentum == 0:
                break  # plain EM falls only by rounding
            best.restore()
            momentum = 0.0
            update_docs(momentum)
            update_terms(momentum)
            continue
        objectives.append(objective)
        best, current = current, best
        if len(objectives) > WINDOW and objective - objectives[-1 - WINDOW] < tol * WINDOW:
            break
        update_terms(momentum)
        momentum = MOMENTUM
    best.restore()
    return iteration, objectives
