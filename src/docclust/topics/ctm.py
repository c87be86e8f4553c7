"""The correlated topic model."""

import numpy as np

from docclust._base.memory import require_memory
from docclust._base.padded import padded
from docclust._base.parameters import as_generator, check_int, check_number
from docclust._base.progress import Progress, reporting
from docclust._base.threads import Runner
from docclust._base.types import Floats, Seed
from docclust._core.sparse.rows import Rows
from docclust.topics.admixture import Admixture
from docclust.topics.collapsed import infer
from docclust.topics.logistic_normal import LogisticNormal, plainest_covariance
from docclust.topics.model import by_falling_share, check_n_components
from docclust.topics.sides import Side, distributions
from docclust.topics.start import start

# Correlated topics are the last to come apart, so the start is a long one.
START_ITERATIONS = 48
# The LDA fit that follows it.
LDA_ITERATIONS = 100
LDA_TOL = 3e-4
MOMENTUM = 0.8
TRANSFORM_STEPS = 30


class CTM(Admixture):
    """The correlated topic model: a document's shares are the softmax of a draw from a Gaussian.

    Variational EM with a Laplace approximation for each document, started from LDA. An iteration takes
    O(non-zeros x n_components + documents x n_components^2) time. Memory is O((documents + terms) x
    n_components). Topics are numbered by falling size, and an empty document gets the softmax of `mean_`.

    Parameters
    ----------
    n_components : int, default 10
    max_iter : int, default 50
    tol : float, default 0.01
        Stop once an iteration changes the covariance by less than this share of its norm.
    random_state : int, Generator, RandomState or None, default 0
    n_threads : int, optional
    progress : bool or callable, default False

    Attributes
    ----------
    components_ : float32 array of shape (n_components, n_terms)
        The probability of each term in each topic.
    shares_ : array of shape (n_components,)
        The share of all words that came from each topic.
    mean_ : array of shape (n_components,)
    covariance_, correlation_ : arrays of shape (n_components, n_components)
        Of the topics' log weights. The softmax ignores what is added to all of them, so many covariances
        give the same documents; this is the one in which most pairs of topics are nearest
        to independent. With few topics that choice is loose, and with two it leaves no correlation.
    n_iter_ : int

    Examples
    --------
    >>> X = [[9, 6, 0, 0], [8, 7, 0, 0], [9, 5, 0, 0], [0, 0, 9, 6], [0, 0, 8, 5]]
    >>> CTM(2).fit(X, terms=["cat", "purr", "bond", "yield"]).top_terms(2)
    [['cat', 'purr'], ['bond', 'yield']]
    """

    def __init__(
        self,
        n_components: int = 10,
        *,
        max_iter: int = 50,
        tol: float = 0.01,
        random_state: Seed = 0,
        n_threads: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_components = n_components
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress

    def _fit(self, rows: Rows, runner: Runner) -> None:
        k, rng = check_n_components(self.n_components, rows, 5), as_generator(self.random_state)
        require_memory(64 * k * k, f"The covariance of {k:,} topics", "Ask for fewer, or use LDA.")
        max_iter, tol = check_int("max_iter", self.max_iter, 1), check_number("tol", self.tol, 0)
        with reporting(self.progress) as report:
            docs, terms, priors = start(rows, k, rng, runner, report, START_ITERATIONS)
            infer(docs, terms, priors, LDA_ITERATIONS, LDA_TOL, rng, report)
            term_prior, prior = priors.term_line, LogisticNormal.from_counts(docs)
            for iteration in range(1, max_iter + 1):
                scale = terms.scale()
                prior.climb(terms.weights, scale)
                terms.step(prior.shares, scale, term_prior, momentum=MOMENTUM)
                report("correlations", iteration, None)
                if prior.learn() < tol:
                    break
        terms.restart(term_prior)
        order, self.shares_ = by_falling_share(terms.topic_sizes())
        self.components_, self.n_iter_ = distributions(terms.weights, k)[order], iteration
        self.mean_ = prior.mean[order]
        self.covariance_ = plainest_covariance(prior.covariance[order][:, order])
        deviations = np.sqrt(self.covariance_.diagonal())
        self.correlation_ = self.covariance_ / np.outer(deviations, deviations)
        np.fill_diagonal(self.correlation_, 1)

    def _shares(self, rows: Rows, runner: Runner) -> Floats:
        k = len(self.components_)
        prior = LogisticNormal(
            Side(rows, k, runner), self._fitted("mean_", k), self._fitted("covariance_", k, k)
        )
        for _ in range(TRANSFORM_STEPS):
            prior.climb(self._table, padded(np.ones(k)))
        return prior.shares[: rows.n_rows]
