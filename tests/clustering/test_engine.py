"""What the engine promises: granularity, uneven themes, copies, outliers, and embeddings."""

import numpy as np
import pytest
import scipy.sparse
from sklearn.feature_extraction.text import TfidfTransformer

import docclust
from docclust import cluster
from docclust._base.matrix import dense_rows, to_matrix
from docclust._base.threads import Runner
from docclust.clustering.fitting import _assign_all
from docclust.clustering.projection import project
from docclust.clustering.weighting import Weighting
from docclust.metrics import nmi
from docclust.text.corpus import read_corpus
from tests.data import planted_texts, same_partition, unit, word


def zipf(rng, first, n_words, size):
    odds = 1 / np.arange(1, n_words + 1)
    return first + rng.choice(n_words, size, p=odds / odds.sum())


def themed_counts(sizes, n_own=20, length=8, noise=0.3, seed=0):
    """Documents that draw from their theme's own terms, and from 300 that all share."""
    rng = np.random.default_rng(seed)
    themes = np.repeat(np.arange(len(sizes)), sizes)
    shape = len(themes), length
    own = 300 + n_own * themes[:, None] + zipf(rng, 0, n_own, shape)
    terms = np.where(rng.random(shape) < noise, zipf(rng, 0, 300, shape), own)
    docs = np.repeat(np.arange(len(themes)), length)
    return scipy.sparse.csr_array((np.ones(docs.size), (docs, terms.ravel()))), themes


def test_a_thousand_small_themes_are_found_without_k():
    counts, themes = themed_counts([10] * 1000, n_own=4, length=6, noise=0.1)
    result = cluster(counts)
    assert 850 <= len(result) <= 1200
    assert nmi(themes, result.labels) > 0.97


@pytest.mark.parametrize("k", [None, 5])
def test_small_themes_come_out_beside_one_fifty_times_their_size(k):
    counts, themes = themed_counts([2000, 40, 40, 40, 40], n_own=200, length=30)
    assert nmi(themes, cluster(counts, k, outliers=False).labels) > 0.95


def broad_and_small_themes():
    """A theme of five subjects that share a vocabulary, and three themes that are each 4% of all."""
    subjects, labels = themed_counts([150] * 5 + [35] * 3, n_own=60, length=30, noise=0.6)
    broad, _ = themed_counts([750], n_own=60, length=22, noise=0, seed=1)
    broad.resize(855, broad.shape[1])
    return scipy.sparse.hstack([subjects, broad]).tocsr(), np.maximum(labels - 4, 0)


def test_a_dominant_theme_stays_whole_though_it_has_subjects():
    counts, themes = broad_and_small_themes()
    assert nmi(themes, cluster(counts, 4, outliers=False).labels) > 0.95


def test_a_scatter_splits_even_a_dominant_theme():
    assert cluster(broad_and_small_themes()[0], 4).scatter(4)[0].size < 500


def test_documents_without_structure_are_not_taken_for_a_dominant_theme():
    assert cluster(themed_counts([1000], length=30, noise=1)[0], 3)[0].size < 700


@pytest.mark.parametrize("scale", [1e-42, 3e37])
def test_counts_may_be_of_any_size(scale):
    counts, themes = themed_counts([60] * 3, noise=0.1)
    assert nmi(themes, cluster(counts * scale, 3, outliers=False).labels) > 0.95


