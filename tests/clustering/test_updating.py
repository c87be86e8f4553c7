"""`add`, and a refit from an earlier result."""

import numpy as np
import pytest

import docclust
from docclust import cluster
from docclust.text import corpus
from tests.data import planted_texts, same_partition

TEXTS, THEMES = planted_texts(n_documents=2400, n_themes=8, n_terms=800, length=12, noise=0.3)
TEXTS = np.array(TEXTS, object)
OLD = np.flatnonzero(THEMES < 5)
FITTED, LATER = OLD[:1000], OLD[1000:]


@pytest.fixture(scope="module")
def five():
    return cluster(TEXTS[FITTED], 5)


def of_theme(theme, n):
    return np.flatnonzero(theme == THEMES)[:n]


def shuffled(*parts):
    return np.random.default_rng(0).permutation(np.concatenate(parts))


def in_batches(result, docs, size, path=None):
    for start in range(0, len(docs), size):
        result = result.add(TEXTS[docs[start : start + size]])
        if path:
            result.save(path)
            result = docclust.load(path)
    return result


def assert_opened(result, docs, themes):
    """Each of the themes has most of its documents in a new cluster, which holds little else."""
    labels = result.labels[-len(docs) :]
    assert len(result) == 5 + len(themes)
    for theme in themes:
        own = np.bincount(labels[THEMES[docs] == theme] + 1).argmax() - 1
        assert own >= 5
        assert (labels[THEMES[docs] == theme] == own).mean() > 0.75
        assert (THEMES[docs][labels == own] == theme).mean() > 0.85


@pytest.mark.parametrize("sizes", [{5: 25}, {5: 300}, {5: 300, 6: 100, 7: 40}])
def test_new_themes_of_any_size_open_clusters(five, sizes):
    docs = shuffled(LATER[:200], *(of_theme(*item) for item in sizes.items()))
    grown = five.add(TEXTS[docs])
    assert_opened(grown, docs, list(sizes))
    is_placed = five.labels >= 0
    np.testing.assert_array_equal(grown.labels[:1000][is_placed], five.labels[is_placed])


def test_a_theme_may_come_a_few_documents_at_a_time_between_saves(five, tmp_path):
    docs = shuffled(LATER[:120], of_theme(5, 40))
    assert_opened(in_batches(five, docs, 10, tmp_path / "model"), docs, [5])


@pytest.mark.parametrize("size", [25, 500])
@pytest.mark.parametrize("docs", [LATER, LATER[THEMES[LATER] == 2]], ids=["mixed", "one theme grows"])
def test_old_themes_seldom_open_a_cluster(five, docs, size):
    """Each batch is a test of significance, which has false alarms. One in twenty batches may have one."""
    assert len(in_batches(five, docs, size)) - 5 <= len(docs) // size // 20


def test_without_a_new_theme_added_documents_get_the_predicted_labels(five):
    np.testing.assert_array_equal(five.add(TEXTS[LATER]).labels[1000:], five.predict(TEXTS[LATER]))


def test_unassigned_documents_wait_for_their_theme(five):
    texts = [f"zeppelin airship {word}" for word in "abcdefghijkl"]
    result = five.add(texts[:1]).add(TEXTS[LATER])
    assert result.labels[1000] == -1
    for text in texts[1:]:
        result = result.add([text])
    assert result.labels[1000] == 5
    assert set(result.labels[-11:]) == {5}


def test_a_dozen_alike_outliers_are_a_theme_in_a_batch_of_any_size(five):
    batch = TEXTS[LATER].tolist()
    strangers = [f"penalty referee goal {text.split()[0]}" for text in batch[:12]]
    assert set(five.add(batch + strangers).labels[-12:]) == {5}


def test_a_new_theme_is_found_by_its_embeddings():
    rng = np.random.default_rng(0)
    vectors = np.eye(16)[THEMES] + 0.1 * rng.standard_normal((len(THEMES), 16))
    docs = shuffled(LATER[:200], of_theme(5, 30))
    result = cluster(TEXTS[FITTED], 5, vectors=vectors[FITTED], word_weight=0)
    assert_opened(result.add([""] * len(docs), vectors=vectors[docs]), docs, [5])


@pytest.mark.parametrize("size", [4, 24])
def test_a_large_collection_is_not_read_again_and_still_learns_new_words(five, monkeypatch, tmp_path, size):
    monkeypatch.setattr(corpus, "_N_LATEST", 50)
    monkeypatch.delattr(corpus, "read_corpus")
    burst = [
        f"{text[:16]} {'zeppelins' if doc % 2 else 'zeppelin'}" for doc, text in enumerate(TEXTS[LATER[:24]])
    ]
    burst = [f"{text} airship" for text in burst]
    result = five
    for start in range(0, 24, size):
        result = result.add(burst[start : start + size])
    assert len(result) == 6
    assert (result.labels[1000:] == 5).mean() > 0.8
    assert "zeppelin" in result[5].name
    result.save(tmp_path / "model")
    assert docclust.load(tmp_path / "model").predict(["zeppelin", "zeppelins"]).tolist() == [5, 5]


@pytest.mark.parametrize("k", [None, 12])
def test_a_refit_on_the_same_texts_changes_nothing_in_any_order(k):
    texts = planted_texts(n_documents=600, n_themes=5, n_terms=300, length=8, noise=0.7)[0]
    first = cluster(texts, 12)
    again = cluster(texts[::-1], k, init=first)
    np.testing.assert_array_equal(again.labels[::-1], first.labels)
    assert [one.name for one in again] == [one.name for one in first]


def test_a_refit_opens_new_themes_unless_k_is_fixed(five):
    docs = shuffled(LATER[:200], of_theme(5, 60))
    texts = TEXTS[np.append(FITTED, docs)]
    grown = cluster(texts, init=five)
    assert_opened(grown, docs, [5])
    assert (grown.labels[:1000] != five.labels).mean() < 0.02
    assert [one.id for one in cluster(texts, 5, init=five)] == [0, 1, 2, 3, 4]


def test_a_refit_moves_a_document_that_new_ones_explain():
    texts = ["cat purr", "cat meow"] * 8 + ["bond yield", "bond price"] * 8 + ["purr gilt coupon tenor"]
    first = cluster(texts, 2, outliers=False)
    assert first.labels[32] == first.labels[0]
    more = ["bond gilt", "yield coupon", "tenor price"] * 8
    again = cluster(texts + more, 2, init=first, outliers=False)
    assert np.flatnonzero(again.labels[:33] != first.labels).tolist() == [32]


def test_a_refit_from_a_model_without_documents(five, tmp_path):
    five.save(tmp_path / "model", documents=False)
    again = cluster(TEXTS[FITTED], init=docclust.load(tmp_path / "model"))
    assert (again.labels != five.labels).mean() < 0.02
    assert same_partition(again.predict(TEXTS[:5]), THEMES[:5])
