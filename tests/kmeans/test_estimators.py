import warnings

import numpy as np
import pytest
import scipy.sparse
import sklearn.cluster
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.cluster.hierarchy import is_monotonic, is_valid_linkage
from scipy.spatial.distance import cdist

from docclust import BisectingKMeans, KMeans, SphericalKMeans, TermWeighter, Unigram, cluster
from docclust.kmeans.seeding import SEEDINGS
from tests.data import awkward_matrices, planted_counts, same_partition, unit
from tests.reference import kmeans as reference

X, THEMES = planted_counts()
KINDS = [SphericalKMeans, KMeans, BisectingKMeans]
LLOYD = {"algorithm": "lloyd", "refine": False, "tol": 0}


@pytest.mark.parametrize("kind", [SphericalKMeans, KMeans])
@pytest.mark.parametrize("init", SEEDINGS)
@pytest.mark.parametrize("algorithm", ["incremental", "lloyd"])
def test_planted_themes_are_found(kind, init, algorithm):
    assert same_partition(kind(3, init=init, algorithm=algorithm).fit_predict(X), THEMES)


@pytest.mark.parametrize("k", [2, 3])
@pytest.mark.parametrize("seed", range(5))
def test_tiny_inputs_reach_the_optimum(k, seed):
    rows = np.random.default_rng(seed).random((7, 4)) ** 3
    spherical, plain = (kind(k, n_init=4).fit(rows) for kind in (SphericalKMeans, KMeans))
    assert spherical.objective_ == pytest.approx(reference.optimum(unit(rows), k), abs=1e-5)
    assert plain.inertia_ == pytest.approx((rows**2).sum() - reference.optimum(rows, k, True), abs=1e-5)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
@pytest.mark.parametrize(("k", "max_iter"), [(3, 100), (11, 100), (11, 1), (11, 3)])
def test_lloyd_gives_scikit_learns_labels(vector_path, form, k, max_iter):
    rows = np.random.default_rng(k).normal(size=(300, 6))
    ours = KMeans(k, init=rows[:k], max_iter=max_iter, **LLOYD).fit(form(rows))
    peer = sklearn.cluster.KMeans(k, init=rows[:k], n_init=1, max_iter=max_iter, tol=0).fit(rows)
    np.testing.assert_array_equal(ours.labels_, peer.labels_)
    np.testing.assert_allclose(ours.cluster_centers_, peer.cluster_centers_, atol=1e-5)
    assert ours.inertia_ == pytest.approx(peer.inertia_, 1e-5)
    assert ours.n_iter_ == peer.n_iter_


