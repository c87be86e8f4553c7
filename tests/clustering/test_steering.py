"""Seeds, moves and given labels."""

import numpy as np
import pytest

import docclust
from docclust import Clustering, cluster
from docclust.datasets import tickets
from tests.data import D, planted_counts, planted_texts, same_partition

TEXTS, THEMES = planted_texts(n_documents=360, n_themes=6, n_terms=180, length=12, noise=0.2)
SEEDS = {"Fourth": TEXTS[304:320:6], "Second": TEXTS[302:320:6]}
FIRST = TEXTS[:300]


def reloaded(result, path, **options):
    result.save(path / "model", **options)
    return docclust.load(path / "model")


def later_results(result, path):
    """Each has the first documents in their order."""
    result = reloaded(result, path)
    added = reloaded(result.add(TEXTS[300:]), path)
    yield from (result, added, cluster(TEXTS, init=added), cluster(TEXTS, 7, init=result))
    yield cluster(TEXTS, 4, init=cluster(FIRST, init=result))


@pytest.mark.parametrize("k", [None, 6])
def test_seeds_come_first_and_the_rest_is_discovered(k):
    result = cluster(FIRST, k, seeds=SEEDS, outliers=False)
    assert [(one.id, one.name) for one in result][:2] == [(0, "Fourth"), (1, "Second")]
    assert same_partition(result.labels, THEMES[:300])
    assert result.labels[[4, 2]].tolist() == [0, 1]
    np.testing.assert_array_equal(result.predict(FIRST), result.labels)


def test_a_seed_brings_out_a_theme_that_the_fit_would_merge():
    result = cluster(FIRST, 3, seeds={"Fourth": SEEDS["Fourth"]})
    assert len(result) == 3
    assert (THEMES[result[0].indices] == 4).mean() > 0.8


def test_a_seed_takes_the_whole_of_a_theme_that_is_larger_than_most():
    texts = tickets()["text"]
    plain = cluster(texts)
    examples = [texts[doc] for doc in plain[1].central[:2]]
    seeded = cluster(texts, seeds={"Known": examples})
    assert len(seeded) == len(plain)
    assert np.isin(plain[1].indices, seeded[0].indices).mean() > 0.95


def test_seeds_may_be_all_the_clusters():
    assert cluster(D, 2, seeds={"Money": "bond", "Pets": ["cat"]}).labels.tolist() == [1, 1, 0, 0]


def test_seeds_work_beside_vectors_and_with_an_encoder():
    def encode(texts):
        return np.eye(6)[[THEMES[TEXTS.index(text)] if text in TEXTS else 4 for text in texts]]

    for options in ({"vectors": encode(FIRST)}, {"encoder": encode}):
        result = cluster(FIRST, 6, seeds={"Fourth": SEEDS["Fourth"]}, **options)
        np.testing.assert_array_equal(result.labels == 0, THEMES[:300] == 4)


def test_seeds_last(tmp_path):
    for later in later_results(cluster(FIRST, 6, seeds=SEEDS), tmp_path):
        assert [later[0].name, later[1].name] == list(SEEDS)
        assert later.predict(SEEDS["Fourth"] + SEEDS["Second"]).tolist() == [0, 0, 0, 1, 1, 1]
        assert later._steering.seeds.keys() == {0, 1}


def test_a_refit_takes_old_and_new_seeds():
    first = cluster(FIRST, 6, seeds={"Fourth": SEEDS["Fourth"]})
    same = cluster(FIRST, init=first, seeds={"Fourth": SEEDS["Fourth"]})
    np.testing.assert_array_equal(same.labels, first.labels)
    more = cluster(FIRST, init=first, seeds=SEEDS)
    assert (len(more), more[0].name, more[6].name) == (6, "Fourth", "Second")
    assert (THEMES[more[6].indices] == 2).mean() > 0.9


def test_seeds_follow_their_cluster_through_reduce():
    reduced = cluster(FIRST, 6, seeds=SEEDS).reduce(5)
    assert {reduced[id].name for id in reduced._steering.seeds} == {one.name for one in reduced} & set(SEEDS)


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"seeds": {"cat": ["zebra", "the"]}}, ValueError, "'cat' matches nothing"),
        ({"seeds": {"Pets": []}}, ValueError, "at least one example"),
        ({"seeds": ["cat"]}, TypeError, "must map"),
        ({"seeds": {"Pets": [1]}}, TypeError, "'Pets' does not"),
        ({"seeds": {"A": "cat", "B": "bond"}, "n_clusters": 1}, ValueError, "fewer than the 2 seeds"),
        ({"seeds": {"A": "cat", "B": "cat"}}, ValueError, "'B' matches no document better"),
        ({"seeds": {"A": "cat"}, "min_size": 2}, ValueError, "min_size"),
        ({"seeds": {"A": "cat"}, "documents": np.ones((3, 2))}, ValueError, "is a matrix"),
    ],
)
def test_bad_seeds_are_refused(options, error, message):
    with pytest.raises(error, match=message):
        cluster(**{"documents": D} | options)


def test_one_example_that_matches_nothing_is_a_warning():
    with pytest.warns(UserWarning, match="'zebra' of the seed 'Pets'"):
        assert cluster(D, 2, seeds={"Pets": ["cat", "zebra"]})[0].size == 2


