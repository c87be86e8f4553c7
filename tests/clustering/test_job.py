import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st

from docclust import TermCounter, Vectorizer, cluster, load
from docclust.metrics import nmi
from tests.data import D, awkward_matrices, planted_counts, planted_texts, same_partition, word

TEXTS, THEMES = planted_texts()
few_words = st.lists(st.sampled_from(["cat", "dog", "bond", "goal", "rain", "the"]), max_size=3).map(" ".join)


def test_an_empty_document_changes_nothing_for_the_others():
    plain, result = cluster(D, 2), cluster([*D, ""], 2)
    assert result.labels.dtype == np.int32
    assert result.labels.tolist() == [0, 0, 1, 1, -1]
    assert result.similarities.tolist() == [*plain.similarities, 0]
    assert result.tree.cut(2).tolist() == [0, 0, 1, 1, -1]
    frame = pd.DataFrame(result.to_dict())
    assert list(frame) == ["index", "label", "name", "similarity"]
    assert frame["name"].tolist() == [result[0].name] * 2 + [result[1].name] * 2 + [""]


def test_predict_and_memberships():
    result = cluster(D, 2)
    assert result.predict(["cat nap", "zebra"]).tolist() == [0, -1]
    assert result.predict(["cat", "cat bond"], min_similarity=0.9).tolist() == [0, -1]
    assert result.predict([]).shape == (0,)
    np.testing.assert_allclose(result.memberships(["cat bond", "zebra"]), 0.5, atol=1e-5)
    assert result.memberships(top=1).toarray().tolist() == [[1, 0], [1, 0], [0, 1], [0, 1]]


