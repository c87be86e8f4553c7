"""Each model finds what was planted in documents drawn from its own story."""

import numpy as np
import pytest
import scipy.special

from docclust import metrics
from docclust.topics import CTM, LDA, PLSI, Unigram, UnigramMixture
from docclust.topics.logistic_normal import identified_covariance
from tests.reference.topics import draw_counts, draw_topics, match_topics

ALPHA = np.array([0.6, 0.3, 0.2, 0.1, 0.1])


def admixture(length=80, n_documents=1500, seed=0):
    rng = np.random.default_rng(seed)
    topics, shares = draw_topics(rng, 5), rng.dirichlet(ALPHA, n_documents)
    return draw_counts(rng, shares @ topics, length), topics, shares


def planted_covariance():
    covariance = np.eye(6)
    covariance[[0, 1], [1, 0]], covariance[[2, 3], [3, 2]] = 0.8, -0.6
    return 2 * covariance


def test_unigram():
    X, _, _ = admixture()
    np.testing.assert_allclose(Unigram().fit(X).components_[0], X.sum(axis=0) / X.sum(), atol=2e-5)


def test_unigram_mixture():
    rng = np.random.default_rng(0)
    topics, themes = draw_topics(rng, 4), rng.choice(4, 1000, p=[0.4, 0.3, 0.2, 0.1])
    X = draw_counts(rng, topics[themes], 30)
    model = UnigramMixture(4).fit(X)
    assert match_topics(topics, model.components_)[1] < 0.08
    assert metrics.accuracy(themes, model.predict(X)) > 0.99
    np.testing.assert_allclose(model.shares_, np.bincount(themes) / 1000, atol=0.01)
    assert model.predict(np.zeros((1, 200))).tolist() == [-1]


@pytest.mark.parametrize("kind", [PLSI, LDA])
@pytest.mark.parametrize("seed", range(3))
def test_topics_and_shares(kind, seed):
    X, topics, shares = admixture(seed=seed)
    model = kind(5).fit(X)
    order, distance = match_topics(topics, model.components_)
    assert distance < 0.08
    assert np.abs(model.transform(X)[:, order] - shares).mean() < 0.035
    assert (np.diff(model.shares_) <= 0).all()
    assert model.n_iter_ < model.max_iter


def test_lda_learns_its_priors_or_keeps_given_ones():
    X, topics, _ = admixture()
    model = LDA(5).fit(X)
    np.testing.assert_allclose(model.doc_topic_prior_[match_topics(topics, model.components_)[0]], ALPHA, 0.3)
    assert 0.03 < model.topic_word_prior_ < 0.12
    model = LDA(5, doc_topic_prior=0.7, topic_word_prior=0.2).fit(X)
    assert (model.doc_topic_prior_.tolist(), model.topic_word_prior_) == ([0.7] * 5, 0.2)


@pytest.mark.parametrize("kind", [LDA, CTM])
def test_learned_priors_do_not_wash_out_the_topics_of_a_little_text(kind):
    # Each document has the one word of its theme, and five words of its own.
    themes = np.arange(60) % 3
    X = np.hstack([np.eye(3)[themes], np.eye(60).repeat(5, axis=1)])
    assert metrics.accuracy(themes, kind(3).fit_transform(X).argmax(axis=1)) > 0.6


@pytest.mark.parametrize("kind", [LDA, CTM])
@pytest.mark.parametrize(("n_themes", "n_each", "n_own_words"), [(2, 1, 1), (2, 2, 1), (3, 2, 1), (2, 3, 4)])
def test_a_handful_of_short_texts_get_distinct_topics(kind, n_themes, n_each, n_own_words):
    themes = np.arange(n_themes * n_each) % n_themes
    X = np.hstack([np.eye(n_themes)[themes], np.eye(len(themes)).repeat(n_own_words, axis=1)])
    for seed in range(3):
        proportions = kind(n_themes, random_state=seed).fit_transform(X)
        assert metrics.accuracy(themes, proportions.argmax(axis=1)) == 1
        assert proportions.max(axis=1).min() > 1.3 / n_themes


def test_learned_priors_never_outweigh_the_words():
    X = np.array([[1, 1, 0, 0, 0, 0], [1, 0, 1, 0, 0, 0], [0, 0, 0, 1, 1, 0], [0, 0, 0, 1, 0, 1]])
    model = LDA(2).fit(X)
    assert model.doc_topic_prior_.sum() < 1.001 * X.sum() / len(X)
    assert model.topic_word_prior_ * model.components_.size < X.sum()


def test_lda_on_documents_of_five_words():
    X, topics, _ = admixture(length=5, n_documents=20_000)
    assert match_topics(topics, LDA(5).fit(X).components_)[1] < 0.2


