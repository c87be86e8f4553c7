import numpy as np
import pytest
import scipy.sparse
from hypothesis import given

from docclust.similarity import cosine_similarity, products
from tests.data import awkward_matrices, planted_counts, tied_rows
from tests.reference.similarity import cosines

FORMS = [np.asarray, scipy.sparse.csr_array]


@pytest.fixture(autouse=True, params=["postings", "panels"])
def route(request, monkeypatch):
    """Sparse rows take each of their two routes."""
    monkeypatch.setattr(products, "FEW_SHARED_TERMS", np.inf if request.param == "postings" else 0)


@pytest.mark.parametrize("left", FORMS)
@pytest.mark.parametrize("right", FORMS)
@given(X=awkward_matrices(signed=True))
def test_awkward_rows_in_any_mix_of_forms(left, right, X):
    assert np.allclose(cosine_similarity(left(X)), cosines(X), atol=1e-6)
    assert np.allclose(cosine_similarity(left(X), right(X[1::2])), cosines(X, X[1::2]), atol=1e-6)


def test_several_panels_of_frequent_and_rare_terms(vector_path):
    X = planted_counts(2800, n_terms=600, length=25)[0]
    result = cosine_similarity(X, n_threads=3)
    assert result.dtype == np.float32
    assert np.abs(result - cosines(X)).max() < 1e-6
    assert (result == result.T).all()
    assert (result == cosine_similarity(X, n_threads=1)).all()


def test_long_posting_lists_and_more_chunks_than_are_listed_at_once(vector_path, monkeypatch):
    monkeypatch.setattr(products, "FREQUENT_SHARE", 1)
    X = np.random.default_rng(0).integers(3, size=(400, 100))
    assert np.abs(cosine_similarity(scipy.sparse.csr_array(X)) - cosines(X)).max() < 1e-6


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(("n", "block"), [(1025, 512), (2688, 512), (2750, 512), (2750, 301)])
def test_the_mirrored_half_is_exact_across_blocks_and_panels(form, vector_path, monkeypatch, n, block):
    monkeypatch.setattr(products, "BLOCK_QUERIES", block)
    monkeypatch.setattr(products, "DENSE_WIDTH", 700)
    X = tied_rows(n, signed=True)
    assert np.array_equal(cosine_similarity(form(X), n_threads=2), X @ X.T / 4)


def test_several_dense_tiles(monkeypatch):
    monkeypatch.setattr(products, "DENSE_WIDTH", 7)
    monkeypatch.setattr(products, "BLOCK_QUERIES", 5)
    X = np.random.default_rng(0).normal(size=(23, 6))
    assert np.allclose(cosine_similarity(X), cosines(X), atol=1e-6)


def test_copies_have_a_cosine_of_exactly_one():
    X = planted_counts(200, length=60)[0]
    assert (cosine_similarity(X, X * 3).diagonal() == 1).all()


def test_the_width_of_the_matrix_costs_nothing():
    X = scipy.sparse.csr_array(([3.0, 4, 1], [5, 2**31 - 2, 5], [0, 2, 3]), shape=(2, 2**31 - 1))
    assert np.allclose(cosine_similarity(X, X[[1]]), [[0.6], [1]])


def test_different_widths_are_refused():
    with pytest.raises(ValueError, match="X has 2 columns and Y has 3"):
        cosine_similarity(np.eye(2), np.eye(3))


def test_an_answer_too_large_is_refused():
    with pytest.raises(MemoryError, match=r"16,000,000,000,000 bytes.*nearest_neighbors"):
        cosine_similarity(scipy.sparse.csr_array((2_000_000, 5)))
