"""How counts, and embeddings if there are any, become the rows that are clustered."""

from dataclasses import dataclass, fields, replace
from functools import cached_property

import numpy as np

from docclust._base.matrix import (
    dense_rows,
    document_frequencies,
    non_empty,
    row_nnz,
    row_range,
    take_columns,
)
from docclust._base.sums import column_sums, row_sums, scaled_columns
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Positions
from docclust._core.sparse.rows import Rows, any_entries, normalize
from docclust.clustering.evidence import word_share_by_evidence
from docclust.clustering.features import Features
from docclust.persistence import Field, State
from docclust.text.corpus import Corpus
from docclust.text.weighter import TermWeighter, apply_weighter, fit_weighter

# The rows from which `_given_idf_power` is estimated.
_SLOPE_ROWS = 2_000


@dataclass(frozen=True, eq=False)
class Weighting:
    """The part of a model that is learned before there are clusters.

    Attributes
    ----------
    columns : int64 array, optional
        The terms that two or more documents hold; None if that is all of them.
    weighter : TermWeighter
        Fitted on those columns.
    given_idf_power : float
        The power of the IDF that a matrix came with, and which is divided out so that it does not count
        twice.
    mean : float32 array, optional
        What is subtracted from embeddings; None if there are none.
    word_share : float
        The words' share of the similarity between documents. The embeddings have the rest.
    """

    columns: Positions | None
    weighter: TermWeighter
    given_idf_power: float = 0.0
    mean: Floats | None = None
    word_share: float = 1.0

    @classmethod
    def learn(cls, corpus: Corpus, word_weight: float | None, runner: Runner) -> tuple["Weighting", Features]:
        """Return the weighting of these documents, and their features. `word_weight` is `cluster`'s."""
        counts, vectors = corpus.counts, corpus.vectors
        frequencies = document_frequencies(counts, runner)
        columns = None if frequencies.min(initial=2) > 1 else np.flatnonzero(frequencies > 1)
        if columns is not None:
            counts, frequencies = take_columns(counts, columns, runner), frequencies[columns]
        weighter = TermWeighter().set_params(**corpus.featurizer.weighting).set_params(norm="l2")
        fit_weighter(weighter, counts, runner, frequencies)
        given_idf_power = _given_idf_power(counts, weighter.idf_) if corpus.texts is None else 0.0
        weighting = cls(
            columns, weighter, given_idf_power, None if vectors is None else mean_to_remove(vectors)
        )
        n_unknown = corpus.n_unknown + row_nnz(corpus.counts) - row_nnz(counts)
        features = weighting._weigh(counts, n_unknown, vectors, runner)
        if vectors is None:
            return weighting, features
        if not len(counts.data):
            word_share = 0.0
        elif word_weight is None:
            word_share = word_share_by_evidence(features, runner)
        else:
            word_share = word_weight**2 / (1 + word_weight**2)
        return replace(weighting, word_share=word_share), replace(features, word_share=word_share)

    @cached_property
    def idf(self) -> Array:
        return self.weighter.idf_

    def features(
        self, counts: Rows, vectors: Floats | None, runner: Runner, n_unknown: Array | int = 0
    ) -> Features:
        """`n_unknown` is the number of each document's words that `counts` has no column for."""
        kept = counts if self.columns is None else take_columns(counts, self.columns, runner)
        return self._weigh(kept, n_unknown + row_nnz(counts) - row_nnz(kept), vectors, runner)

    def to_state(self) -> State:
        return {one.name: getattr(self, one.name) for one in fields(self)} | {
            "weighter": self.weighter.to_state()
        }

    @classmethod
    def from_state(cls, saved: Field, n_terms: int) -> "Weighting":
        columns = None
        if saved.optional("columns"):
            columns = saved["columns"].array("int64", (None,), 0, n_terms - 1, ascending=True)
        weighter = TermWeighter.from_state(saved["weighter"])
        n_columns = n_terms if columns is None else len(columns)
        saved.require(weighter.n_features_in_ == n_columns, "has weights for other columns")
        mean = saved["mean"].array("float32", (None,), -1, 1) if saved.optional("mean") else None
        word_share = saved["word_share"].number(0, 1)
        saved.require(word_share == 1 if mean is None else len(mean), "has vectors that it cannot use")
        return cls(columns, weighter, saved["given_idf_power"].number(0, 2), mean, word_share)

    def _weigh(self, counts: Rows, n_unknown: Array, vectors: Floats | None, runner: Runner) -> Features:
        if self.given_idf_power:
            counts = scaled_columns(counts, self.idf**-self.given_idf_power)
        weights = apply_weighter(self.weighter, counts, runner)
        if vectors is None or self.mean is None:
            return Features(counts, weights, n_unknown)
        return Features(
            counts, weights, n_unknown, centered_unit_rows(vectors, self.mean, runner), self.word_share
        )


def centered_unit_rows(vectors: Floats, mean: Floats, runner: Runner) -> Rows:
    """Subtract the mean, and scale to length 1. A vector of zeros stands for no embedding, and stays so."""
    rows = dense_rows(vectors)
    centered = np.zeros_like(vectors)
    has_embedding = any_entries(rows)[:, None]

    def center(start: int, stop: int) -> None:
        np.subtract(vectors[start:stop], mean, out=centered[start:stop], where=has_embedding[start:stop])
        normalize(result, start, stop, result.data)

    result = dense_rows(centered)
    runner.over(rows.indptr, center)
    return result


def _given_idf_power(counts: Rows, idf: Array) -> float:
    """Estimate the power of the IDF in another library's TF-IDF matrix; 0 for whole counts.

    It is the least-squares slope, within rows, of the logarithms of the values on those of the IDF.
    """
    head = row_range(counts, 0, min(counts.n_rows, _SLOPE_ROWS))
    if (head.data == np.round(head.data)).all():
        return 0.0
    nnz = row_nnz(head)
    log_idfs = np.log(idf)[head.indices]
    log_idfs -= np.repeat(row_sums(head, log_idfs) / np.maximum(nnz, 1), nnz)
    slope = (log_idfs * np.log(head.data)).sum() / max(np.square(log_idfs).sum(), 1e-9)
    return float(np.clip(slope, 0, 2))


def mean_to_remove(vectors: Floats) -> Floats:
    """Nearly all of the mean: the rest keeps a direction for a vector that equals it."""
    rows = dense_rows(vectors)
    return (0.999 * column_sums(rows) / max(len(non_empty(rows)), 1)).astype(np.float32)
