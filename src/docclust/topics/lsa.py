"""Latent semantic analysis."""

import math
from collections.abc import Callable

import numpy as np

from docclust._base.matrix import squared_norms, to_matrix, with_data
from docclust._base.memory import require_memory
from docclust._base.padded import aligned_zeros, padded_width, term_major
from docclust._base.parameters import as_generator, check_int
from docclust._base.progress import Progress, reporting
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Matrix, Seed
from docclust._base.validation import as_rows
from docclust._core.sparse.rows import Rows
from docclust.topics.model import Decomposition, check_n_components
from docclust.topics.products import product, transposed_product

# The basis has at least this many more directions than were asked for.
OVERSAMPLING = 10
# A singular value below this share of the largest is float32 rounding of 0.
RANK_TOLERANCE = 1e-6
GRAM_LINES = 4096


class LSA(Decomposition):
    """Latent semantic analysis: a truncated SVD, by randomised subspace iteration with shifts.

    X is not centred, so it stays sparse. Each iteration takes O(non-zeros x n_components) time, plus
    O(min(documents, terms) x n_components^2) in BLAS. Memory is O((documents + terms) x n_components).
    Each component's largest weight is positive. Components beyond the rank of X are zero, and so is the
    projection of an empty document.

    Parameters
    ----------
    n_components : int, default 100
        At most the smaller side of X.
    n_iter : int, default 5
    random_state : int, Generator, RandomState or None, default 0
    n_threads : int, optional
        For the sparse products; BLAS has its own setting.
    progress : bool or callable, default False

    Attributes
    ----------
    components_ : float32 array of shape (n_components, n_terms)
        Orthonormal directions, by falling singular value.
    singular_values_ : array of shape (n_components,)
    shares_ : array of shape (n_components,)
        The share of the sum of squares of X that lies along each component.

    Examples
    --------
    >>> model = LSA(2).fit([[3, 4, 0], [0, 0, 2], [0, 0, 0]])
    >>> model.singular_values_.round(3)
    array([5., 2.])
    """

    def __init__(
        self,
        n_components: int = 100,
        *,
        n_iter: int = 5,
        random_state: Seed = 0,
        n_threads: int | None = None,
        progress: Progress = False,
    ) -> None:
        self.n_components = n_components
        self.n_iter = n_iter
        self.random_state = random_state
        self.n_threads = n_threads
        self.progress = progress

    def transform(self, X: Matrix) -> Floats:
        """`X @ components_.T`, of shape (n_documents, n_components)."""
        with Runner(self.n_threads) as runner:
            rows = self._new_rows(X, runner)
            return np.ascontiguousarray(
                _multiplier(rows, runner)(self._table, None)[:, : len(self.components_)]
            )

    def inverse_transform(self, X: Matrix) -> Floats:
        """The dense rows of terms that projections stand for."""
        self._check_fitted()
        components = self._components()
        with Runner(self.n_threads) as runner:
            rows = as_rows(X, runner, allow_empty=True)
        if rows.n_columns != len(components):
            raise ValueError(
                f"X has {rows.n_columns} columns, but this LSA has {len(components)} components."
            )
        job = f"An array of {rows.n_rows:,} documents by {self.n_features_in_:,} terms"
        require_memory(4 * rows.n_rows * self.n_features_in_, job, "Pass fewer documents at a time.")
        return np.asarray(to_matrix(rows) @ components)

    def _make_table(self) -> Floats:
        return term_major(self._components())

    def _training_rows(self, X: Matrix, runner: Runner) -> Rows:
        return as_rows(X, runner)

    def _fit(self, rows: Rows, runner: Runner) -> None:
        k, n_iter = check_n_components(self.n_components, rows, 3), check_int("n_iter", self.n_iter, 1)
        short = min(rows.n_rows, rows.n_columns)
        if k > short:
            raise ValueError(
                f"n_components={k} exceeds the smaller side of X (n_samples={rows.n_rows}, "
                f"n_features={rows.n_columns}); ask for at most {short}."
            )
        # Scaled so that the squares of its singular values stay within float32.
        peak = float(max(rows.data.max(initial=0), -rows.data.min(initial=0)))
        if not peak:
            raise ValueError("Every document is empty, so there are no components to learn.")
        rows = with_data(rows, rows.data / np.float32(peak))
        by_doc, by_term = _multiplier(rows, runner), _multiplier(rows, runner, transpose=True)
        # The basis lives on the shorter side, where making it orthonormal is cheap.
        on_docs = rows.n_rows < rows.n_columns
        there, back = (by_term, by_doc) if on_docs else (by_doc, by_term)
        size = min(short, padded_width(k + OVERSAMPLING))
        basis, image = aligned_zeros(short, size), aligned_zeros(max(rows.n_rows, rows.n_columns), size)
        basis[:, :size] = as_generator(self.random_state).random((short, size), np.float32) - 0.5
        spare, shift = aligned_zeros(short, size), 0.0
        with reporting(self.progress) as report:
            for iteration in range(n_iter):
                grown = back(there(basis, image), spare)
                grown -= np.float32(shift) * basis
                gram = _orthonormalize(grown[:, :size], basis[:, :size])
                # Taking off half of the smallest eigenvalue in the basis shrinks all those below it.
                if 0 < iteration < n_iter - 1:
                    shift = max(shift, (shift + math.sqrt(max(np.linalg.eigvalsh(gram)[0], 0))) / 2)
                report("components", iteration + 1, n_iter)
        _whiten(basis[:, :size], spare[:, :size])
        image = there(spare, image)[:, :size]
        squares, rotation = np.linalg.eigh(_gram(image))
        values, rotation = np.sqrt(squares[::-1][:k].clip(0)), rotation[:, ::-1][:, :k]
        values[values < RANK_TOLERANCE * values[0]] = 0
        factors = np.divide(1, values if on_docs else 1, out=np.zeros(k), where=values > 0)
        by_lane = (image if on_docs else spare[:, :size]) @ (rotation * factors).astype(np.float32)
        by_lane *= np.where(by_lane.max(axis=0) < -by_lane.min(axis=0), -1, 1).astype(np.float32)
        self.components_, self.singular_values_ = by_lane.T, values * peak
        self.shares_ = values**2 / squared_norms(rows).sum()


