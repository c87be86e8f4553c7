import numpy as np
import pytest
import scipy.cluster.hierarchy
import scipy.sparse
from hypothesis import given, settings
from scipy.spatial.distance import pdist, squareform

from docclust._base import memory
from docclust._base.threads import Runner
from docclust.hierarchy import Tree, condensed, linkage, matrix_free
from docclust.hierarchy.merges import METHODS, REDUCIBLE, Merges
from tests.data import awkward_matrices, planted_counts, unit
from tests.reference.linkage import check_merges

ROUTES = ["generic", "rounds", "no matrix", "no matrix, generic", "late matrix"]


@pytest.fixture(params=ROUTES)
def build(request, monkeypatch):
    """`linkage`, forced onto one route."""
    if request.param == "rounds":
        monkeypatch.setattr(condensed, "FEW_CLUSTERS", 2)
    if request.param == "no matrix, generic":
        monkeypatch.setattr(matrix_free.ClusterMeans, "generic_merge_cost", 0)

    def run(X, method):
        budget = {"generic": None, "rounds": None, "late matrix": X.shape[0] ** 2 // 2}.get(request.param, 0)
        return linkage(X, method, max_matrix_bytes=budget)

    return run


def untied(n):
    """Sparse rows in which every pair shares a term."""
    X = planted_counts(n, n_terms=150, length=12)[0].astype(float)
    rng = np.random.default_rng(0)
    X.data *= rng.uniform(0.5, 2, X.nnz)
    return scipy.sparse.hstack([X, rng.uniform(0.5, 2, (n, 1))], format="csr")


def distances_of(X, method):
    return pdist(unit(X), "euclidean" if method == "ward" else "cosine")


def assert_same_tree(ours, theirs):
    """Merges at nearly equal heights may swap places, and so take each other's numbers."""
    assert np.allclose(ours[:, 2], theirs[:, 2], rtol=1e-5, atol=1e-6)
    cophenetic = [scipy.cluster.hierarchy.cophenet(matrix) for matrix in (ours, theirs)]
    assert np.allclose(*cophenetic, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=20)
@given(X=awkward_matrices(min_rows=4, signed=True))
def test_every_merge_is_a_closest_pair_among_ties(build, method, X):
    X[~X.any(axis=1), 0] = 1
    check_merges(build(scipy.sparse.csr_array(X), method), X, method)


@pytest.mark.parametrize("method", METHODS)
def test_every_merge_is_a_closest_pair_on_dense_rows(build, method):
    X = np.random.default_rng(0).normal(size=(36, 5))
    check_merges(build(X, method), X, method)


@pytest.mark.parametrize("method", METHODS)
def test_every_route_gives_the_same_tree(build, method, vector_path):
    X = untied(150)
    reference = scipy.cluster.hierarchy.linkage if method in REDUCIBLE else linkage
    options = {} if method in REDUCIBLE else {"precomputed": True}
    assert_same_tree(build(X, method), reference(distances_of(X, method), method, **options))


@pytest.mark.parametrize("method", REDUCIBLE)
@pytest.mark.parametrize("budget", [None, 3_000_000])
def test_many_blocks_match_scipy_on_any_number_of_threads(method, budget):
    X = untied(2100)
    one, three = (linkage(X, method, max_matrix_bytes=budget, n_threads=count) for count in (1, 3))
    assert (one == three).all()
    assert_same_tree(one, scipy.cluster.hierarchy.linkage(distances_of(X, method), method))


@pytest.mark.parametrize(
    ("method", "ab", "ac", "cd"), [("group_average", 0.9, 0.1, 0.3), ("centroid", 0.5, 0.4, 0.45)]
)
def test_a_union_may_come_between_reciprocal_neighbours(build, method, ab, ac, cd):
    similarities = np.array([[1, ab, ac, 0], [ab, 1, ac, 0], [ac, ac, 1, cd], [0, 0, cd, 1]])
    for matrix in build(np.linalg.cholesky(similarities), method), linkage(1 - similarities, method, True):
        assert matrix[:, :2].tolist() == [[0, 1], [2, 4], [3, 5]]


@pytest.mark.parametrize("method", METHODS)
def test_empty_rows_join_last(method):
    X = untied(12).toarray()
    matrix = linkage(np.insert(X, [0, 5], 0, axis=0), method)
    assert scipy.cluster.hierarchy.is_valid_linkage(matrix)
    assert (matrix[:-2, 2:] == linkage(X, method)[:, 2:]).all()
    assert matrix[-2:, [0, 3]].tolist() == [[0, 13], [6, 14]]
    assert matrix[-2, 2] == matrix[-1, 2] >= max(1, matrix[:-2, 2].max())


@pytest.mark.parametrize("X", [[[1]], [[0]], [[0], [0], [0]], [[0], [0], [1]]])
def test_fewer_than_two_rows_with_terms(X):
    assert len(Tree(linkage(X)).leaf_order()) == len(X)


def test_scipy_accepts_the_matrix():
    matrix = linkage(untied(30))
    assert scipy.cluster.hierarchy.is_valid_linkage(matrix, throw=True)
    assert (
        scipy.cluster.hierarchy.dendrogram(matrix, no_plot=True)["leaves"]
        == Tree(matrix).leaf_order().tolist()
    )


def hard_rows(kind, n):
    rising = np.linspace(0.2, 0.9, n)[:, None]
    if kind == "identical":
        return scipy.sparse.csr_array(np.ones((n, 7)))
    if kind == "copies":
        return untied(10)[np.arange(n) % 10]
    if kind == "unrelated":
        return scipy.sparse.eye_array(n, format="csr")
    if kind == "one shared term":
        return scipy.sparse.hstack([scipy.sparse.eye_array(n), rising], format="csr")
    assert kind == "hub"
    return scipy.sparse.vstack([scipy.sparse.eye_array(n - 1), rising[1:].T], format="csr")


@pytest.fixture
def work(monkeypatch):
    """Run `linkage`, and return a bound on the pairs of clusters that it has read."""
    counts = []

    def count_calls(owner, name, count):
        original = getattr(owner, name)

        def counted(*arguments):
            result = original(*arguments)
            counts.append(count(result, *arguments))
            return result

        monkeypatch.setattr(owner, name, counted)

    def generic(merger, _method, sizes, *_):
        return lambda: merger.n_steps * len(sizes)

    count_calls(condensed, "CondensedMerger", generic)
    count_calls(matrix_free, "MatrixFreeMerger", generic)
    count_calls(matrix_free, "search_tile", lambda _, tile, *rest: tile.size)
    count_calls(
        condensed.CondensedMatrix, "over_rows", lambda _, matrix, task: len(matrix.row_starts) ** 2 // 2
    )

    def run(X, method, budget=None):
        counts.clear()
        linkage(X, method, max_matrix_bytes=budget)
        return sum(count() if callable(count) else count for count in counts)

    return run


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["identical", "unrelated"])
def test_ties_take_no_more_work_than_text(work, method, kind):
    assert work(hard_rows(kind, 2000), method) <= 2 * work(untied(2000), method)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("kind", ["identical", "copies", "unrelated", "one shared term", "hub"])
