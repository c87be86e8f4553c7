"""How counts, and embeddings if there are any, become the rows that are clustered."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import scipy.sparse

from docclust._base.matrix import (
    dense_rows,
    document_frequencies,
    non_empty,
    take_columns,
    to_matrix,
    unit_rows,
)
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Matrix, Positions
from docclust._base.validation import as_rows
from docclust._core.sparse.rows import Rows
from docclust.kmeans.sampling import Features
from docclust.persistence import Field, State
from docclust.text.corpus import Corpus
from docclust.text.weighter import TermWeighter, apply_weighter, fit_weighter

# Squaring the IDF lets a theme's own words outweigh those that all writing shares.
_IDF_POWER = 2


@dataclass(frozen=True, eq=False)
class Weighting:
    """The part of a model that is learned before there are clusters.

    Attributes
    ----------
    columns : int64 array, optional
        The terms that two or more documents hold; None if that is all of them.
    weighter : TermWeighter
        Fitted on those columns.
    mean : float32 array, optional
        What is subtracted from embeddings; None if there are none.
    word_weight : float
        The length of the words' part of a row, against 1 for its embedding.
    scoring : {"multinomial", "cosine"}
        Whether a document's cluster is the likeliest for its counts, or the nearest to its weights.
    """

    columns: Positions | None
    weighter: TermWeighter
    mean: Floats | None
    word_weight: float
    scoring: Literal["multinomial", "cosine"]

    @classmethod
    def learn(cls, corpus: Corpus, word_weight: float, runner: Runner) -> tuple["Weighting", Features]:
        """Return the weighting of these documents, and their features."""
        counts, vectors = corpus.counts, corpus.vectors
        frequencies = document_frequencies(counts, runner)
        columns = None if frequencies.min(initial=2) > 1 else np.flatnonzero(frequencies > 1)
        if columns is not None:
            counts, frequencies = take_columns(counts, columns, runner), frequencies[columns]
        users_parameters = corpus.featurizer.weighting
        weighter = TermWeighter(idf_power=_IDF_POWER).set_params(**users_parameters).set_params(norm="l2")
        fit_weighter(weighter, counts, runner, frequencies)
        mean = None if vectors is None else _mean_to_remove(vectors)
        is_multinomial = vectors is None and not users_parameters
        weighting = cls(columns, weighter, mean, word_weight, "multinomial" if is_multinomial else "cosine")
        return weighting, weighting._weigh(counts, vectors, runner)

    @classmethod
    def of_frequencies(cls, frequencies: Array, n_documents: int, runner: Runner) -> "Weighting":
        """Return the default weighting of a collection that is known only by its document frequencies."""
        no_rows = Rows(
            np.empty(0, np.float32), np.empty(0, np.int32), np.zeros(1, np.int64), len(frequencies)
        )
        weighter = fit_weighter(TermWeighter(idf_power=_IDF_POWER), no_rows, runner, frequencies)
        weighter.n_documents_ = n_documents
        return cls(None, weighter, None, 0.0, "multinomial")

    @property
    def n_features(self) -> int:
        """The number of columns of the features."""
        if self.mean is None:
            return self.weighter.n_features_in_
        return len(self.mean) + (self.weighter.n_features_in_ if self.word_weight else 0)

    def features(self, counts: Rows, vectors: Floats | None, runner: Runner) -> Features:
        return self._weigh(self._select_columns(counts, runner), vectors, runner)

    def scored_rows(self, counts: Rows, vectors: Floats | None, runner: Runner) -> Rows:
        """The one matrix of the features that the classifier reads."""
        if self.scoring == "multinomial":
            return self._select_columns(counts, runner)
        return self.features(counts, vectors, runner).weights

    def to_state(self) -> State:
        return {**vars(self), "weighter": self.weighter.to_state()}

    @classmethod
    def from_state(cls, saved: Field, n_terms: int) -> "Weighting":
        columns, mean = None, None
        if saved.optional("columns"):
            columns = saved["columns"].array("int64", (None,), 0, n_terms - 1, ascending=True)
        weighter = TermWeighter.from_state(saved["weighter"])
        n_columns = n_terms if columns is None else len(columns)
        saved.require(weighter.n_features_in_ == n_columns, "has weights for other columns")
        scoring = saved["scoring"].choice(("multinomial", "cosine"))
        if saved.optional("mean"):
            mean = saved["mean"].array("float32", (None,), -1, 1)
            saved.require(len(mean) and scoring == "cosine", "has vectors that it cannot use")
        return cls(columns, weighter, mean, saved["word_weight"].number(0, 1000), scoring)

    def _select_columns(self, counts: Rows, runner: Runner) -> Rows:
        return counts if self.columns is None else take_columns(counts, self.columns, runner)

    def _weigh(self, counts: Rows, vectors: Floats | None, runner: Runner) -> Features:
        if vectors is None or self.mean is None:
            weights = apply_weighter(self.weighter, counts, runner)
            return Features(weights, counts if self.scoring == "multinomial" else None)
        # A vector of zeros stands for no embedding, and stays so.
        centered = np.where(vectors.any(axis=1, keepdims=True), vectors - self.mean, 0)
        embeddings = unit_rows(dense_rows(centered), runner)
        if not self.word_weight or not counts.n_columns:
            return Features(embeddings)
        words = to_matrix(apply_weighter(self.weighter, counts, runner)) * np.float32(self.word_weight)
        both = scipy.sparse.hstack([_as_sparse(embeddings), words], format="csr")
        return Features(unit_rows(as_rows(both, runner, allow_empty=True), runner))


def _as_sparse(rows: Rows) -> Matrix:
    return to_matrix(Rows(rows.data, np.tile(rows.indices, rows.n_rows), rows.indptr, rows.n_columns))


def _mean_to_remove(vectors: Floats) -> Floats:
    """Nearly all of the mean: the rest keeps a direction for a vector that equals it."""
    n_vectors = max(len(non_empty(dense_rows(vectors))), 1)
    return (0.999 * vectors.sum(axis=0, dtype=np.float64) / n_vectors).astype(np.float32)