def test_resolution_orders_the_number_of_clusters_and_holds_through_a_scatter():
    fine, themes = themed_counts([30] * 24, noise=0)
    broad, _ = themed_counts([180] * 4, noise=0, seed=1)
    results = [cluster(scipy.sparse.hstack([fine, broad]), resolution=value) for value in (0.05, 1, 20)]
    assert len(results[0]) < len(results[1]) == 24 <= len(results[2])
    assert nmi(themes // 6, results[0].labels) > 0.95
    assert len(results[0].scatter()) == len(results[0])


def test_size_limits_hold_through_a_scatter():
    counts, _ = themed_counts([300, 100, 20, 10])
    for k in (None, 6):
        sizes = [one.size for one in cluster(counts, min_size=25, max_size=120).scatter(k)]
        assert 25 <= min(sizes) <= max(sizes) <= 120


def test_no_structure_is_said_only_of_documents_that_have_none():
    assert cluster(themed_counts([100] * 6, length=4, noise=0.5)[0]).choice.has_structure
    assert not cluster(themed_counts([600], noise=1)[0]).choice.has_structure


def test_near_copies_count_once_and_share_a_label():
    texts, themes = planted_texts(n_documents=120, n_themes=4, n_terms=400, length=60, noise=0.6)
    reposts = [f"{texts[doc]} repost {serial}" for doc in (0, 4) for serial in range(100, 110)]
    labels = cluster(texts + reposts, 4).labels
    assert same_partition(labels[:120], themes)
    assert labels[120:].tolist() == [labels[0]] * 10 + [labels[4]] * 10


def test_a_tf_idf_matrix_is_not_weighted_twice():
    counts, _ = themed_counts([100] * 6)
    assert cluster(counts, 6)._model.weighting.given_idf_power == 0
    weights = TfidfTransformer().fit_transform(counts)
    assert cluster(weights, 6)._model.weighting.given_idf_power > 0.5


class TestOutliers:
    def test_words_that_the_model_never_met_count_against_a_text(self):
        texts, _ = planted_texts(n_documents=300, noise=0.1)
        result = cluster(texts, 3)
        known = texts[0].split()[0]
        stray = " ".join([known, *(word(10_000 + number) for number in range(8))])
        assert result.predict([texts[0], stray]).tolist() == [result.labels[0], -1]

    counts, themes = themed_counts([150] * 4, noise=0.1)
    # Each has one word of a theme, and six that no other document holds.
    strays = scipy.sparse.hstack(
        [scipy.sparse.eye(8, counts.shape[1], 310), scipy.sparse.csr_array(np.kron(np.eye(8), np.ones(6)))]
    )
    both = scipy.sparse.vstack(
        [scipy.sparse.hstack([counts, scipy.sparse.csr_array((600, 48))]), strays]
    ).tocsr()

    def test_one_rule_gives_the_labels_and_the_predictions(self):
        result = cluster(self.both, 4)
        assert (result.labels[600:] == -1).all()
        assert np.count_nonzero(result.labels[:600] < 0) <= 6
        np.testing.assert_array_equal(result.predict(self.both), result.labels)
        np.testing.assert_array_equal(result.outlier_score(self.both), result.outlier_scores)
        assert 0 <= np.quantile(result.outlier_scores[:600], 0.99) < result.outlier_scores[600:].min() <= 1
        np.testing.assert_allclose(result.memberships()[600:], 0.25, atol=0.02)

    def test_without_them_every_document_is_placed(self):
        result = cluster(self.both, 4, outliers=False)
        assert result.labels.min() == result.predict(self.both).min() == result.scatter(3).labels.min() == 0

    def test_the_rule_is_saved(self, tmp_path):
        cluster(self.both, 4).save(tmp_path / "model", documents=False)
        assert (docclust.load(tmp_path / "model").predict(self.both[600:]) == -1).all()


class TestEmbeddings:
    counts, themes = themed_counts([120] * 5, length=6, noise=0.6)
    rng = np.random.default_rng(0)
    good = rng.normal(size=(5, 16))[themes] + 0.5 * rng.normal(size=(600, 16))

    def score(self, counts, vectors, **options):
        return nmi(self.themes, cluster(counts, 5, vectors=vectors, outliers=False, **options).labels)

    def test_good_ones_help(self):
        assert self.score(self.counts, self.good) > max(self.score(self.counts, None), 0.97)

    @pytest.mark.parametrize("kind", ["noise", "of other documents"])
    def test_poor_ones_do_no_harm_unless_the_user_insists(self, kind):
        poor = self.rng.normal(size=(600, 16)) if kind == "noise" else self.rng.permutation(self.good)
        assert self.score(self.counts, poor) >= self.score(self.counts, None) - 0.01
        assert self.score(self.counts, poor, word_weight=0) < 0.1

    def test_words_without_structure_do_not_speak_against_them(self):
        assert self.score(themed_counts([600], noise=1)[0], self.good) > 0.9

    def test_a_document_may_lack_either(self):
        counts, vectors = self.counts.tolil(), self.good.copy()
        counts[:600:10], vectors[5::10] = 0, 0
        assert self.score(counts.tocsr(), vectors) > 0.9


def test_projection_keeps_the_cosines_of_a_low_rank_matrix():
    rng = np.random.default_rng(0)
    vectors = unit(rng.normal(size=(300, 6)) @ rng.normal(size=(6, 40)) + 1e-3 * rng.normal(size=(300, 40)))
    with Runner() as runner:
        projected = to_matrix(project(dense_rows(vectors), 8, runner))
    assert projected.shape == (300, 8)
    np.testing.assert_allclose(projected @ projected.T, vectors @ vectors.T, atol=1e-3)


def test_many_clusters_of_short_texts_are_all_delivered():
    words = np.random.default_rng(0).zipf(1.3, (1500, 6)) % 2000
    assert len(cluster([" ".join(map(word, row)) for row in words.tolist()], 500)) == 500


def test_a_chosen_cluster_of_one_member_is_dissolved():
    texts, themes = planted_texts()
    labels = np.array(themes, np.int32) + 1
    labels[0] = 0
    with Runner() as runner:
        _, features = Weighting.learn(read_corpus(texts, runner), None, runner)
        _, assigned = _assign_all(features, np.arange(len(texts)), labels, None, runner)
    assert assigned.tolist() == list(themes)


def test_a_template_whose_embeddings_vary_takes_few_clusters():
    texts, themes = planted_texts(n_documents=240)
    rng = np.random.default_rng(0)
    axes = np.eye(32)[[*themes, *[20] * 600]]
    vectors = axes + rng.normal(0, 0.04, axes.shape)
    texts = [*texts, *(f"dumping core {10**7 + 7919 * number}" for number in range(600))]
    assert len(set(cluster(texts, 20, vectors=vectors, word_weight=1).labels[240:])) < 10
