"""A million documents, and thousands of clusters."""

import pytest

import docclust

pytestmark = pytest.mark.large


@pytest.mark.against("11 x 100,000")
def test_million(race, corpora, side):
    corpora.texts("imdb")
    size, per = (1_000_000, 1) if side == "docclust" else (100_000, 1 / 11)
    function = {side: lambda: len(docclust.cluster(corpora.stream("imdb", size, 1300), 100))}
    race("cluster, k=100, a million texts from a generator", function, target=1, per=per)


def test_thousands_of_clusters(race, corpora):
    texts = corpora.texts("imdb")
    race(
        "cluster, k=5,000, imdb",
        {"docclust": lambda: len(docclust.cluster(texts, 5000))},
        quality="{} clusters".format,
    )
