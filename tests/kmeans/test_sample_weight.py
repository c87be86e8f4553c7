import numpy as np
import pytest
import scipy.sparse
import sklearn.cluster
from sklearn.base import clone

import docclust
from docclust._base.padded import aligned_zeros
from docclust._base.threads import Runner
from docclust._base.validation import as_rows
from docclust._base.weights import priority_sample, repeated_rows
from docclust._core.kmeans.bisection import bisect
from docclust.kmeans import iterative
from docclust.kmeans.hartigan import new_partition
from tests.data import planted_counts, same_partition, unit
from tests.reference import kmeans as reference

X, THEMES = planted_counts(noise=0.6)
WHOLE = np.random.default_rng(0).integers(0, 6, X.shape[0])
FRACTIONAL = np.random.default_rng(0).lognormal(0, 1.5, X.shape[0])
CLUSTERERS = [
    docclust.SphericalKMeans(5),
    docclust.SphericalKMeans(5, algorithm="lloyd", trim=0.2),
    docclust.KMeans(5),
    docclust.BisectingKMeans(5),
]
each_model = pytest.mark.parametrize("model", [*CLUSTERERS, docclust.NaiveBayes()], ids=repr)
both_geometries = pytest.mark.parametrize("euclidean", [False, True])


def random_problem(seed, dense):
    rng = np.random.default_rng(seed)
    points = unit(rng.uniform(0.1, 1, (30, 12)) ** 3)
    rows = as_rows(points if dense else scipy.sparse.csr_array(points), Runner(1))
    return points, rows, rng.lognormal(0, 1, 30).astype(np.float32), rng


