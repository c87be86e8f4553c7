"""The whole job as a scikit-learn estimator."""

import copy
from collections.abc import Iterable
from dataclasses import replace
from numbers import Number
from typing import Any, ClassVar, Self

import numpy as np
import scipy.sparse

from docclust._base.estimator import Clusterer
from docclust._base.frames import column_names
from docclust._base.matrix import to_matrix
from docclust._base.progress import Progress
from docclust._base.threads import Runner
from docclust._base.types import Labels, Matrix, Seed
from docclust._base.validation import as_counts
from docclust.clustering.job import cluster
from docclust.clustering.result import Clustering
from docclust.persistence import Field, PersistentEstimator, State
from docclust.text.documents import Documents, is_missing
from docclust.text.embedder import EncoderLike, as_encoder, encoder_state, restore_encoder
from docclust.text.stop_words import StopWords


class DocumentClusterer(Clusterer, PersistentEstimator):
    """Group texts, or rows of term counts, by subject: `cluster` as a scikit-learn estimator.

    It gives the labels that `cluster` gives, at the same cost. In a Pipeline it may follow any vectorizer of
    counts or TF-IDF weights.

    Parameters
    ----------
    n_clusters : int, optional
        The number of clusters. By default it is chosen from the data.
    resolution : float
        Without `n_clusters`, a larger value gives more and finer clusters, and a smaller one broader ones.
    outliers : bool
        Whether a document that fits no cluster gets -1, in `labels_` and in `predict`.
    encoder : True, str, path, Encoder or callable, optional
        A sentence encoder, as in `cluster`. Texts are then clustered on their embeddings too.
    stop_words : iterable of str
        Words to leave out of texts, beside the function words of each document's language.
    clean : bool
        Whether to ignore the markup, links and addresses in texts, and the lines that many of them repeat.
    min_size, max_size : int, optional
        Limits on the size of every cluster.
    word_weight : float, optional
        With embeddings, the weight of the words against 1 for the embedding. By default it is measured.
    random_state : int, RandomState, Generator or None
        The same seed gives the same result at any thread count.
    n_threads : int, optional
        The number of threads. By default, all the processors that this process may use.
    progress : bool or callable
        True shows a progress bar. A callable is called with (stage, done, total).

    Attributes
    ----------
    labels_ : int32 array of shape (n,)
        Each document's cluster, from 0 for the largest. A document that fits none gets -1.
    n_clusters_ : int
        The number of clusters that were found.
    clustering_ : Clustering
        The names, the tree and the steps of Scatter/Gather. It holds the documents, and `save` writes them.
    n_features_in_ : int
        The number of columns. It is set only by a fit on a matrix.
    feature_names_in_ : array of shape (n_terms,)
        The names of the columns. It is set only by a fit on a data frame whose column names are strings.

    Examples
    --------
    >>> model = DocumentClusterer(2).fit(["cat purr", "cat meow", "bond yield", "bond price"])
    >>> model.labels_.tolist(), model.predict(["bond rally"]).tolist(), model.clustering_[1].terms[0]
    ([0, 0, 1, 1], [1], 'bond')
    """

    _input_tags: ClassVar[dict[str, bool]] = {"sparse": True, "positive_only": True}

    def __init__(
        self,
        n_clusters: int | None = None,
        *,
        resolution: float = 1.0,
        outliers: bool = True,
        encoder: EncoderLike = None,
        stop_words: StopWords = (),
        clean: bool = True,
        min_size: int = 1,
        max_size: int | None = None,
        word_weight: float | None = None,
        random_state: Seed = 0,
        n_threads: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_clusters = n_clusters
        self.resolution = resolution
        self.outliers = outliers
        self.encoder = encoder
        self.stop_words = stop_words
        self.clean = clean
        self.min_size = min_size
        self.max_size = max_size
        self.word_weight = word_weight
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress

    def fit(
        self, X: Documents, y: object = None, *, terms: Iterable[str] | None = None, vectors: Matrix = None
    ) -> Self:
        """Cluster the documents, and name the clusters.

        Parameters
        ----------
        X : sequence of n texts, or matrix of shape (n, n_terms)
            The documents, as strings, as lists of tokens, or as rows of counts or weights with no negative
            value.
        y : None
            Ignored. It is there for scikit-learn's pipelines.
        terms : sequence of n_terms strings, optional
            The names of a matrix's columns, from which the clusters are named. A data frame has its own.
        vectors : array of shape (n, width), optional
            Embeddings, to cluster on together with the words.

        Returns
        -------
        self
            The fitted estimator.
        """
        if _holds_numbers(X):
            terms = column_names(X) if terms is None else terms
            with Runner(self.n_threads) as runner:
                X = to_matrix(as_counts(X, runner))
        self._set_fit(cluster(X, terms=terms, vectors=vectors, **self.get_params()))
        return self

    def predict(self, X: Documents, *, vectors: Matrix = None) -> Labels:
        """Return each new document's cluster.

        Parameters
        ----------
        X : sequence of n texts, or matrix of shape (n, n_terms)
            The new documents, in the form of those in the fit.
        vectors : array of shape (n, width), optional
            Their embeddings, which are needed if the fit was given embeddings.

        Returns
        -------
        int32 array of shape (n,)
            The labels. A document that fits no cluster gets -1.
        """
        return self._result().predict(self._new_documents(X), vectors)

    def predict_proba(self, X: Documents, *, vectors: Matrix = None) -> Matrix:
        """Return how each new document divides among the clusters.

        Parameters
        ----------
        X : sequence of n texts, or matrix of shape (n, n_terms)
            The new documents, in the form of those in the fit.
        vectors : array of shape (n, width), optional
            Their embeddings, which are needed if the fit was given embeddings.

        Returns
        -------
        float32 array of shape (n, n_clusters)
            Rows sum to 1. A document that fits no cluster gets the clusters' shares of the collection.
        """
        return self._result().memberships(self._new_documents(X), vectors=vectors)

    def to_state(self) -> State:
        """Return the parameters and the fit as plain data. `save` calls this.

        Returns
        -------
        dict
            JSON values and arrays, by the name of each field.
        """
        if isinstance(self.encoder, bool | None):
            return super().to_state()
        state = copy.copy(self).set_params(encoder=None).to_state()
        return state | {"encoder": encoder_state(as_encoder(self.encoder))}

    @classmethod
    def from_state(cls, saved: Field) -> Self:
        """Return the model that `to_state` described. `load` calls this.

        Parameters
        ----------
        saved : Field
            The fields of a saved file, which are checked as they are read.

        Returns
        -------
        DocumentClusterer
            The fitted estimator. An `encoder` that was a name or a folder comes back as an `Encoder`.
        """
        model = super().from_state(saved)
        saved.require(isinstance(model.encoder, bool | None), "has an encoder among its parameters")
        if "encoder" in saved.names():
            model.encoder = restore_encoder(saved["encoder"])
        return model

    def _result(self) -> Clustering:
        """Return `clustering_`, with the present `n_threads`."""
        self._check_fitted()
        return replace(self.clustering_, _n_threads=self.n_threads)

    def _new_documents(self, X: Documents) -> Documents:
        if not hasattr(self, "n_features_in_"):
            return X
        with Runner(self.n_threads) as runner:
            return to_matrix(self._check_width(as_counts(X, runner, allow_empty=True)))

    def _set_fit(self, result: Clustering) -> None:
        self.clustering_, self.labels_, self.n_clusters_ = result, result.labels.copy(), len(result)
        vars(self).pop("n_features_in_", None)
        if result._featurizer.counter is None:
            self.n_features_in_ = result._featurizer.n_terms

    def _save_fit(self) -> State:
        return {"clustering": self.clustering_.to_state()}

    def _restore_fit(self, saved: Field) -> None:
        self._set_fit(Clustering.from_state(saved["clustering"]))


def _holds_numbers(X: Any) -> bool:
    """Whether this is meant as a matrix, in any form that scikit-learn takes. The first row decides."""
    if scipy.sparse.issparse(X):
        return True
    if hasattr(X, "__array__"):
        array = np.asarray(X)
        if array.dtype.kind in "biufc":
            return True
        if array.ndim == 2 and array.shape[1] > 1:
            return not any(isinstance(cell, str) for cell in array[:1].ravel())
        X = array.ravel()
    while isinstance(X, list | tuple | np.ndarray) and len(X):
        X = X[0]
    return isinstance(X, Number) and not is_missing(X)