def _multiplier(
    rows: Rows, runner: Runner, *, transpose: bool = False
) -> Callable[[Floats, Floats | None], Floats]:
    """The function (table, out) that multiplies a table by the matrix, or by its transpose."""
    if rows.dense:
        matrix = to_matrix(rows).T if transpose else to_matrix(rows)
        return lambda table, out: np.matmul(matrix, table, out=out)
    if transpose:
        return transposed_product(rows, runner)
    return lambda table, out: product(rows, table, runner, out)


def _gram(vectors: Floats) -> Array:
    """`vectors.T @ vectors` in double precision, without a double copy of the whole."""
    parts = (vectors[at : at + GRAM_LINES].astype(np.float64) for at in range(0, len(vectors), GRAM_LINES))
    return np.asarray(sum(part.T @ part for part in parts))


def _orthonormalize(vectors: Floats, basis_out: Floats) -> Array:
    """Cholesky QR of the columns. Return their Gram matrix."""
    gram = _gram(vectors)
    # The ridge lets columns be dependent: those come out as short leftovers of rounding.
    lower = np.linalg.cholesky(gram + np.diag(1e-12 * gram.diagonal() + 1e-30))
    np.matmul(vectors, np.linalg.inv(lower).T.astype(np.float32), out=basis_out)
    return gram


def _whiten(vectors: Floats, basis_out: Floats) -> None:
    """Make nearly orthonormal columns exactly so. A direction that only rounding spans becomes zeros."""
    squares, axes = np.linalg.eigh(_gram(vectors))
    factors = np.power(squares, -0.5, out=np.zeros(len(squares)), where=squares > 1e-6 * squares[-1])
    np.matmul(vectors, (axes * factors).astype(np.float32), out=basis_out)
