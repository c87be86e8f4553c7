"""The base classes of the topic models: validation, top terms and the printed table."""

from collections.abc import Iterable
from typing import Any, ClassVar, Self

import numpy as np

from docclust._base.estimator import numbered_names
from docclust._base.memory import require_memory
from docclust._base.padded import PaddedMatrix
from docclust._base.parameters import check_int
from docclust._base.threads import Runner
from docclust._base.topic_inference import check_word_count, term_topic_matrix
from docclust._base.types import Array, Floats, Matrix
from docclust._base.validation import as_counts, as_terms
from docclust._core.sparse.rows import Rows
from docclust._core.text.strings import pack
from docclust.labeling.names import name_topics
from docclust.metrics.topic_quality import perplexity, top_columns
from docclust.persistence import Field, PersistentEstimator, State
from docclust.views.table import format_table

Terms = Iterable[str] | None


class TableEstimator(PersistentEstimator):
    """An estimator that predicts from `_table`, a terms-by-components matrix derived from its fit."""

    n_threads: int | None

    def __setattr__(self, name: str, value: object) -> None:
        if name.endswith("_"):  # a fitted array has changed, perhaps by the user's hand
            self._derived = {}
        super().__setattr__(name, value)

    @property
    def _table(self) -> PaddedMatrix:
        return self._cached("table", self._make_table)

    def _make_table(self) -> PaddedMatrix:
        raise NotImplementedError

    def _finish_fit(self) -> Self:
        """End a fit. The table is made now, since scikit-learn expects `predict` to change nothing."""
        self._table  # noqa: B018
        return self

    def _checked_attribute(self, name: str, *shape: int) -> Array:
        """Return a fitted array once it is known to be safe for a kernel; it may have been edited."""
        array = np.asarray(getattr(self, name))
        if array.shape != shape or not array.size or not np.isfinite(array).all():
            raise ValueError(
                f"This {type(self).__name__} is damaged: {name} must hold finite numbers in shape {shape}; "
                f"got shape {array.shape}. Fit it again."
            )
        return array

    def _validate_counts(self, X: Matrix, runner: Runner) -> Rows:
        self._check_fitted()
        return check_word_count(self._check_width(as_counts(X, runner, allow_empty=True)))


