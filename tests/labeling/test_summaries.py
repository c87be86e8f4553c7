"""The lists of terms against their oracles, and the options that other layers use."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from operator import attrgetter
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docclust._base.matrix import dense_rows, unit_rows
from docclust._base.threads import Runner
from docclust.labeling import describe, names, terms
from docclust.labeling.centrality import central_members
from docclust.labeling.cluster import with_fields
from docclust.labeling.names import name_clusters
from docclust.labeling.summaries import summarize
from docclust.text.corpus import read_corpus
from tests.data import D, awkward_matrices, planted_counts, planted_texts, unit
from tests.reference import labeling as oracle


def summaries(documents, labels, weights=None, n_clusters=None, **options):
    labels = np.array(labels, np.int32)
    with Runner(1) as runner:
        corpus = read_corpus(documents, runner)
        rows = unit_rows(corpus.counts, runner) if weights is None else dense_rows(weights)
        return summarize(corpus, rows, labels, n_clusters or labels.max() + 1, runner, **options)


def columns(words):
    return [int(word.removeprefix("term")) for word in words]


@pytest.mark.parametrize("seed", range(3))
def test_terms_and_names_match_the_oracles(seed):
    counts, themes = planted_counts(300, 4, 400, length=8, noise=0.4, seed=seed)
    dense = counts.toarray()
    heavy = [oracle.heaviness(dense, themes == theme) for theme in range(4)]
    for cluster in summaries(counts, themes):
        inside, name = themes == cluster.id, columns(cluster.name.split(", "))
        for scores, found in (
            (oracle.informativeness(dense, inside), cluster.terms),
            (dense[inside].sum(axis=0), cluster.frequent_terms),
            (heavy[cluster.id], cluster.topical_terms[:1]),
        ):
            assert found
            np.testing.assert_allclose(scores[columns(found)], -np.sort(-scores)[: len(found)], atol=2e-3)
        assert cluster.coverage == pytest.approx(dense[inside][:, name].any(axis=1).mean())
        assert name[0] == columns(cluster.terms)[0]


@given(awkward_matrices(), st.data())
def test_centrality_matches_the_oracle(counts, data):
    labels = np.array(data.draw(st.lists(st.integers(-1, 2), min_size=len(counts), max_size=len(counts))))
    near = np.zeros(len(counts), np.float32)
    for cluster in summaries(counts, labels, n_clusters=3):
        members = np.flatnonzero(labels == cluster.id)
        near[members] = oracle.center_similarities(unit(counts[members]))
        assert cluster.indices.tolist() == members.tolist()
        assert cluster.cohesion == pytest.approx(near[members].sum() / max(len(members), 1), abs=1e-5)
        scores = dict(zip(members, oracle.centralities(counts[members], near[members]), strict=True))
        distinct = {tuple(counts[doc]): scores[doc] for doc in members}
        expected = sorted(distinct.values(), reverse=True)[:5]
        assert [scores[doc] for doc in cluster.central] == pytest.approx(expected, abs=1e-5)
        assert len({tuple(counts[doc]) for doc in cluster.central}) == len(cluster.central)


def test_phrases_recur_in_the_members():
    texts, themes = planted_texts(n_documents=150, n_terms=45, length=8)
    for cluster in summaries(texts, themes):
        assert cluster.phrases
        for phrase in cluster.phrases:
            assert sum(f" {phrase} " in f" {texts[doc]} " for doc in cluster.indices) >= 2


def test_embeddings_decide_centrality_and_words_the_name():
    vectors = unit([[1, 0], [0, 1], [1, 1], [-1, 0]])
    first, _ = summaries(["cat purr", "cat meow", "cat nap", "bond"], [0, 0, 0, 1], vectors)
    assert (first.medoid, first.title, first.terms[0]) == (2, "cat nap", "cat")
    assert first.cohesion == pytest.approx((1 + 2**0.5) / 3)


def test_texts_that_differ_in_one_word_of_many_are_not_all_central():
    texts = [f"cat purrs softly beside warm fire, copy {n}" for n in range(300)] + ["cat naps", "cat eats"]
    assert {300, 301} < set(describe(texts, [0] * 302, clean=False)[0].central)


def test_only_keeps_the_others_as_contrast():
    texts, themes = planted_texts(n_themes=5, noise=0.6)
    every = summaries(texts, themes)
    assert summaries(texts, themes, only=[3, 1]) == [every[3], every[1]]
    assert summaries(texts, themes, only=[]) == []
    with Runner(1) as runner:
        assert name_clusters(read_corpus(texts, runner), themes, 5, runner) == [one.name for one in every]


def test_topical_terms_leave_out_what_another_center_has():
    cats, _ = summaries([f"report {text}" for text in D], [0, 0, 1, 1])
    assert "report" in cats.frequent_terms
    assert set(cats.topical_terms) == {"cat", "purr", "meow"}


def test_a_tiny_collection_is_named_with_words_that_min_df_dropped():
    assert [one.name for one in summaries(["cat", "bond yield", "bond sale"], [0, 1, 1])] == ["cat", "bond"]


def test_a_taken_name_is_not_given_in_any_order_or_case():
    texts = ["cat, purr", "purr, cat, meow", "cat, purr, meow", "bond", "bond"]
    assert summaries(texts, [0, 0, 0, 1, 1])[0].name == "cat, purr, meow"
    assert summaries(texts, [0, 0, 0, 1, 1], taken=["Meow, purr, cat"])[0].name == "cat, purr"


def test_blocks_and_threads_change_nothing(monkeypatch):
    texts, themes = planted_texts(n_documents=400, n_themes=20, n_terms=400)
    whole = describe(texts, themes, n_threads=1)
    monkeypatch.setattr(terms, "_BLOCK_NNZ", 500)
    monkeypatch.setattr(names, "_BLOCK_GROUPS", 3)
    assert describe(texts, themes, n_threads=3) == whole


def test_details_are_found_once_on_first_use(monkeypatch):
    texts, themes = planted_texts(n_themes=5)
    expected = [asdict(one) for one in summaries(texts, themes)]
    spy = Mock(wraps=central_members)
    monkeypatch.setattr("docclust.labeling.summaries.central_members", spy)
    clusters = summaries(texts, themes)
    assert [(one.name, one.size) for one in clusters] == [(one["name"], one["size"]) for one in expected]
    assert not hasattr(clusters[0], "colour")
    renamed = with_fields(clusters[0], coverage=-1)
    assert spy.call_count == 0
    assert (renamed.terms, renamed.coverage) == (expected[0]["terms"], -1)
    np.testing.assert_equal([asdict(one) for one in clusters], expected)
    assert spy.call_count == 1


def test_details_may_be_first_read_on_many_threads():
    texts, themes = planted_texts(n_themes=5)
    expected = [one.terms for one in summaries(texts, themes)]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(attrgetter("terms"), summaries(texts, themes) * 8)) == expected * 8


def test_a_pickled_or_described_cluster_is_whole_and_holds_no_documents():
    texts, themes = planted_texts(n_themes=5)
    restored = pickle.loads(pickle.dumps(summaries(texts, themes)[0]))
    assert restored == summaries(texts, themes)[0]
    assert set(vars(restored)) == set(vars(describe(texts, themes)[0])) == set(asdict(restored))


def test_thousands_of_clusters_get_distinct_names():
    texts, themes = planted_texts(n_documents=10_000, n_themes=5_000, n_terms=20_000, length=5)
    assert len({cluster.name for cluster in summaries(texts, themes)}) == 5_000


def test_a_large_cluster_is_sampled_from_end_to_end():
    texts = ["cat"] * 3_000 + ["lion"] * 1_500 + [""] * 1_500 + ["bond"] * 100
    cats, _ = summaries(texts, [0] * 6_000 + [1] * 100)
    assert (cats.name, cats.coverage) == ("cat, lion", pytest.approx(0.75, abs=0.01))
