"""Each kernel against its oracle, on both vector paths and both forms of Table."""

import numpy as np
import pytest
import scipy.sparse

from docclust._base.matrix import document_frequencies, to_matrix, unit_rows
from docclust._base.padded import aligned_zeros
from docclust._base.sums import cluster_sums
from docclust._base.table import new_table
from docclust._base.threads import Runner
from docclust._base.validation import as_rows
from docclust._core.kmeans.bisection import bisect
from docclust._core.kmeans.hartigan import Partition
from docclust._core.sparse.center_table import Table
from docclust._core.sparse.rows import exceeds
from docclust._core.sparse.sums import add_to_lanes
from docclust.hierarchy.greedy import greedy_merges
from docclust.kmeans.hartigan import hartigan, new_partition, relabel
from docclust.kmeans.split_merge import center_products
from docclust.similarity.assignment import Scorer
from tests.data import same_partition, unit
from tests.reference import kmeans as reference

pytestmark = pytest.mark.usefixtures("vector_path")
both_geometries = pytest.mark.parametrize("euclidean", [False, True])
RUNNER = Runner(1)


@pytest.fixture(params=["lines", "postings", "mixed"])
def make_table(request):
    def make(rows, k):
        if request.param == "lines":
            return Table(aligned_zeros(rows.n_columns, k), rows.n_columns, k)
        room = document_frequencies(rows, RUNNER)
        if request.param == "mixed":
            room[::2] = -1
        return Table(aligned_zeros(int((room < 0).sum()), k), rows.n_columns, k, room)

    return make


def random_rows(n, n_terms, seed=0, density=0.3, signed=False):
    """Unit rows with no ties between them, none empty."""
    rng = np.random.default_rng(seed)
    X = rng.uniform(-1 if signed else 0.1, 1, (n, n_terms)) * (rng.random((n, n_terms)) < density)
    X[np.arange(n), rng.integers(n_terms, size=n)] = 1
    return unit(X)


def sparse_rows(X):
    return as_rows(scipy.sparse.csr_array(X), RUNNER)


def loaded(X, labels, k, make_table, euclidean):
    rows = sparse_rows(X)
    partition = Partition(rows, make_table(rows, k), euclidean)
    relabel(partition, labels, RUNNER)
    return partition


@pytest.mark.parametrize("k", [1, 8, 9, 33, 70, 130])
@pytest.mark.parametrize("norm", [0, 1, 2])
def test_scores_and_best(make_table, k, norm):
    # Rows of over 256 entries are queued in several pieces.
    X = 3 * np.vstack([random_rows(8, 600, density=0.02), random_rows(3, 600, density=0.95), np.zeros(600)])
    centers = random_rows(k, 600, seed=1, density=0.7, signed=True)
    scales, biases = np.linspace(1, 2, k), np.linspace(0.01, 0, k)
    table = make_table(sparse_rows(centers), k)
    table.fill(sparse_rows(centers), 0, k)
    scorer = Scorer.of_table(table, scales, biases, ("none", "l1", "l2")[norm])
    expected = reference.scores(X, centers, scales, biases, norm)
    for rows in (sparse_rows(X), as_rows(X, RUNNER)):
        np.testing.assert_allclose(scorer.scores(rows, RUNNER), expected, atol=1e-5)
        labels, scores = scorer.best(rows, RUNNER)
        assert labels.tolist() == [*expected[:-1].argmax(axis=1), -1]
        np.testing.assert_allclose(scores, [*expected[:-1].max(axis=1), 0], atol=1e-5)


@pytest.mark.parametrize("k", [20, 40, 130])
def test_a_sparse_row_scores_the_same_whatever_is_scored_with_it(make_table, k):
    # Some rows overflow the queue together, and some by themselves.
    densities = [0.001, 0.2, 0.3, 0, 0.95, 0.01, 0.4, 0.4, 0.4, 1, 0.001]
    X = np.vstack([random_rows(1, 20_000, seed, density) for seed, density in enumerate(densities)])
    X[3] = 0
    centers = random_rows(k, 20_000, seed=99, density=0.1, signed=True)
    table = make_table(sparse_rows(centers), k)
    table.fill(sparse_rows(centers), 0, k)
    scorer, rows = Scorer.of_table(table, 1, np.zeros(k), "none"), sparse_rows(X)
    scores = scorer.score_block(rows, 0, len(X))[0]
    np.testing.assert_allclose(scores, X @ centers.T, atol=1e-6)
    for doc in range(len(X)):
        np.testing.assert_array_equal(scorer.scores(sparse_rows(X[[doc]]), RUNNER)[0], scores[doc])


