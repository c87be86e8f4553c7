import numpy as np
import pytest
import scipy.sparse
import scipy.special
from hypothesis import given

from docclust import assign
from docclust._base.padded import PaddedMatrix
from docclust._base.threads import Runner
from docclust._base.validation import as_rows
from docclust.similarity.assignment import Scorer
from tests.data import awkward_matrices, planted_counts, unit

RUNNER = Runner(1)


@given(matrix=awkward_matrices(min_rows=2, signed=True))
def test_the_answer_is_a_best_one(vector_path, matrix):
    centroids = matrix[::2]
    cosines = unit(matrix) @ unit(centroids).T
    usable = np.where(centroids.any(axis=1), cosines, -np.inf)
    for form in (np.asarray, scipy.sparse.csr_array):
        labels, similarities = assign(form(matrix), form(centroids))
        chosen = np.where(labels < 0, 0, usable[np.arange(len(matrix)), labels])
        np.testing.assert_allclose(similarities, chosen, atol=1e-6)
        assert (chosen >= usable.max(axis=1) - 1e-6).all()
        assert np.abs(cosines[labels < 0]).max(initial=0) < 1e-6
        assert np.abs(similarities).max() <= 1


def test_cosine_decides_and_not_distance():
    assert assign([[0, 0, 0.2, 1]], [[0.5, 0.5, 0, 0], [0, 0, 1, 0]])[0].tolist() == [1]


@pytest.mark.parametrize("first", [0, 7, 8, 63, 64, 130])
def test_the_lowest_centroid_wins_a_tie(vector_path, first):
    centroids = np.where(np.arange(140)[:, None] < first, [1, 0], [1, 1])
    assert assign([[1, 1]], centroids)[0].tolist() == [first]


@pytest.mark.parametrize("scale", [2.0**-148, 1e-30, 1e25, 8e37])
def test_the_length_of_a_row_changes_nothing(vector_path, scale):
    X, centroids = np.array([[3, 4, 4], [4, 0, 1], [0, 0, 0]]), np.array([[1, 0, 0], [1, 1, 1]])
    labels, similarities = assign(X * scale, centroids * scale)
    assert labels.tolist() == [1, 0, -1]
    np.testing.assert_allclose(similarities, assign(X, centroids)[1], 1e-6)


def test_thousands_of_sparse_centroids():
    X = scipy.sparse.eye_array(3000, format="csr") + scipy.sparse.eye_array(3000, k=1) / 2
    np.testing.assert_array_equal(assign(X[::-1], X, n_threads=3)[0], np.arange(3000)[::-1])


def test_shapes():
    assert assign(np.zeros((0, 2)), [[1, 0]])[0].shape == (0,)
    with pytest.raises(ValueError, match="3 columns, but the centres 2"):
        assign([[1, 2, 3]], [[1, 0]])
    with pytest.raises(ValueError, match="centroids has 0"):
        assign([[1, 2]], np.zeros((0, 2)))


def test_memberships_are_a_softmax_and_top_keeps_the_largest():
    X = planted_counts()[0].toarray()
    X[0] = 0
    rows, sizes = as_rows(X, RUNNER), np.array([1, 2, 3, 4])
    scorer = Scorer.cosine(as_rows(X[1:5], RUNNER), RUNNER)
    expected = np.exp(5 * unit(X) @ unit(X[1:5]).T)
    expected[0] = sizes
    shares = scorer.memberships(rows, 5, sizes, None, RUNNER)
    np.testing.assert_allclose(shares, expected / expected.sum(axis=1, keepdims=True), atol=1e-5)
    top, largest = scorer.memberships(rows, 5, sizes, 2, RUNNER), np.sort(shares)[:, -2:]
    assert top.indices.dtype == np.int32
    np.testing.assert_allclose(np.sort(top.toarray())[:, -2:], largest / largest.sum(axis=1)[:, None], 1e-5)
    np.testing.assert_array_equal(top.toarray().argmax(axis=1), shares.argmax(axis=1))


def test_posteriors_are_the_softmax_of_affine_scores(vector_path):
    rng = np.random.default_rng(0)
    X, weights, biases = rng.poisson(0.3, (70, 9)), rng.normal(size=(9, 11)), rng.normal(size=11)
    X[0], biases[3] = 0, -np.inf
    scorer = Scorer.affine(PaddedMatrix.from_array(weights), 2, biases)
    posteriors, log_evidence = scorer.posteriors(as_rows(scipy.sparse.csr_array(X), RUNNER), RUNNER)
    scores = 2 * X @ weights + biases
    np.testing.assert_allclose(posteriors, scipy.special.softmax(scores, axis=1), atol=1e-5)
    np.testing.assert_allclose(log_evidence, scipy.special.logsumexp(scores, axis=1), atol=1e-5)


def test_memberships_where_every_centre_is_empty():
    scorer = Scorer.cosine(as_rows(np.zeros((2, 1)), RUNNER), RUNNER)
    assert scorer.memberships(as_rows([[1]], RUNNER), 1, np.zeros(2), None, RUNNER).tolist() == [[0.5, 0.5]]


@pytest.mark.parametrize("top", [None, 100])
def test_too_many_memberships_are_refused(top, monkeypatch):
    rows = as_rows(np.ones((100, 1)), RUNNER)
    scorer = Scorer.cosine(rows, RUNNER)
    monkeypatch.setattr("docclust._base.memory.machine_bytes", lambda: 1000)
    with pytest.raises(MemoryError, match=r"40,000 bytes.*top="):
        scorer.memberships(rows, 1, np.ones(100), top, RUNNER)
