import tracemalloc

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from sklearn.decomposition import TruncatedSVD

from docclust._base.padded import PaddedMatrix
from docclust._base.threads import Runner
from docclust._base.validation import as_rows
from docclust.topics import LSA, operators
from tests.data import awkward_matrices, planted_counts


@pytest.mark.parametrize("shape", [(150, 400), (400, 150)])
@pytest.mark.parametrize("dense", [False, True])
def test_matches_the_exact_svd(vector_path, shape, dense):
    X, _ = planted_counts(shape[0], 6, shape[1], length=60)
    _, values, directions = np.linalg.svd(X.toarray(), full_matrices=False)
    model = LSA(6).fit(X.toarray() if dense else X)
    np.testing.assert_allclose(model.singular_values_, values[:6], 1e-4)
    np.testing.assert_allclose(model.shares_, values[:6] ** 2 / (values**2).sum(), 1e-3)
    np.testing.assert_allclose(np.abs(model.components_ @ directions[:6].T), np.eye(6), atol=0.01)
    np.testing.assert_allclose(model.transform(X), X @ model.components_.T, atol=1e-4)
    assert (model.components_.max(axis=1) == np.abs(model.components_).max(axis=1)).all()


def test_captures_as_much_as_scikit_learn():
    X, _ = planted_counts(600, 6, 900)
    ours, theirs = (
        np.square(model.fit_transform(X)).sum() for model in (LSA(40), TruncatedSVD(40, random_state=0))
    )
    assert ours >= theirs


@given(awkward_matrices(signed=True).filter(np.any))
def test_full_rank_rebuilds_the_matrix(X):
    for scale in (1e-25, 1e-3, 1, 1e5, 1e25):
        model = LSA(min(X.shape))
        rebuilt = model.inverse_transform(model.fit_transform(scipy.sparse.csr_array(X * scale)))
        np.testing.assert_allclose(rebuilt / scale, X, atol=2e-3)
        assert np.count_nonzero(model.singular_values_) == np.linalg.matrix_rank(X)


def test_one_dominant_direction_does_not_hide_the_rest():
    X = np.random.default_rng(0).normal(size=(60, 5)) @ np.random.default_rng(1).normal(size=(5, 80)) + 1000
    np.testing.assert_allclose(LSA(6).fit(X).singular_values_, np.linalg.svdvals(X)[:6], 1e-2)


def test_too_many_components():
    with pytest.raises(ValueError, match="ask for at most 3"):
        LSA(4).fit(np.eye(3))


@pytest.mark.parametrize("shape", [(5, 5), (9, 30), (30, 9)])
def test_copies_of_one_document_have_one_exact_component(shape):
    model = LSA(4).fit(np.ones(shape))
    np.testing.assert_allclose(model.singular_values_, [np.prod(shape) ** 0.5, 0, 0, 0], 1e-5)
    np.testing.assert_allclose(model.shares_, [1, 0, 0, 0], 1e-5)


def test_projections_are_validated_like_any_matrix():
    model = LSA(2).fit(np.diag([3, 2, 1]))
    rebuilt = model.inverse_transform(scipy.sparse.eye_array(2))
    np.testing.assert_allclose(rebuilt, np.eye(2, 3), atol=1e-5)
    for projections, message in [([[1, 2, 3]], "has 2 components"), ([[1, np.nan]], "NaN")]:
        with pytest.raises(ValueError, match=message):
            model.inverse_transform(projections)


@pytest.mark.parametrize("n_columns", [1, 8, 20, 64, 100, 130])
def test_the_gram_operator_in_shards_and_panels(vector_path, monkeypatch, n_columns):
    for name, value in {"BLOCK_ENTRIES": 1, "SHARD_NNZ_PER_COLUMN": 7, "BLOCK_NNZ": 100}.items():
        monkeypatch.setattr(operators, name, value)
    X = scipy.sparse.random_array((300, 40), density=0.1, random_state=0, format="csr")
    matrix = np.random.default_rng(0).random((40, n_columns))
    found = []
    for n_threads in (1, 3):
        with Runner(n_threads) as runner:
            out = PaddedMatrix.from_array(matrix)  # what it holds must not matter
            operator = operators.GramOperator(as_rows(X, runner), n_columns, runner)
            operator.apply(PaddedMatrix.from_array(matrix), out)
        found.append(out.values)
    np.testing.assert_allclose(found[0], X.T @ (X @ matrix), 1e-5)
    np.testing.assert_array_equal(*found)


def test_a_long_matrix_is_not_copied():
    values = np.random.default_rng(0).random((2000, 500), np.float32)
    X = scipy.sparse.csr_array(values * (values < 0.5))
    tracemalloc.start()
    try:
        LSA(3).fit(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < X.data.nbytes
