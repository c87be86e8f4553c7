"""How good the names of the true classes are, beside c-TF-IDF's, as read by a sentence encoder."""

import functools
import re

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer

import docclust
from benchmarks.corpora import STRAY

pytestmark = [pytest.mark.quality, pytest.mark.real]
SETS = ["banking77", "clinc", "hwu64", "dstc11_insurance", "curekart", "stackoverflow", "20ng", "bbc"]
# A word is rare in a cluster if less than this share of the members hold it.
RARE = 0.05
N_CLUSTERS = 30


def labelled_texts(corpora, name):
    """Return the texts that have a class, the label of each, and their positions in the corpus."""
    texts = corpora.texts(name)
    labels = corpora.labelled(name)[1][: len(texts)]
    kept = np.flatnonzero(labels != STRAY)
    return [texts[doc] for doc in kept], labels[kept], kept


@functools.cache
def encoder():
    pytest.importorskip("onnxruntime")
    return docclust.Encoder()


def c_tf_idf_names(texts, classes):
    """The top four terms of each class, as BERTopic ranks them."""
    counter = CountVectorizer(stop_words="english")
    counts = counter.fit_transform(texts)
    totals = np.vstack([np.asarray(counts[classes == one].sum(axis=0)) for one in np.unique(classes)])
    lengths = totals.sum(axis=1, keepdims=True)
    scores = totals / lengths * np.log1p(lengths.mean() / totals.sum(axis=0))
    return [", ".join(counter.get_feature_names_out()[np.argsort(-row)[:4]]) for row in scores]


@pytest.mark.parametrize("name", SETS)
def test_names(corpora, record, name):
    """Likeness is a name's cosine with its class's label. Reading is the share of members nearest to it."""
    texts, truth, kept = labelled_texts(corpora, name)
    labels, classes = np.unique(truth, return_inverse=True)
    label_vectors = encoder()([re.sub(r"(?<=[a-z])(?=[A-Z])|[_.]", " ", label).lower() for label in labels])
    vectors = corpora.vectors(name)[kept]
    namers = {
        "docclust": [cluster.name for cluster in docclust.describe(texts, classes)],
        "c-TF-IDF": c_tf_idf_names(texts, classes),
    }
    row = {"Set": name}
    for namer, names in namers.items():
        name_vectors = encoder()(names)
        is_nearest = (vectors @ name_vectors.T).argmax(axis=1) == classes
        row[f"{namer} likeness"] = float((name_vectors * label_vectors).sum(axis=1).mean())
        row[f"{namer} reading"] = float((np.bincount(classes, is_nearest) / np.bincount(classes)).mean())
    record("Names", row)


@pytest.mark.parametrize("name", SETS[:6])
def test_rare_words_in_names(corpora, record, name):
    """The share of `cluster`'s names with a word that few members hold, in any form with the same stem."""
    texts = labelled_texts(corpora, name)[0]
    counter = docclust.TermCounter(stemmer="english").fit(texts)
    holds = counter.transform(texts) > 0
    has_rare_word = []
    for cluster in docclust.cluster(texts, N_CLUSTERS):
        columns = counter.transform([cluster.name]).indices
        has_rare_word.append((holds[cluster.indices][:, columns].mean(axis=0) < RARE).any())
    record("Rare words in names", {"Set": name, "Share of names": float(np.mean(has_rare_word))})
