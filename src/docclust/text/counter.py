"""Text to counts."""

import copy
from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np

from docclust._base.estimator import numbered_names
from docclust._base.matrix import to_matrix
from docclust._base.parameters import check_int, check_number
from docclust._base.progress import Progress, Report, reporting, silent
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Matrix
from docclust._base.validation import MAX_IDS, as_rows
from docclust._core.sparse.rows import Rows
from docclust._core.text.strings import Strings, in_order, murmur3, pack
from docclust.persistence import Field, PersistentEstimator, State
from docclust.text.analyzer import Analyzer, Clean, Stemmer, Tokenizer
from docclust.text.documents import AnyBatch, Documents, batches
from docclust.text.stop_words import StopWords
from docclust.text.tally import Counted, Tally
from docclust.text.vocabulary import Vocabulary, concatenate


class TermCounter(PersistentEstimator):
    """Count the terms of each document.

    A word is a run of two or more letters or digits in any script, compared without letter case and in
    Unicode's compatibility form. Spellings that a script treats as one word, such as Arabic with and without
    vowel signs, are one term. Scripts without spaces give overlapping pairs of characters. Documents are
    any iterable or column of texts, or of lists of ready tokens; a missing one gives an empty row. Time is
    linear in the text, and memory in the result.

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

    Examples
    --------
    >>> counter = TermCounter()
    >>> counter.fit_transform(["The cat, the CAT!", "a café"]).toarray()
    array([[0., 2.],
           [1., 0.]], dtype=float32)
    >>> list(counter.get_feature_names_out())
    ['café', 'cat']
    """

    _input_tags: ClassVar[dict[str, bool]] = {"string": True, "two_d_array": False}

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
        n_threads: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.stop_words = stop_words
        self.ngram_range = ngram_range
        self.min_df = min_df
        self.max_df = max_df
        self.max_features = max_features
        self.vocabulary = vocabulary
        self.n_features = n_features
        self.stemmer = stemmer
        self.tokenizer = tokenizer
        self.n_threads = n_threads
        self.progress = progress

    def fit(self, documents: Documents, y: object = None) -> Self:
        """Learn the terms.

        Parameters
        ----------
        documents : iterable of str, or of lists of str
            Texts or ready tokens. A missing one gives an empty row.
        y : ignored
            It is there for scikit-learn's pipelines.

        Returns
        -------
        TermCounter
            This counter, fitted.
        """
        self.fit_transform(documents)
        return self

    def fit_transform(self, documents: Documents, y: object = None) -> Matrix:
        """Learn the terms, and count them in the same pass.

        Parameters
        ----------
        documents : iterable of str, or of lists of str
            Texts or ready tokens. A missing one gives an empty row.
        y : ignored
            It is there for scikit-learn's pipelines.

        Returns
        -------
        float32 csr_array of shape (n_documents, n_terms)
            The counts. A `Vectorizer` gives their weights.
        """
        with self._refitting(), Runner(self.n_threads) as runner, reporting(self.progress) as report:
            counts = self._learn(batches(documents), runner, report).counts
            if counts.n_rows == 0:
                raise ValueError("There are no documents.")
            if counts.n_columns == 0:
                raise ValueError(
                    f"No term is left in the {counts.n_rows} documents: they are empty, hold only stop "
                    f"words, or have no term between min_df={self.min_df} and max_df={self.max_df}."
                )
            return to_matrix(self._finish(counts, runner))

    def partial_fit(self, documents: Documents, y: object = None) -> Self:
        """Learn from one more batch.

        Columns never move or go. A term is appended once all the batches together meet `min_df`, `max_df`
        and `max_features`. `fit` keeps no record of the terms that it leaves out, so those start from 0.

        Parameters
        ----------
        documents : iterable of str, or of lists of str
            Texts or ready tokens. A missing one gives an empty row.
        y : ignored
            It is there for scikit-learn's pipelines.

        Returns
        -------
        TermCounter
            This counter, fitted.
        """
        with self._refitting(), Runner(self.n_threads) as runner, reporting(self.progress) as report:
            self._learn(batches(documents), runner, report, resume=True)
        return self

    def transform(self, documents: Documents) -> Matrix:
        """Count the terms that have a column, and leave out the others.

        Parameters
        ----------
        documents : iterable of str, or of lists of str
            Texts or ready tokens. A missing one gives an empty row.

        Returns
        -------
        float32 csr_array of shape (n_documents, n_terms)
            The counts.
        """
        counter = self._with_columns()
        with Runner(self.n_threads) as runner, reporting(self.progress) as report:
            counts = counter._count(batches(documents), runner, report).counts
            return to_matrix(counter._finish(counts, runner))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the term of each column.

        Parameters
        ----------
        input_features : ignored
            It is there for scikit-learn's pipelines.

        Returns
        -------
        ndarray of shape (n_terms,)
            The terms, as objects. Hashed columns are named by number.
        """
        counter = self._with_columns()
        if counter._n_hashed:
            return numbered_names("hash", counter._n_hashed)
        return np.array(counter._vocabulary.terms.tolist(), dtype=object)

    @property
    def vocabulary_(self) -> dict[str, int]:
        """The column of each term."""
        self._check_fitted()
        return self._cached(
            "columns", lambda: {term: column for column, term in enumerate(self.get_feature_names_out())}
        )

    def _with_columns(self) -> Self:
        """This counter if it is fitted; else a ready copy, if the parameters alone fix the columns."""
        if self.__sklearn_is_fitted__() or (self.vocabulary is None and self.n_features is None):
            self._check_fitted()
            return self
        counter = copy.copy(self)
        counter._start()
        return counter

    def _finish(self, counts: Rows, runner: Runner) -> Rows:
        """The last step, which may reuse the counts' memory."""
        return counts

    def _analyzer(self, clean: Clean = None) -> Analyzer:
        return Analyzer(
            self.stop_words,
            self.ngram_range,
            self.stemmer,
            self.tokenizer,
            clean,
            self._vocabulary.script_rules,
        )

    def _start(self) -> None:
        """Forget what was learned."""
        if self.n_features is not None and self.vocabulary is not None:
            raise ValueError("vocabulary and n_features each fix the columns; pass only one.")
        if self.n_features is not None and (self.min_df, self.max_df, self.max_features) != (1, 1, None):
            raise ValueError(
                "min_df, max_df and max_features choose among terms, which n_features does not keep."
            )
        self._n_hashed = (
            0 if self.n_features is None else check_int("n_features", self.n_features, 1, MAX_IDS)
        )
        self._vocabulary = (
            Vocabulary(pack([])) if self.vocabulary is None else Vocabulary.given(self.vocabulary)
        )
        # Terms that partial_fit has met but not admitted, and how many documents hold each.
        self._pending_terms, self._pending_frequencies = pack([]), np.zeros(0, np.int64)
        self.n_documents_ = 0

    def _count(
        self, batches: Iterable[AnyBatch], runner: Runner, report: Report = silent, clean: Clean = None
    ) -> Counted:
        tally = Tally(self._analyzer(clean), batches, runner, report)
        if self._n_hashed:
            counted = tally.matrix(self._hashed_columns, self._n_hashed)
        else:
            counted = tally.matrix(self._vocabulary.columns_of, len(self._vocabulary))
        if self._n_hashed or self._vocabulary.folding:  # two terms can share a column
            return counted._replace(counts=as_rows(to_matrix(counted.counts), runner, allow_empty=True))
        return counted

    def _hashed_columns(self, terms: Strings) -> Labels:
        return (np.abs(murmur3(terms).view(np.int32).astype(np.int64)) % self._n_hashed).astype(np.int32)

    def _learn(
        self,
        batches: Iterable[AnyBatch],
        runner: Runner,
        report: Report = silent,
        clean: Clean = None,
        *,
        resume: bool = False,
    ) -> Counted:
        """Admit new terms, and return the documents' counts."""
        self._limits(0)  # refuses bad limits before any text is read
        if not (resume and self.__sklearn_is_fitted__()):
            self._start()
        if self.vocabulary is not None or self._n_hashed:
            counted = self._count(batches, runner, report, clean)
            self.n_documents_ += counted.counts.n_rows
            return counted
        tally = Tally(self._analyzer(clean), batches, runner, report)
        self.n_documents_ += tally.n_documents
        terms, frequencies = tally.merge()
        columns = np.full(len(terms), -1, np.int32)
        present = frequencies > 0
        if resume:
            columns = self._vocabulary.columns_of(terms)
            pending = Vocabulary(self._pending_terms).columns_of(terms)
            earlier = np.append(self._pending_frequencies, [0])[pending]
            frequencies = frequencies + earlier
        fewest, most, most_terms = self._limits(self.n_documents_)
        admitted = in_order(
            terms, np.flatnonzero(present & (columns < 0) & (frequencies >= fewest) & (frequencies <= most))
        )
        if len(admitted) > (room := max(most_terms - len(self._vocabulary), 0)):
            commonest_first = np.argsort(-tally.totals(len(terms))[admitted], kind="stable")
            admitted = admitted[np.sort(commonest_first[:room])]
        columns[admitted] = len(self._vocabulary) + np.arange(len(admitted))
        self._vocabulary = self._vocabulary.extended(terms.take(admitted))
        if resume:
            absent = np.setdiff1d(np.arange(len(self._pending_terms)), pending[present])
            refused = in_order(terms, np.flatnonzero(present & (columns < 0)))
            self._pending_terms = concatenate(self._pending_terms.take(absent), terms.take(refused))
            self._pending_frequencies = np.append(self._pending_frequencies[absent], frequencies[refused])
            self._admitted_late(earlier[admitted])
        return tally.matrix_of_merged(columns, len(self._vocabulary))

    def _admitted_late(self, frequencies: Array) -> None:
        """Told how many documents of earlier batches held each of the terms just appended."""

    def _limits(self, n_documents: int) -> tuple[float, float, int]:
        """Return the fewest and the most documents that a term may be in, and the most terms."""
        fewest, most = (
            check_int(name, value, 0)
            if isinstance(value, Integral)
            else check_number(name, value, 0, 1) * n_documents
            for name, value in (("min_df", self.min_df), ("max_df", self.max_df))
        )
        if (
            isinstance(self.min_df, Integral) == isinstance(self.max_df, Integral)
            and self.max_df < self.min_df
        ):
            raise ValueError(
                f"max_df={self.max_df} is below min_df={self.min_df}, so no term can be kept. "
                "A whole number counts documents, and a float is a share of them."
            )
        most_terms = MAX_IDS if self.max_features is None else check_int("max_features", self.max_features, 1)
        return fewest, most, most_terms

    @property
    def _n_columns(self) -> int:
        return self._n_hashed or len(self._vocabulary)

    def _save_fit(self) -> State:
        return {
            "n_documents": self.n_documents_,
            "n_hashed": self._n_hashed,
            "vocabulary": {
                "terms": self._vocabulary.terms,
                "folding": self._vocabulary.folding,
                "script_rules": self._vocabulary.script_rules,
            },
            "pending_terms": self._pending_terms,
            "pending_frequencies": self._pending_frequencies,
        }

    def _restore_fit(self, saved: Field) -> None:
        self.n_documents_ = saved["n_documents"].count()
        self._n_hashed = saved["n_hashed"].size()
        vocabulary = saved["vocabulary"]
        self._vocabulary = Vocabulary(
            vocabulary["terms"].strings(), vocabulary["folding"].flag(), vocabulary["script_rules"].flag()
        )
        saved.require(
            not (self._n_hashed and len(self._vocabulary)), "has both hashed columns and a vocabulary"
        )
        self._pending_terms = saved["pending_terms"].strings()
        self._pending_frequencies = saved["pending_frequencies"].counts(len(self._pending_terms))
