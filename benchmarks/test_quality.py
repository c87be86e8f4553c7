"""How good the clusters are. The peers' scores on the two suites come from peer_quality.json."""

import numpy as np
import pytest

import docclust
from benchmarks import field_suite, peer_quality, peers
from benchmarks.corpora import FIELD_SUITE, QUALITY_SUITE, count_classes
from benchmarks.scores import SEEDS, mean_nmi

pytestmark = [pytest.mark.quality, pytest.mark.real]
FOOTERS = [
    "Sent from my phone, please excuse any typos",
    "This message is confidential and intended only for the named recipient",
    "Thanks in advance for any help, kind regards",
    "Posted with the community forum app, download it today",
]


def our_nmi(documents, truth, **options):
    """Score the first documents, which are those that have a class."""
    results = (
        docclust.cluster(documents, count_classes(truth), random_state=seed, **options) for seed in SEEDS
    )
    return mean_nmi(truth, [result.labels[: len(truth)] for result in results])


@pytest.mark.parametrize("name", QUALITY_SUITE)
def test_quality_suite(corpora, record, name):
    ours, theirs = our_nmi(*corpora.load(name)), peer_quality.mean_scores(peers.AT_TRUE_K, name)
    row = {"Set": name, "docclust": ours, **theirs, "Lead over the best": ours - max(theirs.values())}
    n_runs = min(peer_quality.count_runs(peer, name) for peer in peers.AT_TRUE_K)
    record("Quality suite", row | {"Peers' seeds": n_runs})


@pytest.mark.parametrize("name", FIELD_SUITE)
def test_field_suite_on_words(corpora, record, name):
    chosen, n_clusters = field_suite.score_set(corpora, name, with_vectors=False, with_k=False)
    given, _ = field_suite.score_set(corpora, name, with_vectors=False, with_k=True)
    row = {
        "Set": name,
        "True k": count_classes(corpora.load(name)[1]),
        "Our k": n_clusters,
        "docclust": chosen,
    }
    row |= peer_quality.mean_scores(peers.WITH_K_CHOSEN, name)
    record("Field suite on words", row | {"docclust at the true k": given})


@pytest.mark.parametrize("name", field_suite.ENGLISH_SETS)
def test_field_suite_with_vectors(corpora, record, name):
    chosen, n_clusters = field_suite.score_set(corpora, name, with_vectors=True, with_k=False)
    given, _ = field_suite.score_set(corpora, name, with_vectors=True, with_k=True)
    row = {
        "Set": name,
        "True k": count_classes(corpora.load(name)[1]),
        "Our k": n_clusters,
        "docclust": chosen,
    }
    row |= peer_quality.mean_scores(peers.WITH_K_CHOSEN, name)
    record("Field suite with vectors", row | {"docclust at the true k": given})


@pytest.mark.parametrize("with_vectors", [False, True])
def test_strays(corpora, record, with_vectors):
    caught, lost, auc = field_suite.score_strays(corpora, with_vectors)
    row = {"Input": "With vectors" if with_vectors else "Words", "Strays given -1": f"{caught:.1%}"}
    record("Strays", row | {"Others given -1": f"{lost:.1%}", "AUC of `outlier_score`": float(auc)})


@pytest.mark.slow
def test_ablation(corpora, record, monkeypatch):
    for row in field_suite.ablate(corpora, monkeypatch):
        record("Ablation", row)


@pytest.mark.parametrize(("place", "gap"), [("on its own line", "\n"), ("on the same line", " ")])
def test_footers(corpora, record, place, gap):
    texts, truth = corpora.load("stackoverflow")
    rng = np.random.default_rng(0)
    dirty = [text + gap + rng.choice(FOOTERS) if rng.random() < 0.4 else text for text in texts]
    row = {"Footer": place, "Without footers": our_nmi(texts, truth), "With": our_nmi(dirty, truth)}
    record("Footers", row | {"With, and `clean=False`": our_nmi(dirty, truth, clean=False)})


@pytest.mark.parametrize("name", ["20ng", "bbc", "agnews_test", "zh_thucnews"])
def test_reposts(corpora, record, name):
    """Each document gets a number of copies from Zipf's law, about three on average and at most 200."""
    texts, truth = corpora.load(name)
    copies = np.minimum(np.random.default_rng(0).zipf(2, len(texts)) - 1, 200)
    reposted = texts + [texts[doc] for doc in np.repeat(np.arange(len(texts)), copies)]
    record(
        "Reposts", {"Set": name, "As it is": our_nmi(texts, truth), "With copies": our_nmi(reposted, truth)}
    )
