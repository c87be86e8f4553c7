"""Counts to weights."""

from typing import Any, ClassVar, Self

import numpy as np

from docclust._base.matrix import document_frequencies, row_nnz, to_matrix, with_data
from docclust._base.parameters import check_choice, check_number
from docclust._base.sums import column_sums
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Matrix
from docclust._base.validation import as_counts
from docclust._core.sparse.rows import Rows
from docclust._core.text.weighting import CURVES, weigh
from docclust.persistence import Field, PersistentEstimator, State

_NORMS = (None, "l1", "l2")


class TermWeighter(PersistentEstimator):
    """Weigh a matrix of term counts, in time linear in its entries.

    Below, c is a count, n the number of non-empty documents, and df the number that hold the term.

    Parameters
    ----------
    scheme : {"tfidf", "bm25", "language-model"}
        ``tfidf``: tf(c) * idf ** idf_power, with idf = 1 + ln((1 + n) / (1 + df)).
        ``bm25``: c * (k1 + 1) / (c + k1 * (1 - b + b * length / mean length)) * idf ** idf_power, with
        idf = ln(1 + (n - df + 0.5) / (df + 0.5)).
        ``language-model``: ln(1 + c / (mu * p)), where p is the term's share of the collection; this is the
        part of a Dirichlet-smoothed log likelihood that depends on the term.
    tf : {"log", "raw", "sqrt", "binary"}
        For ``tfidf``. ``log`` is 1 + ln(c), and c itself below 1.
    idf_power : float
        The power to which the IDF is raised; 0 leaves it out.
    norm : {"l2", "l1", None}
        The norm in which each row is scaled to 1; None leaves it unscaled.
    k1, b : float
        For ``bm25``: how slowly a count saturates, and how far a document's length is allowed for.
    mu : float, optional
        For ``language-model``; the mean length by default.
    n_threads : int, optional
        The number of threads. By default, all the processors that this process may use.

    Attributes
    ----------
    idf_ : ndarray of shape (n_terms,)
        The inverse document frequency of each term.
    document_frequencies_ : ndarray of shape (n_terms,)
        How many documents hold each term.
    n_documents_ : int
        The number of documents. Empty ones are not counted, and stay empty.
    n_features_in_ : int
        The number of columns in the fit.
    feature_names_in_ : ndarray of shape (n_terms,)
        The names of those columns, if they had any.

    Examples
    --------
    >>> TermWeighter().fit_transform([[1, 1], [1, 0]]).toarray().round(2)
    array([[0.58, 0.81],
           [1.  , 0.  ]], dtype=float32)
    """

    _input_tags: ClassVar[dict[str, bool]] = {"sparse": True, "positive_only": True}

    def __init__(
        self,
        scheme: str = "tfidf",
        *,
        tf: str = "log",
        idf_power: float = 1,
        norm: str | None = "l2",
        k1: float = 1.2,
        b: float = 0.75,
        mu: float | None = None,
        n_threads: int | None = None,
    ) -> None:
        self.scheme = scheme
        self.tf = tf
        self.idf_power = idf_power
        self.norm = norm
        self.k1 = k1
        self.b = b
        self.mu = mu
        self.n_threads = n_threads

    def fit(self, X: Matrix, y: object = None) -> Self:
        """Learn the collection's statistics from counts.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_documents, n_terms)
            Term counts, which are not negative.
        y : ignored
            It is there for scikit-learn's pipelines.

        Returns
        -------
        TermWeighter
            This weighter, fitted.
        """
        with Runner(self.n_threads) as runner:
            self._learn(as_counts(X, runner), runner)
        return self

    def partial_fit(self, X: Matrix, y: object = None) -> Self:
        """Learn from one more batch. It may have gained columns, as `TermCounter.partial_fit` adds them.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_documents, n_terms)
            Term counts, which are not negative.
        y : ignored
            It is there for scikit-learn's pipelines.

        Returns
        -------
        TermWeighter
            This weighter, fitted.
        """
        with Runner(self.n_threads) as runner:
            counts = as_counts(X, runner)
            if self.__sklearn_is_fitted__() and counts.n_columns < self.n_features_in_:
                self._check_width(counts)
            self._learn(counts, runner, resume=True)
        return self

    def transform(self, X: Matrix) -> Matrix:
        """Weigh counts by the statistics that were learned.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_documents, n_terms)
            Term counts, which are not negative.

        Returns
        -------
        float32 csr_array of shape (n_documents, n_terms)
            The weights.
        """
        self._check_fitted()
        with Runner(self.n_threads) as runner:
            return _own_matrix(self._weigh(self._check_width(as_counts(X, runner, allow_empty=True)), runner))

    def fit_transform(self, X: Matrix, y: object = None) -> Matrix:
        """Learn the collection's statistics, and weigh its counts by them.

        Parameters
        ----------
        X : array or sparse matrix of shape (n_documents, n_terms)
            Term counts, which are not negative.
        y : ignored
            It is there for scikit-learn's pipelines.

        Returns
        -------
        float32 csr_array of shape (n_documents, n_terms)
            The weights.
        """
        with Runner(self.n_threads) as runner:
            counts = as_counts(X, runner)
            return _own_matrix(self._learn(counts, runner)._weigh(counts, runner))

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """Return the names of the columns, which are those of the input.

        Parameters
        ----------
        input_features : array of str, optional
            The names of the input's columns.

        Returns
        -------
        ndarray of shape (n_terms,)
            The names, as objects.
        """
        return self._input_names(input_features)

    @property
    def idf_(self) -> Array:
        """The inverse document frequency of each term."""
        self._check_fitted()
        n, frequencies = self.n_documents_, self.document_frequencies_
        if self.scheme == "bm25":
            return np.log1p(np.maximum(n - frequencies + 0.5, 0.5) / (frequencies + 0.5))
        return smoothed_idf(frequencies, n)

    def _check_parameters(self) -> None:
        check_choice("scheme", self.scheme, ("tfidf", "bm25", "language-model"))
        check_choice("tf", self.tf, CURVES[:4])
        check_choice("norm", self.norm, _NORMS)
        check_number("idf_power", self.idf_power, 0, 10)
        check_number("k1", self.k1, 0, 1e6)
        check_number("b", self.b, 0, 1)
        if self.mu is not None:
            check_number("mu", self.mu, 1e-6, 1e12)

    def _learn(
        self, counts: Rows, runner: Runner, frequencies: Array | None = None, *, resume: bool = False
    ) -> Self:
        """`frequencies` are the counts' document frequencies, if the caller has them."""
        self._check_parameters()
        frequencies = document_frequencies(counts, runner) if frequencies is None else frequencies
        n_documents = int(np.count_nonzero(row_nnz(counts)))
        # Only what the scheme reads is added up.
        totals = np.zeros(0)
        if self.scheme != "tfidf":
            totals = column_sums(counts)
        if resume and self.__sklearn_is_fitted__():
            if (len(totals) > 0) != (len(self._totals) > 0) and self.n_features_in_:
                raise ValueError(f"scheme was changed to {self.scheme!r} after the fit; fit again.")
            frequencies[: self.n_features_in_] += self.document_frequencies_
            totals[: len(self._totals)] += self._totals
            n_documents += self.n_documents_
        self.document_frequencies_: Array = frequencies
        self.n_documents_: int = n_documents
        self._totals: Array = totals
        self.n_features_in_ = counts.n_columns
        self._derived = {}
        return self

    def _factors(self) -> tuple[Floats, float]:
        """Each term's factor, and the mean length."""
        if self.scheme != "tfidf" and len(self._totals) != self.n_features_in_:
            raise ValueError(f"scheme was changed to {self.scheme!r} after the fit; fit again.")
        total = float(self._totals.sum()) or 1.0
        mean_length = total / max(self.n_documents_, 1)
        if self.scheme == "language-model":
            # A term that the fit never met counts as if met once.
            factors = total / ((self.mu or mean_length) * np.where(self._totals > 0, self._totals, 1))
        else:
            factors = self.idf_**self.idf_power
        return factors.astype(np.float32), mean_length

    def _weigh(self, counts: Rows, runner: Runner, *, in_place: bool = False) -> Rows:
        self._check_parameters()
        factors, mean_length = self._cached(
            f"factors {self.scheme} {self.idf_power} {self.mu}", self._factors
        )
        if len(factors) != counts.n_columns:
            raise ValueError(f"The weights are for {len(factors)} terms, but there are {counts.n_columns}.")
        curve = CURVES.index(self.tf if self.scheme == "tfidf" else self.scheme)
        norm = _NORMS.index(self.norm)
        weights = counts.data if in_place else np.empty_like(counts.data)
        runner.over(
            counts.indptr,
            lambda start, stop: weigh(
                counts, factors, curve, self.k1, self.b, mean_length, norm, start, stop, weights
            ),
        )
        return with_data(counts, weights)

    def _save_fit(self) -> State:
        return {
            "n_features_in": self.n_features_in_,
            "n_documents": self.n_documents_,
            "document_frequencies": self.document_frequencies_,
            "totals": self._totals,
        }

    def _restore_fit(self, saved: Field) -> None:
        self.n_features_in_ = saved["n_features_in"].size()
        self.n_documents_ = saved["n_documents"].count()
        self.document_frequencies_ = saved["document_frequencies"].counts(self.n_features_in_)
        self._totals = saved["totals"].array("float64", low=0)
        saved.require(len(self._totals) in (0, self.n_features_in_), "must have a total per term, or none")


def fit_weighter(
    weighter: TermWeighter, counts: Rows, runner: Runner, frequencies: Array | None = None
) -> TermWeighter:
    """`fit` on validated counts. `frequencies` are their document frequencies, if the caller has them."""
    return weighter._learn(counts, runner, frequencies)


def apply_weighter(weighter: TermWeighter, counts: Rows, runner: Runner) -> Rows:
    """`transform` on validated counts."""
    return weighter._weigh(counts, runner)


def weighted(weighter: TermWeighter, counts: Rows, runner: Runner) -> Rows:
    """`fit_transform` on validated counts."""
    return weighter._learn(counts, runner)._weigh(counts, runner)


def smoothed_idf(frequencies: Array, n_documents: int) -> Array:
    """The inverse document frequency, as if one more document held every term."""
    return 1 + np.log(np.maximum((1 + n_documents) / (1 + frequencies), 1))


def _own_matrix(weights: Rows) -> Matrix:
    """The indices are the input's until copied, and the user may go on to change either matrix."""
    return to_matrix(Rows(weights.data, weights.indices.copy(), weights.indptr.copy(), weights.n_columns))