@pytest.mark.parametrize("seed", range(3))
def test_no_two_of_many_themes_share_a_topic(seed):
    rng = np.random.default_rng(seed)
    topics = draw_topics(rng, 20, 500)
    X = draw_counts(rng, rng.dirichlet(np.full(20, 0.1), 2000) @ topics, 80)
    assert match_topics(topics, LDA(20).fit(X).components_)[1] < 0.1


def test_a_large_vocabulary_starves_no_topic():
    rng = np.random.default_rng(0)
    topics = draw_topics(rng, 30, 1000)
    X = draw_counts(rng, rng.dirichlet(np.full(30, 0.05), 600) @ topics, 40)
    X.resize(600, 20_000)
    assert LDA(30).fit(X).shares_.min() > 0.2 / 30


def test_lda_from_batches():
    X, topics, _ = admixture()
    model = LDA(5).partial_fit(X[:50])
    order, first = match_topics(topics, model.components_)
    for start in range(50, 1500, 50):
        model.partial_fit(X[start : start + 50]).partial_fit(np.zeros((2, 200)))
    last_order, last = match_topics(topics, model.components_)
    assert last < min(0.08, first / 2)
    assert (last_order == order).all()
    assert model.n_words_ == X.sum()


def test_background_soaks_up_common_words():
    rng = np.random.default_rng(0)
    topics = np.pad(draw_topics(rng, 4), [(0, 0), (5, 0)])
    common = np.pad(np.full(5, 0.2), (0, 200))
    X = draw_counts(rng, 0.3 * common + 0.7 * rng.dirichlet(np.full(4, 0.1), 800) @ topics, 60)
    plain, model = PLSI(4).fit(X), PLSI(4, background=0.8).fit(X)
    assert model.components_[:, :5].sum() < plain.components_[:, :5].sum() * 0.8
    words = model.word_topics(X)
    assert (words.topics[words.terms < 5] == -1).all()


@pytest.mark.parametrize("model", [PLSI(8), PLSI(8, background=True), UnigramMixture(8, tol=0)], ids=repr)
def test_the_objective_never_falls(model):
    objectives = model.fit(admixture(length=15)[0]).objectives_
    assert len(objectives) > 10
    assert (np.diff(objectives) >= 0).all()


@pytest.mark.parametrize("background", [0, 0.4])
def test_plsi_reports_its_likelihood(background):
    X = admixture()[0].toarray()
    model = PLSI(5, background=background).fit(X)
    words = (1 - background) * model.transform(X) @ model.components_ + background * model.background_
    assert model.objectives_[-1] == pytest.approx(scipy.special.xlogy(X, words).sum() / X.sum(), abs=2e-3)


@pytest.mark.parametrize("seed", range(3))
def test_ctm_finds_correlations_in_sign_and_size(seed):
    rng = np.random.default_rng(seed)
    topics, logits = (
        draw_topics(rng, 6),
        rng.multivariate_normal(np.zeros(6), planted_covariance(), 2000, method="cholesky"),
    )
    shares = scipy.special.softmax(logits, axis=1)
    X = draw_counts(rng, shares @ topics, 150)
    model = CTM(6).fit(X)
    order, distance = match_topics(topics, model.components_)
    assert distance < 0.1
    np.testing.assert_allclose(model.correlation_[order][:, order], planted_covariance() / 2, atol=0.15)
    assert np.abs(model.transform(X)[:, order] - shares).mean() < 0.03


def test_identified_covariance_undoes_any_common_term():
    shift = np.random.default_rng(0).normal(size=6)
    found = identified_covariance(planted_covariance() + shift + shift[:, None] + 9)
    np.testing.assert_allclose(found, planted_covariance(), atol=0.02)


@pytest.mark.parametrize("size", [2, 3, 4, 9])
def test_identified_covariance_is_a_covariance_of_the_same_shares(size):
    rng, centre = np.random.default_rng(0), np.eye(size) - 1 / size
    for _ in range(20):
        given = np.cov(rng.normal(size=(size, size + 1)))
        found = identified_covariance(given)
        assert np.linalg.eigvalsh(found).min() > 0
        np.testing.assert_allclose(centre @ found @ centre, centre @ given @ centre, atol=1e-9)


@pytest.mark.parametrize("kind", [PLSI, LDA, CTM])
def test_word_topics_follow_bayes_rule(kind):
    X = admixture(n_documents=100)[0]
    model = kind(5).fit(X)
    words = model.word_topics(X)
    np.testing.assert_array_equal(X.nonzero(), (words.documents, words.terms))
    joint = model.transform(X)[words.documents] * model.components_.T[words.terms]
    np.testing.assert_array_equal(words.topics, joint.argmax(axis=1))
    np.testing.assert_allclose(words.probabilities, joint.max(axis=1) / joint.sum(axis=1), 1e-4)