@pytest.mark.parametrize("size", [0, 1, 37])
def test_exceeds(size):
    values = np.random.default_rng(size).normal(-1, 1, size).astype(np.float32)
    largest = np.abs(values).max(initial=0)
    assert not exceeds(values, largest)
    assert exceeds(values, 0.999 * largest) == (size > 0)


@pytest.mark.parametrize("k", [1, 9, 17, 32, 56, 64, 100, 130])
def test_a_dense_row_scores_the_same_wherever_it_falls(dense_path, k):
    X, centers = random_rows(75, 37, density=1, signed=True), random_rows(k, 37, 1, 1, signed=True)
    scorer = Scorer.linear(as_rows(centers, RUNNER), np.zeros(k), "none", RUNNER)
    scores = scorer.scores(as_rows(X, RUNNER), RUNNER)
    np.testing.assert_allclose(scores, X @ centers.T, atol=1e-6)
    for start, stop in ((0, 1), (3, 8), (7, 75)):
        assert (scorer.scores(as_rows(X[start:stop], RUNNER), RUNNER) == scores[start:stop]).all()
    backwards = Scorer.linear(as_rows(centers[::-1], RUNNER), np.zeros(k), "none", RUNNER)
    assert (backwards.scores(as_rows(X, RUNNER), RUNNER)[:, ::-1] == scores).all()


def test_a_value_that_underflowed_overwrites_no_other_posting(make_table):
    rows = unit_rows(sparse_rows([[0, 0, 1, 0], [0, 1e-30, 0, 1e30], [0, 0, 0, 1]]), RUNNER)
    assert 0 in rows.data
    filled, partition = make_table(rows, 3), Partition(rows, make_table(rows, 3), False)
    filled.fill(rows, 0, 3)
    relabel(partition, np.arange(3), RUNNER)
    for table in (filled, partition.table):
        scores = Scorer.of_table(table, 1, np.zeros(3), "none").scores(rows, RUNNER)
        assert scores.tolist() == [[1, 0, 0], [0, 1, 1], [0, 1, 1]]


def test_a_wide_table_keeps_rare_terms_as_postings(monkeypatch):
    monkeypatch.setattr("docclust._base.memory.machine_bytes", lambda: 10**6)
    rows = sparse_rows(scipy.sparse.eye_array(2000))
    assert new_table(rows, 2000, RUNNER).width == 2000
    with pytest.raises(MemoryError, match=r"16,000,000 bytes.*fewer clusters"):
        aligned_zeros(2000, 2000)
    with pytest.raises(ValueError, match="limit is 65,535"):
        new_table(rows, 70_000, RUNNER)


@both_geometries
def test_sums_follow_relabelling(make_table, euclidean):
    X, rng = random_rows(40, 30, signed=True), np.random.default_rng(0)
    partition = loaded(X, np.zeros(40), 11, make_table, euclidean)
    for n_used in (11, 3, 11):
        labels = rng.integers(-1, n_used, 40)
        n_changed = np.count_nonzero(labels != partition.labels)
        assert relabel(partition, labels, RUNNER) == n_changed
        sums = reference.sums(X, labels, 11)
        np.testing.assert_array_equal(partition.sizes, np.bincount(labels + 1, minlength=12)[1:])
        np.testing.assert_allclose(partition.squares, (sums**2).sum(axis=1), atol=1e-4)
        np.testing.assert_allclose(center_products(partition, RUNNER), sums @ sums.T, atol=1e-4)
        assert partition.objective() == pytest.approx(reference.objective(X, labels, euclidean), abs=1e-4)


@both_geometries
@pytest.mark.parametrize("signed", [False, True])
def test_a_sweep_makes_each_best_move(make_table, euclidean, signed):
    X = random_rows(24, 20, signed=signed) * (np.linspace(1, 3, 24)[:, None] if euclidean else 1)
    labels = np.array([-1, 9, *np.resize([0, 2, 3, 8], 22)])  # one outside, a singleton, and empty lanes
    partition = loaded(X, labels, 10, make_table, euclidean)
    margins = [-max(reference.move_gains(X, labels, doc, euclidean).values(), default=0) for doc in range(24)]
    assert partition.sweep(0, 24, np.inf, False) == np.count_nonzero(np.less(margins, 0)) > 0
    np.testing.assert_allclose(partition.margins, margins, atol=1e-4)
    np.testing.assert_array_equal(partition.labels, labels)
    partition.sweep(0, 24, np.inf, True)
    np.testing.assert_array_equal(partition.labels, reference.sweep(X, labels, euclidean))


