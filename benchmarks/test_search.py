"""Grouping results, and ranking."""

from functools import partial

import bm25s
import pytest
from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS

import docclust
from benchmarks import peers, search_quality


@pytest.mark.quality
@pytest.mark.real
def test_quality(corpora, record):
    halves = {"all": slice(None), "tuned on": slice(0, None, 2), "held out": slice(1, None, 2)}
    for name, queries in halves.items():
        record("ARI on AMBIENT", {"Queries": name, **search_quality.ambient_ari(corpora.folder, queries)})
    for name, figures in search_quality.mean_average_precision(corpora.folder).items():
        record("Mean average precision", {"Collection": name, **figures})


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
    page = texts[:size]
    functions = {"docclust": lambda: docclust.cluster_results(page)} | peers.main_jobs(page, 10, "ambient")
    race(f"cluster_results, {size:,} results", functions, target=5)


def test_queries(race, corpora, threads):
    texts = corpora.texts("imdb")
    queries = [" ".join(text.split()[10:18]) for text in texts[:1000]]
    tokenize = partial(bm25s.tokenize, stopwords=list(ENGLISH_STOP_WORDS), show_progress=False)
    peer = bm25s.BM25(backend="numba")
    peer.index(tokenize(texts), show_progress=False)

    def with_bm25s():
        return peer.retrieve(tokenize(queries), k=10, n_threads=threads, show_progress=False)

    for method, target in [("bm25", 2), ("clusters", 1)]:
        functions = {
            "docclust": partial(docclust.Ranker(method).fit(texts).search, queries),
            "bm25s": with_bm25s,
        }
        # The peer compiles its kernels on first use.
        for function in functions.values():
            function()
        race(f"1,000 queries, {method}, imdb", functions, target=target)
