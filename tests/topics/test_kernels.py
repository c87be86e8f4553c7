import numpy as np
import pytest
import scipy.special

from docclust._base.matrix import transposed
from docclust._base.padded import PaddedMatrix, sparse_product
from docclust._base.sums import row_sums
from docclust._base.threads import Runner
from docclust._base.validation import as_counts
from docclust._core.topics import admixture
from docclust._core.topics.logistic_normal import add_posterior_covariances, coordinate_ascent
from tests.reference.topics import e_step_row, fold_in_row, logistic_normal_mode, posterior_covariance

WIDTHS = [1, 5, 20, 130, 800]


def buffer(array):
    return PaddedMatrix.from_array(array).buffer


def example(n_topics):
    """Rows that are empty, short and longer than a chunk, with a last one that ends inside a vector."""
    rng = np.random.default_rng(n_topics)
    X = np.zeros((7, 150))
    for row, size in zip(X, [0, 1, 4, 150, 0, 65, 3], strict=True):
        row[rng.choice(150, size, replace=False)] = rng.choice([0.25, 1, 1, 3], size)
    own, other = (rng.gamma(0.5, size=(n, n_topics)) + 0.1 for n in X.shape)
    return X, as_counts(X, Runner(1)), own, other, rng


@pytest.mark.parametrize("n_topics", WIDTHS)
@pytest.mark.parametrize("kind", ["em", "background", "collapsed"])
def test_update(vector_path, n_topics, kind):
    X, rows, own, other, rng = example(n_topics)
    scale = rng.uniform(0.1, 1, n_topics).astype(np.float32)
    last, pseudo_counts = rng.random(own.shape), rng.random(own.shape)
    priors = rng.uniform(0.01, 0.1, (2, n_topics)).astype(np.float32) if kind == "collapsed" else None
    background = rng.random(150).astype(np.float32) if kind == "background" else None
    expected = [e_step_row(row, w, other, scale, priors, background) for row, w in zip(X, own, strict=True)]
    counts = np.array([row_counts for row_counts, _ in expected])
    weights = pseudo_counts + np.maximum(counts + 0.5 * (counts - last), 0.3 * counts)
    normalize = kind == "background"
    if normalize:
        weights /= weights.sum(axis=1, keepdims=True)

    if kind == "collapsed":
        e_step = admixture.cvb0(rows, buffer(other), scale, *priors)
    else:
        e_step = admixture.em(
            rows, buffer(other), scale, None if background is None else background[rows.indices]
        )
    found_weights, found_counts = buffer(own), buffer(last)
    totals, likelihoods = np.empty(n_topics), np.empty_like(rows.data)
    admixture.update(
        e_step,
        buffer(pseudo_counts),
        0.5,
        normalize,
        0,
        len(X),
        found_weights,
        found_counts,
        totals,
        likelihoods,
    )
    np.testing.assert_allclose(found_counts, buffer(counts), rtol=1e-4)
    np.testing.assert_allclose(found_weights, buffer(weights), rtol=1e-4)
    np.testing.assert_allclose(totals, weights.sum(axis=0), rtol=1e-4)
    np.testing.assert_allclose(likelihoods, np.concatenate([each for _, each in expected]), rtol=1e-4)


@pytest.mark.parametrize("n_topics", WIDTHS)
@pytest.mark.parametrize("collapsed", [False, True])
def test_fold_in_and_word_probabilities(vector_path, n_topics, collapsed):
    X, rows, own, topics, rng = example(n_topics)
    prior, ones = rng.uniform(0.1, 1, n_topics).astype(np.float32), np.ones(n_topics, np.float32)
    expected = np.array([fold_in_row(row, topics, prior, collapsed, 4) for row in X])
    em = admixture.em(rows, buffer(topics), ones)
    e_step = admixture.cvb0(rows, buffer(topics), ones, prior) if collapsed else em
    doc_topic, probabilities = buffer(own), np.empty_like(rows.data)
    admixture.fold_in(e_step, prior, 4, 0, 0, len(X), doc_topic)
    admixture.word_probabilities(em, doc_topic, 0, len(X), probabilities)
    np.testing.assert_allclose(doc_topic, buffer(expected), rtol=1e-4)
    np.testing.assert_allclose(probabilities, (expected @ topics.T)[X > 0], rtol=1e-4)


def test_products(vector_path):
    X, rows, own, other, _ = example(20)
    for sparse, dense, matrix in [(rows, X, other), (transposed(rows), X.T, own)]:
        product = PaddedMatrix(len(dense), 20)
        sparse_product(sparse, PaddedMatrix.from_array(matrix), Runner(1), product)
        np.testing.assert_allclose(product.values, dense @ matrix, 1e-5)
        np.testing.assert_array_equal(row_sums(sparse, sparse.data), dense.sum(axis=1))


def test_coordinate_ascent_reaches_the_mode(vector_path):
    rng = np.random.default_rng(0)
    counts, mean = rng.poisson([[0], [0.5], [3], [40]], (4, 5)), rng.normal(size=5)
    precision = np.linalg.inv(np.cov(rng.normal(size=(5, 12))))
    logits, proportions = buffer(np.zeros((4, 5))), buffer(np.full((4, 5), 0.2))
    for _ in range(60):
        coordinate_ascent(
            buffer(counts), mean.astype(np.float32), buffer(precision), 0, 4, logits, proportions
        )
    modes = np.array([logistic_normal_mode(row, mean, precision) for row in counts])
    np.testing.assert_allclose(logits, buffer(modes), atol=1e-3)
    np.testing.assert_allclose(proportions, buffer(scipy.special.softmax(modes, axis=1)), atol=1e-3)


@pytest.mark.parametrize("n_topics", [1, 2, 9, 40])
def test_posterior_covariances(n_topics):
    rng = np.random.default_rng(n_topics)
    precision = np.linalg.inv(np.atleast_2d(np.cov(rng.normal(size=(n_topics, 60)))))
    proportions, lengths = rng.dirichlet(np.full(n_topics, 0.5), 5), np.array([0, 1, 30, 7, 1e7])
    docs, total = np.array([4, 0, 2, 1]), np.ones((n_topics, n_topics))
    add_posterior_covariances(precision, buffer(proportions), lengths, docs, total)
    expected = sum(posterior_covariance(precision, proportions[doc], lengths[doc]) for doc in docs)
    np.testing.assert_allclose(total, 1 + np.tril(expected), atol=1e-5)
