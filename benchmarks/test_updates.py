"""How well `add` finds a new theme, how much seeds help, and how stable a refit is, on words alone."""

from collections import Counter, defaultdict

import numpy as np
import pytest

import docclust

pytestmark = [pytest.mark.quality, pytest.mark.real]
# The number of random choices of the intents.
N_DRAWS = 5


def f1(found, true):
    return 2 * np.count_nonzero(found & true) / max(np.count_nonzero(found) + np.count_nonzero(true), 1)


def best_f1(labels, ids, true):
    return max((f1(labels == id, true) for id in ids), default=0)


def test_new_themes(corpora, record):
    """Fit 6,000 of hwu64 without ten intents. Add 800 others, with and without 25 of one of those."""
    texts, labels = corpora.labelled("hwu64")
    texts, classes = np.array(texts, object), np.unique(labels, return_inverse=True)[1]
    scores, n_false = [], 0
    for draw in range(N_DRAWS):
        rng = np.random.default_rng(draw)
        held_out = rng.choice(np.flatnonzero(np.bincount(classes) >= 25), 10, replace=False)
        fitted, later = np.split(rng.permutation(np.flatnonzero(~np.isin(classes, held_out))), [6000])
        result = docclust.cluster(texts[fitted].tolist(), 54)
        for intent in held_out:
            others = rng.choice(later, 800, replace=False)
            if len(result.add(texts[others].tolist())) > len(result):
                n_false += 1
            docs = rng.permutation([*others, *rng.choice(np.flatnonzero(classes == intent), 25, False)])
            grown = result.add(texts[docs].tolist())
            new_ids = [one.id for one in grown.clusters[len(result) :]]
            scores.append(best_f1(grown.labels, new_ids, classes[np.append(fitted, docs)] == intent))
    counts = {
        f"A new cluster matches the intent with F1 {f1}": sum(np.array(scores) >= f1) for f1 in (0.6, 0.3)
    }
    for outcome, count in (counts | {"A batch without a new intent opens a cluster": n_false}).items():
        record("New themes", {"Outcome": outcome, "Batches": f"{count} of {len(scores)}"})


def test_seeds(corpora, record):
    """Three examples each for eight of banking77's intents, at k=77."""
    texts, classes = corpora.labelled("banking77")
    plain = docclust.cluster(texts, 77).labels
    scores = defaultdict(list)
    for draw in range(N_DRAWS):
        rng = np.random.default_rng(draw)
        intents = rng.choice(np.unique(classes), 8, replace=False).tolist()
        examples = [rng.choice(np.flatnonzero(classes == intent), 3, replace=False) for intent in intents]
        for intent, docs in zip(intents, examples, strict=True):
            scores["Without seeds, the best one"].append(best_f1(plain, range(77), classes == intent))
            host = Counter(plain[docs]).most_common(1)[0][0]
            scores["Without seeds, the one with most of the examples"].append(
                f1(plain == host, classes == intent)
            )
        namings = {"the intents' names": intents, "meaningless names": [f"#{at}#" for at in range(8)]}
        for naming, names in namings.items():
            seeds = {name: [texts[doc] for doc in docs] for name, docs in zip(names, examples, strict=True)}
            labels = docclust.cluster(texts, 77, seeds=seeds).labels
            scores[f"Seeded, with {naming}"] += [
                f1(labels == id, classes == one) for id, one in enumerate(intents)
            ]
    for clusters, values in scores.items():
        record("Seeds", {"Cluster": clusters, "Mean F1": float(np.mean(values))})


@pytest.mark.parametrize(("name", "k"), [("biomedical", 30), ("banking77", None), ("bbc", 5)])
def test_refit(corpora, record, name, k):
    texts = corpora.texts(name)[:9000]
    n = 9 * len(texts) // 10
    first = docclust.cluster(texts[:n], k)
    row = {"Corpus": name}
    for column, documents in {"On the same texts": texts[:n], "With a ninth more": texts}.items():
        row[column] = f"{np.mean(docclust.cluster(documents, k, init=first).labels[:n] != first.labels):.1%}"
    record("Refit", row)
