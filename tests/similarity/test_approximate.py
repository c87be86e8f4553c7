import numpy as np
import pytest
import scipy.sparse
from hypothesis import given, settings
from hypothesis import strategies as st

from docclust._base.matrix import to_matrix, unit_rows
from docclust._base.threads import Runner
from docclust._base.validation import as_rows
from docclust._core.similarity.candidates import find_candidates, rerank
from docclust._core.similarity.graph import NeighborGraph
from docclust._core.similarity.quantized import MIN_SCORE, QuantizedRows, QuantizedTable
from docclust._core.sparse.rows import Rows
from docclust.similarity import approximate, ivf, nearest_neighbors, neighbors
from docclust.text import TermWeighter
from tests.data import awkward_matrices, planted_counts, unit
from tests.reference.similarity import check_neighbors, cosines, partial_products, quantized_scores, recall


def embeddings(n, n_columns=48, offset=0.0):
    """Overlapping themes of unequal size, near a subspace of 12 dimensions."""
    rng = np.random.default_rng(0)
    latent = rng.normal(size=(40, 12))[rng.zipf(1.3, n) % 40] + rng.normal(size=(n, 12))
    vectors = latent @ rng.normal(size=(12, n_columns)) + rng.normal(size=(n, n_columns))
    return (vectors + offset).astype(np.float32)


def texts(n):
    return TermWeighter().fit_transform(planted_counts(n, n_terms=2000, length=40)[0])


def rows_of(X):
    return unit_rows(as_rows(X, Runner(1)), Runner(1))


def same_bytes(first, second):
    return all(
        getattr(first, part).tobytes() == getattr(second, part).tobytes()
        for part in ("data", "indices", "indptr")
    )


@pytest.fixture
def always(monkeypatch):
    """Take the approximate search at any size, on the rows as they are stored."""
    monkeypatch.setattr(neighbors, "in_search_format", lambda rows, runner: rows)
    monkeypatch.setattr(neighbors, "is_worthwhile", lambda *_: True)


@pytest.mark.parametrize(
    ("make", "least"),
    [
        pytest.param(lambda: embeddings(5000), 0.98, id="embeddings"),
        pytest.param(lambda: embeddings(5000, offset=60), 0.98, id="embeddings in a narrow cone"),
        pytest.param(lambda: texts(5000), 0.9, id="texts"),
    ],
)
def test_recall_with_true_cosines_and_the_same_bytes_on_any_threads(always, make, least):
    X = make()
    graph, threaded = (nearest_neighbors(X, exact=False, n_threads=count) for count in (1, 3))
    assert same_bytes(graph, threaded)
    assert least <= recall(graph, nearest_neighbors(X)) < 1
    assert (graph.dtype, graph.indices.dtype, graph.has_canonical_format) == (np.float32, np.int32, True)
    assert (np.diff(graph.indptr) == 10).all()
    assert not graph.diagonal().any()
    some = graph[:100].tocoo()
    assert np.allclose(some.data, cosines(X[:100], X)[some.row, some.col], atol=2e-6)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@settings(max_examples=40)
@given(
    X=awkward_matrices(min_rows=3) | awkward_matrices(min_rows=3, signed=True),
    floor=st.sampled_from([0, 0.5]),
)
def test_awkward_rows_are_exact_when_all_are_candidates(always, monkeypatch, form, X, floor):
    monkeypatch.setattr(ivf, "TARGET_RECALL", 2)
    for name in ("DENSE_CANDIDATES", "SPARSE_CANDIDATES"):
        monkeypatch.setattr(approximate, name, 100)
    monkeypatch.setattr(approximate, "POSTINGS_PER_ROOT", 10**5)
    X[:3, 0] = 1
    graph = nearest_neighbors(form(X), n_neighbors=2, min_similarity=floor, exact=False)
    check_neighbors(graph, X, n_neighbors=2, min_similarity=floor)


@pytest.mark.parametrize("make", [embeddings, texts])
def test_copies_find_copies_and_are_not_all_compared(always, monkeypatch, make):
    n_pairs = []

    class Counted:
        def __init__(self, rows, members):
            self.table, self.n_members = QuantizedTable(rows, members), len(members)
            self.nearest_columns = self.table.nearest_columns

        def search(self, rows, queries, *rest):
            n_pairs.append(len(queries) * self.n_members)
            self.table.search(rows, queries, *rest)

    monkeypatch.setattr(ivf, "QuantizedTable", Counted)
    X = make(2)[np.arange(20_000) % 2]
    graph, threaded = (nearest_neighbors(X, exact=False, n_threads=count) for count in (1, 3))
    assert same_bytes(graph, threaded)
    assert graph.nnz == 200_000
    assert (graph.data == 1).all()
    assert sum(n_pairs) / 2 < 20_000**2 / 8


@pytest.mark.parametrize(
    "options",
    [{}, {"Y": embeddings(50)}, {"n_neighbors": None, "min_similarity": 0.9}, {"min_similarity": -1}],
)
def test_small_inputs_and_other_questions_are_answered_exactly(request, options):
    if options:
        request.getfixturevalue("always")
    X = embeddings(1000)
    assert same_bytes(nearest_neighbors(X, exact=False, **options), nearest_neighbors(X, **options))


