"""How good the clusters are."""

import json
import time

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

import docclust
from benchmarks import peers
from benchmarks.corpora import SUITE

SEEDS = range(3)
PEERS = {"sklearn": peers.kmeans, "sklearn_lsa": peers.lsa_kmeans, "sib": peers.sib}
FOOTERS = [
    "Sent from my phone, please excuse any typos",
    "This message is confidential and intended only for the named recipient",
    "Thanks in advance for any help, kind regards",
    "Posted with the community forum app, download it today",
]


def mean_nmi(truth, labellings):
    return float(np.mean([normalized_mutual_info_score(truth, labels) for labels in labellings]))


def timed_runs(documents, k):
    start = time.perf_counter()
    results = [docclust.cluster(documents, k, random_state=seed) for seed in SEEDS]
    return results, (time.perf_counter() - start) / len(SEEDS)


@pytest.mark.parametrize("name", SUITE)
def test_suite(corpora, record, name):
    """The peers take an hour, so their figures come from the folder's peer_nmi.json if it has one."""
    if corpora.folder is None and name != SUITE[0]:
        pytest.skip("needs --corpora")
    documents, truth = corpora.load(name)
    k = int(truth.max()) + 1
    given, seconds = timed_runs(documents, k)
    if corpora.folder and (stored := corpora.folder / "peer_nmi.json").exists():
        theirs = json.loads(stored.read_text())[name]
    else:
        counts = peers.counts(documents, name)
        theirs = {
            peer: mean_nmi(truth, [fit(counts, k, seed) for seed in SEEDS]) for peer, fit in PEERS.items()
        }
    ours = mean_nmi(truth, [result.labels for result in given])
    record(
        "NMI at the true k",
        {"set": name, "docclust": ours, **theirs, "lead over the best": ours - max(theirs.values())},
    )
    chosen, choosing_seconds = timed_runs(documents, None)
    ari = [
        float(np.mean([adjusted_rand_score(truth, one.labels) for one in runs])) for runs in (given, chosen)
    ]
    row = {
        "set": f"{name}: k={k}, chose {len(chosen[0])}",
        "ARI at the true k": ari[0],
        "ARI with k chosen": ari[1],
    }
    record("Choosing k", row | {"seconds": seconds, "seconds with k chosen": choosing_seconds})


@pytest.mark.parametrize("gap", ["\n", " "])
def test_footers(corpora, record, gap):
    texts, truth = corpora.load("stackoverflow")
    rng = np.random.default_rng(0)
    dirty = [text + gap + rng.choice(FOOTERS) if rng.random() < 0.4 else text for text in texts]
    row = {"footer": "on its own line" if gap == "\n" else "on the same line"}
    for column, documents, clean in (
        ("without footers", texts, True),
        ("with", dirty, True),
        ("with, clean=False", dirty, False),
    ):
        row[column] = mean_nmi(
            truth, [docclust.cluster(documents, 20, clean=clean, random_state=seed).labels for seed in SEEDS]
        )
    record("NMI on stackoverflow with footers on 40% of the titles", row)


@pytest.mark.parametrize("name", ["20ng", "bbc", "agnews_test", "zh_thucnews"])
def test_reposts(corpora, record, name):
    """Each document gets a number of copies from Zipf's law, about three on average and at most 200."""
    texts, truth = corpora.load(name)
    n, k = len(texts), int(truth.max()) + 1
    copies = np.minimum(np.random.default_rng(0).zipf(2, n) - 1, 200)
    reposted = texts + [texts[doc] for doc in np.repeat(np.arange(n), copies)]
    row = {"set": name}
    for column, find in {
        "as it is": lambda seed: docclust.cluster(texts, k, random_state=seed).labels,
        "with copies": lambda seed: docclust.cluster(reposted, k, random_state=seed).labels[:n],
        "scikit-learn with copies": lambda seed: peers.main_job(reposted, k, seed, name)[:n],
    }.items():
        row[column] = mean_nmi(truth, [find(seed) for seed in SEEDS])
    record("NMI with repeated documents", row)


@pytest.mark.real
@pytest.mark.parametrize("name", ["tweet", "stackoverflow", "searchsnippets", "biomedical", "agnews_test"])
def test_embeddings(corpora, record, request, name):
    texts, truth = corpora.load(name)
    path = request.config.cache.mkdir("minilm") / f"{name}.npy"
    if not path.exists():
        encoder = pytest.importorskip("sentence_transformers").SentenceTransformer(
            "sentence-transformers/all-MiniLM-L6-v2"
        )
        np.save(path, encoder.encode(texts))
    vectors, k = np.load(path), int(truth.max()) + 1
    row = {
        "set": name,
        "texts and vectors": mean_nmi(
            truth, [docclust.cluster(texts, k, vectors=vectors, random_state=seed).labels for seed in SEEDS]
        ),
        "vectors alone": mean_nmi(
            truth,
            [
                docclust.cluster(texts, k, vectors=vectors, word_weight=0, random_state=seed).labels
                for seed in SEEDS
            ],
        ),
        "scikit-learn on the vectors": mean_nmi(
            truth, [peers.KMeans(k, random_state=seed).fit_predict(vectors) for seed in SEEDS]
        ),
    }
    record("NMI with MiniLM embeddings", row)
