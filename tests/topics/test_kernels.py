import numpy as np
import pytest
import scipy.special

from docclust._base.matrix import transposed
from docclust._base.padded import padded, term_major
from docclust._base.sums import row_sums
from docclust._base.threads import Runner
from docclust._base.validation import as_counts
from docclust._core.topics import admixture
from docclust._core.topics.logistic_normal import climb
from docclust.topics.products import product
from tests.reference.topics import fold_in_row, logistic_normal_mode, share_row

WIDTHS = [1, 5, 20, 130, 800]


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
def test_step(vector_path, n_topics, kind):
    X, rows, own, other, rng = example(n_topics)
    scale, last, priors = rng.uniform(0.1, 1, n_topics), rng.random(own.shape), rng.random(own.shape)
    floors = rng.uniform(0.01, 0.1, (2, n_topics)) if kind == "collapsed" else None
    baselines = rng.random(150).astype(np.float32) if kind == "background" else None
    shared = [share_row(row, line, other, scale, floors, baselines) for row, line in zip(X, own, strict=True)]
    counts = np.array([line for line, _ in shared])
    weights = priors + np.maximum(counts + 0.5 * (counts - last), 0.3 * counts)
    if kind == "background":
        weights /= weights.sum(axis=1, keepdims=True)

    own_table, count_table, evidence = term_major(own.T), term_major(last.T), np.empty_like(rows.data)
    totals = admixture.step(
        rows,
        term_major(other.T),
        padded(scale),
        term_major(priors.T),
        None if floors is None else term_major(floors.T),
        None if baselines is None else baselines[rows.indices],
        0.5,
        kind == "background",
        *(0, len(X), own_table, count_table, evidence),
    )
    np.testing.assert_allclose(count_table, term_major(counts.T), rtol=1e-4)
    np.testing.assert_allclose(own_table, term_major(weights.T), rtol=1e-4)
    np.testing.assert_allclose(totals, padded(weights.sum(axis=0)), rtol=1e-4)
    np.testing.assert_allclose(evidence, np.concatenate([each for _, each in shared]), rtol=1e-4)


@pytest.mark.parametrize("n_topics", WIDTHS)
@pytest.mark.parametrize("collapsed", [False, True])
def test_fold_in_and_word_probabilities(vector_path, n_topics, collapsed):
    X, rows, own, topics, rng = example(n_topics)
    prior, table, ones = rng.uniform(0.1, 1, n_topics), term_major(topics.T), padded(np.ones(n_topics))
    expected = np.array([fold_in_row(row, topics, prior, collapsed, 4) for row in X])
    shares, probabilities = term_major(own.T), np.empty_like(rows.data)
    admixture.fold_in(rows, table, ones, padded(prior), None, collapsed, 4, 0, 0, len(X), shares)
    admixture.word_probabilities(rows, table, ones, shares, 0, len(X), probabilities)
    np.testing.assert_allclose(shares, term_major(expected.T), rtol=1e-4)
    np.testing.assert_allclose(probabilities, (expected @ topics.T)[X > 0], rtol=1e-4)


def test_products(vector_path):
    X, rows, own, other, _ = example(20)
    for sparse, dense, table in [(rows, X, other), (transposed(rows), X.T, own)]:
        np.testing.assert_allclose(
            product(sparse, term_major(table.T), Runner(1))[:, :20], dense @ table, 1e-5
        )
        np.testing.assert_array_equal(row_sums(sparse, sparse.data), dense.sum(axis=1))


def test_climb_reaches_the_mode(vector_path):
    rng = np.random.default_rng(0)
    counts, mean = rng.poisson([[0], [0.5], [3], [40]], (4, 5)), rng.normal(size=5)
    precision = np.linalg.inv(np.cov(rng.normal(size=(5, 12))))
    logits, shares = term_major(np.zeros((5, 4))), term_major(np.full((5, 4), 0.2))
    for _ in range(60):
        climb(term_major(counts.T), mean.astype(np.float32), term_major(precision), 0, 4, logits, shares)
    modes = np.array([logistic_normal_mode(row, mean, precision) for row in counts])
    np.testing.assert_allclose(logits[:, :5], modes, atol=1e-3)
    np.testing.assert_allclose(shares[:, :5], scipy.special.softmax(modes, axis=1), atol=1e-3)
