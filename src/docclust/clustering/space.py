"""How counts, and embeddings if there are any, become the rows that are clustered."""

from dataclasses import dataclass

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
from docclust._base.types import Floats, Matrix, Positions
from docclust._base.validation import as_rows
from docclust._core.sparse.rows import Rows
from docclust.kmeans.features import Features
from docclust.text.corpus import Corpus
from docclust.text.vectorizer import Vectorizer
from docclust.text.weighter import TermWeighter


def as_vectors(vectors: Matrix, n_documents: int, runner: Runner, width: int | None = None) -> Floats:
    """Validate embeddings, and return a copy with rows of length 1."""
    if scipy.sparse.issparse(vectors):
        raise TypeError("vectors must be a dense array of embeddings; pass a count matrix as documents.")
    rows = as_rows(vectors, runner, "vectors", allow_empty=n_documents == 0)
    if rows.n_rows != n_documents:
        raise ValueError(
            f"vectors has {rows.n_rows} rows, but there are {n_documents} documents; pass one for each."
        )
    if width not in (None, rows.n_columns):
        raise ValueError(
            f"vectors has {rows.n_columns} columns, but the fit had {width}; use the same featurizer."
        )
    return to_matrix(unit_rows(rows, runner))


@dataclass(frozen=True, eq=False)
class Space:
    """Learned from one set of documents, and applied alike to new ones.

    `shared` is the terms that two or more of them hold, or None if that is all. Embeddings are taken from
    their `mean`, and set beside the weights of the words times `word_weight`. `by_usage` says that
    documents are assigned by how they use words, and not by cosine.
    """

    shared: Positions | None
    weighter: TermWeighter
    mean: Floats | None
    word_weight: float
    by_usage: bool

    @classmethod
    def learn(
        cls, corpus: Corpus, vectors: Floats | None, word_weight: float, runner: Runner
    ) -> tuple["Space", Features]:
        counts, counter = corpus.counts, corpus.featurizer.counter
        frequencies = document_frequencies(counts, runner)
        shared = None if frequencies.min(initial=2) > 1 else np.flatnonzero(frequencies > 1)
        if shared is not None:
            counts, frequencies = take_columns(counts, shared, runner), frequencies[shared]
        # Squaring the IDF lets a theme's own words outweigh those that all writing shares.
        weighter = TermWeighter(idf_power=2)
        if isinstance(counter, Vectorizer):
            weighter.set_params(**counter._weighter.get_params()).set_params(norm="l2")
        weighter._learn(counts, runner, frequencies)
        mean = None if vectors is None else _mean_to_remove(vectors)
        by_usage = vectors is None and not isinstance(counter, Vectorizer)
        space = cls(shared, weighter, mean, word_weight, by_usage)
        return space, space._features(counts, vectors, runner)

    def features(self, counts: Rows, vectors: Floats | None, runner: Runner) -> Features:
        return self._features(self.narrowed(counts, runner), vectors, runner)

    def narrowed(self, counts: Rows, runner: Runner) -> Rows:
        return counts if self.shared is None else take_columns(counts, self.shared, runner)

    def _features(self, counts: Rows, vectors: Floats | None, runner: Runner) -> Features:
        if vectors is None or self.mean is None:
            usage = counts if self.by_usage else None
            return Features(self.weighter._weigh(counts, runner), usage)
        # A vector of zeros stands for no embedding, and stays so.
        centered = unit_rows(
            dense_rows(np.where(vectors.any(axis=1, keepdims=True), vectors - self.mean, 0)), runner
        )
        if not self.word_weight or not counts.n_columns:
            return Features(centered)
        words = to_matrix(self.weighter._weigh(counts, runner)) * np.float32(self.word_weight)
        both = scipy.sparse.hstack([_as_sparse(centered), words], format="csr")
        return Features(unit_rows(as_rows(both, runner, allow_empty=True), runner))


def _as_sparse(rows: Rows) -> Matrix:
    return to_matrix(Rows(rows.data, np.tile(rows.indices, rows.n_rows), rows.indptr, rows.n_columns))


def _mean_to_remove(vectors: Floats) -> Floats:
    """Nearly all of the mean: the rest keeps a direction for a vector that equals it."""
    return (
        0.999 * vectors.sum(axis=0, dtype=np.float64) / max(len(non_empty(dense_rows(vectors))), 1)
    ).astype(np.float32)
