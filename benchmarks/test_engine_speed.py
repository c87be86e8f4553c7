"""The engine with k chosen, against BERTopic, EVoC and scikit-learn. Each peer is warmed up first.

It needs bertopic, evoc and sentence-transformers, and skips the peers that are missing. Without `--corpora`
it runs on a few made-up texts, which checks only that it works.
EVoC's first run ever spends minutes compiling.
"""

import functools
import importlib
import time

import pytest
from sklearn.metrics import adjusted_mutual_info_score

import docclust
from benchmarks import peers
from benchmarks.field_suite import vectors_of

# The texts on which a peer compiles its kernels. UMAP takes another path from 4,096 rows on.
WARM_UP_TEXTS = 4_200
# BERTopic needs minutes for wordnet. Without `--large` it gets this many glosses, and its time is scaled up
# in proportion to their number.
PEER_TEXTS = 12_000


def texts_of(corpora, name):
    texts, truth = corpora.load(name)
    return (texts, truth) if corpora.folder else ([text[:60] for text in texts[:200]], truth[:200])


def ami_against(truth):
    return lambda labels: f"AMI {adjusted_mutual_info_score(truth[: len(labels)], labels):.2f}"


@functools.cache
def warm_bertopic(corpora, threads):
    """Return BERTopic with its defaults and default model, as a function from texts to labels."""
    pytest.importorskip("torch").set_num_threads(threads)
    bertopic, transformers = pytest.importorskip("bertopic"), pytest.importorskip("sentence_transformers")
    model = transformers.SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2", device="cpu")

    def run(texts, vectors=None):
        return bertopic.BERTopic(embedding_model=model).fit_transform(texts, vectors)[0]

    texts = texts_of(corpora, "banking77")[0][:WARM_UP_TEXTS]
    model.encode(texts[:64])
    run(texts, docclust.Encoder(n_threads=threads)(texts))
    return run


@pytest.mark.parametrize(
    ("name", "targets"), [("banking77", {"words": 40, "encoder": 5}), ("wordnet", {"encoder": 25})]
)
def test_text_to_named_clusters(request, record, corpora, threads, name, targets):
    """One run of the peer serves every row. Only docclust's time includes loading the model."""
    texts, truth = texts_of(corpora, name)
    is_whole = name == "banking77" or request.config.getoption("--large")
    peer, part, ami = (
        warm_bertopic(corpora, threads),
        texts[: None if is_whole else PEER_TEXTS],
        ami_against(truth),
    )
    peer_seconds, peer_labels = timed(functools.partial(peer, part))
    peer_seconds *= len(texts) / len(part)
    for route, target in targets.items():
        job = functools.partial(docclust.cluster, texts, encoder=route == "encoder", n_threads=threads)
        seconds, result = timed(job, n_runs=1 if route == "encoder" else 3)
        row = {
            "job": f"{name}, {route}",
            "seconds": seconds,
            "BERTopic's": peer_seconds,
            "from texts": f"{len(part):,} of {len(texts):,}",
            "ratio": peer_seconds / seconds,
            "target": target,
            "quality": f"{ami(result.labels)} / {ami(peer_labels)}",
        }
        record("Text to named clusters, against BERTopic with sentence-transformers", row)


def timed(function, n_runs=1):
    """Return the best time, and the result."""
    times = []
    time.sleep(0.2)  # a peer's idle threads spin for a while
    for _ in range(n_runs):
        start = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - start)
    return min(times), result


@pytest.mark.against("EVoC")
@pytest.mark.parametrize(("name", "target"), [("banking77", 2), ("wordnet", 5)])
def test_vectors_given(request, race, corpora, side, threads, tmp_path_factory, name, target):
    """docclust also reads the texts and names the clusters, which EVoC does not."""
    texts, truth = texts_of(corpora, name)
    folder = corpora.folder and request.config.getoption("--vectors")
    vectors = vectors_of(name, texts, folder or tmp_path_factory.getbasetemp())[:100_000]
    texts = texts[:100_000]
    if side == "EVoC":
        evoc = pytest.importorskip("evoc")
        evoc.EVoC().fit_predict(vectors[:WARM_UP_TEXTS])
    functions = {
        "docclust": lambda: docclust.cluster(texts, vectors=vectors, n_threads=threads).labels,
        "EVoC": lambda: evoc.EVoC().fit_predict(vectors),
    }
    race(f"k chosen, {len(texts):,} vectors of {name}", functions, target=target, quality=ami_against(truth))


@pytest.mark.against("scikit-learn")
def test_k_given(race, corpora, threads):
    texts, truth = texts_of(corpora, "20ng")
    peers.main_job(texts[:200], 20)
    functions = {
        "docclust": lambda: docclust.cluster(texts, 20, n_threads=threads).labels,
        "scikit-learn": lambda: peers.main_job(texts, 20),
    }
    race("cluster(texts, 20), 20ng", functions, target=10, quality=ami_against(truth))


@pytest.mark.real
def test_choosing_k(record, corpora, threads, monkeypatch):
    """The target is a mean ratio of at most 4. The corpora's `field.py` lists and loads the sets."""
    monkeypatch.syspath_prepend(corpora.folder)
    field = importlib.import_module("field")
    for name in field.SETS:
        texts, truth = field.load_set(name)
        chosen, given = (
            timed(functools.partial(docclust.cluster, texts, k, n_threads=threads), n_runs=2)[0]
            for k in (None, len(set(truth) - {field.STRAY}))
        )
        row = {"set": name, "k chosen": chosen, "true k": given, "ratio": chosen / given}
        record("Seconds on the field suite", row)