@both_geometries
@pytest.mark.parametrize("dense", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_weighted_sweep(vector_path, euclidean, dense, seed):
    points, rows, weights, rng = random_problem(seed, dense)
    labels = rng.permutation(30) % 9
    partition = new_partition(rows, labels, 10, Runner(1), euclidean, weights)
    partition.sweep(0, 30, np.inf, True)
    expected = reference.sweep(points, labels, euclidean, partition.weights)
    np.testing.assert_array_equal(partition.labels, expected)
    objective = reference.objective(points, expected, euclidean, partition.weights)
    assert partition.objective() == pytest.approx(objective, rel=1e-5)


@both_geometries
@pytest.mark.parametrize("seed", range(3))
def test_weighted_bisection(vector_path, euclidean, seed):
    points, rows, weights, rng = random_problem(seed, dense=False)
    bits, objectives = rng.integers(256, size=30, dtype=np.uint8), np.zeros((1, 2))
    sides, group = bits.copy(), (np.arange(30), np.array([0, 30]))
    bisect(rows, *group, euclidean, 2, 0, 1 << 17, aligned_zeros(12, 8), 0, 1, sides, objectives, weights)
    expected = reference.bisect(points, bits, 2, euclidean, weights)
    assert same_partition(sides, expected)
    before, after = (reference.objective(points, own, euclidean, weights) for own in (0 * expected, expected))
    assert objectives[0].tolist() == pytest.approx([before, after], rel=1e-5)


@each_model
def test_whole_weights_act_as_repeated_rows(model, tmp_path):
    copies = np.random.default_rng(1).permutation(np.repeat(np.arange(len(WHOLE)), WHOLE))
    repeated = clone(model).fit(X[copies], THEMES[copies])
    clone(model).fit(X, THEMES, sample_weight=WHOLE).save(tmp_path / "model")
    weighted = docclust.load(tmp_path / "model")
    for method in ("predict", "predict_proba", "transform"):
        if hasattr(model, method):
            np.testing.assert_array_equal(getattr(weighted, method)(X), getattr(repeated, method)(X))
    assert weighted.score(X, THEMES, WHOLE) == pytest.approx(repeated.score(X[copies], THEMES[copies]))
    if hasattr(weighted, "labels_"):
        np.testing.assert_array_equal(weighted.labels_, weighted.predict(X))
        assert weighted.objective_ == pytest.approx(weighted.score(X, sample_weight=WHOLE), rel=1e-5)
    if hasattr(weighted, "tree_"):
        assert same_partition(weighted.tree_.cut(5), weighted.labels_)
        heights = (one.tree_.linkage_matrix[-4:, 2] for one in (weighted, repeated))
        np.testing.assert_allclose(*heights)


@pytest.mark.parametrize("model", CLUSTERERS, ids=repr)
@pytest.mark.parametrize("scale", [1e-30, 1e12])
def test_only_the_ratios_of_weights_shape_the_centres(model, scale):
    counts, themes = planted_counts()
    found = [clone(model).set_params(n_clusters=3).fit(counts, None, s * FRACTIONAL) for s in (1, scale)]
    assert same_partition(found[1].labels_, themes)
    assert found[1].objective_ == pytest.approx(scale * found[0].objective_, rel=1e-4, abs=0)


def test_lloyd_with_weights_is_scikit_learns():
    points = np.random.default_rng(0).normal(size=(120, 4))
    options = {"init": points[:5], "algorithm": "lloyd", "tol": 0}
    ours = docclust.KMeans(5, refine=False, **options).fit(points, sample_weight=FRACTIONAL)
    theirs = sklearn.cluster.KMeans(5, n_init=1, **options).fit(points, sample_weight=FRACTIONAL)
    np.testing.assert_array_equal(ours.labels_, theirs.labels_)
    np.testing.assert_allclose(ours.cluster_centers_, theirs.cluster_centers_, atol=1e-5)
    assert ours.inertia_ == pytest.approx(theirs.inertia_, rel=1e-5)


def test_a_search_on_a_sample_finds_a_few_heavy_rows(monkeypatch):
    monkeypatch.setattr(iterative, "_MIN_NNZ", 0)
    monkeypatch.setattr(iterative, "_NNZ_PER_CLUSTER", 0)
    points = np.append(np.random.default_rng(0).normal(size=2000), [20, 22])[:, None]
    model = docclust.KMeans(3).fit(points, sample_weight=np.append(np.ones(2000), [1e5, 1e5]))
    assert np.sort(model.cluster_centers_.ravel()) == pytest.approx([0, 20, 22], abs=0.1)


@pytest.mark.parametrize("model", [docclust.SphericalKMeans(3), docclust.NaiveBayes()], ids=repr)
def test_a_weighted_batch_acts_as_a_repeated_one(model):
    copies = np.repeat(np.arange(len(WHOLE)), WHOLE)
    repeated = clone(model).partial_fit(X, THEMES).partial_fit(X[copies], THEMES[copies])
    weighted = clone(model).partial_fit(X, THEMES).partial_fit(X, THEMES, sample_weight=WHOLE)
    np.testing.assert_allclose(weighted.predict_proba(X), repeated.predict_proba(X), atol=1e-4)


@pytest.mark.parametrize("damp", [False, True])
def test_naive_bayes_adds_up_weighted_rows(damp):
    model = docclust.NaiveBayes(damp=damp).fit(X, THEMES, FRACTIONAL)
    rows = unit(np.log1p(X.toarray())) if damp else X.toarray()
    expected = reference.sums(FRACTIONAL[:, None] * rows, THEMES, 3)
    np.testing.assert_allclose(model.feature_count_, expected, rtol=1e-5)
    np.testing.assert_allclose(model.class_count_, np.bincount(THEMES, FRACTIONAL))


@each_model
@pytest.mark.parametrize(
    ("weights", "message"),
    [(WHOLE[1:], "each of 120 rows"), (-FRACTIONAL, "row 0 has -"), (np.nan, "has nan"), (0, "is zero")],
)
def test_bad_weights_are_refused(model, weights, message):
    with pytest.raises(ValueError, match=message):
        clone(model).fit(X, THEMES, sample_weight=weights)


def test_resampling_keeps_the_proportions():
    assert repeated_rows(np.array([2.0, 0, 3, 1])).tolist() == [0, 0, 2, 2, 2, 3]
    rng = np.random.default_rng(0)
    totals = [priority_sample(FRACTIONAL, 30, rng)[1].sum() for _ in range(300)]
    assert np.mean(totals) == pytest.approx(FRACTIONAL.sum(), rel=0.02)