@both_geometries
def test_dense_rows_move_in_batches_as_they_would_one_by_one(euclidean):
    X, labels = random_rows(45, 37, density=1, signed=True), np.arange(45) % 5
    partition = new_partition(as_rows(X, RUNNER), labels, 5, RUNNER, euclidean)
    assert partition.sweep(0, 45, np.inf, True) > 20
    np.testing.assert_array_equal(partition.labels, reference.sweep(X, labels, euclidean))


@both_geometries
def test_staged_passes_reach_a_local_optimum_at_any_thread_count(euclidean, monkeypatch):
    monkeypatch.setattr("docclust.kmeans.hartigan._STAGE_WORK", 600)
    monkeypatch.setattr("docclust.kmeans.hartigan.BLOCK_WORK", 30)
    X, found = random_rows(60, 20), []
    for n_threads in (1, 3):
        with Runner(n_threads) as runner:
            partition = new_partition(sparse_rows(X), np.arange(60) % 4, 4, runner, euclidean)
            assert 1 < hartigan(partition, runner, 100, 0) < 100
        found.append(partition.labels)
    np.testing.assert_array_equal(*found)
    np.testing.assert_array_equal(reference.sweep(X, found[0], euclidean), found[0])


@both_geometries
@pytest.mark.parametrize(("n_terms", "density"), [(20, 0.3), (4000, 0.01)])
def test_bisection(euclidean, n_terms, density):
    X, rng = random_rows(25, n_terms, density=density), np.random.default_rng(0)
    members, bounds = rng.permutation(25), np.array([0, 12, 13, 13, 15, 25])
    bits, objectives = rng.integers(256, size=25, dtype=np.uint8), np.full((5, 2), -1.0)
    sides, table = bits.copy(), aligned_zeros(n_terms, 8)
    bisect(sparse_rows(X), members, bounds, euclidean, 2, 0, 1 << 17, table, 0, 5, sides, objectives)
    assert not table.any()
    assert (objectives[1:3] == -1).all()
    for group in (0, 3, 4):
        span = slice(*bounds[group : group + 2])
        expected = reference.bisect(X[members[span]], bits[span], 2, euclidean)
        assert same_partition(sides[span], expected)
        for worth, labels in zip(objectives[group], (0 * expected, expected), strict=True):
            assert worth == pytest.approx(reference.objective(X[members[span]], labels, euclidean))


@pytest.mark.parametrize("criterion", ["spherical", "euclidean", "affinity"])
@pytest.mark.parametrize("seed", range(3))
def test_joining(criterion, seed):
    sizes = np.random.default_rng(seed).integers(0, 6, 16)
    sums = random_rows(16, 12, seed, signed=seed == 2) * sizes[:, None]
    pairs, appeals = greedy_merges(sums @ sums.T, sizes, criterion, 1)
    expected = reference.join_greedily(sums @ sums.T, sizes, criterion, np.count_nonzero(sizes) - 1)
    assert pairs.tolist() == expected[0]
    np.testing.assert_allclose(appeals, expected[1], atol=1e-9)


def test_the_lowest_pair_wins_a_tie():
    rng = np.random.default_rng(0)
    for _ in range(40):
        sums, sizes = rng.integers(2, size=(9, 3)).astype(float), np.ones(9)
        pairs, _ = greedy_merges(sums @ sums.T, sizes, "affinity", 1)
        assert pairs.tolist() == reference.join_greedily(sums @ sums.T, sizes, "affinity", 8)[0]


@pytest.mark.parametrize("scaled", [False, True])
def test_sums_of_rows_as_they_are_or_at_length_one(scaled):
    X = random_rows(30, 12, signed=True) * np.arange(30)[:, None]  # the first is empty
    labels, table = np.arange(30, dtype=np.int32) % 9, aligned_zeros(12, 10)
    expected = reference.sums(unit(X) if scaled else X, labels, 10)
    for rows in (sparse_rows(X), as_rows(X, RUNNER)):
        sums = cluster_sums(rows, labels, 10, RUNNER, unit=scaled)
        np.testing.assert_allclose(to_matrix(sums).toarray(), expected, atol=1e-4)
        table[:] = 0
        for block in ((0, 7), (7, 30)):
            add_to_lanes(rows, labels, scaled, *block, table)
        np.testing.assert_allclose(table.T[:10], expected, atol=1e-4)
