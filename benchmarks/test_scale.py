"""A million documents, and thousands of clusters."""

import pytest

import docclust
from benchmarks import peers

pytestmark = pytest.mark.large
MILLION = 1_000_000


def test_million(race, corpora):
    """The texts are made inside the clock and the memory, as if they were read from a file."""
    size = corpora.size(MILLION)
    corpora.texts("imdb")
    functions = {
        "docclust": lambda: len(docclust.cluster(corpora.stream("imdb", size, 1300), 100)),
        "11 x a tenth": lambda: len(docclust.cluster(corpora.stream("imdb", size // 10, 1300), 100)),
    }
    race("cluster, k=100, a million spliced from imdb, from a generator", functions, target=1, multiple=11)


@pytest.mark.parametrize("name", ["wordnet", pytest.param("imdb", marks=pytest.mark.slow)])
def test_million_against_peers(race, corpora, slow, name):
    texts = list(corpora.stream(name, MILLION, 1300))
    functions = {"docclust": lambda: len(docclust.cluster(texts, 50))} | peers.main_jobs(texts, 50, name)
    if not slow:
        del functions["KMeans"]
    race(f"cluster, k=50, a million spliced from {name}", functions)


def test_add(race, corpora):
    texts = list(corpora.stream("wordnet", MILLION + 1000))
    earlier, later = texts[:-1000], texts[-1000:]
    result = docclust.cluster(earlier, 50)
    functions = {
        "docclust": lambda: len(result.add(later)),
        "a fresh fit": lambda: len(docclust.cluster(texts, 50)),
    }
    race("add 1,000 to a million spliced from wordnet", functions, target=4)


@pytest.mark.slow
def test_scatter(race, corpora):
    size = corpora.size(MILLION)
    whole, tenth = (docclust.cluster(corpora.stream("imdb", n), 10) for n in (size, size // 10))
    functions = {
        "docclust": lambda: whole.gather([3, 4, 5]).scatter(8),
        "5 x a tenth": lambda: tenth.gather([3, 4, 5]).scatter(8),
    }
    race("gather and scatter, a million spliced from imdb", functions, target=1, multiple=5)


@pytest.mark.slow
def test_thousands_of_clusters(race, corpora):
    texts = corpora.texts("imdb")
    k = len(texts) // 20
    race(
        f"cluster, k={k:,}, imdb",
        {"docclust": lambda: len(docclust.cluster(texts, k))},
        quality="{} clusters".format,
    )