def test_a_document_of_two_themes_shows_both():
    themes = ["cat purr fur paw", "bond yield rate debt", "goal match team cup"]
    texts = [" ".join(np.delete(theme.split(), gone)) for theme in themes for gone in range(4)]
    result = cluster([*texts, "cat purr bond yield", "rate debt goal match"])
    assert same_partition(result.labels[:12], np.arange(12) // 4)
    shares = result.memberships()[:, result.labels[:12:4]]
    assert min(*shares[12, :2], *shares[13, 1:]) > 0.2
    assert shares[:12].max(axis=1).min() > 0.9


def test_documents_that_share_no_term(tmp_path):
    with pytest.warns(UserWarning, match="share no term"):
        result = cluster(["cat", "bond", "goal"], 2)
    assert result.labels.tolist() == [-1, -1, -1]
    assert result.tree.unassigned.all()
    assert str(result).startswith("3 documents in 0 clusters")
    result.save(tmp_path / "result")
    assert load(tmp_path / "result").predict(["cat"]).tolist() == [-1]
    assert cluster(["cat"]).labels.tolist() == [-1]


def test_too_few_distinct_documents():
    with pytest.warns(UserWarning, match="Found 2 distinct clusters, not the 3") as caught:
        assert cluster(["cat"] * 3 + ["bond"] * 3, 3).labels.tolist() == [0, 0, 0, 1, 1, 1]
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("documents", "options", "message"),
    [
        (D, {"n_clusters": 5}, "exceeds the 4 documents"),
        (D, {"n_clusters": 2.0}, "whole number"),
        ([], {}, "no documents"),
        (["the", "and of"], {}, "only stop words"),
        ("cat purr", {}, "list"),
        (pd.DataFrame({"a": D, "b": D}), {}, "column"),
        (["cat", "dog", 3], {}, "Row 2 of documents is not text but int"),
        (D, {"init": [0, 0, 1, 1]}, "earlier result"),
        (D, {"titles": ["one"]}, "each of 4 documents"),
        (D, {"vectors": np.ones((3, 2))}, "3 rows, but there are 4"),
        (D, {"vectors": np.full((4, 2), np.nan)}, "vectors contains NaN"),
        (D, {"n_clusters": 2, "min_size": 3}, "cannot form 2 clusters"),
        (D, {"n_clusters": 1, "max_size": 3}, "cannot form 1 cluster"),
        (-np.eye(3), {}, "Negative values"),
    ],
)
def test_errors_name_the_cause(documents, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cluster(documents, **options)


@pytest.mark.parametrize(
    "column", [iter, np.array, pd.Series, pd.DataFrame, pl.Series, pa.array, lambda D: map(str.split, D)]
)
def test_any_column_gives_one_row_per_text(column):
    assert cluster(column(D), 2).labels.tolist() == [0, 0, 1, 1]


def test_missing_and_damaged_texts_leave_the_others_alone():
    result = cluster([*D, None, float("nan"), pd.NA, "\ud800", "\0", "x" * 10**6, "cat " * 10**6], 2)
    assert result.labels.tolist() == [0, 0, 1, 1, *[-1] * 6, 0]


def test_markup_and_footers_form_no_cluster_and_no_name():
    texts, themes = planted_texts(n_documents=300, length=6, noise=0.05)
    dirt = ["&quot;", "#39;", '<div class="quote">', "https://example.com/page", "someone@example.org"]
    footer = "\nSent from my mobile telephone, kindly excuse brevity and typos"
    result = cluster([f"{dirt[doc % 5]} {text}{footer * (doc % 5 < 2)}" for doc, text in enumerate(texts)], 3)
    assert same_partition(result.labels, themes)
    shown = {part for one in result for part in one.name.replace(",", "").split() + one.terms}
    assert shown <= set(map(word, range(90)))
    assert result.predict([" ".join(dirt) + footer]).tolist() == [-1]


def test_titles_of_a_few_words_form_no_giant():
    texts, _ = planted_texts(n_documents=2000, n_themes=100, n_terms=4000, length=3, noise=0.3)
    assert max(one.size for one in cluster(texts, 20)) < 500


def test_k_is_chosen_and_noise_is_reported():
    assert len(cluster(planted_texts(n_documents=30, noise=0)[0])) == 3
    assert "no structure" in str(cluster(planted_texts(n_documents=300, n_terms=600, noise=1)[0]))


def test_count_matrices_with_either_index_width():
    counts = scipy.sparse.csr_array([[1, 1, 0], [2, 0, 0], [0, 0, 1], [0, 0, 3]])
    for width in (np.int32, np.int64):
        counts.indices, counts.indptr = counts.indices.astype(width), counts.indptr.astype(width)
        result = cluster(counts, 2, terms=["cat", "purr", "bond"])
        assert result.labels.tolist() == result.predict(counts).tolist() == [0, 0, 1, 1]
        assert result[1].name == "bond"


@pytest.mark.parametrize("vectorizer", [Vectorizer(scheme="bm25"), TermCounter(n_features=1024)], ids=repr)
def test_a_given_vectorizer_is_used_and_not_changed(vectorizer):
    before = pickle.dumps(vectorizer)
    result = cluster(TEXTS, 3, vectorizer=vectorizer, stop_words=[word(0)])
    assert same_partition(result.predict(TEXTS), THEMES)
    assert result.predict([word(0)]).tolist() == [-1]
    assert pickle.dumps(vectorizer) == before


def test_a_sampled_search_gives_the_same_bytes_at_any_thread_count(monkeypatch):
    for name in ("_MIN_NNZ", "MAX_NNZ"):
        monkeypatch.setattr(f"docclust.kmeans.sampling.{name}", 1)
    counts, themes = planted_counts(n_documents=12_000, n_themes=6, n_terms=600)
    one, three = (cluster(counts, 6, n_threads=n) for n in (1, 3))
    assert same_partition(one.labels, themes)
    assert one.similarities.tobytes() == three.similarities.tobytes()
    assert one.clusters == three.clusters
    np.testing.assert_array_equal(one.predict(counts), one.labels)


@given(documents=st.lists(few_words, min_size=1, max_size=14) | awkward_matrices(), data=st.data())
def test_the_rules_hold_on_awkward_documents(documents, data):
    k = data.draw(st.none() | st.integers(1, len(documents)))
    if not (
        np.any(documents) if isinstance(documents, np.ndarray) else set(" ".join(documents)) - set(" the")
    ):
        return
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Found")
        result = cluster(documents, k)
    sizes = [one.size for one in result]
    assert sizes == sorted(sizes, reverse=True) == np.bincount(result.labels + 1)[1:].tolist()
    assert 0 <= result.similarities.min() <= result.similarities.max() <= 1
    np.testing.assert_array_equal(result.predict(documents), result.labels)
    if sizes:
        shares = result.memberships()
        np.testing.assert_allclose(shares.sum(axis=1), 1, 1e-5)
        assert (shares.argmax(axis=1) == result.labels)[result.labels >= 0].all()
        np.testing.assert_array_equal(result.tree.cut(len(result)), result.labels)


@pytest.mark.parametrize("k", [3, None])
@pytest.mark.parametrize(("low", "high"), [(1, 25), (12, None), (15, 22)])
def test_size_limits(k, low, high):
    uneven = [text for doc, text in enumerate(TEXTS) if doc < (120, 40, 15)[doc % 3]]
    sizes = [one.size for one in cluster([*uneven, ""], k, min_size=low, max_size=high)]
    assert sum(sizes) == len(uneven)
    assert low <= min(sizes) <= max(sizes) <= (high or 120)
    assert k in (None, len(sizes))


def test_words_and_vectors_each_add_what_they_know():
    halves = np.arange(120) // 60
    vectors = np.eye(2)[halves] + np.random.default_rng(0).normal(size=(120, 2)) / 20
    assert same_partition(cluster(TEXTS, 2, vectors=vectors, word_weight=0).labels, halves)
    result = cluster(TEXTS, 6, vectors=vectors, word_weight=1)
    assert same_partition(result.labels, 2 * THEMES + halves)
    np.testing.assert_array_equal(result.predict(TEXTS, vectors), result.labels)
    np.testing.assert_array_equal(result.memberships(TEXTS, vectors=vectors), result.memberships())
    np.testing.assert_array_equal(result.tree.cut(6), result.labels)
    assert result.add(TEXTS[:6], vectors=vectors[:6]).labels[120:].tolist() == result.labels[:6].tolist()
    assert len(result.gather(result.labels[[0, 60]]).scatter(2)) == 2
    for call, message in [
        (lambda: result.predict(D), "pass vectors="),
        (lambda: result.predict(D, np.ones((4, 3))), "3 columns, but the fit had 2"),
        (lambda: result.add(D), "must come with vectors"),
        (lambda: cluster(D, 2).predict(D, np.ones((4, 2))), "used no vectors"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()


def test_vectors_that_cancel_leave_no_empty_cluster_and_no_nan():
    options = {"vectors": [[1, -1], [-1, 1]], "word_weight": 0}
    with pytest.warns(UserWarning, match="Found 0"):
        assert len(cluster(["cat", "bond"], 1, **options)) == 0
    assert cluster(["cat", "bond"], 2, **options).join([0, 1]).memberships().tolist() == [[1], [1]]


def test_the_tree_has_themes_above_and_subtopics_below():
    first, second = planted_texts(n_themes=2, length=8)[0], planted_texts(n_themes=4, n_terms=88, length=8)[0]
    texts = [f"{a} {b.replace(' ', 'x ')}x" for a, b in zip(first, second, strict=True)]
    for k, finer, coarser in [(2, 4, 2), (4, 4, 2)]:
        result = cluster(texts, k)
        assert same_partition(result.tree.cut(finer), np.arange(120) % 4)
        assert same_partition(result.tree.cut(coarser), np.arange(120) % 2)
        assert result.tree.names(result.tree.nodes(k)) == [one.name for one in result]


def test_much_repeated_documents_take_no_cluster_unless_they_fill_one():
    texts, themes = planted_texts(n_documents=600, n_themes=4, n_terms=2000, length=40, noise=0.5)
    reposts = np.concatenate([np.arange(600), np.repeat(np.arange(12), 100)])
    for k in (4, None):
        labels = cluster([texts[doc] for doc in reposts], k).labels
        assert nmi(themes, labels[:600]) > 0.9
    labels = cluster(texts + ["out of office until monday"] * 600, 5).labels
    assert nmi([*themes, *[4] * 600], labels) > 0.9


def test_a_result_does_not_change_with_the_matrix_that_it_came_from():
    counter = TermCounter()
    X = counter.fit_transform(["cat purr", "cat purr meow", "cat meow", "bond yield", "bond price"])
    result = cluster(X, 2, terms=counter.get_feature_names_out())
    X.data[:] = 0
    assert (result[0].terms[0], result[0].coverage) == ("cat", 1)


def test_answers_to_a_closed_question_are_named_by_the_answer():
    assert [one.name for one in cluster(["yes"] * 40 + ["no"] * 30 + ["later"] * 10)] == [
        "yes",
        "no",
        "later",
    ]
