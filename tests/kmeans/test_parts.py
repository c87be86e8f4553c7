"""Seeding, split, join, size limits and the choice of k."""

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from docclust import assign, buckshot, choose_k, fractionation, join, split
from docclust.kmeans.size_limits import assign_within
from tests.data import awkward_matrices, planted_counts, same_partition, unit
from tests.reference import kmeans as reference

X, THEMES = planted_counts(n_documents=300, noise=0.1)


@pytest.mark.parametrize("form", [scipy.sparse.csr_array, scipy.sparse.csr_array.toarray])
@pytest.mark.parametrize(
    ("seeding", "options"),
    [(buckshot, {}), (fractionation, {}), (fractionation, {"bucket_size": 20, "reduction": 0.5})],
)
def test_seeds_lie_in_every_theme(form, seeding, options):
    centroids = seeding(form(X), 3, **options)
    np.testing.assert_allclose(np.linalg.norm(centroids, axis=1), 1, 1e-6)
    assert same_partition(assign(X, centroids)[0], THEMES)


def test_buckshot_reads_the_square_root_of_k_n_and_fractionation_all():
    unrelated = scipy.sparse.eye_array(400)
    assert np.count_nonzero(buckshot(unrelated, 4)) == 40
    assert (np.count_nonzero(fractionation(unrelated, 4, bucket_size=30), axis=0) == 1).all()
    with pytest.raises(ValueError, match="bucket_size must be at least 5"):
        fractionation(unrelated, 4, bucket_size=4)


def test_split_halves_the_least_coherent_and_touches_no_other():
    labels = np.where(THEMES == 0, 7, 2)
    labels[:2] = -1
    result = split(X, labels)
    np.testing.assert_array_equal(result, np.where(labels < 0, -1, np.array([7, 8, 2])[THEMES]))


def test_the_two_measures_of_coherence():
    # Two members at cosine 0.2 are nearer their centroid than ten at 0.4, but less like each other.
    cosines = np.zeros((12, 12))
    cosines[:2, :2], cosines[2:, 2:] = 0.2, 0.4
    np.fill_diagonal(cosines, 1)
    rows, labels = np.linalg.cholesky(cosines), np.array([0] * 2 + [1] * 10)
    assert set(labels[split(rows, labels) == 2]) == {0}
    assert set(labels[split(rows, labels, coherence="centroid") == 2]) == {1}
    assert set(split(rows, labels, 5)) == {0, 1, 2, 3}


def test_split_passes_over_copies_and_finds_the_one_that_differs():
    rows = np.array([[1, 0]] * 200 + [[1, 1]])
    assert not split(rows[:200], np.zeros(200, int)).any()
    assert split(rows, np.zeros(201, int)).tolist() == [0] * 200 + [1]


@given(matrix=awkward_matrices(), n_terms=st.integers(1, 4), data=st.data())
def test_join_merges_chains_of_overlapping_clusters(matrix, n_terms, data):
    labels = np.array(data.draw(st.lists(st.integers(-1, 4), min_size=len(matrix), max_size=len(matrix))))
    threshold = data.draw(st.integers(0, n_terms - 1))
    matrix = matrix * np.linspace(1, 1.1, matrix.shape[1]) ** np.pi  # no two terms weigh the same
    sums = reference.sums(unit(matrix), labels, 5)
    typical = [{term for term in np.argsort(-row, kind="stable")[:n_terms] if row[term]} for row in sums]
    owners = list(range(5))
    for _ in range(5):
        owners = [
            min(owners[b] for b in range(5) if a == b or len(typical[a] & typical[b]) > threshold)
            for a in range(5)
        ]
    result = join(matrix, labels, n_terms=n_terms, threshold=threshold)
    np.testing.assert_array_equal(result, np.append(owners, -1)[labels])


@given(scores=awkward_matrices(min_rows=4, max_terms=4), data=st.data())
def test_any_possible_limits_are_met(scores, data):
    n, k = scores.shape
    low, high = data.draw(st.integers(1, n // k)), data.draw(st.integers(-(-n // k), n))
    sizes = np.bincount(assign_within(scores, low, high), minlength=k)
    assert low <= sizes.min() <= sizes.max() <= high


@pytest.mark.parametrize("limits", [(1, 2), (2, 4)])
def test_the_row_that_cares_least_gives_way(limits):
    scores = np.array([[9, 0], [5, 4], [7, 0], [0, 3]], np.float32)
    assert assign_within(scores, *limits).tolist() == [0, 1, 0, 1]


@pytest.mark.parametrize("k", [2, 5, 12])
def test_the_planted_number_is_chosen(k):
    choice = choose_k(planted_counts(n_documents=30 * k, n_themes=k, n_terms=30 * k)[0])
    assert (choice.n_clusters, choice.has_structure, choice.note) == (k, True, "")
    assert choice.candidates[choice.scores.argmax()] == k


def test_dense_vectors_with_a_common_direction():
    rng = np.random.default_rng(0)
    assert (
        choose_k(5 + rng.normal(size=(4, 32))[np.arange(200) % 4] + rng.normal(size=(200, 32))).n_clusters
        == 4
    )


def test_the_edge_of_the_range_and_noise_are_reported():
    choice = choose_k(planted_counts(n_documents=300, n_themes=10, n_terms=300)[0], max_clusters=4)
    assert (choice.n_clusters, choice.at_edge) == (4, True)
    assert "edge of the range" in repr(choice)
    assert "no structure" in choose_k(planted_counts(n_documents=300, n_terms=600, noise=1)[0]).note
