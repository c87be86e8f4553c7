"""The engine's kernels and its merge tree against their oracles."""

import numpy as np
import pytest
import scipy.sparse

from docclust._base.labels import group_members
from docclust._base.threads import Runner
from docclust._base.validation import as_rows
from docclust._core.kmeans.mixture import score_vectors, score_words, top_candidates
from docclust.clustering.features import Features
from docclust.clustering.merging import MergeTree
from docclust.clustering.tuning import TUNING
from docclust.similarity.centers import paired_products
from tests.data import same_partition, unit
from tests.reference import engine as reference

pytestmark = pytest.mark.usefixtures("vector_path")
RUNNER = Runner(1)


def sparse_rows(X):
    return as_rows(scipy.sparse.csr_array(X), RUNNER)


def random_pairs(rng, n_documents, k):
    """Three candidates for each document, some with no responsibility; and the same as a dense matrix."""
    candidates = np.array([rng.permutation(k)[:3] for _ in range(n_documents)]).T
    shares = (rng.random(candidates.shape) * (rng.random(candidates.shape) < 0.7)).astype(np.float32)
    dense = np.zeros((n_documents, k))
    dense[np.arange(n_documents), candidates] = shares
    return candidates, (*group_members(candidates.ravel(), k), shares.ravel()), dense


@pytest.mark.parametrize(("n_terms", "density"), [(5, 0.5), (700, 0.6), (9000, 0.001)])
def test_word_scores(n_terms, density):
    rng = np.random.default_rng(0)
    X = rng.random((30, n_terms)) * (rng.random((30, n_terms)) < density)
    X[4] = 0
    rows, background = sparse_rows(X), (X.sum(axis=0) + 1) / (X.sum() + n_terms)
    candidates, pairs, dense = random_pairs(rng, 30, 7)
    ratios = (rows.data / background[rows.indices]).astype(np.float32)
    scores = np.full(candidates.shape, np.nan, np.float32)
    for block in ((0, 2), (2, 7)):
        score_words(rows, ratios, X.sum(axis=1).astype(np.float32), 2.0, 1.5, *pairs, *block, scores.ravel())
    for doc in range(30):
        expected = reference.word_scores(X, dense, doc, background, 2.0, 1.5)
        np.testing.assert_allclose(scores[:, doc], expected[candidates[:, doc]], atol=2e-3)


@pytest.mark.parametrize("width", [3, 16, 37])
def test_vector_scores(width):
    rng = np.random.default_rng(1)
    V = unit(rng.normal(size=(40, width)))
    V[4] = 0
    candidates, pairs, dense = random_pairs(rng, 40, 5)
    scores = np.full(candidates.shape, np.nan, np.float32)
    score_vectors(as_rows(V, RUNNER), *pairs, 0, 5, scores.ravel())
    for doc in range(40):
        expected = reference.vector_scores(V, dense, doc)
        np.testing.assert_allclose(scores[:, doc], expected[candidates[:, doc]], atol=1e-4)


@pytest.mark.parametrize("k", [4, 5, 40])
def test_candidates_are_the_best_and_the_lowest_on_a_tie(k):
    scores = np.random.default_rng(2).integers(-3, 3, (50, k)).astype(np.float32)
    scores[scores == -3] = -np.inf
    candidates = np.empty((4, 50), np.int32)
    top_candidates(scores, candidates.T)
    np.testing.assert_array_equal(candidates.T, np.argsort(-scores, axis=1, kind="stable")[:, :4])


@pytest.mark.parametrize("form", [sparse_rows, lambda X: as_rows(X, RUNNER)])
def test_paired_products(form):
    rng = np.random.default_rng(3)
    X, centers = (rng.normal(size=(n, 21)) * (rng.random((n, 21)) < 0.4) for n in (30, 6))
    labels = rng.integers(-1, 5, 30)
    expected = np.where(labels < 0, 0, (X * centers[labels]).sum(axis=1))
    np.testing.assert_allclose(paired_products(form(X), form(centers), labels, RUNNER), expected, atol=1e-5)


@pytest.mark.parametrize("word_share", [1.0, 0.3])
def test_the_merge_tree_follows_its_rule(word_share):
    rng = np.random.default_rng(4)
    labels = np.append(rng.integers(7, size=40), np.arange(8)).astype(np.int32)
    X, V = (unit(rng.random((48, 12)) ** 4 + 2 * rng.random((8, 12))[labels] ** 4) for _ in range(2))
    rows = sparse_rows(X)
    tree = MergeTree(Features(rows, rows, np.zeros(48), as_rows(V, RUNNER), word_share), labels, RUNNER)
    similarities = word_share * X @ X.T + (1 - word_share) * V @ V.T
    for merge, expected in enumerate(reference.relative_merges(similarities, labels, TUNING.size_power)):
        assert same_partition(tree.cut(7 - merge)[labels], expected)