def test_moves_change_no_other_label_and_last(tmp_path):
    result = cluster(FIRST, 6).rename({1: "Mine"})
    docs = np.flatnonzero(result.labels == 0)[:3]
    moved = result.move(docs, 1).move(299, -1)
    assert np.flatnonzero(moved.labels != result.labels).tolist() == [*docs, 299]
    assert moved[1].size == result[1].size + 3
    for later in later_results(moved, tmp_path):
        assert later.labels[[*docs, 299]].tolist() == [1, 1, 1, -1]
        assert later[1].name == "Mine"
    assert cluster(FIRST[::-1], init=moved).labels[::-1][docs].tolist() == [1, 1, 1]


def test_the_model_learns_from_a_move():
    texts = ["cat purr", "cat meow"] * 20 + ["bond yield", "bond price"] * 20 + ["cat insurance premium"] * 6
    result = Clustering.from_labels(texts, [0] * 40 + [1] * 40 + [0] * 6)
    assert result.predict(["insurance premium"])[0] == 0
    moved = result.move([80, 81], 1)
    for later in (moved, moved.add(["cat"]), moved.gather([0, 1]), cluster(texts, init=moved)):
        assert later.predict(["insurance premium", "cat purr"]).tolist() == [1, 0]


def test_moves_use_original_positions_and_drop_an_emptied_cluster():
    gathered = cluster(FIRST, 6).gather([2, 3])
    moved = gathered.move(gathered[2].indices, 3)
    assert [(one.id, one.size) for one in moved] == [(3, len(gathered.labels))]
    with pytest.raises(ValueError, match="no document at position"):
        gathered.move(np.setdiff1d(np.arange(300), gathered.indices)[0], 3)


@pytest.mark.parametrize(
    ("indices", "id", "error"),
    [
        ([4], 0, ValueError),
        ([-1], 0, ValueError),
        ([True] * 4, 0, TypeError),
        ("1", 0, TypeError),
        (0, 2, KeyError),
    ],
)
def test_bad_moves_are_refused(indices, id, error):
    with pytest.raises(error, match=r"position|no cluster with id"):
        cluster(D, 2).move(indices, id)


def test_a_file_without_documents_has_no_text_of_a_move_or_a_seed(tmp_path):
    secret = f"{TEXTS[0]} quetzalcoatl"
    result = cluster([*FIRST, secret], 6, seeds={"Fourth": [f"{TEXTS[4]} xylophonist"]}).move(300, 0)
    assert reloaded(result, tmp_path, documents=False)[0].name == "Fourth"
    content = (tmp_path / "model").read_bytes()
    assert not [text for text in ("quetzal", "xylophon", TEXTS[0], TEXTS[4]) if text.encode() in content]


def test_from_labels_keeps_texts_as_names(tmp_path):
    names = np.array(["f", "e", "d", "c", "b", "a"], object)[THEMES[:300]]
    names[0] = None
    result = Clustering.from_labels(FIRST, names)
    assert result.to_dict()["name"] == ["", *names[1:]]
    assert (result.predict(TEXTS[300:]) == 5 - THEMES[300:]).mean() > 0.9
    for later in list(later_results(result, tmp_path))[:4]:
        assert [one.name for one in later][:6] == list("abcdef")


@pytest.mark.parametrize("labels", [[7, 7, 3, 3, -1], [7.0, 7.0, 3.0, 3.0, np.nan]])
def test_from_labels_keeps_numbers_as_ids(labels):
    result = Clustering.from_labels([*D, "cat"], labels)
    assert result.labels.tolist() == [7, 7, 3, 3, -1]
    assert (result[7].terms[0], result[7].is_name_given) == ("cat", False)
    assert result.add(["goal match", "goal team"]).labels[-1] == 8


def test_from_labels_takes_a_matrix():
    counts, themes = planted_counts()
    np.testing.assert_array_equal(
        Clustering.from_labels(counts, themes, outliers=False).predict(counts), themes
    )


@pytest.mark.parametrize(
    ("labels", "message"),
    [([0, 1], "each of 4 documents; got 2"), ([-1, None, -1, ""], "no document in a cluster")],
)
def test_bad_labels_are_refused(labels, message):
    with pytest.raises(ValueError, match=message):
        Clustering.from_labels(D, labels)


def test_a_refit_to_only_the_seeds_keeps_them():
    refit = cluster(FIRST, 2, init=cluster(FIRST, 6, seeds=SEEDS))
    assert [one.name for one in refit] == list(SEEDS)


def test_a_known_seed_takes_its_new_examples():
    refit = cluster(FIRST, init=cluster(FIRST, 6, seeds=SEEDS), seeds={"Fourth": [FIRST[1]]})
    assert refit[refit.labels[1]].name == "Fourth"


@pytest.mark.parametrize("id", range(6))
def test_a_moved_document_follows_its_cluster_into_a_merge(id):
    result = cluster(FIRST, 6)
    doc = int(np.flatnonzero(result.labels == (id + 1) % 6)[0])
    refit = cluster(FIRST, 3, init=result.move([doc], id))
    assert refit.labels[doc] == np.bincount(refit.labels[result[id].indices] + 1).argmax() - 1
