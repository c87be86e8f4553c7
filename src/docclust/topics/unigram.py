"""The unigram model, and the mixture of unigrams (Nigam et al., 2000): a whole document has one topic."""

import numpy as np

from docclust._base.matrix import row_nnz
from docclust._base.padded import PaddedMatrix, sparse_product
from docclust._base.parameters import as_generator, check_int, check_number
from docclust._base.progress import Progress, reporting
from docclust._base.sums import column_sums
from docclust._base.threads import Runner
from docclust._base.topic_inference import MIN_PROBABILITY
from docclust._base.types import Floats, Labels, Matrix, Seed
from docclust._core.sparse.rows import Rows
from docclust.persistence import Field, State
from docclust.similarity.assignment import Scorer
from docclust.topics.factors import topic_distributions
from docclust.topics.initialization import initialize
from docclust.topics.model import TopicModel, check_n_components, sort_topics

SMOOTHING_RANGE = (1e-6, 1e6)


class Unigram(TopicModel):
    """One distribution of terms for the whole collection: the baseline that other models must beat.

    Parameters
    ----------
    smoothing : float, default 0.1
        The pseudo-count that is added to every term.
    n_threads : int, optional
        The number of threads. By default, all the processors that this process may use.

    Attributes
    ----------
    components_ : float32 array of shape (1, n_terms)
        The probability of each term.
    shares_ : array of shape (1,)
        The share of the one topic, which is 1.
    terms_ : list of str, or None
        The names of the columns, if `fit` was given them.
    n_features_in_ : int
        The number of columns in the fit.
    feature_names_in_ : array of shape (n_terms,)
        The names of the columns. It is set only by a fit on a data frame whose column names are strings.

    Examples
    --------
    >>> Unigram(smoothing=1).fit([[2, 0], [3, 1]]).components_
    array([[0.75, 0.25]], dtype=float32)
    """

    def __init__(self, *, smoothing: float = 0.1, n_threads: int | None = None) -> None:
        self.smoothing = smoothing
        self.n_threads = n_threads

    def transform(self, X: Matrix) -> Floats:
        """Return each document's topic proportions.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            Term counts, sparse or dense, with the columns of the fit.

        Returns
        -------
        float32 array of shape (n_documents, 1)
            A column of ones, since every document is wholly in the one topic.
        """
        with Runner(self.n_threads) as runner:
            return np.ones((self._validate_counts(X, runner).n_rows, 1), np.float32)

    def _fit(self, rows: Rows, runner: Runner) -> None:
        smoothing = check_number("smoothing", self.smoothing, *SMOOTHING_RANGE)
        counts = column_sums(rows) + smoothing
        self.components_ = (counts / counts.sum()).astype(np.float32)[None]
        self.shares_ = np.ones(1)

    def _restore_fit(self, saved: Field) -> None:
        super()._restore_fit(saved)
        saved.require(len(self.components_) == 1, "must have one topic")


