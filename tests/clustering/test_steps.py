"""Ids, positions and names through the steps of Scatter/Gather."""

import pickle

import numpy as np
import pytest

from docclust import TermCounter, cluster
from tests.data import D, planted_counts, planted_texts, same_partition

TEXTS, THEMES = planted_texts(n_documents=180, n_themes=6, n_terms=180, noise=0.1)
TITLES = [f"title {doc}" for doc in range(180)]


@pytest.fixture(scope="module")
def six():
    """Cluster i is theme i. No test may change it."""
    result = cluster(TEXTS, 6, titles=TITLES)
    np.testing.assert_array_equal(result.labels, THEMES)
    before = pickle.dumps(result)
    yield result
    assert pickle.dumps(result) == before


def ids(result):
    """The clusters' ids, once each cluster is seen to agree with the labels and positions."""
    for one in result:
        np.testing.assert_array_equal(one.indices, result.indices[result.labels == one.id])
        assert one.size == len(one.indices) > 0
        assert set(one.central) <= set(one.indices)
        assert not one.title.startswith("title") or one.title == TITLES[one.medoid]
    return [one.id for one in result]


def test_gather_keeps_clusters_as_they_are(six):
    gathered = six.gather([4, 1])
    assert gathered.clusters == [six[1], six[4]]
    assert ids(gathered) == [1, 4]
    np.testing.assert_array_equal(gathered.similarities, six.similarities[gathered.indices])
    assert gathered.predict([TEXTS[4], TEXTS[1]]).tolist() == [4, 1]
    assert ids(gathered.gather(4)) == [4]


def test_the_unassigned_can_be_gathered():
    assert cluster(["zebra", *D], 2).gather(-1).indices.tolist() == [0]


def test_scatter_numbers_afresh_keeps_positions_and_reads_no_text(six, monkeypatch):
    monkeypatch.delattr(TermCounter, "_learn")
    scattered = six.gather([1, 3, 5]).scatter(3)
    assert ids(scattered) == [0, 1, 2]
    np.testing.assert_array_equal(scattered.indices, np.arange(1, 180, 2))
    assert same_partition(scattered.labels, THEMES[1::2])
    deeper = scattered.gather([1, 2]).scatter()
    assert ids(deeper) == [0, 1]
    assert same_partition(deeper.labels, THEMES[deeper.indices])


def test_what_the_gathered_share_names_no_subgroup():
    pets = [f"pet {kind}" for kind in ("cat purr", "dog bark") for _ in range(30)]
    result = cluster(pets + ["bond yield"] * 40, 3).join([1, 2])
    assert "pet" in result[3].name
    assert not any("pet" in one.name for one in result.gather(3).scatter(2))


def test_join_and_split_keep_the_other_ids_and_reuse_none(six):
    joined = six.join([1, 5])
    assert ids(joined) == [0, 2, 3, 4, 6]
    assert joined.predict([TEXTS[1], TEXTS[5], TEXTS[2]]).tolist() == [6, 6, 2]
    parted = joined.split(6)
    assert ids(parted) == [0, 2, 3, 4, 7, 8]
    assert parted.clusters[:4] == [six[id] for id in (0, 2, 3, 4)]
    assert same_partition(parted.labels, THEMES)
    np.testing.assert_allclose(parted.similarities, six.similarities, 1e-6)
    assert same_partition(parted.tree.cut(6), THEMES)
    assert ids(parted.gather([2, 3]).join([2, 3]).split(9, 3)) == [10, 11, 12]


@pytest.mark.parametrize(
    ("step", "error", "message"),
    [
        (lambda result: result[2], KeyError, "no cluster with id 2; the ids are 0, 1"),
        (lambda result: result.split(-1), KeyError, "no cluster with id -1"),
        (lambda result: result.split(0), ValueError, "cannot be split"),
        (lambda result: result.join([0, 0]), ValueError, "two different"),
        (lambda result: result.gather([]), ValueError, "at least one"),
        (lambda result: result.scatter(5), ValueError, "exceeds the 4"),
        (lambda result: result.rename({0: 1}), TypeError, "ids to text"),
        (lambda result: result.labels.fill(0), ValueError, "read-only"),
        (lambda result: result.memberships(vectors=np.ones((4, 2))), ValueError, "with documents"),
    ],
)
def test_bad_steps_are_refused(step, error, message):
    with pytest.raises(error, match=message):
        step(cluster(D, 2))


