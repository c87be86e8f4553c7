"""Latent semantic analysis (Deerwester et al., 1990), by randomised SVD (Halko et al., 2011)."""

import math

import numpy as np

from docclust._base.matrix import dense_rows, squared_norms, to_matrix, transposed, with_data
from docclust._base.memory import require_memory
from docclust._base.padded import PaddedMatrix
from docclust._base.parameters import as_generator, check_int
from docclust._base.progress import Progress, Report, reporting
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Matrix, Seed
from docclust._base.validation import as_rows
from docclust._core.sparse.rows import Rows
from docclust.persistence import Field, State
from docclust.topics.model import Decomposition, check_n_components
from docclust.topics.operators import GramOperator, product

# The basis has at least this many more directions than were asked for.
OVERSAMPLING = 10
# The size of the basis is rounded up to a multiple of this, since the few more take no longer to multiply.
BASIS_MULTIPLE = 8
# A singular value below this share of the largest is float32 rounding of 0.
RANK_TOLERANCE = 1e-6
# The rows that are held in double precision at once.
CHUNK_ROWS = 4096
# If the largest magnitude in X is in this range, the squares of its singular values are safe in float32.
SAFE_MAGNITUDES = (1e-3, 1e6)


class LSA(Decomposition):
    """Latent semantic analysis: a truncated SVD, by randomised subspace iteration with shifts.

    X is not centred, so it stays sparse. Each iteration takes O(non-zeros x n_components) time, plus
    O(min(documents, terms) x n_components^2) in BLAS. Memory is O((documents + terms) x n_components).
    Each component's largest weight is positive. Components beyond the rank of X are zero, and so is the
    projection of an empty document.

    Parameters
    ----------
    n_components : int, default 100
        The number of components, which is at most the smaller side of X.
    n_iter : int, default 5
        The number of subspace iterations. More of them make the last components more exact.
    random_state : int, Generator, RandomState or None, default 0
        The same seed gives the same result at any number of threads.
    n_threads : int, optional
        The number of threads for the sparse products, by default all processors. BLAS has its own setting.
    progress : bool or callable, default False
        True shows a progress bar. A callable is called with (stage, done, total).

    Attributes
    ----------
    components_ : float32 array of shape (n_components, n_terms)
        Orthonormal directions, by falling singular value.
    singular_values_ : array of shape (n_components,)
        The singular values of X, largest first.
    shares_ : array of shape (n_components,)
        The share of the sum of squares of X that lies along each component.
    terms_ : list of str, or None
        The names of the columns, if `fit` was given them.
    n_features_in_ : int
        The number of columns in the fit.
    feature_names_in_ : array of shape (n_terms,)
        The names of the columns. It is set only by a fit on a data frame whose column names are strings.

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
        """Project the documents onto the components.

        Parameters
        ----------
        X : matrix of shape (n_documents, n_terms)
            Term weights, sparse or dense, with the columns of the fit.

        Returns
        -------
        float32 array of shape (n_documents, n_components)
            The product `X @ components_.T`.
        """
        with Runner(self.n_threads) as runner:
            rows = self._new_rows(X, runner)
            return np.ascontiguousarray(product(rows, self._table, runner))

    def inverse_transform(self, X: Matrix) -> Floats:
        """Return the term weights that projections stand for.

        Parameters
        ----------
        X : array of shape (n_documents, n_components)
            Projections, such as those that `transform` returns.

        Returns
        -------
        float32 array of shape (n_documents, n_terms)
            The product `X @ components_`, which is dense.
        """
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

    def _make_table(self) -> PaddedMatrix:
        return PaddedMatrix.from_array(self._components().T)

    def _validate_training_data(self, X: Matrix, runner: Runner) -> Rows:
        return as_rows(X, runner)

    def _fit(self, rows: Rows, runner: Runner) -> None:
        k = check_n_components(self.n_components, rows, n_copies=3)
        n_iter = check_int("n_iter", self.n_iter, 1)
        max_rank = min(rows.n_rows, rows.n_columns)
        if k > max_rank:
            raise ValueError(
                f"n_components={k} exceeds the smaller side of X (n_samples={rows.n_rows}, "
                f"n_features={rows.n_columns}); ask for at most {max_rank}."
            )
        max_abs = float(max(rows.data.max(initial=0), -rows.data.min(initial=0)))
        if not max_abs:
            raise ValueError("Every document is empty, so there are no components to learn.")
        scale = 1.0
        if not SAFE_MAGNITUDES[0] <= max_abs <= SAFE_MAGNITUDES[1]:
            scale = max_abs
            rows = with_data(rows, rows.data / np.float32(scale))
        with reporting(self.progress) as report:
            values, components = _randomized_svd(
                rows, k, n_iter, as_generator(self.random_state), runner, report
            )
        self.components_ = components
        self.singular_values_ = values * scale
        self.shares_ = values**2 / squared_norms(rows).sum()

    def _save_fit(self) -> State:
        return super()._save_fit() | {"singular_values": self.singular_values_}

    def _restore_fit(self, saved: Field) -> None:
        super()._restore_fit(saved)
        self.singular_values_ = saved["singular_values"].array("float64", self.shares_.shape, low=0)


def _randomized_svd(
    rows: Rows, k: int, n_iter: int, rng: "np.random.Generator", runner: Runner, report: Report
) -> tuple[Array, Floats]:
    """Return the k largest singular values and their right vectors, by shifted subspace iteration."""
    # The basis spans the shorter side, where orthonormalising is cheap.
    is_wide = rows.n_rows < rows.n_columns
    if is_wide:
        rows = dense_rows(to_matrix(rows).T) if rows.dense else transposed(rows)
    n_short = rows.n_columns
    size = min(n_short, math.ceil((k + OVERSAMPLING) / BASIS_MULTIPLE) * BASIS_MULTIPLE)
    basis = PaddedMatrix.from_array(rng.random((n_short, size), np.float32) - 0.5)
    next_basis = PaddedMatrix(n_short, size)
    gram_operator = GramOperator(rows, size, runner)
    shift = 0.0
    for iteration in range(n_iter):
        gram_operator.apply(basis, out=next_basis)
        if shift:
            next_basis.values -= np.float32(shift) * basis.values
        gram = _orthonormalize(next_basis.values, basis.values)
        # A shift by half of the smallest eigenvalue in the basis damps all those below it.
        if 0 < iteration < n_iter - 1:
            smallest = shift + math.sqrt(max(np.linalg.eigvalsh(gram)[0], 0))
            shift = max(shift, smallest / 2)
        report("components", iteration + 1, n_iter)

    # The Rayleigh-Ritz step: the exact SVD within the basis.
    _whiten(basis.values, next_basis.values)
    basis = next_basis
    image = product(rows, basis, runner)
    eigenvalues, eigenvectors = np.linalg.eigh(_gram(image))
    values = np.sqrt(eigenvalues[::-1][:k].clip(0))
    values[values < RANK_TOLERANCE * values[0]] = 0
    rotation = eigenvectors[:, ::-1][:, :k]
    term_space, norms = (image, values) if is_wide else (basis.values, np.ones(k))
    inverse_norms = np.divide(1, norms, out=np.zeros(k), where=values > 0)
    vectors = term_space @ (rotation * inverse_norms).astype(np.float32)
    # The sign of a singular vector is arbitrary, so its largest weight is made positive.
    vectors *= np.where(vectors.max(axis=0) < -vectors.min(axis=0), -1, 1).astype(np.float32)
    return values, vectors.T


def _gram(vectors: Floats) -> Array:
    """Return `vectors.T @ vectors` in double precision, without a double copy of the whole."""
    gram = np.zeros((vectors.shape[1], vectors.shape[1]))
    for start in range(0, len(vectors), CHUNK_ROWS):
        chunk = vectors[start : start + CHUNK_ROWS].astype(np.float64)
        gram += chunk.T @ chunk
    return gram


def _orthonormalize(vectors: Floats, basis_out: Floats) -> Array:
    """Cholesky QR of the columns. Return their Gram matrix."""
    gram = _gram(vectors)
    # The ridge lets columns be dependent: those come out as short leftovers of rounding.
    lower = np.linalg.cholesky(gram + np.diag(1e-12 * gram.diagonal() + 1e-30))
    np.matmul(vectors, np.linalg.inv(lower).T.astype(np.float32), out=basis_out)
    return gram


def _whiten(vectors: Floats, basis_out: Floats) -> None:
    """Make nearly orthonormal columns exactly so. A direction that only rounding spans becomes zeros."""
    eigenvalues, eigenvectors = np.linalg.eigh(_gram(vectors))
    is_spanned = eigenvalues > 1e-6 * eigenvalues[-1]
    factors = np.power(eigenvalues, -0.5, out=np.zeros(len(eigenvalues)), where=is_spanned)
    np.matmul(vectors, (eigenvectors * factors).astype(np.float32), out=basis_out)