@pytest.mark.parametrize("kind", [SphericalKMeans, KMeans])
def test_the_search_leaves_an_optimum_that_moves_cannot(kind):
    rows = np.repeat(np.eye(3), 10, axis=0) + np.random.default_rng(0).random((30, 3)) / 10
    init = [rows[0], rows[1], rows[10] + rows[20]] / np.array([[1], [1], [2]])
    assert not same_partition(kind(3, init=init, refine=False).fit_predict(rows), np.arange(30) // 10)
    assert same_partition(kind(3, init=init).fit_predict(rows), np.arange(30) // 10)


@pytest.mark.parametrize("kind", KINDS)
@settings(max_examples=40)
@given(matrix=awkward_matrices(signed=True).filter(np.any), data=st.data())
def test_awkward_rows(kind, matrix, data):
    rows = data.draw(st.sampled_from([np.asarray, scipy.sparse.csr_array]))(matrix)
    model = kind(data.draw(st.integers(1, int(matrix.any(axis=1).sum()))))
    if kind is not BisectingKMeans:
        model.set_params(init=data.draw(st.sampled_from(list(SEEDINGS))))
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        labels = model.fit_predict(rows)
    k = len(model.cluster_centers_)
    assert bool(caught) == (k < model.n_clusters)
    assert labels.max() < 0 or set(labels[labels >= 0]) == set(range(k))
    np.testing.assert_array_equal(model.predict(rows), labels)
    assert np.isfinite(model.transform(rows)).all()


@pytest.mark.parametrize("kind", KINDS)
def test_as_many_clusters_as_rows_and_too_few_distinct_ones(kind):
    assert sorted(kind(6).fit_predict(X[:6])) == list(range(6))
    with pytest.warns(UserWarning, match="Found 2 distinct clusters, not the 3"):
        assert same_partition(kind(3).fit_predict(X[[0, 0, 0, 1, 1, 1]]), [0, 0, 0, 1, 1, 1])
    with pytest.raises(ValueError, match="exceeds the 6 non-empty"):
        kind(7).fit(X[:6])


@pytest.mark.parametrize("kind", [SphericalKMeans, BisectingKMeans])
@pytest.mark.parametrize("scale", [1, 50, 1e-42, 3e38])
def test_scaling_a_row_changes_nothing(kind, scale):
    model = kind(1).fit([[1, 0], [0, scale]])
    np.testing.assert_allclose(model.cluster_centers_, [[0.7071, 0.7071]], atol=1e-4)
    np.testing.assert_allclose(model.transform([[scale, scale]]), 1, 1e-6)


@pytest.mark.parametrize("algorithm", ["incremental", "lloyd"])
def test_rows_unlike_every_seed_do_not_pile_up(algorithm):
    pairs = scipy.sparse.csr_array(np.repeat(np.eye(200), 2, axis=0))
    labels = SphericalKMeans(20, init="random", algorithm=algorithm, refine=False).fit_predict(pairs)
    assert np.bincount(labels).max() < 100


def test_cosines_objective_and_memberships():
    model = SphericalKMeans(3).fit(X)
    np.testing.assert_allclose(model.cluster_centers_, unit(reference.sums(unit(X), model.labels_, 3)), 1e-5)
    np.testing.assert_allclose(model.transform(X), unit(X) @ model.cluster_centers_.T, atol=1e-6)
    assert model.objective_ == pytest.approx(reference.objective(unit(X), model.labels_))
    assert model.score(X) == pytest.approx(model.objective_)
    np.testing.assert_array_equal(model.predict_proba(X).argmax(axis=1), model.labels_)
    mixed = model.predict_proba(model.cluster_centers_[:2].sum(axis=0, keepdims=True))
    assert mixed[0, :2].min() > 0.4


def test_distances_keep_their_digits_far_from_the_origin():
    rows = np.random.default_rng(0).normal(size=(50, 3)).astype(np.float32) + 10_000
    model = KMeans(3).fit(rows)
    distances = cdist(rows, model.cluster_centers_)
    np.testing.assert_allclose(model.transform(rows), distances, atol=2e-3)
    assert model.score(rows) == -model.inertia_ == pytest.approx(-(distances.min(axis=1) ** 2).sum(), 1e-4)


def test_a_dense_row_of_zeros_is_a_point():
    assert same_partition(KMeans(2).fit_predict([[0], [1], [9]]), [0, 0, 1])


@pytest.mark.parametrize(("scale", "message"), [(1e20, "scale it down"), (1e-25, "scale it up")])
def test_squares_out_of_range_are_refused(scale, message):
    with pytest.raises(ValueError, match=message):
        KMeans(3).fit(X * scale)


def test_trimmed_and_truncated_centres():
    trimmed = SphericalKMeans(1, trim=0.25, **LLOYD).fit([[1, 0], [1, 0], [1, 0], [1, 9]])
    assert trimmed.cluster_centers_.tolist() == [[1, 0]]
    truncated = SphericalKMeans(1, max_terms=2, **LLOYD).fit([[3, 1, 4]])
    np.testing.assert_allclose(truncated.cluster_centers_, [[0.6, 0, 0.8]], 1e-6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"n_clusters": 0}, "n_clusters"),
        ({"init": "best"}, "init must be one of"),
        ({"init": np.ones((2, 90))}, r"init must have shape \(4, 90\)"),
        ({"algorithm": "elkan"}, "algorithm"),
        ({"n_init": 0}, "n_init"),
        ({"max_iter": 0}, "max_iter"),
        ({"tol": 2}, "tol"),
        ({"trim": 0.1}, "need algorithm='lloyd'"),
    ],
)
def test_bad_parameters_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        SphericalKMeans(**options).fit(X)