def test_a_given_name_lasts(six):
    renamed = six.rename({3: "Billing"})
    for later in (renamed.join([0, 1]), renamed.gather(3), renamed.add(D), cluster(TEXTS, init=renamed)):
        assert later[3].name == "Billing"
    assert "Billing" in renamed.tree.names(renamed.tree.nodes(6))
    assert renamed.to_dict()["name"][3] == "Billing"


@pytest.mark.parametrize("vectorizer", [None, TermCounter(n_features=512), TermCounter(ngram_range=(1, 2))])
def test_coverage_is_that_of_the_name_that_a_cluster_has(vectorizer):
    result = cluster(D, 2, vectorizer=vectorizer)
    for name, coverage in [("Billing", 0), ("", 0), ("The PURR, bond", 0.5), (result[0].name, 1)]:
        assert result.rename({0: name})[0].coverage == coverage
    renamed, more = result.rename({0: "purr"}), ["cat meow", "cat nap"]
    assert renamed.add(more)[0].coverage == 0.25
    assert cluster(D + more, init=renamed, vectorizer=vectorizer)[0].coverage == 0.25


def test_coverage_from_the_terms_of_a_matrix():
    result = cluster(np.array([[1, 1, 0], [1, 0, 0], [0, 0, 1], [0, 0, 1]]), 2, terms=["a", "New York", "b"])
    assert result.rename({0: "new york"})[0].coverage == 0.5


def test_add_opens_a_cluster_for_a_new_theme():
    result = cluster(D, 2)
    grown = result.add(["goal match", "goal team"])
    assert grown.labels.tolist() == [0, 0, 1, 1, 2, 2]
    assert [one.name for one in grown][:2] == [one.name for one in result]
    assert (result.predict(["goal"])[0], grown.predict(["goal"])[0]) == (-1, 2)
    assert result.add([]).clusters == result.clusters


def test_add_tells_new_themes_from_old_ones():
    first, later = np.flatnonzero(THEMES < 4)[:100], np.arange(150, 180)
    later = np.append(later, np.flatnonzero(THEMES[:150] >= 4))
    counts = planted_counts(n_documents=180, n_themes=6, n_terms=180, noise=0.1)[0]
    for documents in (np.array(TEXTS), counts):
        grown = cluster(documents[first], 4).add(documents[later])
        assert ids(grown) == [0, 1, 2, 3, 4, 5]
        assert same_partition(grown.labels, THEMES[np.append(first, later)])


def test_add_after_gather_takes_positions_and_ids_that_were_never_used(six):
    grown = six.gather([0, 1]).add([TEXTS[1], *["goal match"] * 9])
    assert ids(grown) == [0, 1, 6]
    assert grown.indices[60:].tolist() == list(range(180, 190))
    assert grown.labels[60:].tolist() == [1] + [6] * 9


def test_init_carries_ids_and_given_names_to_other_documents(six):
    docs = np.flatnonzero(THEMES != 2)[::-1]
    again = cluster([TEXTS[doc] for doc in docs], init=six.rename(lambda one: f"theme {one.id}"))
    np.testing.assert_array_equal(again.labels, THEMES[docs])
    assert [one.name for one in again] == [f"theme {id}" for id in ids(again)]
    wider = cluster(TEXTS + ["goal match"] * 50, 7, init=six.join([0, 1]).split(6))
    assert ids(wider) == [2, 3, 4, 5, 7, 8, 9]
    assert set(wider.labels[180:]) == {9}
    assert set(ids(cluster(TEXTS, 4, init=six))) < set(range(6))


def test_add_finds_a_new_theme_when_all_themes_share_much_of_their_vocabulary():
    counts, themes = planted_counts(n_documents=600, n_themes=5, n_terms=300, length=60, noise=0.55)
    result = cluster(counts[themes < 4], 4)
    assert (result.add(counts[themes == 4]).labels[480:] >= 4).mean() > 0.9
    assert len(result.add(counts[themes < 4][:120])) == 4


@pytest.mark.parametrize("terms", [{"bond": 1, "cat": 0}, {"bond", "cat"}])
def test_terms_that_are_not_in_column_order_are_refused(terms):
    counts = np.array([[1, 0], [1, 0], [0, 1], [0, 1]])
    with pytest.raises(TypeError, match="in order"):
        cluster(counts, 2, terms=terms)
    assert [one.name for one in cluster(counts, 2, terms=iter(["cat", "bond"]))] == ["cat", "bond"]


def test_an_unpickled_result_can_be_edited(six):
    assert ids(pickle.loads(pickle.dumps(six)).split(0).move(1, 2)) == [1, 2, 3, 4, 5, 6, 7]
