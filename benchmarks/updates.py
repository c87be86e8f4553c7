"""Measures `add`, seeds and refits: python -m benchmarks.updates CORPORA [themes] [seeds] [refit] [speed]

CORPORA is the folder of docs/benchmarks.md. By default all but `speed` run, which needs a quiet machine.
"""

import argparse
import time
from collections import defaultdict

import numpy as np

import docclust
from benchmarks.corpora import Corpora


def f1(found, true):
    return 2 * np.count_nonzero(found & true) / max(np.count_nonzero(found) + np.count_nonzero(true), 1)


def best_f1(labels, ids, true):
    return max((f1(labels == id, true) for id in ids), default=0)


def added(result, texts, batch_size):
    for start in range(0, len(texts), batch_size):
        result = result.add(texts[start : start + batch_size].tolist())
    return result


def themes(corpora, args):
    """Fit 6,000 of hwu64 without ten intents. Add 800 others, with and without 25 of one of those."""
    texts, classes = corpora.load("hwu64")
    texts = np.array(texts, object)
    for draw in range(args.draws):
        rng = np.random.default_rng(draw)
        held_out = rng.choice(np.flatnonzero(np.bincount(classes) >= 25), 10, replace=False)
        fitted, later = np.split(rng.permutation(np.flatnonzero(~np.isin(classes, held_out))), [6000])
        result = docclust.cluster(texts[fitted].tolist(), 54, encoder=args.encoder)
        scores, n_false = [], 0
        for intent in held_out:
            others = rng.choice(later, 800, replace=False)
            n_false += len(added(result, texts[others], args.batch)) > len(result)
            docs = rng.permutation([*others, *rng.choice(np.flatnonzero(classes == intent), 25, False)])
            grown = added(result, texts[docs], args.batch)
            new_ids = [one.id for one in grown.clusters[len(result) :]]
            scores.append(best_f1(grown.labels, new_ids, classes[np.append(fitted, docs)] == intent))
        print(
            f"themes, draw {draw}: {sum(score >= 0.6 for score in scores)} of 10 at F1 0.6, "
            f"{sum(score >= 0.3 for score in scores)} at 0.3; {n_false} of 10 plain batches open a cluster"
        )


def seeds(corpora, args):
    """Three examples each for eight of banking77's intents, at k=77."""
    records = corpora.records("banking77")
    texts, classes = (np.array([record[key] for record in records], object) for key in ("text", "label"))
    plain = docclust.cluster(texts.tolist(), 77, encoder=args.encoder)
    scores = defaultdict(list)
    for draw in range(args.draws):
        rng = np.random.default_rng(draw)
        intents = rng.choice(np.unique(classes), 8, replace=False)
        examples = [rng.choice(np.flatnonzero(classes == intent), 3, replace=False) for intent in intents]
        for intent, docs in zip(intents, examples, strict=True):
            scores["unseeded, the best cluster"].append(best_f1(plain.labels, range(77), classes == intent))
            host = np.bincount(plain.labels[docs] % 78).argmax()
            scores["unseeded, the examples' cluster"].append(f1(plain.labels == host, classes == intent))
        for kind, names in {"named": intents, "numbered": [f"#{at}#" for at in range(8)]}.items():
            given = {name: texts[docs].tolist() for name, docs in zip(names, examples, strict=True)}
            labels = docclust.cluster(texts.tolist(), 77, seeds=given, encoder=args.encoder).labels
            scores[f"{kind} seeds"] += [f1(labels == id, classes == one) for id, one in enumerate(intents)]
    for kind, values in scores.items():
        print(f"seeds, {kind}: F1 {np.mean(values):.3f}")


def refit(corpora, args):
    for name, k in [("biomedical", 30), ("banking77", None), ("bbc", 5)]:
        texts = corpora.texts(name)[:9000]
        n = 9 * len(texts) // 10
        first = docclust.cluster(texts[:n], k, encoder=args.encoder)
        same, more = (docclust.cluster(own, k, init=first).labels[:n] for own in (texts[:n], texts))
        print(
            f"refit, {name}: {np.mean(same != first.labels):.1%} change cluster on the same texts, "
            f"and {np.mean(more != first.labels):.1%} with a ninth more"
        )


def speed(corpora, args):
    """Add 1,000 documents to a million, which are spliced from a corpus's own."""

    def timed(call, *arguments):
        start, cpu_start = time.perf_counter(), time.process_time()
        return call(*arguments), time.perf_counter() - start, time.process_time() - cpu_start

    for name, n_characters in [("wordnet", None), ("imdb", 400)]:
        texts = list(corpora.stream(name, args.size + 1000, n_characters))
        result, fit, fit_cpu = timed(docclust.cluster, texts[: args.size], 50)
        grown, add, add_cpu = timed(result.add, texts[args.size :])
        print(
            f"speed, {name}: fit {fit:.2f} s, add {add:.2f} s, ratio {add / fit:.2f} "
            f"({add_cpu / fit_cpu:.2f} in processor time); {len(grown) - len(result)} new clusters"
        )


def main():
    measures = {measure.__name__: measure for measure in (themes, seeds, refit, speed)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora")
    parser.add_argument("measures", nargs="*", default=["themes", "seeds", "refit"])
    parser.add_argument("--draws", type=int, default=5, help="random choices of the intents")
    parser.add_argument("--batch", type=int, default=825, help="documents in each call of add, for themes")
    parser.add_argument("--size", type=int, default=1_000_000, help="documents in the fit, for speed")
    parser.add_argument("--encoder", action="store_true", default=None, help="use the default encoder too")
    args = parser.parse_args()
    for name in args.measures:
        measures[name](Corpora(args.corpora), args)


if __name__ == "__main__":
    main()