class Decomposition(TableEstimator):
    """A model whose `components_` weigh the terms, and whose `transform` weighs the components."""

    components_: Floats
    shares_: Array
    terms_: list[str] | None

    def fit(self, X: Matrix, y: object = None, *, terms: Terms = None) -> Self:
        """Learn the topics of the documents.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            Term counts, sparse or dense. `LSA` takes any weights, such as TF-IDF.
        y : None
            Ignored. It is there for scikit-learn's pipelines.
        terms : sequence of n_terms strings, optional
            The names of the columns, for `top_terms`, `topic_names` and `summary`.

        Returns
        -------
        self
            The fitted estimator.
        """
        with self._refitting(), Runner(self.n_threads) as runner:
            rows = self._validate_training_data(X, runner)
            names = None if terms is None else as_terms(terms, rows.n_columns)
            self._fit(rows, runner)
            self.n_features_in_, self.terms_ = rows.n_columns, names
            return self._finish_fit()

    def transform(self, X: Matrix) -> Floats:
        raise NotImplementedError

    def fit_transform(self, X: Matrix, y: object = None, *, terms: Terms = None) -> Floats:
        """Learn the topics, and return the weight of each in each document.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            Term counts, sparse or dense. `LSA` takes any weights, such as TF-IDF.
        y : None
            Ignored. It is there for scikit-learn's pipelines.
        terms : sequence of n_terms strings, optional
            The names of the columns, for `top_terms`, `topic_names` and `summary`.

        Returns
        -------
        float32 array of shape (n_documents, n_components)
            The same as `fit(X).transform(X)`.
        """
        return self.fit(X, terms=terms).transform(X)

    def top_terms(self, n: int = 10, *, terms: Terms = None) -> list[list[str]]:
        """Return the heaviest terms of each topic.

        Parameters
        ----------
        n : int, default 10
            The number of terms for each topic.
        terms : sequence of n_terms strings, optional
            The names of the columns, if `fit` was not given them. Columns with no name are called "#0", "#1"
            and so on.

        Returns
        -------
        list of lists of str
            The terms of each topic, heaviest first. The earlier column wins a tie.
        """
        names = self._term_names(terms)
        return [[names[term] for term in top] for top in top_columns(self.components_, check_int("n", n, 1))]

    def topic_names(self, *, terms: Terms = None) -> list[str]:
        """Return a short name for each topic.

        Parameters
        ----------
        terms : sequence of n_terms strings, optional
            The names of the columns, if `fit` was not given them. Columns with no name are called "#0", "#1"
            and so on.

        Returns
        -------
        list of str
            Each name is made of terms that are heavy in its topic and light in the others.
        """
        names = self._term_names(terms)
        return name_topics(np.maximum(self.components_, 0), names)

    def summary(self, n: int = 10, *, terms: Terms = None) -> str:
        """Return the topics as a table. This is what `print` shows.

        Parameters
        ----------
        n : int, default 10
            The number of terms for each topic.
        terms : sequence of n_terms strings, optional
            The names of the columns, if `fit` was not given them. Columns with no name are called "#0", "#1"
            and so on.

        Returns
        -------
        str
            A row for each topic, with its share, its name and its top terms.
        """
        terms = self._term_names(terms)
        columns = zip(
            self.shares_, self.topic_names(terms=terms), self.top_terms(n, terms=terms), strict=True
        )
        rows = [
            [str(topic), f"{share:.1%}", name, ", ".join(top)]
            for topic, (share, name, top) in enumerate(columns)
        ]
        return format_table(["topic", "share", "name", "terms"], rows, right_aligned=(0, 1), flexible=(3,))

    def get_feature_names_out(self, input_features: object = None) -> Array:
        """Return names for the columns of `transform`.

        Parameters
        ----------
        input_features : sequence of str, optional
            The names of the input columns. They are only checked against those of the fit.

        Returns
        -------
        array of shape (n_components,)
            The name of the class and a number, such as "lda0".
        """
        self._check_fitted()
        return self._numbered_outputs(len(self.components_), input_features)

    def __str__(self) -> str:
        return self.summary() if self.__sklearn_is_fitted__() else repr(self)

    def _validate_training_data(self, X: Matrix, runner: Runner) -> Rows:
        raise NotImplementedError

    def _fit(self, rows: Rows, runner: Runner) -> None:
        raise NotImplementedError

    def _components(self) -> Array:
        return self._checked_attribute("components_", len(self.components_), self.n_features_in_)

    def _term_names(self, terms: Terms) -> list[str]:
        self._check_fitted()
        names = self.terms_ if terms is None else as_terms(terms, self.n_features_in_)
        if names is None and hasattr(self, "feature_names_in_"):
            return self.feature_names_in_.tolist()
        return names or numbered_names("#", self.n_features_in_).tolist()

    def _save_fit(self) -> State:
        return {
            "n_features_in": self.n_features_in_,
            "components": self.components_,
            "shares": self.shares_,
            "terms": None if self.terms_ is None else pack(self.terms_),
        }

    def _restore_fit(self, saved: Field) -> None:
        self.n_features_in_ = saved["n_features_in"].size(1)
        self.components_ = saved["components"].array("float32", (None, self.n_features_in_))
        saved.require(len(self.components_), "has no component")
        self.shares_ = saved["shares"].array("float64", (len(self.components_),), low=0)
        terms = saved.optional("terms")
        self.terms_ = None if terms is None else terms.strings(self.n_features_in_).tolist()


class TopicModel(Decomposition):
    """A model of counts whose components are probabilities of terms."""

    _input_tags: ClassVar[dict[str, bool]] = {"sparse": True, "positive_only": True}

    def score(self, X: Matrix, y: object = None) -> float:
        """Return the mean log probability of a held-out word.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            Term counts of documents that the model has not seen.
        y : None
            Ignored. It is there for scikit-learn's pipelines.

        Returns
        -------
        float
            Minus the logarithm of `metrics.perplexity`, so that higher is better.
        """
        with Runner(self.n_threads) as runner:
            self._validate_counts(X, runner)  # for the errors that every other method gives
        return -float(np.log(perplexity(self, X, n_threads=self.n_threads)))

    def _make_table(self) -> PaddedMatrix:
        return term_topic_matrix(self._components())

    def _validate_training_data(self, X: Matrix, runner: Runner) -> Rows:
        rows = check_word_count(as_counts(X, runner))
        if not len(rows.data):
            raise ValueError("Every document is empty, so there are no topics to learn.")
        return rows

    def _restore_fit(self, saved: Field) -> None:
        super()._restore_fit(saved)
        # Topics are probabilities, which rounding may carry a little past 1.
        saved["components"].array("float32", self.components_.shape, 0, 2)


def check_n_components(n_components: Any, rows: Rows, n_copies: int) -> int:
    """Refuse a fit for which `n_copies` of the document-topic and term-topic factors exceed the memory."""
    k = check_int("n_components", n_components, 1)
    require_memory(
        4 * n_copies * (k + 8) * (rows.n_rows + rows.n_columns),
        f"Fitting {k:,} components to {rows.n_rows:,} documents and {rows.n_columns:,} terms",
        "Ask for fewer components, or keep fewer terms with min_df or max_features.",
    )
    return k


def sort_topics(sizes: Array) -> tuple[Array, Array]:
    """Return the topics by falling size, and the proportion of each in that order."""
    order = np.argsort(-sizes, kind="stable")
    sizes = np.maximum(sizes[order], np.finfo(np.float32).tiny, dtype=np.float64)
    return order, sizes / sizes.sum()
