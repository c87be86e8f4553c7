import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from docclust._base import memory
from docclust.similarity import nearest_neighbors, products
from tests.data import awkward_matrices, planted_counts, tied_rows
from tests.reference.similarity import check_neighbors


@pytest.fixture(params=["postings", "tiles", "blas"])
def form(request, monkeypatch):
    """Force a route, and give the form of matrix that takes it."""
    monkeypatch.setattr(products, "FEW_SHARED_TERMS", np.inf if request.param == "postings" else 0)
    if request.param == "blas":
        return lambda X: scipy.sparse.csr_array(X).toarray()
    return scipy.sparse.csr_array


@given(
    X=awkward_matrices() | awkward_matrices(signed=True),
    n_neighbors=st.sampled_from([1, 2, 5, 100, None]),
    min_similarity=st.sampled_from([0, 0, 0.5, 1, -1]),
)
def test_awkward_rows(form, X, n_neighbors, min_similarity):
    options = {"n_neighbors": n_neighbors, "min_similarity": min_similarity}
    check_neighbors(nearest_neighbors(form(X), **options), X, **options)
    check_neighbors(nearest_neighbors(form(X), form(X[1::2]), **options), X, X[1::2], **options)


@pytest.mark.parametrize("options", [{}, {"n_neighbors": None, "min_similarity": 0.3}])
def test_many_rows(form, vector_path, options):
    Y = planted_counts(4200, n_terms=300, length=12)[0]
    graph = nearest_neighbors(form(Y[:100]), form(Y), **options)
    check_neighbors(graph, Y[:100], Y, **options)
    assert isinstance(graph, scipy.sparse.csr_array)
    assert (graph.dtype, graph.indices.dtype, graph.has_canonical_format) == (np.float32, np.int32, True)


def test_blocks_of_queries_on_any_number_of_threads(form):
    X = planted_counts(1100, n_terms=600, length=8)[0]
    one, three = (nearest_neighbors(form(X), n_threads=count) for count in (1, 3))
    check_neighbors(one, X)
    assert (one != three).nnz == 0


@pytest.mark.parametrize(
    ("block", "n_neighbors", "floor"), [(512, 7, 0), (301, 1, -1), (512, None, 0.5), (301, 40, 0.5)]
)
def test_each_pair_once_keeps_the_earliest_ties_across_blocks_and_panels(
    form, vector_path, monkeypatch, block, n_neighbors, floor
):
    monkeypatch.setattr(products, "BLOCK_QUERIES", block)
    monkeypatch.setattr(products, "DENSE_WIDTH", 700)
    X = tied_rows(2900, signed=floor < 0)
    exact = X @ X.T / 4
    np.fill_diagonal(exact, -2)
    if n_neighbors:
        # In whole numbers, a stable sort is a radix sort.
        ranking = np.argsort((-4 * exact).astype(np.int8), axis=1, kind="stable")
        np.put_along_axis(exact, ranking[:, n_neighbors:], 0, axis=1)
    exact[exact < floor] = 0
    graph = nearest_neighbors(form(X), n_neighbors=n_neighbors, min_similarity=floor, n_threads=2)
    assert np.array_equal(graph.toarray(), exact)


def test_a_tie_goes_to_the_earlier_rows(form):
    graph = nearest_neighbors(form(np.array([[1, 1]])), form(np.array([[1, 0], [0, 1]] * 3)), n_neighbors=3)
    assert graph.indices.tolist() == [0, 1, 2]


def test_a_threshold_of_one_finds_the_copies(form):
    X = planted_counts(100, length=60)[0]
    graph = nearest_neighbors(form(scipy.sparse.vstack([X, X * 3])), min_similarity=1)
    assert graph.indices.tolist() == [*range(100, 200), *range(100)]


def test_only_the_matches_found_need_memory(monkeypatch):
    monkeypatch.setattr(memory, "machine_bytes", lambda: 10**6)
    assert nearest_neighbors(scipy.sparse.eye_array(2000), n_neighbors=None).nnz == 0
    with pytest.raises(MemoryError, match=r"3,998,000 neighbours.*raise min_similarity"):
        nearest_neighbors(np.ones((2000, 1)), n_neighbors=None)


@pytest.mark.parametrize("options", [{"n_neighbors": 0}, {"min_similarity": 2}, {"min_similarity": np.nan}])
def test_bad_parameters_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        nearest_neighbors(np.eye(3), **options)
