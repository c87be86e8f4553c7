"""The engine with k chosen, against BERTopic and EVoC.

Both compile their kernels on first use, which takes minutes, so every side first runs on a few texts.
"""

from functools import partial

import pytest

import docclust
from benchmarks import peers
from benchmarks.corpora import FIELD_SUITE, count_classes
from benchmarks.figures import format_ratio, format_time
from benchmarks.scores import ami_of
from benchmarks.timing import measure

pytestmark = pytest.mark.real
# The number of texts in a warm-up. UMAP takes another path from 4,096 rows on.
WARM_UP_SIZE = 4_200


@pytest.mark.parametrize(("name", "target"), [("banking77", 2), ("wordnet", 5)])
def test_vectors_given(race, corpora, name, target):
    """docclust also reads the texts and names the clusters, which EVoC does not."""
    pytest.importorskip("evoc")
    texts, truth, vectors = (column[:100_000] for column in (*corpora.load(name), corpora.vectors(name)))
    sides = {
        "docclust": lambda texts, vectors: docclust.cluster(texts, vectors=vectors).labels,
        "EVoC": peers.evoc,
    }
    for side in sides.values():
        side(texts[:WARM_UP_SIZE], vectors[:WARM_UP_SIZE])
    functions = {name: partial(side, texts, vectors) for name, side in sides.items()}
    race(f"k chosen, {len(texts):,} vectors of {name}", functions, target=target, quality=ami_of(truth))


def test_choosing_k(record, corpora):
    ratios = []
    for name in FIELD_SUITE:
        texts, truth = corpora.load(name)
        functions = {k: partial(docclust.cluster, texts, k) for k in (None, count_classes(truth))}
        chosen, given = measure(functions, seconds=0).values()
        ratios.append(chosen.seconds / given.seconds)
    row = {"Sets": "The field suite", "Mean": format_ratio(sum(ratios) / len(ratios))}
    record(
        "Cost of choosing k",
        row | {"Highest": format_ratio(max(ratios)), "Target for the mean": "at most 4x"},
    )


@pytest.mark.parametrize(
    ("name", "targets"),
    [
        ("banking77", {"words": 40, "encoder": 5}),
        pytest.param("wordnet", {"encoder": 25}, marks=pytest.mark.slow),
    ],
)
def test_text_to_named_clusters(measure, record, corpora, threads, name, targets):
    """The models are loaded before the clock starts. The peer's calls serve every row."""
    pytest.importorskip("torch").set_num_threads(threads)
    pytest.importorskip("bertopic")
    model = peers.sentence_transformer()
    encoders = {"words": None, "encoder": docclust.Encoder()}
    texts, truth = corpora.load(name)

    def ours(route):
        return docclust.cluster(texts, encoder=encoders[route]).labels

    model.encode(texts[:64])
    encoders["encoder"](texts[:64])
    few_texts, few_vectors = texts[:WARM_UP_SIZE], corpora.vectors(name)[:WARM_UP_SIZE]
    peers.bertopic(few_texts, few_vectors)
    docclust.cluster(few_texts, vectors=few_vectors)

    functions = {route: partial(ours, route) for route in targets}
    measured = measure(functions | {"BERTopic": lambda: peers.bertopic(texts, model.encode(texts))})
    peer, ami = measured.pop("BERTopic"), ami_of(truth)
    for route, side in measured.items():
        row = {
            "Job": f"{name}, {route}",
            "docclust": format_time(side.seconds),
            "BERTopic": format_time(peer.seconds),
            "Ratio": format_ratio(peer.seconds / side.seconds),
            "Target": f"{targets[route]}x",
            "Calls": side.n_calls,
            "Quality": f"{ami(side.result)} / {ami(peer.result).split()[-1]}",
        }
        record("Against BERTopic", row)
