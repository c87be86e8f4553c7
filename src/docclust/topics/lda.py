"""Latent Dirichlet allocation (Blei, Ng and Jordan, 2003)."""

from typing import Self

import numpy as np

from docclust._base.matrix import transposed
from docclust._base.padded import PaddedMatrix
from docclust._base.parameters import as_generator, check_int, check_number
from docclust._base.progress import Progress, reporting
from docclust._base.threads import Runner
from docclust._base.topic_inference import fold_in_cvb0
from docclust._base.types import Array, Floats, Matrix, Seed
from docclust._base.validation import as_terms
from docclust._core.sparse.rows import Rows
from docclust.persistence import Field, State
from docclust.topics.admixture import Admixture
from docclust.topics.cvb0 import (
    MAX_PRIOR,
    MIN_PRIOR,
    Priors,
    fit_cvb0,
    fit_lda,
    learn_term_prior,
    sample_rows,
)
from docclust.topics.factors import Factor, topic_distributions
from docclust.topics.initialization import initialize
from docclust.topics.model import Terms, check_n_components, sort_topics

# A later batch starts from topics that are already good, so it needs few iterations.
BATCH_ITER = 9


class LDA(Admixture):
    """Latent Dirichlet allocation, by collapsed variational Bayes (CVB0) with learned priors.

    An iteration takes O(non-zeros x n_components) time. Memory is O((documents + terms) x n_components).
    `fit` numbers the topics by falling size. An empty document gets the prior.

    Parameters
    ----------
    n_components : int, default 10
        The number of topics.
    doc_topic_prior : float, optional
        The Dirichlet prior of each topic in a document. By default one is learned for each topic.
    topic_word_prior : float, optional
        The Dirichlet prior of each term in a topic. By default it is learned.
    max_iter : int, default 200
        The most iterations to run after the initialisation.
    tol : float, default 5e-4
        Stop once an iteration adds less than this to the leave-one-out log likelihood per word. If that
        is more than 1 above a unigram model's, the tolerance is multiplied by the difference.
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
    doc_topic_prior_ : array of shape (n_components,)
        The Dirichlet prior of each topic in a document, as given or learned.
    topic_word_prior_ : float
        The Dirichlet prior of each term in a topic, as given or learned.
    n_words_ : float
        The number of words seen so far.
    n_words_kept_ : float
        The total weight of those words. It is less, since `partial_fit` fades the earlier batches.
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
    >>> model = LDA(2).fit(X, terms=["cat", "purr", "bond", "yield"])
    >>> model.top_terms(2)
    [['cat', 'purr'], ['bond', 'yield']]
    >>> model.transform([[3, 3, 0, 0], [3, 3, 3, 3]]).round(1)
    array([[1. , 0. ],
           [0.5, 0.5]], dtype=float32)
    """

    def __init__(
        self,
        n_components: int = 10,
        *,
        doc_topic_prior: float | None = None,
        topic_word_prior: float | None = None,
        max_iter: int = 200,
        tol: float = 5e-4,
        random_state: Seed = 0,
        n_threads: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_components = n_components
        self.doc_topic_prior = doc_topic_prior
        self.topic_word_prior = topic_word_prior
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress

    def partial_fit(self, X: Matrix, y: object = None, *, terms: Terms = None) -> Self:
        """Learn from one more batch of documents.

        The first batch is fitted in full. After it, the topics keep their numbers, and memory does not grow
        with the number of batches. Later words weigh more, so that the counts which early, poor topics gave
        to their batches fade.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            Term counts, with the same columns in every batch. A later batch with no word changes nothing.
        y : None
            Ignored. It is there for scikit-learn's pipelines.
        terms : sequence of n_terms strings, optional
            The names of the columns, for `top_terms`, `topic_names` and `summary`.

        Returns
        -------
        self
            The fitted estimator.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, terms=terms)
        term_topic = self._table
        with self._refitting(), Runner(self.n_threads) as runner:
            rows = self._validate_counts(X, runner)
            if terms is not None:
                self.terms_ = as_terms(terms, rows.n_columns)
            if len(rows.data):
                self._fit_batch(rows, term_topic, runner)
            return self._finish_fit()

    def _fit(self, rows: Rows, runner: Runner) -> None:
        k = check_n_components(self.n_components, rows, n_copies=4)
        rng = as_generator(self.random_state)
        doc_prior = _check_prior("doc_topic_prior", self.doc_topic_prior)
        term_prior = _check_prior("topic_word_prior", self.topic_word_prior)
        max_iter = check_int("max_iter", self.max_iter, 1)
        tol = check_number("tol", self.tol, 0)
        with reporting(self.progress) as report:
            docs, terms, priors = initialize(rows, k, rng, runner, report)
            if doc_prior is not None:
                priors.doc, priors.learn_doc = np.full(k, doc_prior), False
            if term_prior is not None:
                priors.term, priors.learn_term = term_prior, False
            self.n_iter_ = fit_lda(docs, terms, priors, max_iter, tol, rng, report)
        self.n_words_ = self.n_words_kept_ = float(docs.lengths.sum())
        order, self.shares_ = sort_topics(terms.counts.column_sums())
        terms.reset_weights(priors.term_pseudo_counts())
        self.components_ = topic_distributions(terms.weights.values)[order]
        self.doc_topic_prior_: Array = priors.doc[order]
        self.topic_word_prior_ = priors.term

    def _fit_batch(self, rows: Rows, term_topic: PaddedMatrix, runner: Runner) -> None:
        """Run CVB0 on one batch, with the decayed counts of the past batches added to the prior."""
        k = check_n_components(len(self.components_), rows, n_copies=5)
        rng = as_generator(self.random_state)
        learn_doc = self.doc_topic_prior is None
        priors = Priors(self._doc_prior(), self.topic_word_prior_, learn_doc, learn_term=False)
        docs = Factor(rows, k, runner)
        terms = Factor(transposed(rows), k, runner)
        n_words = float(docs.lengths.sum())
        decay = self.n_words_ / (self.n_words_ + n_words)
        past_counts = self._term_topic_counts(term_topic)
        past_counts *= np.float32(decay)
        with reporting(self.progress) as report:
            self.n_iter_ += fit_cvb0(docs, terms, priors, BATCH_ITER, 0, rng, report, past_counts=past_counts)

        # From here on, the term-topic factor stands for all batches together.
        terms.counts.values += past_counts
        terms.lengths = terms.counts.row_sums()
        if self.topic_word_prior is None:
            priors.term = learn_term_prior(terms, sample_rows(terms, rng), priors.term)
            self.topic_word_prior_ = priors.term
        terms.reset_weights(priors.term_pseudo_counts())
        topic_sizes = terms.counts.column_sums()
        self.shares_ = topic_sizes / topic_sizes.sum()
        self.components_ = topic_distributions(terms.weights.values)
        # The batch moves the prior in proportion to its words.
        self.doc_topic_prior_ = self.doc_topic_prior_ + (1 - decay) * (priors.doc - self.doc_topic_prior_)
        self.n_words_ += n_words
        self.n_words_kept_ = float(topic_sizes.sum())

    def _term_topic_counts(self, term_topic: PaddedMatrix) -> Floats:
        """Recover the expected counts, terms by topics, from the smoothed probabilities."""
        topic_sizes = self._checked_attribute("shares_", term_topic.n_columns) * self.n_words_kept_
        smoothed_sizes = topic_sizes + self.topic_word_prior_ * term_topic.n_rows
        counts = term_topic.values * smoothed_sizes.astype(np.float32)
        counts -= np.float32(self.topic_word_prior_)
        return np.maximum(counts, 0, out=counts)

    def _doc_prior(self) -> Array:
        return self._checked_attribute("doc_topic_prior_", len(self.components_)).clip(MIN_PRIOR, MAX_PRIOR)

    def _doc_topic(self, rows: Rows, runner: Runner) -> PaddedMatrix:
        return fold_in_cvb0(rows, self._table, self._doc_prior(), runner)

    def _save_fit(self) -> State:
        return super()._save_fit() | {
            "n_iter": self.n_iter_,
            "n_words": float(self.n_words_),
            "n_words_kept": float(self.n_words_kept_),
            "doc_topic_prior": self.doc_topic_prior_,
            "topic_word_prior": self.topic_word_prior_,
        }

    def _restore_fit(self, saved: Field) -> None:
        super()._restore_fit(saved)
        self.n_iter_ = saved["n_iter"].count()
        self.n_words_ = saved["n_words"].number(0)
        self.n_words_kept_ = saved["n_words_kept"].number(0)
        self.doc_topic_prior_ = saved["doc_topic_prior"].array("float64", self.shares_.shape, low=0)
        self.topic_word_prior_ = saved["topic_word_prior"].number(0)


def _check_prior(name: str, value: float | None) -> float | None:
    return None if value is None else check_number(name, value, MIN_PRIOR, MAX_PRIOR)
