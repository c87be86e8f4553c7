"""Latent Dirichlet allocation."""

from typing import Self

import numpy as np

from docclust._base.matrix import transposed
from docclust._base.padded import padded
from docclust._base.parameters import as_generator, check_int, check_number
from docclust._base.progress import Progress, reporting
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Matrix, Seed
from docclust._base.validation import as_terms
from docclust._core.sparse.rows import Rows
from docclust.metrics.fold_in import fold_in
from docclust.topics.admixture import Admixture
from docclust.topics.collapsed import PRIOR_RANGE, Priors, infer, learn_term_prior, sample_rows
from docclust.topics.model import Terms, by_falling_share, check_n_components
from docclust.topics.sides import Side, distributions
from docclust.topics.start import start

# A later batch starts from topics that are already good, so it needs few iterations.
BATCH_ITERATIONS = 9


class LDA(Admixture):
    """Latent Dirichlet allocation, by collapsed variational Bayes (CVB0) with learned priors.

    An iteration takes O(non-zeros x n_components) time. Memory is O((documents + terms) x n_components).
    `fit` numbers the topics by falling size. An empty document gets the prior.

    Parameters
    ----------
    n_components : int, default 10
    doc_topic_prior : float, optional
        The Dirichlet prior of each topic in a document. By default one is learned for each topic.
    topic_word_prior : float, optional
        The Dirichlet prior of each term in a topic. By default it is learned.
    max_iter : int, default 200
    tol : float, default 5e-4
        Stop once an iteration adds less than this to the mean log probability of a word given the others,
        times the lead over a unigram model if that is above 1.
    random_state : int, Generator, RandomState or None, default 0
    n_threads : int, optional
    progress : bool or callable, default False

    Attributes
    ----------
    components_ : float32 array of shape (n_components, n_terms)
        The probability of each term in each topic.
    shares_ : array of shape (n_components,)
        The share of all words that came from each topic.
    doc_topic_prior_ : array of shape (n_components,)
    topic_word_prior_ : float
    n_words_ : float
        The words seen so far.
    n_words_kept_ : float
        What they weigh now, since `partial_fit` fades the earlier ones.
    n_iter_ : int
        Not counting the iterations of the start.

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
        """Learn from one more batch. Topics keep their numbers, and memory does not grow with the batches.

        The first batch is fitted in full. After it, a word weighs in proportion to how late it came, so
        what the early, poor topics made of their batches fades. A batch with no word changes nothing.
        """
        if not self.__sklearn_is_fitted__():
            return self.fit(X, terms=terms)
        table = self._table
        with self._refitting(), Runner(self.n_threads) as runner:
            rows = self._new_counts(X, runner)
            if terms is not None:
                self.terms_ = as_terms(terms, rows.n_columns)
            if len(rows.data):
                self._update(rows, table, runner)
            return self._ready()

    def _fit(self, rows: Rows, runner: Runner) -> None:
        k, rng = check_n_components(self.n_components, rows, 4), as_generator(self.random_state)
        doc_prior = _check_prior("doc_topic_prior", self.doc_topic_prior)
        term_prior = _check_prior("topic_word_prior", self.topic_word_prior)
        max_iter, tol = check_int("max_iter", self.max_iter, 1), check_number("tol", self.tol, 0)
        with reporting(self.progress) as report:
            docs, terms, priors = start(rows, k, rng, runner, report)
            if doc_prior is not None:
                priors.doc, priors.learn_doc = np.full(k, doc_prior), False
            if term_prior is not None:
                priors.term, priors.learn_term = term_prior, False
            self.n_iter_ = infer(docs, terms, priors, max_iter, tol, rng, report)
        self.n_words_ = self.n_words_kept_ = float(docs.lengths.sum())
        order, self.shares_ = by_falling_share(terms.topic_sizes())
        terms.restart(priors.term_line)
        self.components_ = distributions(terms.weights, k)[order]
        self.doc_topic_prior_: Array = priors.doc[order]
        self.topic_word_prior_ = priors.term

    def _update(self, rows: Rows, table: Floats, runner: Runner) -> None:
        k = check_n_components(len(self.components_), rows, 5)
        learn_doc = self.doc_topic_prior is None
        priors = Priors(self._doc_prior(), self.topic_word_prior_, learn_doc, learn_term=False)
        docs, terms = Side(rows, k, runner), Side(transposed(rows), k, runner)
        words = float(docs.lengths.sum())
        fade = self.n_words_ / (self.n_words_ + words)
        sizes = self._fitted("shares_", k) * self.n_words_kept_ + priors.term * rows.n_columns
        earlier = np.maximum(table * padded(sizes) - priors.term_line, 0) * np.float32(fade)
        rng = as_generator(self.random_state)
        with reporting(self.progress) as report:
            self.n_iter_ += infer(docs, terms, priors, BATCH_ITERATIONS, 0, rng, report, earlier=earlier)
        # From here on, the terms stand for all batches together.
        terms.counts += earlier
        terms.lengths = terms.counts.sum(axis=1, dtype=np.float64)
        if self.topic_word_prior is None:
            self.topic_word_prior_ = priors.term = learn_term_prior(
                terms, sample_rows(terms, rng), priors.term
            )
        terms.restart(priors.term_line)
        sizes = terms.topic_sizes()
        self.shares_, self.components_ = sizes / sizes.sum(), distributions(terms.weights, k)
        # The batch has a say in the prior in proportion to its words.
        self.doc_topic_prior_ = self.doc_topic_prior_ + (1 - fade) * (priors.doc - self.doc_topic_prior_)
        self.n_words_, self.n_words_kept_ = self.n_words_ + words, float(sizes.sum())

    def _doc_prior(self) -> Array:
        return self._fitted("doc_topic_prior_", len(self.components_)).clip(*PRIOR_RANGE)

    def _shares(self, rows: Rows, runner: Runner) -> Floats:
        return fold_in(rows, self._table, self._doc_prior(), runner, collapsed=True)


def _check_prior(name: str, value: float | None) -> float | None:
    return None if value is None else check_number(name, value, *PRIOR_RANGE)