@pytest.mark.parametrize(("n", "budget"), [(1500, None), (400, 0)])
def test_work_stays_quadratic(work, method, kind, n, budget, monkeypatch):
    # Scaled copies may differ in their last bits, so the loops must cope without that shortcut.
    monkeypatch.setattr("docclust.hierarchy.agglomerate.MIN_DUPLICATE_SHARE", 1)
    assert work(hard_rows(kind, n), method, budget) <= 20 * n * n


@pytest.mark.parametrize("method", METHODS)
def test_copies_merge_first_and_keep_their_weight(build, work, method, monkeypatch):
    X = untied(12)[np.random.default_rng(0).integers(12, size=30)]
    monkeypatch.setattr("docclust.hierarchy.agglomerate.FEW_CLUSTERS", 2)
    check_merges(build(X, method), X, method)
    assert work(X, method) < 3 * 12**2


def test_offsets_pass_32_bits(monkeypatch):
    monkeypatch.setattr(memory, "machine_bytes", lambda: 2**62)
    merges = Merges(100_000, "ward")
    monkeypatch.setattr(np, "empty", lambda size, dtype: range(size))
    matrix = condensed.CondensedMatrix(merges, Runner(), "")
    assert matrix.row_starts[-2] + 99_999 == len(matrix.data) - 1 > 2**32


def test_a_matrix_too_large_is_refused():
    with pytest.raises(MemoryError, match=r'7,999,996,000,000 bytes.*linkage\(X, "ward"\)'):
        linkage(scipy.sparse.eye_array(2_000_000), "complete")


@pytest.mark.parametrize("method", METHODS)
def test_distances_as_a_square_or_a_vector(method):
    X = untied(40)
    distances = distances_of(X, method)
    distances.flags.writeable = False
    check_merges(linkage(distances, method, precomputed=True), X, method)
    assert (linkage(squareform(distances), method, True) == linkage(distances, method, True)).all()


@pytest.mark.parametrize("method", REDUCIBLE)
def test_distances_of_any_scale_match_scipy(method):
    distances = pdist(np.random.default_rng(0).normal(size=(1200, 3)) * 1000)
    expected = scipy.cluster.hierarchy.linkage(distances, method)
    assert_same_tree(linkage(squareform(distances), method, True), expected)


def test_a_square_matrix_is_distances_only_on_request():
    square = squareform([1, 5, 5])
    assert linkage(square, "single", precomputed=True)[:, 2].tolist() == [1, 5]
    check_merges(linkage(square, "single"), square, "single")


@pytest.mark.parametrize(
    ("distances", "method", "message"),
    [
        (np.ones((2, 3)), "ward", "square matrix"),
        (np.ones(4), "ward", "square matrix"),
        ([1, np.nan, 1], "ward", "got nan"),
        ([1, 1e300, 1], "single", "got inf"),
        ([1, -1, 1], "ward", "got -1"),
        ([1, 3, 1], "centroid", "at most 2"),
        ([[0, 1], [2, 0]], "ward", "symmetric"),
        ([[1, 0.5], [0.5, 1]], "ward", "1 - S"),
        (scipy.sparse.eye_array(3), "ward", "must be dense"),
        (["a"], "ward", "real numbers"),
        ([1], "median", "method must be one of"),
    ],
)
def test_bad_distances_are_named(distances, method, message):
    with pytest.raises((ValueError, TypeError), match=message):
        linkage(distances, method, precomputed=True)
