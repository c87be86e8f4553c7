"""Topic models, LSA and Naive Bayes."""

import functools

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

import docclust
from benchmarks import peers, topic_peers

SLOW = pytest.mark.slow


@functools.cache
def topic_data(corpora, name):
    return topic_peers.topic_data(corpora.texts(name))[:2]


def topic_quality(training, held_out):
    def quality(topics):
        perplexity, npmi = (
            docclust.metrics.perplexity(topics, held_out),
            docclust.metrics.coherence(topics, training),
        )
        return f"perplexity {perplexity:.0f}, NPMI {npmi:.3f}"

    return quality


@pytest.mark.parametrize(
    ("name", "k", "target"),
    [
        ("20ng", 20, 25),
        ("20ng", 100, 25),
        ("wordnet", 20, 2),
        pytest.param("20ng", 500, 2, marks=SLOW),
    ],
)
def test_lda(race, corpora, threads, name, k, target):
    counts, held_out = topic_data(corpora, name)
    functions = {
        "docclust": lambda: docclust.LDA(k).fit(counts).components_,
        "tomotopy": lambda: topic_peers.tomotopy_lda(counts, k, threads),
    }
    race(f"LDA, {k} topics, {name}", functions, target=target, quality=topic_quality(counts, held_out))


@pytest.mark.parametrize(("name", "target"), [("20ng", 10), pytest.param("wordnet", 2, marks=SLOW)])
def test_ctm(race, corpora, threads, name, target):
    counts, held_out = topic_data(corpora, name)
    functions = {
        "docclust": lambda: docclust.CTM(20).fit(counts).components_,
        "topica": lambda: topic_peers.topica_ctm(counts, 20, threads),
    }
    race(f"CTM, 20 topics, {name}", functions, target=target, quality=topic_quality(counts, held_out))


@pytest.mark.parametrize(("name", "target"), [("20ng", 10), pytest.param("wordnet", 2, marks=SLOW)])
def test_plsi(race, corpora, name, target):
    counts = topic_data(corpora, name)[0]

    def ours():
        model = docclust.PLSI(20)
        shares = model.fit_transform(counts)
        return model.components_, shares

    functions = {"docclust": ours, "scikit-learn": lambda: topic_peers.sklearn_nmf(counts, 20)}
    race(
        f"PLSI, 20 topics, {name}",
        functions,
        target=target,
        quality=lambda fit: f"log likelihood {topic_peers.likelihood_per_word(counts, *fit):.4f}",
    )


@pytest.mark.parametrize(
    ("name", "k", "target"),
    [("20ng", 100, 3), ("wordnet", 100, 2), pytest.param("20ng", 500, 2, marks=SLOW)],
)
def test_lsa(race, corpora, name, k, target):
    X = peers.TfidfTransformer().fit_transform(topic_data(corpora, name)[0])
    k = min(k, *X.shape)  # `--limit` may leave few terms.
    functions = {
        "docclust": lambda: docclust.LSA(k).fit(X).components_,
        "scikit-learn": lambda: topic_peers.sklearn_svd(X, k),
    }
    race(
        f"LSA, {k} components, {name}",
        functions,
        target=target,
        quality=lambda axes: f"captures {topic_peers.captured_share(X, axes):.4f}",
    )


@pytest.mark.parametrize("part", ["whole documents", "subjects"])
def test_naive_bayes(race, corpora, part):
    texts, labels = corpora.load("20ng")
    texts = texts if part == "whole documents" else [text.partition("\n")[0] for text in texts]
    cut = len(texts) * 4 // 5
    counter = CountVectorizer(stop_words="english", dtype=np.float32)
    training, new = counter.fit_transform(texts[:cut]).sorted_indices(), counter.transform(texts[cut:])
    peer = topic_peers.tuned_naive_bayes(training, labels[:cut])
    functions = {
        "docclust": lambda: docclust.NaiveBayes().fit(training, labels[:cut]).predict(new),
        "scikit-learn, tuned": lambda: peer.fit(training, labels[:cut]).predict(new),
    }
    race(
        f"NaiveBayes, fit and predict, 20ng {part}",
        functions,
        target=2,
        quality=lambda found: f"accuracy {np.mean(found == labels[cut:]):.3f}",
    )
