"""Estimates a text's embedding from its words, by a ridge regression on texts that were encoded."""

from dataclasses import dataclass

import numpy as np

from docclust._base.matrix import (
    dense_rows,
    document_frequencies,
    row_nnz,
    take_columns,
    to_matrix,
    transposed,
    unit_rows,
    with_data,
)
from docclust._base.padded import PaddedMatrix, sparse_product
from docclust._base.sums import column_sums
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Positions
from docclust._core.sparse.rows import Rows
from docclust.persistence import Field, State
from docclust.text.counter import TermCounter
from docclust.text.documents import as_documents

# Words are hashed into this many columns. Saved projections depend on it.
_N_COLUMNS = 1 << 20
# A projection knows at most this many words, which bounds its size.
_MAX_WORDS = 20_000
# The ridge penalty, for rows of length 1.
_PENALTY = 0.3
# The steps of the conjugate gradient method.
_N_STEPS = 8
# A text can be projected if it has at least this many known words,
_MIN_WORDS = 2
# and if they are at least this share of its distinct words.
_MIN_KNOWN_SHARE = 0.6


def hashed_words(texts: list[str], runner: Runner) -> Rows:
    """Count every word of the texts, function words too, since an encoder reads those.

    The columns do not depend on the collection, so a projection outlives the growth of its vocabulary.
    """
    counter = TermCounter(None, n_features=_N_COLUMNS)
    return counter._learn([as_documents(texts)], runner).counts


def choose_columns(sample: Rows, runner: Runner) -> Positions:
    """Return the commonest of the columns that two or more of these texts hold, in ascending order."""
    frequencies = document_frequencies(sample, runner)
    shared = np.flatnonzero(frequencies > 1)
    return np.sort(shared[np.argsort(-frequencies[shared], kind="stable")[:_MAX_WORDS]])


def can_project(words: Rows, columns: Positions, runner: Runner) -> Array:
    """For each text, whether its words in these columns say enough to stand for it."""
    n_known = row_nnz(take_columns(words, columns, runner))
    return (n_known >= _MIN_WORDS) & (n_known >= _MIN_KNOWN_SHARE * row_nnz(words))


@dataclass(frozen=True, eq=False)
class Projection:
    """A linear map from a text's TF-IDF row, over some `columns` of `hashed_words`, to its embedding."""

    columns: Positions
    idf: Floats
    coefficients: PaddedMatrix
    intercept: Floats

    @classmethod
    def fit(cls, words: Rows, columns: Positions, vectors: Floats, runner: Runner) -> "Projection":
        known = take_columns(words, columns, runner)
        idf = (1 + np.log(known.n_rows / document_frequencies(known, runner))).astype(np.float32)
        intercept = (column_sums(dense_rows(vectors)) / len(vectors)).astype(np.float32)
        return cls(columns, idf, ridge(_tf_idf(known, idf, runner), vectors - intercept, runner), intercept)

    def __call__(self, words: Rows, runner: Runner) -> Floats:
        """Return an embedding of length 1 for each row of `hashed_words`."""
        rows = _tf_idf(take_columns(words, self.columns, runner), self.idf, runner)
        vectors = PaddedMatrix(rows.n_rows, len(self.intercept))
        sparse_product(rows, self.coefficients, runner, vectors)
        vectors.values += self.intercept
        return to_matrix(unit_rows(dense_rows(vectors.values), runner))

    def limited_to(self, is_kept: Array) -> "Projection":
        """Return the projection that knows only some of these `columns`."""
        coefficients = PaddedMatrix.from_array(self.coefficients.values[is_kept])
        return Projection(self.columns[is_kept], self.idf[is_kept], coefficients, self.intercept)

    def to_state(self) -> State:
        return vars(self) | {"coefficients": np.ascontiguousarray(self.coefficients.values)}

    @classmethod
    def from_state(cls, saved: Field, n_dimensions: int) -> "Projection":
        columns = saved["columns"].array("int64", (None,), 0, _N_COLUMNS - 1, ascending=True)
        coefficients = saved["coefficients"].array("float32", (len(columns), n_dimensions), -1e6, 1e6)
        return cls(
            columns,
            saved["idf"].array("float32", columns.shape, 1, 100),
            PaddedMatrix.from_array(coefficients),
            saved["intercept"].array("float32", (n_dimensions,), -2, 2),
        )


def ridge(rows: Rows, targets: Floats, runner: Runner, n_steps: int = _N_STEPS) -> PaddedMatrix:
    """Return the W that minimises ``|rows @ W - targets|² + penalty * |W|²``, approximately.

    The normal equations are solved for each column by conjugate gradients (Hestenes and Stiefel, 1952), with
    a Jacobi preconditioner. No sum passes through BLAS, so the result does not depend on the thread count.
    """
    by_term, n_dimensions = transposed(rows), targets.shape[1]
    solution, residual, direction, product = (PaddedMatrix(rows.n_columns, n_dimensions) for _ in range(4))
    fitted = PaddedMatrix.from_array(targets)
    diagonal = (column_sums(with_data(rows, np.square(rows.data))) + _PENALTY).astype(np.float32)[:, None]
    sparse_product(by_term, fitted, runner, residual)
    last_norms = np.ones(n_dimensions, np.float32)
    for _ in range(n_steps):
        preconditioned = residual.values / diagonal
        norms = _column_products(residual.values, preconditioned)
        direction.values *= norms / last_norms
        direction.values += preconditioned
        sparse_product(rows, direction, runner, fitted)
        sparse_product(by_term, fitted, runner, product)
        product.values += np.float32(_PENALTY) * direction.values
        steps = norms / _column_products(direction.values, product.values)
        solution.values += steps * direction.values
        residual.values -= steps * product.values
        last_norms = norms
    return solution


def _column_products(left: Floats, right: Floats) -> Floats:
    """They are kept positive, so that a column that has converged can still be divided by."""
    return np.maximum(np.einsum("ij,ij->j", left, right), np.float32(1e-20))


def _tf_idf(counts: Rows, idf: Floats, runner: Runner) -> Rows:
    return unit_rows(with_data(counts, (1 + np.log(counts.data)) * idf[counts.indices]), runner)