class UnigramMixture(TopicModel):
    """Soft clustering by EM: each document is drawn whole from one of several distributions of terms.

    This is Naive Bayes with the classes unknown. It starts from a short LDA fit, since on long documents
    EM barely moves from a random start. An iteration takes O((non-zeros + terms) x n_components) time.
    Topics are numbered by falling size, and an empty document gets `shares_`.

    Parameters
    ----------
    n_components : int, default 10
        The number of topics.
    smoothing : float, default 0.1
        The pseudo-count that is added to every term in every topic.
    max_iter : int, default 100
        The most iterations to run after the initialisation.
    tol : float, default 1e-4
        Stop once an iteration adds less than this to the objective.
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
        The prior probability of each topic.
    objectives_ : array of shape (n_kept_iterations,)
        The log likelihood plus the log prior that smoothing stands for, per word. It never falls.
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
    >>> UnigramMixture(2).fit_predict(X)
    array([0, 0, 0, 1, 1], dtype=int32)
    """

    def __init__(
        self,
        n_components: int = 10,
        *,
        smoothing: float = 0.1,
        max_iter: int = 100,
        tol: float = 1e-4,
        random_state: Seed = 0,
        n_threads: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_components = n_components
        self.smoothing = smoothing
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress

    def transform(self, X: Matrix) -> Floats:
        """Return the posterior probability of each topic for each document.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            Term counts, sparse or dense, with the columns of the fit.

        Returns
        -------
        float32 array of shape (n_documents, n_components)
            Rows sum to 1. An empty document gets `shares_`.
        """
        return self._posteriors(X)[0]

    def predict(self, X: Matrix) -> Labels:
        """Return each document's likeliest topic.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            Term counts, sparse or dense, with the columns of the fit.

        Returns
        -------
        int32 array of shape (n_documents,)
            The lowest topic wins a tie, and an empty document gets -1.
        """
        probabilities, rows = self._posteriors(X)
        return np.where(row_nnz(rows), probabilities.argmax(axis=1), -1).astype(np.int32)

    def fit_predict(self, X: Matrix, y: object = None) -> Labels:
        """Learn the topics, and return each document's likeliest.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            Term counts, sparse or dense.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        int32 array of shape (n_documents,)
            The same as `fit(X).predict(X)`.
        """
        return self.fit(X).predict(X)

    def _make_table(self) -> PaddedMatrix:
        return PaddedMatrix.from_array(np.log(np.maximum(self._components(), MIN_PROBABILITY)).T)

    def _posteriors(self, X: Matrix) -> tuple[Floats, Rows]:
        with Runner(self.n_threads) as runner:
            rows = self._validate_counts(X, runner)
            priors = self._checked_attribute("shares_", len(self.components_))
            return Scorer.affine(self._table, 1, np.log(priors)).posteriors(rows, runner)[0], rows

    def _fit(self, rows: Rows, runner: Runner) -> None:
        k = check_n_components(self.n_components, rows, n_copies=5)
        rng = as_generator(self.random_state)
        smoothing = check_number("smoothing", self.smoothing, *SMOOTHING_RANGE)
        max_iter = check_int("max_iter", self.max_iter, 1)
        tol = check_number("tol", self.tol, 0)
        with reporting(self.progress) as report:
            docs, terms, _ = initialize(rows, k, rng, runner, report)
            # The factors' weights are not otherwise used, so their memory serves again.
            responsibilities, log_topics = docs.weights, terms.weights
            is_non_empty, n_words = docs.lengths > 0, docs.lengths.sum()
            priors = np.full(k, 1 / k)
            objectives = [-np.inf]
            for iteration in range(1, max_iter + 1):
                topics = terms.counts.values + np.float32(smoothing)
                topics /= topics.sum(axis=0, dtype=np.float64).astype(np.float32)
                log_topics.values[:] = np.log(topics)

                # The E-step.
                scorer = Scorer.affine(log_topics, 1, np.log(priors))
                _, log_evidence = scorer.posteriors(rows, runner, out=responsibilities.values)
                log_prior = smoothing * log_topics.values.sum(dtype=np.float64) + np.log(priors).sum()
                objective = (log_evidence[is_non_empty].sum() + log_prior) / n_words
                report("mixture", iteration, None)
                if objective < objectives[-1]:
                    break  # EM falls only by rounding
                objectives.append(objective)
                best_topics, best_priors = topics, priors
                if objective - objectives[-2] < tol:
                    break

                # The M-step. Add-one smoothing of the priors keeps any topic from being ruled out.
                sparse_product(terms.rows, responsibilities, runner, out=terms.counts)
                sizes = np.einsum("dk,d->k", responsibilities.values, is_non_empty, dtype=np.float64)
                priors = (sizes + 1) / (np.count_nonzero(is_non_empty) + k)
        order, self.shares_ = sort_topics(best_priors)
        self.components_ = topic_distributions(best_topics)[order]
        self.objectives_ = np.array(objectives[1:])
        self.n_iter_ = iteration

    def _save_fit(self) -> State:
        return super()._save_fit() | {"n_iter": self.n_iter_, "objectives": self.objectives_}

    def _restore_fit(self, saved: Field) -> None:
        super()._restore_fit(saved)
        self.n_iter_ = saved["n_iter"].count()
        self.objectives_ = saved["objectives"].array("float64")