def test_batches_add_up_to_the_whole():
    model, labels = SphericalKMeans(3), []
    for start in range(0, 120, 40):
        labels += model.partial_fit(X[start : start + 40]).labels_.tolist()
    assert same_partition(labels, THEMES)
    sums = reference.sums(unit(X), np.array(labels), 3)
    np.testing.assert_allclose(model.cluster_centers_, unit(sums), atol=1e-5)
    assert model.objective_ == pytest.approx(np.linalg.norm(sums, axis=1).sum(), 1e-5)


def test_a_batch_may_gain_columns_but_not_lose_them():
    model = SphericalKMeans(2).partial_fit([[1, 0], [0, 1]])
    first = model.labels_[0]
    assert model.partial_fit([[1, 0, 1], [0, 0, 0]]).labels_.tolist() == [first, -1]
    with pytest.raises(ValueError, match="expecting 3 features"):
        model.partial_fit([[1, 0]])
    assert model.predict([[0, 0, 1]]).tolist() == [first]
    with pytest.raises(ValueError, match="trim or max_terms"):
        model.set_params(trim=0.1, algorithm="lloyd").partial_fit([[1, 0, 1]])


@pytest.mark.parametrize("k", [1, 3, 10])
def test_the_bisecting_tree_holds_the_labels(k):
    model = BisectingKMeans(k).fit(scipy.sparse.vstack([X, X[:1] * 0]))
    assert is_valid_linkage(model.tree_.linkage_matrix)
    assert is_monotonic(model.tree_.linkage_matrix)
    np.testing.assert_array_equal(model.tree_.cut(k), model.labels_)
    assert (np.diff(np.bincount(model.labels_[:-1])) <= 0).all()
    assert k == 1 or same_partition(model.tree_.cut(3)[:-1], THEMES)


@pytest.mark.parametrize("estimator", [KMeans, SphericalKMeans])
def test_lloyd_skips_centres_that_did_not_move_and_ends_the_same(estimator, monkeypatch):
    from docclust.kmeans import lloyd

    X = np.random.default_rng(0).normal(size=(3000, 4))
    model = estimator(150, init=X[:150], algorithm="lloyd", refine=False, tol=0)
    skips, reassign = [], lloyd._reassign
    monkeypatch.setattr(lloyd, "_reassign", lambda *arguments: skips.append(reassign(*arguments)))
    labels = model.fit_predict(X)
    assert len(skips) > 2
    monkeypatch.setattr(lloyd, "_FEW_CHANGED", 0)
    np.testing.assert_array_equal(labels, model.fit_predict(X))


@pytest.mark.parametrize(
    ("fit", "limit"),
    [
        (SphericalKMeans(43_691).fit, "43,690 unless refine=False"),
        (KMeans(65_536, refine=False).fit, "65,535"),
        (BisectingKMeans(65_536).fit, "65,535"),
        (lambda X: cluster(X, 65_536), "65,535"),
    ],
)
def test_too_many_clusters_are_refused_before_any_search(fit, limit):
    with pytest.raises(ValueError, match=f"too many; the limit is {limit}"):
        fit(np.ones((66_000, 2)))


def test_a_matrix_too_wide_for_a_tally_is_refused(monkeypatch):
    monkeypatch.setattr("docclust._base.memory.machine_bytes", lambda: 10**9)
    X = scipy.sparse.eye_array(4, 2**31 - 1, format="coo")
    for call in (KMeans(2).fit, Unigram().fit, TermWeighter().fit):
        with pytest.raises(MemoryError, match="2,147,483,647 terms"):
            call(X)


def test_one_wild_row_does_not_hide_that_the_rest_lie_far_from_the_origin():
    corners = np.arange(1000) % 4
    X = [40, -74] + 0.02 * np.column_stack(np.divmod(corners, 2))
    X += np.random.default_rng(0).normal(0, 0.002, X.shape)
    X[0] = 3000
    assert same_partition(KMeans(5).fit(X).labels_[1:], corners[1:])
