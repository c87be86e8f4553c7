import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from docclust import Ranker, TermCounter, TermWeighter, cosine_similarity
from docclust.search import index, ranker
from tests.reference import search as reference

D = ["cat purr", "cat meow", "bond yield", "bond price"]
METHODS = ["clusters", "topics", "collection", "bm25"]


def themed(n, seed=0):
    rng = np.random.default_rng(seed)
    return [" ".join(f"w{word}" for word in 8 * (doc % 3) + rng.integers(0, 12, 7)) for doc in range(n)]


@pytest.mark.parametrize("method", ["clusters", "collection", "bm25"])
def test_scores_follow_the_formula(method):
    texts, query, counter = themed(18), "w1 w9 w9 w20", TermCounter()
    counts = counter.fit_transform(texts).toarray()
    shared = TermWeighter().fit_transform(counts * ((counts > 0).sum(axis=0) > 1))
    mixtures = reference.neighbor_mixtures(counts, cosine_similarity(shared))
    weights = {
        "clusters": reference.log_likelihood_ratios(counts, 30, 0.5 * mixtures),
        "collection": reference.log_likelihood_ratios(counts, 30),
        "bm25": TermWeighter("bm25", norm=None).fit_transform(counts).toarray(),
    }[method]
    wanted = weights @ counter.transform([query]).toarray()[0]
    docs, scores = Ranker(method, mu=30, borrow=0.5).fit(texts).search(query, 5)
    np.testing.assert_allclose(scores, np.sort(wanted)[:-6:-1], atol=1e-4)
    np.testing.assert_allclose(scores, wanted[docs], atol=1e-4)


@pytest.mark.parametrize("method", ["clusters", "topics"])
def test_a_document_matches_in_its_neighbours_words(method):
    texts = ["cat purr whisker paw"] * 9 + ["cat purr paw"] + ["bond yield price coupon"] * 10
    assert Ranker(method, n_topics=2).fit(texts).search("whisker")[0].tolist() == list(range(10))


def test_a_near_copy_does_not_outrank_the_document_with_the_word():
    texts = [f"disk controller failed with code e{code}" for code in range(30)] + D
    assert Ranker().fit(texts).search([f"e{code}" for code in range(30)], 1)[0].ravel().tolist() == [
        *range(30)
    ]


@pytest.mark.parametrize("method", METHODS)
def test_empty_queries_unknown_words_and_empty_documents(method):
    model = Ranker(method).fit([*D, "", None])
    assert [len(model.search(query)[0]) for query in ("", "the", "zebra")] == [0, 0, 0]
    assert model.search("zebra meow")[0][0] == 1
    assert sorted(model.search("cat bond", 100)[0]) == [0, 1, 2, 3]
    assert model.search([], 3)[0].shape == (0, 3)
    assert model.search([None], 2)[1].tolist() == [[-np.inf, -np.inf]]
    assert Ranker(method).fit(["cat"]).search("CAT")[0].tolist() == [0]


@pytest.mark.parametrize("method", METHODS)
def test_batches_threads_and_copies_agree(method, monkeypatch):
    monkeypatch.setattr(ranker, "_BLOCK_WORK", 1 << 16)
    monkeypatch.setattr(index, "_MAX_CACHED_WORDS", 0)
    texts, queries = themed(300), themed(40, seed=1)
    docs, scores = Ranker(method, n_threads=3).fit(texts).search(queries)
    model = Ranker(method, n_threads=1).fit(iter(texts))
    with ThreadPoolExecutor(4) as pool:
        singly = list(pool.map(model.search, queries))
    assert np.array_equal([one[0] for one in singly], docs)
    assert np.array_equal([one[1] for one in singly], scores)
    assert np.array_equal(pickle.loads(pickle.dumps(model)).search(queries)[1], scores)


def test_stemming_and_refitting():
    model = Ranker("bm25", stemmer="english").fit(D)
    assert model.search("purrs")[0].tolist() == [0]
    assert model.fit(D[::-1]).search("purrs")[0].tolist() == [3]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Ranker().fit([]), "no documents"),
        (lambda: Ranker().fit(["the", ""]), "only stop words"),
        (lambda: Ranker().fit("cat"), "single str"),
        (lambda: Ranker().search("cat"), "not fitted"),
        (lambda: Ranker("tfidf").fit(D), "method must be"),
        (lambda: Ranker(borrow=1).fit(D), "borrow must be"),
        (lambda: Ranker().fit(D).search("cat", 0), "n must be"),
        (lambda: Ranker().fit(D).search(["cat", 3]), "Row 1 of query"),
    ],
)
def test_bad_input_names_its_cause(call, message):
    with pytest.raises((TypeError, ValueError), match=message):
        call()


@pytest.mark.parametrize("method", ["clusters", "bm25"])
def test_a_word_of_one_han_character_is_found(method):
    ranker = Ranker(method).fit(["猫喜欢鱼", "狗喜欢骨头", "债券收益", "café"])
    assert [ranker.search(query)[0][0] for query in ("猫", "骨头", "café")] == [0, 1, 3]
