"""The engine's kernels and its merge tree against their oracles."""

import numpy as np
import pytest
import scipy.sparse
import scipy.special

from docclust._base.labels import group_members
from docclust._base.threads import Runner
from docclust._base.validation import as_rows
from docclust._core.kmeans.mixture import (
    score_vectors,
    score_words,
    select_candidates,
    update_responsibilities,
)
from docclust._core.kmeans.term_use import used_shares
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
    """Three candidates for each document, some settled and some with no responsibility.

    Return the kernels' arguments, the responsibilities as a dense matrix, each pair's cluster, and which
    pairs are to be scored.
    """
    clusters = np.array([rng.permutation(k)[:3] for _ in range(n_documents)]).ravel()
    is_settled = rng.random(len(clusters)) < 0.3
    order, bounds = group_members(2 * clusters + is_settled, 2 * k)
    docs, clusters = order // 3, clusters[order]
    shares = (rng.random(len(docs)) * (rng.random(len(docs)) < 0.7)).astype(np.float32)
    dense = np.zeros((n_documents, k))
    dense[docs, clusters] = shares
    return (docs, bounds, shares), dense, clusters, ~is_settled[order]


@pytest.mark.parametrize(("n_terms", "density"), [(5, 0.5), (700, 0.6), (9000, 0.001)])
def test_word_scores(n_terms, density):
    rng = np.random.default_rng(0)
    X = rng.random((30, n_terms)) * (rng.random((30, n_terms)) < density)
    X[4] = 0
    rows, background = sparse_rows(X), (X.sum(axis=0) + 1) / (X.sum() + n_terms)
    pairs, dense, clusters, is_scored = random_pairs(rng, 30, 7)
    scores = np.full(len(clusters), np.nan, np.float32)
    for block in ((0, 2), (2, 7)):
        score_words(rows, (1 / background).astype(np.float32), 2.0, 1.5, *pairs, *block, scores)
    expected = np.array(
        [reference.word_scores(unit(X), dense, doc, background, 2.0, 1.5) for doc in range(30)]
    )
    np.testing.assert_allclose(scores, np.where(is_scored, expected[pairs[0], clusters], np.nan), atol=2e-3)


@pytest.mark.parametrize("width", [3, 16, 37])
def test_vector_scores(width):
    rng = np.random.default_rng(1)
    V = unit(rng.normal(size=(40, width)))
    V[4] = 0
    pairs, dense, clusters, is_scored = random_pairs(rng, 40, 5)
    scores = np.full(len(clusters), np.nan, np.float32)
    score_vectors(as_rows(V, RUNNER), *pairs, 0, 5, scores)
    expected = np.array([reference.vector_scores(V, dense, doc) for doc in range(40)])
    np.testing.assert_allclose(scores, np.where(is_scored, expected[pairs[0], clusters], np.nan), atol=1e-4)


@pytest.mark.parametrize("k", [1, 3, 8, 70])
def test_candidates_are_the_best_within_the_gap_and_the_lowest_on_a_tie(k):
    rng = np.random.default_rng(2)
    scores, own = (rng.integers(-6, 6, shape).astype(np.float32) for shape in ((50, k), 50))
    labels = rng.integers(-1, k, 50).astype(np.int32)
    log_priors = np.full(-(-k // 8) * 8, -np.inf, np.float32)
    log_priors[:k] = rng.integers(3, size=k)
    candidates, shares = np.empty((50, 4), np.int32), np.empty((50, 4), np.float32)
    select_candidates(scores, log_priors, labels, own, 2.5, candidates, shares)
    for doc, row in enumerate(scores + log_priors[:k]):
        if labels[doc] >= 0:
            row[labels[doc]] = own[doc]
        best = [cluster for cluster in np.argsort(-row, kind="stable")[:4] if row[cluster] > row.max() - 2.5]
        assert candidates[doc].tolist() == best + [-1] * (4 - len(best))
        expected = np.append(scipy.special.softmax(row[best] * np.log(2)), np.zeros(4 - len(best)))
        np.testing.assert_allclose(shares[doc], expected, atol=1e-6)


def test_responsibilities_follow_the_scores_and_the_sizes_without_the_document():
    rng = np.random.default_rng(3)
    indptr = np.append(0, np.cumsum(rng.integers(1, 5, 50)))
    positions, clusters = rng.permutation(indptr[-1]), rng.integers(6, size=indptr[-1], dtype=np.int32)
    scores, before = rng.normal(0, 5, indptr[-1]).astype(np.float32), rng.random(indptr[-1], np.float32)
    sizes, after, labels = 1 + 9 * rng.random(6, np.float32), before.copy(), np.empty(50, np.int32)
    update_responsibilities(indptr, positions, clusters, scores, sizes, after, labels)
    for doc, pairs in enumerate(np.split(np.arange(indptr[-1]), indptr[1:-1])):
        weights = 2.0 ** scores[positions[pairs]] * (sizes[clusters[pairs]] - before[positions[pairs]])
        np.testing.assert_allclose(after[positions[pairs]], weights / weights.sum(), atol=1e-6)
        assert labels[doc] == clusters[pairs[weights.argmax()]]


@pytest.mark.parametrize("leave_one_out", [False, True])
def test_used_shares(leave_one_out):
    rng = np.random.default_rng(5)
    X = rng.integers(1, 4, (30, 40)) * (rng.random((30, 40)) < 0.2)
    X[4] = 0
    labels, idf, unknown = rng.integers(-1, 5, 30), 1 + rng.random(40), rng.integers(3, size=30) * 2.0
    sums = (labels == np.arange(6)[:, None]) @ unit(X)
    shares = np.zeros(30, np.float32)
    rule = idf.astype(np.float32), unknown, sparse_rows(sums), 0.7, leave_one_out
    used_shares(sparse_rows(X), *rule, *group_members(labels, 6), 0, 6, shares)
    others = sums[labels] - unit(X) if leave_one_out else sums[labels]
    expected = np.where(labels < 0, 0, reference.used_shares(X, others, idf, unknown, 0.7))
    np.testing.assert_allclose(shares, expected, atol=1e-5)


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
