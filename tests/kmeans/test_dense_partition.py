"""Hartigan's method on quantised dense rows, against the oracle and through the estimators."""

import numpy as np
import pytest

from docclust import KMeans, SphericalKMeans
from docclust._base.threads import Runner
from docclust._base.validation import as_rows
from docclust.kmeans.hartigan import dense_partition, hartigan, macqueen, relabel, suits_dense_partition
from docclust.kmeans.split_merge import center_products
from tests.data import same_partition, unit
from tests.reference import kmeans as reference

pytestmark = pytest.mark.usefixtures("dense_path")
both_geometries = pytest.mark.parametrize("euclidean", [False, True])
both_weightings = pytest.mark.parametrize("weighted", [False, True])
RUNNER = Runner(1)


def random_problem(n_rows, n_columns, k, euclidean, weighted):
    """Return rows, and a partition of them in which cluster 0 has one row, cluster 1 none, and one is out."""
    rng = np.random.default_rng(0)
    X = unit(rng.normal(0.2, 1, (n_rows, n_columns)))
    if euclidean:
        X = X * np.linspace(1, 3, n_rows)[:, None]
    labels = np.array([-1, 0, *np.resize(np.arange(2, k), n_rows - 2)])
    weights = rng.lognormal(0, 1, n_rows) if weighted else None
    return X, dense_partition(as_rows(X, RUNNER), labels, k, RUNNER, euclidean, weights)


def blobs(n_rows, n_columns, k, spread):
    rng = np.random.default_rng(0)
    themes = rng.integers(k, size=n_rows)
    return rng.normal(size=(k, n_columns))[themes] + rng.normal(0, spread, (n_rows, n_columns)), themes


@both_geometries
@both_weightings
def test_sums_follow_relabelling(euclidean, weighted):
    (X, partition), rng = random_problem(40, 37, 11, euclidean, weighted), np.random.default_rng(1)
    weights = partition.weights if weighted else np.ones(40)
    for n_used in (11, 3, 11):
        labels = rng.integers(-1, n_used, 40)
        n_changed = np.count_nonzero(labels != partition.labels)
        assert relabel(partition, labels, RUNNER) == n_changed
        sums = reference.sums(X * weights[:, None], labels, 11)
        np.testing.assert_array_equal(partition.sizes, [np.count_nonzero(labels == c) for c in range(11)])
        np.testing.assert_allclose(partition.squares, (sums**2).sum(axis=1), atol=1e-3)
        np.testing.assert_allclose(center_products(partition, RUNNER), sums @ sums.T, atol=1e-3)
        objective = reference.objective(X, labels, euclidean, weights)
        assert partition.objective() == pytest.approx(objective, rel=1e-5)


@both_geometries
@both_weightings
@pytest.mark.parametrize(("n_rows", "n_columns", "k"), [(40, 3, 5), (35, 70, 6), (50, 33, 36)])
def test_the_best_moves_are_proposed_and_those_that_still_gain_are_made(
    euclidean, weighted, n_rows, n_columns, k
):
    X, partition = random_problem(n_rows, n_columns, k, euclidean, weighted)
    labels, weights = partition.labels.copy(), partition.weights
    partition.propose(np.arange(1, n_rows))
    np.testing.assert_array_equal(partition.labels, labels)
    proposed = np.flatnonzero(partition.margins < 0)
    assert len(proposed) > 5
    for doc in range(1, n_rows):
        gains = reference.move_gains(X, labels, doc, euclidean, weights)
        gain = gains[partition.targets[doc]] if doc in proposed else 0
        assert gain == pytest.approx(max([0, *gains.values()]), abs=1e-4)
    n_moved = 0
    for doc in proposed:
        if reference.move_gains(X, labels, doc, euclidean, weights).get(partition.targets[doc], 0) > 1e-5:
            labels[doc] = partition.targets[doc]
            n_moved += 1
    assert partition.commit(0, n_rows) == n_moved
    np.testing.assert_array_equal(partition.labels, labels)
    assert (partition.margins >= 0).all()


@both_geometries
def test_staged_passes_reach_a_local_optimum_at_any_thread_count(euclidean, monkeypatch):
    monkeypatch.setattr("docclust.kmeans.hartigan._STAGE_WORK", 2000)
    monkeypatch.setattr("docclust.kmeans.hartigan._SCREENED_BLOCK", 1000)
    found = []
    for n_threads in (1, 3):
        X, partition = random_problem(60, 40, 7, euclidean, weighted=False)
        with Runner(n_threads) as runner:
            assert 1 < hartigan(partition, runner, 100, 0) < 100
        found.append(partition.labels)
    np.testing.assert_array_equal(*found)
    np.testing.assert_array_equal(reference.sweep(X, found[0], euclidean), found[0])


@both_geometries
def test_rows_in_no_cluster_join_the_best(euclidean, monkeypatch):
    monkeypatch.setattr("docclust.kmeans.hartigan._STAGE_WORK", 5000)
    X, themes = blobs(300, 40, 5, 0.3)
    labels = np.where(np.arange(300) % 10 == 0, themes, -1)
    partition = dense_partition(as_rows(unit(X), RUNNER), labels, 5, RUNNER, euclidean)
    macqueen(partition, np.flatnonzero(labels < 0)[:-1], RUNNER)
    assert partition.labels.tolist() == [*themes[:-1], -1]


def test_clusters_closer_than_a_quantisation_step_are_told_apart():
    X, themes = blobs(400, 40, 4, 0.1)
    X[:, 0] += 600 * (themes % 2) - 300
    labels = np.where(np.arange(400) % 3 == 0, (themes + 2) % 4, themes)
    partition = dense_partition(as_rows(X, RUNNER), labels, 4, RUNNER, euclidean=True)
    hartigan(partition, RUNNER, 10, 0)
    np.testing.assert_array_equal(partition.labels, themes)


@pytest.mark.parametrize("estimator", [KMeans, SphericalKMeans])
@pytest.mark.parametrize("options", [{}, {"refine": False, "max_iter": 1}])
@pytest.mark.parametrize("scale", [1, 1e-12, 1e10])
def test_a_sample_of_dense_rows_finds_the_themes_at_any_thread_count(estimator, options, scale):
    X, themes = blobs(12_000, 64, 6, 0.2)
    X = (scale * X).astype(np.float32)
    assert suits_dense_partition(as_rows(X, RUNNER), 6)
    one, three = (estimator(6, n_threads=n, **options).fit(X) for n in (1, 3))
    assert same_partition(one.labels_, themes)
    np.testing.assert_array_equal(one.labels_, one.predict(X))
    np.testing.assert_array_equal(one.cluster_centers_, three.cluster_centers_)


@pytest.mark.parametrize("estimator", [KMeans, SphericalKMeans])
def test_weighted_dense_rows_and_rows_of_zeros(estimator):
    X, themes = blobs(12_000, 64, 6, 0.2)
    X[:5] = 0
    model = estimator(6).fit(X, sample_weight=np.random.default_rng(0).lognormal(0, 2, 12_000))
    assert same_partition(model.labels_[5:], themes[5:])
    assert ((model.labels_[:5] < 0) == (estimator is SphericalKMeans)).all()
