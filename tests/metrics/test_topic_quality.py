import itertools

import numpy as np
import pytest
import scipy.sparse

from docclust.metrics import coherence, perplexity
from docclust.topics import LDA, PLSI, Unigram
from tests.data import planted_counts

X, _ = planted_counts(300)


def test_a_uniform_model_scores_its_vocabulary():
    assert perplexity(np.ones((3, 4)), [[3, 0, 2, 1], [0, 0, 0, 0], [0, 0.5, 7, 1]]) == pytest.approx(4)


def test_the_predicted_half_is_not_seen():
    # Each document is one word, so a model that saw it would score about 1.
    assert perplexity(np.eye(4), np.eye(4)[np.arange(100) % 4]) == pytest.approx(4)


def test_the_seen_half_predicts_the_other():
    assert perplexity(np.eye(4), 2000 * np.eye(4), prior=10) == pytest.approx(1040 / 1010, abs=2e-3)


def test_a_model_scores_as_its_table_and_beats_the_baseline():
    model = LDA(3).fit(X[:200])
    assert perplexity(model, X[200:]) == pytest.approx(perplexity(7 * model.components_, X[200:]))
    assert perplexity(model, X[200:]) < 0.7 * perplexity(Unigram().fit(X[:200]), X[200:])
    assert model.score(X[200:]) == pytest.approx(-np.log(perplexity(model, X[200:])))


def test_a_background_counts_toward_every_topic():
    model = PLSI(3, background=0.4).fit(X)
    mixed = 0.6 * model.components_ + 0.4 * model.background_
    assert perplexity(model, X) == pytest.approx(perplexity(mixed, X))


def test_an_impossible_word_is_costly_but_finite():
    assert perplexity([[1, 0]], [[0, 50]]) == pytest.approx(1e12, rel=1e-4)


def test_coherence_matches_its_definition():
    topics, present = np.random.default_rng(0).random((4, 90)), X.toarray() > 0

    def npmi(first, second):
        both = (present[:, first] & present[:, second]).mean()
        return (
            np.log(both / present[:, first].mean() / present[:, second].mean()) / -np.log(both)
            if both
            else -1
        )

    expected = [
        np.mean([npmi(*pair) for pair in itertools.combinations(np.argsort(-row)[:10], 2)]) for row in topics
    ]
    np.testing.assert_allclose(coherence(topics, X, average=False), expected)
    assert coherence(topics, X) == pytest.approx(np.mean(expected))


@pytest.mark.parametrize(("counts", "expected"), [(np.eye(2), -1), ([[1, 0]], -1), ([[1, 2], [3, 1]], 1)])
def test_coherence_at_its_ends(counts, expected):
    assert coherence([[2, 1]], counts) == expected


def test_more_pairs_of_terms_than_fit_are_refused(monkeypatch):
    monkeypatch.setattr("docclust._base.memory.machine_bytes", lambda: 10**6)
    with pytest.raises(MemoryError, match="Lower n_terms"):
        coherence(np.ones(1000), np.ones((2, 1000)), n_terms=1000)


@pytest.mark.parametrize("score", [coherence, perplexity])
def test_topics_may_be_sparse(score):
    assert score(scipy.sparse.csr_array(X[:3]), X) == score(X[:3].toarray(), X)


@pytest.mark.parametrize(
    ("topics", "message"),
    [
        ([[1, 1, 1]], "2 weights"),
        ([[1, -1]], "negative"),
        ([[0, 0]], "zeros"),
        ([[1, np.nan]], "NaN"),
        (LDA(), "fitted"),
    ],
)
def test_bad_topics_are_refused(topics, message):
    with pytest.raises(ValueError, match=message):
        perplexity(topics, [[5, 5]])


def test_too_little_to_score():
    with pytest.raises(ValueError, match="too few words"):
        perplexity([[1, 1]], [[0, 0]])
    with pytest.raises(ValueError, match="only one term"):
        coherence([[1]], [[2], [1]])
