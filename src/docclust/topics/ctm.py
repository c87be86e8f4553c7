"""The correlated topic model (Blei and Lafferty, 2007)."""

import numpy as np

from docclust._base.memory import require_memory
from docclust._base.padded import PaddedMatrix
from docclust._base.parameters import as_generator, check_int, check_number
from docclust._base.progress import Progress, reporting
from docclust._base.threads import Runner
from docclust._base.types import Seed
from docclust._core.sparse.rows import Rows
from docclust.persistence import Field, State
from docclust.topics.admixture import Admixture
from docclust.topics.cvb0 import fit_lda
from docclust.topics.factors import Factor, topic_distributions
from docclust.topics.initialization import initialize
from docclust.topics.logistic_normal import LogisticNormal, identified_covariance
from docclust.topics.model import check_n_components, sort_topics

# The iterations of the initialisation, and the most of the LDA fit that follows it. Correlated topics are the
# last to separate, so this is more than the other models take.
INIT_ITER = 48
LDA_TOL = 3e-4
MOMENTUM = 0.8
# The E-steps that `transform` makes.
TRANSFORM_ITER = 30
# The peak memory of the M-step, for each entry of the covariance.
BYTES_PER_PAIR = 200


class CTM(Admixture):
    """The correlated topic model: a document's proportions are the softmax of a Gaussian draw.

    Variational EM with a Laplace approximation for each document, started from LDA. An iteration takes
    O(non-zeros x n_components + documents x n_components^2) time. Memory is O((documents + terms) x
    n_components). Topics are numbered by falling size, and an empty document gets the softmax of `mean_`.

    Parameters
    ----------
    n_components : int, default 10
        The number of topics.
    max_iter : int, default 50
        The most iterations to run after the initialisation.
    tol : float, default 0.01
        Stop once an iteration changes the covariance by less than this share of its norm.
    random_state : int, Generator, RandomState or None, default 0
        The same seed gives the same result at any number of threads.
    n_threads : int, optional
        The number of threads. By default, all the processors that this process may use.
    progress : bool or callable, default False
        True shows a progress bar. A callable is called with (stage, done, total).

    Attributes
    ----------
    components_ : float32 array of shape (n_components, n_terms)
        The probability of each term in each topic.
    shares_ : array of shape (n_components,)
        The share of all words that came from each topic.
    mean_ : array of shape (n_components,)
        The mean of the topics' log weights.
    covariance_ : array of shape (n_components, n_components)
        The covariance of the topics' log weights. The softmax ignores what is added to all of them, so many
        covariances give the same documents. This is the one in which most pairs of topics are nearest to
        independent. With few topics that choice is loose, and with two it leaves no correlation.
    correlation_ : array of shape (n_components, n_components)
        The same matrix, scaled to have ones on its diagonal.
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
        k = check_n_components(self.n_components, rows, n_copies=5)
        rng = as_generator(self.random_state)
        require_memory(
            BYTES_PER_PAIR * k * k, f"The covariance of {k:,} topics", "Ask for fewer, or use LDA."
        )
        max_iter = check_int("max_iter", self.max_iter, 1)
        tol = check_number("tol", self.tol, 0)
        with reporting(self.progress) as report:
            docs, terms, priors = initialize(rows, k, rng, runner, report, INIT_ITER)
            fit_lda(docs, terms, priors, INIT_ITER, LDA_TOL, rng, report)
            pseudo_counts = priors.term_pseudo_counts()
            model = LogisticNormal.from_counts(docs)
            for iteration in range(1, max_iter + 1):
                scale = terms.normalizers()
                model.e_step(terms.weights, scale)
                terms.em_update(model.proportions, scale, pseudo_counts, momentum=MOMENTUM)
                report("correlations", iteration, None)
                if model.m_step() < tol:
                    break
        terms.reset_weights(pseudo_counts)
        order, self.shares_ = sort_topics(terms.counts.column_sums())
        self.components_ = topic_distributions(terms.weights.values)[order]
        self.n_iter_ = iteration
        self.mean_ = model.mean[order]
        self.covariance_ = identified_covariance(model.covariance[order][:, order])
        deviations = np.sqrt(self.covariance_.diagonal())
        self.correlation_ = self.covariance_ / np.outer(deviations, deviations)
        np.fill_diagonal(self.correlation_, 1)

    def _doc_topic(self, rows: Rows, runner: Runner) -> PaddedMatrix:
        k = len(self.components_)
        mean = self._checked_attribute("mean_", k)
        covariance = self._checked_attribute("covariance_", k, k)
        model = LogisticNormal(Factor(rows, k, runner), mean, covariance)
        for _ in range(TRANSFORM_ITER):
            model.e_step(self._table, np.ones(k, np.float32))
        return model.proportions

    def _save_fit(self) -> State:
        return super()._save_fit() | {
            "n_iter": self.n_iter_,
            "mean": self.mean_,
            "covariance": self.covariance_,
            "correlation": self.correlation_,
        }

    def _restore_fit(self, saved: Field) -> None:
        super()._restore_fit(saved)
        self.n_iter_ = saved["n_iter"].count()
        k = len(self.components_)
        self.mean_ = saved["mean"].array("float64", (k,))
        self.covariance_ = saved["covariance"].array("float64", (k, k))
        self.correlation_ = saved["correlation"].array("float64", (k, k))
