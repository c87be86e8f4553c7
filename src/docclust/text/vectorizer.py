"""Text to weights in one step."""

import copy
from collections.abc import Iterable, Mapping

import numpy as np

from docclust._base.progress import Progress, Report, silent
from docclust._base.threads import Runner
from docclust._base.types import Array, Matrix
from docclust._core.sparse.rows import Rows
from docclust.persistence import Field, State
from docclust.text.analyzer import Clean, Stemmer, Tokenizer
from docclust.text.counter import TermCounter
from docclust.text.documents import AnyBatch, Documents
from docclust.text.stop_words import StopWords
from docclust.text.tally import Counted
from docclust.text.weighter import TermWeighter


class Vectorizer(TermCounter):
    """Turn texts into weighted terms: `TermCounter` followed by `TermWeighter`.

    Parameters
    ----------
    stop_words : str, iterable of str or None
        A language's name, or the words to leave out.
    ngram_range : (int, int)
        The fewest and the most words in a term. N-grams skip over stop words.
    min_df, max_df : int or float
        Keep terms that are in at least, and at most, this many documents; a float is a share of them.
    max_features : int, optional
        Keep only this many terms, the most frequent; ties go to the first in alphabetical order.
    vocabulary : iterable of str or mapping, optional
        The columns, instead of learning them.
    n_features : int, optional
        Hash terms into this many columns (MurmurHash3, as scikit-learn does), instead of learning them.
    stemmer : str or callable, optional
        A Snowball language, ``"prefix"`` for a word's first six letters, or a function
        from a word to its stem.
    tokenizer : callable, optional
        A function from a text to its tokens, which are used as they come.
    scheme : {"tfidf", "bm25", "language-model"}
        How counts are weighed. `TermWeighter` gives the formulas.
    tf : {"log", "raw", "sqrt", "binary"}
        For ``tfidf``: the function of a term's count.
    idf_power : float
        The power to which the IDF is raised; 0 leaves it out.
    norm : {"l2", "l1", None}
        The norm in which each row is scaled to 1; None leaves it unscaled.
    k1, b : float
        For ``bm25``: how slowly a count saturates, and how far a document's length is allowed for.
    mu : float, optional
        For ``language-model``: the Dirichlet prior, by default the mean length.
    n_threads : int, optional
        The number of threads. By default, all the processors that this process may use.
    progress : bool or callable
        True shows a progress bar. A callable is called with (stage, done, total).

    Attributes
    ----------
    vocabulary_ : dict
        Term to column. Learned terms are in code-point order; `partial_fit` appends.
    n_documents_ : int
        How many documents it has learned from.
    idf_ : ndarray of shape (n_terms,)
        The inverse document frequency of each term.

    Examples
    --------
    >>> Vectorizer().fit_transform(["cat purr", "cat"]).toarray().round(2)
    array([[0.58, 0.81],
           [1.  , 0.  ]], dtype=float32)
    """

    def __init__(
        self,
        stop_words: StopWords = "english",
        *,
        ngram_range: tuple[int, int] = (1, 1),
        min_df: float = 1,
        max_df: float = 1.0,
        max_features: int | None = None,
        vocabulary: Iterable[str] | Mapping[str, int] | None = None,
        n_features: int | None = None,
        stemmer: Stemmer | None = None,
        tokenizer: Tokenizer | None = None,
        scheme: str = "tfidf",
        tf: str = "log",
        idf_power: float = 1,
        norm: str | None = "l2",
        k1: float = 1.2,
        b: float = 0.75,
        mu: float | None = None,
        n_threads: int | None = None,
        progress: Progress = False,
    ) -> None:
        super().__init__(
            stop_words,
            ngram_range=ngram_range,
            min_df=min_df,
            max_df=max_df,
            max_features=max_features,
            vocabulary=vocabulary,
            n_features=n_features,
            stemmer=stemmer,
            tokenizer=tokenizer,
            n_threads=n_threads,
            progress=progress,
        )
        self.scheme = scheme
        self.tf = tf
        self.idf_power = idf_power
        self.norm = norm
        self.k1 = k1
        self.b = b
        self.mu = mu

    def transform(self, documents: Documents) -> Matrix:
        """Count and weigh the terms. The weights need a fit, even if the columns do not.

        Parameters
        ----------
        documents : iterable of str, or of lists of str
            Texts or ready tokens. A missing one gives an empty row.

        Returns
        -------
        float32 csr_array of shape (n_documents, n_terms)
            The weights.
        """
        self._check_fitted()
        return super().transform(documents)

    @property
    def idf_(self) -> Array:
        """The inverse document frequency of each term."""
        self._check_fitted()
        return self._weighter.idf_

    def _start(self) -> None:
        weighter = TermWeighter(**{name: getattr(self, name) for name in TermWeighter._defaults()})
        weighter._check_parameters()
        super()._start()
        self._weighter, self._late = weighter, np.zeros(0, np.int64)

    def _admitted_late(self, frequencies: Array) -> None:
        self._late = frequencies

    def _learn(
        self,
        batches: Iterable[AnyBatch],
        runner: Runner,
        report: Report = silent,
        clean: Clean = None,
        *,
        resume: bool = False,
    ) -> Counted:
        counted = super()._learn(batches, runner, report, clean, resume=resume)
        counts = counted.counts
        self._weighter = copy.copy(self._weighter)._learn(counts, runner, resume=resume)
        self._weighter.document_frequencies_[counts.n_columns - len(self._late) :] += self._late
        return counted

    def _finish(self, counts: Rows, runner: Runner) -> Rows:
        return self._weighter._weigh(counts, runner, in_place=True)

    def _save_fit(self) -> State:
        return super()._save_fit() | {"weighter": self._weighter.to_state()}

    def _restore_fit(self, saved: Field) -> None:
        super()._restore_fit(saved)
        self._weighter, self._late = TermWeighter.from_state(saved["weighter"]), np.zeros(0, np.int64)
        saved.require(self._weighter.n_features_in_ == self._n_columns, "has weights for other columns")
