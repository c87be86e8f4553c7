"""The paths that only large inputs take: searches on a sample, and many clusters."""

import numpy as np
import pytest
import scipy.sparse

from docclust import BisectingKMeans, KMeans, SphericalKMeans, choose_k, cluster
from docclust._base.matrix import unit_rows
from docclust._base.threads import Runner
from docclust._base.validation import as_rows
from docclust.kmeans.divisive import bisect_clusters
from docclust.kmeans.sampling import sample_documents
from docclust.kmeans.split_merge import split_groups
from tests.data import planted_counts, same_partition, unit
from tests.reference import kmeans as reference

RUNNER = Runner(1)
every_fit = pytest.mark.parametrize(
    "fit",
    [
        lambda X, k, **options: cluster(X, k, **options).labels,
        lambda X, k, **options: SphericalKMeans(k, **options).fit_predict(X),
        lambda X, k, **options: KMeans(k, **options).fit_predict(X),
        lambda X, k, **options: BisectingKMeans(k, **options).fit_predict(X),
    ],
    ids=["cluster", "spherical", "euclidean", "bisecting"],
)


def rows_of(X):
    return unit_rows(as_rows(scipy.sparse.csr_array(X), RUNNER), RUNNER)


@every_fit
def test_a_sample_finds_the_themes_at_any_thread_count(fit):
    counts, themes = planted_counts(n_documents=30_000, n_themes=5, n_terms=500, noise=0.05)
    assert len(
        sample_documents(np.arange(len(themes)), counts.nnz / len(themes), 5, np.random.default_rng(0))
    ) < len(themes)
    one, three = (fit(counts, 5, n_threads=n) for n in (1, 3))
    assert same_partition(one, themes)
    np.testing.assert_array_equal(one, three)


@every_fit
def test_rare_documents_that_a_sample_of_copies_misses_get_their_clusters(fit):
    kinds = np.append(np.zeros(60_000, int), [1, 2, 3, 4] * 2)
    assert same_partition(fit(planted_counts(n_themes=5, n_terms=500, noise=0.05)[0][kinds], 5), kinds)


@every_fit
@pytest.mark.parametrize(("n_kinds", "copies", "k"), [(12, 2500, 11), (260, 24, 257), (260, 24, 260)])
def test_nearly_a_cluster_for_each_distinct_document(fit, n_kinds, copies, k):
    counts = planted_counts(n_documents=n_kinds, n_themes=6, n_terms=600)[0]
    labels = fit(counts[np.tile(np.arange(n_kinds), copies)], k).reshape(copies, n_kinds)
    assert (labels == labels[0]).all()
    assert set(labels[0].tolist()) == set(range(k))


@pytest.mark.usefixtures("vector_path")
@pytest.mark.parametrize("euclidean", [False, True])
def test_a_split_made_on_a_sample_places_and_counts_every_row(euclidean):
    counts, themes = planted_counts(n_documents=20_000, n_themes=2, n_terms=200, noise=0.05)
    assert counts.nnz > 2 << 17
    rng = np.random.default_rng(0)
    members = rng.permutation(20_000)
    sides, whole, gain = split_groups(rows_of(counts), members, np.array([0, 20_000]), rng, RUNNER, euclidean)
    assert same_partition(sides, themes[members])
    for worth, labels in ((whole, 0 * themes), (whole + gain, themes)):
        assert worth == pytest.approx(reference.objective(unit(counts), labels, euclidean), rel=1e-3)


@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_k_is_chosen_for_embeddings(form):
    rng = np.random.default_rng(0)
    noise = rng.normal(size=(1500, 48))
    chosen = choose_k(form(noise + np.resize(2 * rng.normal(size=(6, 48)), noise.shape)))
    assert (chosen.n_clusters, chosen.has_structure) == (6, True)
    assert not choose_k(form(noise)).has_structure
    assert not choose_k(form(-np.ones((600, 4)))).has_structure


@pytest.mark.parametrize("n_copies", [20_000, 300_000])
@pytest.mark.parametrize("n_strays", [0, 3])
def test_many_copies_are_never_split_and_always_lose_their_strays(n_copies, n_strays):
    kinds = np.hstack([np.tile([2, 3, 4, 4, 1, 1, 4], (4, 1)), 6 * np.eye(4)[:, 1:]])
    copied = np.concatenate([np.zeros(n_copies, int), 1 + np.arange(n_strays)])
    rows, whole = rows_of(scipy.sparse.csr_array(kinds)[copied]), np.zeros(len(copied), np.int32)
    labels, _, gains = bisect_clusters(rows, whole, 1, 6, np.random.default_rng(0), RUNNER)
    assert same_partition(labels, copied)
    expected = len(copied) - np.linalg.norm(np.bincount(copied, minlength=4) @ unit(kinds))
    assert gains.sum() == pytest.approx(expected, abs=1e-3)