@pytest.mark.parametrize("X", [np.zeros((0, 3)), np.zeros((4000, 3)), scipy.sparse.csr_array((4000, 3))])
def test_no_rows_or_only_empty_ones(X):
    graph = nearest_neighbors(X, exact=False)
    assert (graph.shape, graph.nnz) == ((X.shape[0], X.shape[0]), 0)


def test_the_format_of_the_matrix_does_not_choose_the_search():
    X = embeddings(4000)
    graph = nearest_neighbors(X, exact=False)
    assert recall(graph, nearest_neighbors(X)) < 1
    assert recall(nearest_neighbors(scipy.sparse.csr_array(X), exact=False), graph) == 1
    assert not approximate.in_search_format(rows_of(texts(50).toarray()), Runner(1)).dense


def test_rows_that_common_terms_dominate_are_searched_exactly():
    rng = np.random.default_rng(0)
    topical = scipy.sparse.csr_array((np.ones(9000), (np.arange(9000), rng.integers(3000, size=9000))))
    common = rng.random((9000, 3))
    for weight, approximated in (0.05, True), (2, False):
        rows = rows_of(scipy.sparse.hstack([topical, weight * common]))
        assert approximate.is_worthwhile(rows, 10, Runner(1)) == approximated


def test_exact_must_be_a_flag():
    with pytest.raises((TypeError, ValueError), match="exact"):
        nearest_neighbors(np.eye(3), exact="no")


@pytest.mark.parametrize("n_columns", [3, 48, 517])
def test_quantized_scores(vector_path, n_columns):
    vectors = unit(embeddings(75, n_columns)).astype(np.float32)
    origin, ids = vectors.mean(axis=0), np.arange(75)
    rows = QuantizedRows(*vectors.shape)
    rows.fill(vectors, origin, 0, 75)
    table, expected = QuantizedTable(rows, ids), quantized_scores(vectors, origin)
    nearest = np.empty((75, 5), np.int32)
    table.nearest_columns(rows, ids, nearest)
    assert np.allclose(np.take_along_axis(expected, nearest, 1), -np.sort(-expected)[:, :5], atol=1e-5)
    np.fill_diagonal(expected, -np.inf)
    for symmetric, scores in (False, expected.T), (True, np.maximum(expected, expected.T)):
        graph = NeighborGraph(75, 6, MIN_SCORE)
        table.search(rows, ids, symmetric, graph)
        found, similarities = graph.to_arrays()
        assert np.allclose(similarities, -np.sort(-scores)[:, :6], atol=1e-5)
        assert np.allclose(similarities, np.take_along_axis(scores, found, 1), atol=1e-5)


def test_postings_are_sorted_by_magnitude_to_within_a_level():
    X = to_matrix(rows_of(texts(700)))
    X.data[::3] *= -1
    postings = approximate.impact_ordered_postings(as_rows(X, Runner(1)), Runner(1))
    assert np.array_equal(to_matrix(postings).toarray(), X.T.toarray())
    for weights in np.split(np.abs(postings.data), postings.indptr[1:-1]):
        level = weights.max(initial=0) / min(max(len(weights), 1), 256)
        assert (weights <= np.minimum.accumulate(weights) + 1.001 * level).all()


@pytest.mark.parametrize("budget", [20, 200, 5000])
def test_candidates_have_the_best_partial_products(vector_path, budget):
    rng = np.random.default_rng(0)
    rows = rows_of(scipy.sparse.csr_array(rng.normal(size=(150, 30)) * (rng.random((150, 30)) < 0.3)))
    X = to_matrix(rows).toarray()
    docs = np.argsort(-np.abs(X.T), axis=1)
    weights = np.take_along_axis(X.T, docs, 1)
    postings = Rows(weights.ravel(), docs.astype(np.int32).ravel(), 150 * np.arange(31), 150)
    candidates = np.empty((140, 7), np.int32)
    find_candidates(rows, postings, budget, 10, 150, candidates)
    expected = np.maximum(partial_products(X, budget), 0)[10:]
    chosen = np.where(candidates >= 0, np.take_along_axis(expected, candidates, 1), 0)
    assert np.allclose(np.sort(chosen), np.sort(expected)[:, -7:], atol=1e-6)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_reranking_offers_each_pair_once_to_both_rows(form):
    X = embeddings(60, 19)
    candidates = np.random.default_rng(0).integers(-1, 60, (60, 9), np.int32)
    offered = np.zeros((60, 61), bool)
    np.put_along_axis(offered, candidates, True, axis=1)
    offered = (offered[:, :60] | offered[:, :60].T) & ~np.eye(60, dtype=bool)
    expected = np.where(offered & (cosines(X) >= 0.1), cosines(X), 0)
    graph = NeighborGraph(60, 4, 0.1)
    rerank(rows_of(form(X)), np.arange(60), candidates, graph)
    assert np.allclose(graph.to_arrays()[1], -np.sort(-expected)[:, :4], atol=1e-6)
