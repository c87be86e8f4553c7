"""Scores the peers on the two suites: python -m benchmarks.peer_quality CORPORA VECTORS

The peers are slow, and their scores do not change with docclust, so the scores of each run are kept in
peer_quality.json. Only the runs that it lacks are made. Delete it to make them all again.
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.corpora import FIELD_SUITE, QUALITY_SUITE, Corpora, count_classes
from benchmarks.scores import SEEDS, field_scores, mean_nmi

PATH = Path(__file__).with_suffix(".json")


def read():
    """Return a list with the score of each run, by peer and then by set."""
    return json.loads(PATH.read_text()) if PATH.exists() else {}


def mean_scores(names, corpus):
    """Return the mean score on a corpus of each of these peers that has been run on it."""
    stored = read()
    return {
        peer: np.mean(stored[peer][corpus], axis=0).tolist()
        for peer in names
        if corpus in stored.get(peer, {})
    }


def count_runs(peer, name):
    return len(read().get(peer, {}).get(name, []))


def store(peer, name, score):
    stored = read()
    stored.setdefault(peer, {}).setdefault(name, []).append(np.round(score, 4).tolist())
    blocks = []
    for one, sets in stored.items():
        lines = ",\n".join(f"  {json.dumps(corpus)}: {json.dumps(runs)}" for corpus, runs in sets.items())
        blocks.append(f" {json.dumps(one)}: {{\n{lines}\n }}")
    PATH.write_text("{\n" + ",\n".join(blocks) + "\n}\n")
    print(peer, name, np.round(score, 3), flush=True)


def score_quality_suite(corpora, n_seeds):
    for name in reversed(QUALITY_SUITE):
        runs = [(peer, seed) for seed in range(n_seeds) for peer in peers.AT_TRUE_K]
        if missing := [(peer, seed) for peer, seed in runs if seed >= count_runs(peer, name)]:
            documents, truth = corpora.load(name)
            counts = peers.counts(documents, name)
            for peer, seed in missing:
                store(
                    peer, name, mean_nmi(truth, [peers.AT_TRUE_K[peer](counts, count_classes(truth), seed)])
                )


def score_field_suite(corpora):
    for name in FIELD_SUITE:
        for peer, fit in peers.WITH_K_CHOSEN.items():
            if count_runs(peer, name) == 0:
                (texts, truth), vectors = corpora.load(name), corpora.vectors(name)
                store(peer, name, field_scores(truth, peers.place_outliers(fit(texts, vectors), vectors)))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora")
    parser.add_argument("vectors", nargs="?", help="a folder of embeddings; without it, no field suite")
    parser.add_argument("--seeds", type=int, default=len(SEEDS), help="runs on each set of the quality suite")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore")
    corpora = Corpora(arguments.corpora, arguments.vectors)
    score_quality_suite(corpora, arguments.seeds)
    if arguments.vectors:
        score_field_suite(corpora)


if __name__ == "__main__":
    main()
