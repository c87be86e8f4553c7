"""Multinomial and complement Naive Bayes, with the transforms of Rennie et al. (2003)."""

import warnings
from collections.abc import Iterator
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse

from docclust._base.estimator import sklearn_exception
from docclust._base.matrix import row_range, squared_norms, to_matrix, with_data
from docclust._base.memory import require_memory
from docclust._base.padded import PaddedMatrix, dense_cluster_sums
from docclust._base.parameters import check_choice, check_flag, check_number
from docclust._base.threads import Runner
from docclust._base.topic_inference import check_word_count
from docclust._base.types import Array, Floats, Matrix
from docclust._base.validation import as_counts, is_ordered
from docclust._base.weights import Weights, as_sample_weight, has_many_copies
from docclust._core.sparse.rows import Rows
from docclust.persistence import Field, State
from docclust.persistence.estimator import restore_sizes
from docclust.persistence.parameters import restore_parameter, save_parameter
from docclust.similarity.assignment import Scorer
from docclust.topics.model import TableEstimator

DEFAULT_ALPHAS = {"multinomial": 0.01, "complement": 0.1}


class NaiveBayes(TableEstimator):
    """A Naive Bayes classifier of term counts.

    By default a count c is read as log(1 + c) and every training document has the same length, so that
    repeated words and long documents do not drown the rest. Terms that training never saw are ignored.
    Time is O((non-zeros + terms) x classes) and memory O(terms x classes). The first class wins a tie, and
    an empty document gets the prior.

    Parameters
    ----------
    kind : {"multinomial", "complement"}, default "multinomial"
        "complement" scores a class by how badly all the other classes explain the document, which helps
        when classes are uneven.
    alpha : float, optional
        The pseudo-count of every term in every class. By default it is 0.01, or 0.1 for "complement".
    priors : "learned", "uniform" or array of shape (n_classes,), optional
        The probabilities of the classes, in the order of `classes_`. By default they are learned, or are
        uniform for "complement".
    damp : bool, default True
        Whether to take logarithms of the counts and to normalise the lengths. False takes the counts as they
        are, as the textbook model does; raise `alpha` to about 0.1 then.
    n_threads : int, optional
        The number of threads. By default, all the processors that this process may use.

    Attributes
    ----------
    classes_ : array of shape (n_classes,)
        The distinct labels, sorted.
    class_count_ : array of shape (n_classes,)
        The number of documents in each class, or the total of their sample weights.
    feature_count_ : float32 array of shape (n_classes, n_terms)
        The total weight of each term in each class.
    n_features_in_ : int
        The number of columns in the fit.
    feature_names_in_ : array of shape (n_terms,)
        The names of the columns. It is set only by a fit on a data frame whose column names are strings.

    Examples
    --------
    >>> model = NaiveBayes().fit([[2, 1, 0], [0, 1, 3]], ["cats", "bonds"])
    >>> model.predict([[1, 0, 0], [0, 1, 1]]).tolist()
    ['cats', 'bonds']
    """

    _input_tags: ClassVar[dict[str, bool]] = {"sparse": True, "positive_only": True}
    _estimator_type = "classifier"
    classes_: Array
    class_count_: Array
    feature_count_: Floats

    def __init__(
        self,
        kind: str = "multinomial",
        *,
        alpha: float | None = None,
        priors: Any = None,
        damp: bool = True,
        n_threads: int | None = None,
    ) -> None:
        self.kind = kind
        self.alpha = alpha
        self.priors = priors
        self.damp = damp
        self.n_threads = n_threads

    def fit(self, X: Matrix, y: Any, sample_weight: Any = None) -> Self:
        """Learn the classes from labelled documents.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            Term counts, sparse or dense.
        y : sequence of n_documents labels
            The class of each document, of any sortable type.
        sample_weight : array of shape (n_documents,), optional
            A document of weight w counts as w copies of it.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(X, y, None, sample_weight, reset=True)

    def partial_fit(self, X: Matrix, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Learn from one more batch of labelled documents.

        The result is that of one `fit` on all the batches, up to rounding.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            Term counts, with the same columns in every batch.
        y : sequence of n_documents labels
            The class of each document, of any sortable type. A batch may bring new classes.
        classes : iterable of labels, optional
            Classes to add, even though no batch has shown them yet.
        sample_weight : array of shape (n_documents,), optional
            A document of weight w counts as w copies of it.

        Returns
        -------
        self
            The fitted estimator.
        """
        return self._fit(X, y, classes, sample_weight, reset=not self.__sklearn_is_fitted__())

    def predict(self, X: Matrix) -> Array:
        """Return each document's likeliest class.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            Term counts, sparse or dense, with the columns of the fit.

        Returns
        -------
        array of shape (n_documents,)
            Values of `classes_`. The first class wins a tie.
        """
        with Runner(self.n_threads) as runner:
            rows, scorer = self._validate_counts(X, runner), self._scorer()
            labels = np.empty(rows.n_rows, np.intp)

            # The logarithms of one block are scored while they are in cache.
            def predict_block(start: int, stop: int) -> None:
                labels[start:stop], _ = scorer.best(self._sublinear_tf(row_range(rows, start, stop)), runner)

            runner.over(rows.indptr, predict_block)
        return self.classes_[labels]

    def predict_proba(self, X: Matrix) -> Floats:
        """Return the posterior probability of each class for each document.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            Term counts, sparse or dense, with the columns of the fit.

        Returns
        -------
        float32 array of shape (n_documents, n_classes)
            The columns are in the order of `classes_`, and rows sum to 1.
        """
        with Runner(self.n_threads) as runner:
            rows = self._sublinear_tf(self._validate_counts(X, runner))
            return self._scorer().posteriors(rows, runner)[0]

    def score(self, X: Matrix, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy of `predict` on labelled documents.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            Term counts, sparse or dense, with the columns of the fit.
        y : sequence of n_documents labels
            The true class of each document.
        sample_weight : array of shape (n_documents,), optional
            A document of weight w counts as w copies of it.

        Returns
        -------
        float
            The share of the documents, or of their weight, that get the right class.
        """
        predicted = self.predict(X)
        if not len(predicted):
            raise ValueError("X has no documents, so there is nothing to score.")
        is_right = predicted == _as_targets(y, len(predicted))
        return float(np.average(is_right, weights=as_sample_weight(sample_weight, len(predicted))))

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        # scikit-learn's test of a good score uses points in a plane, which are not counts.
        tags.classifier_tags = ClassifierTags(poor_score=True)
        tags.target_tags.required = True
        return tags

    def _fit(self, X: Matrix, y: Any, declared_classes: Any, sample_weight: Any, *, reset: bool) -> Self:
        self._alpha()  # refuses bad parameters before any work
        with Runner(self.n_threads) as runner:
            rows = check_word_count(as_counts(X, runner)) if reset else self._validate_counts(X, runner)
        if not rows.n_rows:
            return self
        weights = as_sample_weight(sample_weight, rows.n_rows)
        batch_classes, labels = _unique_classes(_as_targets(y, rows.n_rows))
        classes = batch_classes
        if not reset:
            classes = _union(classes, self.classes_)
        if declared_classes is not None:
            classes = _union(classes, _as_targets(list(declared_classes)))
        if len(classes) > len(batch_classes):
            labels = np.searchsorted(classes, batch_classes)[labels]

        feature_count = self._class_sums(self._sublinear_tf(rows), labels, len(classes), weights)
        class_count = np.bincount(labels, weights, len(classes))
        if not reset:
            known = np.searchsorted(classes, self.classes_)
            feature_count[known] += self._counts()
            class_count = class_count.astype(np.result_type(class_count, self.class_count_))
            class_count[known] += self.class_count_
        self._log_priors(class_count)  # refuses priors that do not suit these classes
        with self._refitting():
            self.classes_, self.class_count_, self.feature_count_ = classes, class_count, feature_count
            self.n_features_in_ = rows.n_columns
            return self._finish_fit()

    def _class_sums(self, rows: Rows, labels: Array, n_classes: int, weights: Weights) -> Floats:
        """Return the weighted sum of each class's rows, which with `damp` are scaled to length 1 first."""
        with Runner(1) as runner:
            # In single precision the rounding errors of copies would add up, where others' cancel.
            if weights is None and not has_many_copies(rows, runner):
                return dense_cluster_sums(rows, labels, n_classes, unit=self.damp)
        require_memory(
            4 * n_classes * rows.n_columns, f"A table of {n_classes:,} classes", "Keep fewer terms."
        )
        factors = np.ones(rows.n_rows) if weights is None else weights
        if self.damp:
            factors = factors / np.sqrt(np.maximum(squared_norms(rows), 1e-100))
        members = scipy.sparse.csr_array(
            (factors, (labels, np.arange(rows.n_rows))), (n_classes, rows.n_rows)
        )
        return (members @ to_matrix(rows)).astype(np.float32).toarray()

    def _scorer(self) -> Scorer:
        """Return the scorer of joint log likelihoods."""
        return Scorer.affine(self._table, 1, self._log_priors(self.class_count_))

    def _make_table(self) -> PaddedMatrix:
        """Return the log probability of each term in each class, or minus that in the class's complement."""
        table = PaddedMatrix.from_array(self._counts().T)
        alpha, is_complement = self._alpha(), self.kind == "complement"
        # BLAS sums a matrix with short rows much faster than `sum` does.
        term_totals = table.values @ np.ones(table.n_columns, np.float32)
        class_totals = (np.ones(table.n_rows, np.float32) @ table.values).astype(np.float64)
        if is_complement:
            class_totals = class_totals.sum() - class_totals
        n_seen_terms = max(int(np.count_nonzero(term_totals)), 1)

        def counts_to_logs(terms: slice, weights: Floats, normalizers: Floats) -> None:
            if is_complement:
                np.maximum(term_totals[terms, None] - weights, 0, out=weights)
            weights += alpha
            weights *= normalizers
            np.log(weights, out=weights)
            if is_complement:
                np.negative(weights, out=weights)
            weights[term_totals[terms] == 0] = 0  # a term that training never saw is ignored

        with Runner(self.n_threads) as runner:
            table.apply_elementwise(counts_to_logs, 1 / (class_totals + alpha * n_seen_terms), runner)
        return table

    def _counts(self) -> Array:
        return self._checked_attribute("feature_count_", len(self.classes_), self.n_features_in_)

    def _sublinear_tf(self, rows: Rows) -> Rows:
        return with_data(rows, np.log1p(rows.data)) if check_flag("damp", self.damp) else rows

    def _alpha(self) -> float:
        default = DEFAULT_ALPHAS[check_choice("kind", self.kind, DEFAULT_ALPHAS)]
        return default if self.alpha is None else check_number("alpha", self.alpha, 1e-10, 1e10)

    def _log_priors(self, sizes: Array) -> Array:
        priors = self.priors
        if priors is None:
            priors = "uniform" if self.kind == "complement" else "learned"
        if isinstance(priors, str):
            learned = check_choice("priors", priors, ("learned", "uniform")) == "learned"
            priors = sizes if learned else np.sign(sizes)
        if not is_ordered(priors):
            raise TypeError(
                f"priors must list probabilities in the order of the sorted classes; got {priors!r}."
            )
        priors = np.asarray(priors, np.float64)
        if priors.shape != sizes.shape or not (priors.min() >= 0 and 0 < priors.sum() < np.inf):
            raise ValueError(
                f"priors must hold a probability for each of the {len(sizes)} classes; got {self.priors!r}. "
                "With partial_fit, list every class in classes=."
            )
        with np.errstate(divide="ignore"):  # a class with prior 0 is never chosen
            return np.log(priors / priors.sum())

    def _save_fit(self) -> State:
        return {
            "n_features_in": self.n_features_in_,
            "classes": save_parameter("classes_", self.classes_),
            "class_count": self.class_count_,
            "feature_count": self.feature_count_,
        }

    def _restore_fit(self, saved: Field) -> None:
        self.n_features_in_ = saved["n_features_in"].size(1)
        classes = restore_parameter(saved["classes"])
        saved.require(
            isinstance(classes, np.ndarray) and classes.ndim == 1 and len(classes), "has no list of classes"
        )
        self.classes_ = classes
        self.class_count_ = restore_sizes(saved["class_count"], len(classes))
        self.feature_count_ = saved["feature_count"].array(
            "float32", (len(classes), self.n_features_in_), low=0
        )


def _as_targets(y: Any, n_documents: int | None = None) -> Array:
    if y is None:
        raise ValueError("NaiveBayes requires y to be passed, but the target y is None.")
    y = list(y) if isinstance(y, Iterator) else y
    # NumPy would spread tuples over columns, and turn numbers among strings into strings.
    types = {type(label) for label in y} if isinstance(y, list | tuple) else set()
    mixes_strings = str in types and not all(issubclass(kind, str) for kind in types)
    labels = np.fromiter(y, object) if tuple in types or mixes_strings else np.asarray(y)
    if labels.ndim == 2 and labels.shape[1] == 1:
        category = sklearn_exception("DataConversionWarning", UserWarning)
        warnings.warn("A column-vector y was passed when a 1d array was expected.", category, stacklevel=5)
        labels = labels.ravel()
    if labels.ndim != 1 or n_documents not in (None, len(labels)):
        each = "class" if n_documents is None else f"of {n_documents} documents"
        raise ValueError(f"There must be one label for each {each}; got shape {labels.shape}.")
    if labels.dtype.kind == "f" and not (np.isfinite(labels).all() and (labels == labels.round()).all()):
        raise ValueError("Unknown label type: y holds continuous values, NaN or infinity, and not classes.")
    return labels


def _unique_classes(labels: Array) -> tuple[Array, Array]:
    try:
        classes, inverse = np.unique(labels, return_inverse=True)
        # NaN, NaT and sets sort without an error, but in no order.
        if not ((classes == classes).all() and (classes[:-1] < classes[1:]).all()):
            raise TypeError("some are neither equal nor in order")
    except TypeError as error:
        raise TypeError(f"The labels must be of one sortable type, with none missing: {error}.") from None
    return classes, inverse


def _union(first: Array, second: Array) -> Array:
    # NumPy would turn numbers beside strings into strings.
    is_mixed = (first.dtype.kind == "U") != (second.dtype.kind == "U")
    return _unique_classes(np.concatenate([first, second], dtype=object if is_mixed else None))[0]
