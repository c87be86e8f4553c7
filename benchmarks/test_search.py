"""Grouping results, and ranking."""

import pytest
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

import docclust
from benchmarks import peers, search_quality


@pytest.mark.real
def test_quality(corpora, record):
    halves = {"all": slice(None), "tuned on": slice(0, None, 2), "held out": slice(1, None, 2)}
    for name, queries in halves.items():
        record("ARI on AMBIENT", {"queries": name, **search_quality.ambient_ari(corpora.folder, queries)})
    for name, figures in search_quality.mean_average_precision(corpora.folder).items():
        record("Mean average precision", {"collection": name, **figures})


@pytest.mark.against("scikit-learn")
@pytest.mark.parametrize("size", [100, 1000])
def test_cluster_results(race, corpora, size):
    if corpora.folder:
        texts = [
            f"{hit['title']}\n{hit['text']}"
            for page in corpora.records("retrieval/ambient")
            for hit in page["results"]
        ]
    else:
        texts = corpora.texts("")
    functions = {
        "docclust": lambda: docclust.cluster_results(texts[:size]),
        "scikit-learn": lambda: peers.main_job(texts[:size], 10),
    }
    race(f"cluster_results, {size:,} results", functions, target=5)


@pytest.mark.against("bm25s")
@pytest.mark.parametrize(("method", "target"), [("bm25", 2), ("clusters", 1)])
def test_queries(race, corpora, side, threads, method, target):
    import bm25s

    texts = corpora.texts("imdb")
    queries = [" ".join(text.split()[10:18]) for text in texts[:1000]]
    if side == "docclust":
        ranker = docclust.Ranker(method).fit(texts)
    else:
        ranker = bm25s.BM25(backend="numba")
        ranker.index(
            bm25s.tokenize(texts, stopwords=list(ENGLISH_STOP_WORDS), show_progress=False),
            show_progress=False,
        )

    def with_bm25s():
        tokens = bm25s.tokenize(queries, stopwords=list(ENGLISH_STOP_WORDS), show_progress=False)
        return ranker.retrieve(tokens, k=10, n_threads=threads, show_progress=False)

    functions = {"docclust": lambda: ranker.search(queries), "bm25s": with_bm25s}
    functions[side]()  # bm25s compiles on first use
    race(f"1,000 queries, {method}, imdb", functions, target=target)
