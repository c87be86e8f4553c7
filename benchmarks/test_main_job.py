"""Text in, clusters out, through the library."""

from functools import partial

import numpy as np
import pytest
from sklearn.feature_extraction.text import TfidfVectorizer

import docclust
from benchmarks import peers
from benchmarks.scores import nmi_of


def race_vectorizer(race, job, texts, name, target):
    options = peers.settings(name)
    functions = {
        "docclust": lambda: docclust.Vectorizer(min_df=2).fit_transform(texts),
        "scikit-learn": lambda: TfidfVectorizer(**options).fit_transform(texts),
    }
    race(job, functions, target=target)


@pytest.mark.parametrize(
    ("name", "target"), [("20ng", 15), ("imdb", 15), ("de_10kgnad_test", 8), ("ru_sib200", 8)]
)
def test_vectorizer(race, corpora, name, target):
    race_vectorizer(race, f"Vectorizer, {name}", corpora.texts(name), name, target)


def test_vectorizer_on_more_russian(race, corpora):
    """The set is only 1,004 sentences. Splicing adds text but no words, which is easier for both sides."""
    texts = list(corpora.stream("ru_sib200", 20_000))
    race_vectorizer(race, "Vectorizer, 20,000 spliced from ru_sib200", texts, "ru_sib200", 8)


@pytest.mark.headline
@pytest.mark.parametrize(
    ("name", "k", "kind"),
    [
        ("20ng", 20, "long"),
        ("ohsumed", 23, "long"),
        ("imdb", 50, "long"),
        ("stackoverflow", 20, "short"),
        ("biomedical", 20, "short"),
        ("banking77", 77, "short"),
        ("wordnet", 45, "short"),
    ],
)
def test_cluster(race, corpora, slow, name, k, kind):
    texts, truth = corpora.load(name)
    functions = {"docclust": lambda: docclust.cluster(texts, k).labels} | peers.main_jobs(texts, k, name)
    if name == "imdb" and not slow:
        del functions["KMeans"]
    targets = {"MiniBatchKMeans": 10, "KMeans": 15 if name == "20ng" else None} if kind == "long" else 3
    # The labels of imdb are sentiments, and no subjects.
    quality = None if name == "imdb" else nmi_of(truth)
    race(f"cluster, k={k}, {name} ({kind})", functions, target=targets, quality=quality)


@pytest.mark.headline
def test_threads(race, record, corpora, threads):
    if threads == 1:
        pytest.skip("needs --threads of 2 or more")
    texts = corpora.texts("imdb")

    def labels(n_threads):
        return docclust.cluster(texts, 50, n_threads=n_threads).labels

    functions = {"docclust": partial(labels, threads), "one thread": partial(labels, 1)}
    many, one = race(f"cluster, k=50, imdb, {threads} threads", functions, target=1.85).values()
    assert np.array_equal(many.result, one.result)

    speedup = one.seconds / many.seconds
    idle_seconds = threads * many.seconds - many.cpu_seconds
    shares = {
        "From the speed-up, by Amdahl's law (the Karp-Flatt metric)": (threads / speedup - 1) / (threads - 1),
        "From the time for which the other cores were idle": idle_seconds / (threads - 1) / many.cpu_seconds,
    }
    for method, share in shares.items():
        record("Serial share", {"Estimate": method, "Serial share of the work": f"{share:.1%}"})


def scatter_step(texts):
    result = docclust.cluster(texts, 10)
    return lambda: result.gather([3, 4, 5]).scatter(8)


def test_scatter(race, corpora):
    texts = corpora.texts("imdb")
    functions = {
        "docclust": scatter_step(texts),
        "our Vectorizer": lambda: docclust.Vectorizer(min_df=2).fit_transform(texts),
    }
    race("gather 3 of 10 and scatter into 8, imdb", functions, target=2)


def test_scatter_growth(race, corpora):
    texts = corpora.texts("imdb")
    functions = {"docclust": scatter_step(texts), "5 x a tenth": scatter_step(texts[: len(texts) // 10])}
    race("gather and scatter, growth to all of imdb", functions, target=1, multiple=5)
