"""Quality without a known k, on the field suite: python -m benchmarks.field_suite CORPORA [VECTORS]

CORPORA holds `field.py`, which lists, loads and scores the sets. VECTORS is a folder in which the default
encoder's embeddings are kept between runs; without it only words are measured. `--ablate` halves and doubles
each of the engine's tuning numbers in turn.
"""

import argparse
import json
import sys
import warnings
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

import docclust
from docclust.clustering.tuning import TUNING


def vectors_of(name, texts, folder):
    path = folder / f"{name}.npy"
    if not path.exists():
        np.save(path, docclust.Encoder()(texts))
    return np.load(path)


def measure(field, sets, seeds, with_vectors, with_k):
    """AMI, theme F1 and the number of clusters for each set, as means over the seeds."""
    rows = {}
    for name, (texts, truth, vectors) in sets.items():
        if with_vectors and vectors is None:
            continue
        k = len(set(truth) - {field.STRAY}) if with_k else None
        results = [
            docclust.cluster(texts, k, vectors=vectors if with_vectors else None, random_state=seed)
            for seed in seeds
        ]
        rows[name] = np.mean([(*field.scores(truth, one.labels), len(one)) for one in results], axis=0)
    return rows


def show(title, rows):
    ami, f1, _ = np.mean(list(rows.values()), axis=0)
    each = " ".join(f"{name} {a:.2f}/{f:.2f} ({k:.0f})" for name, (a, f, k) in rows.items())
    print(f"{title}: {ami:.3f} / {f1:.3f}\n    {each}", flush=True)


def quality_suite(corpora, folder, seeds):
    scores = {}
    for name in json.loads((folder / "peer_nmi.json").read_text()):
        documents, truth = corpora.load(name)
        results = (docclust.cluster(documents, len(set(truth)), random_state=seed) for seed in seeds)
        scores[name] = np.mean([docclust.metrics.nmi(truth, one.labels) for one in results])
    each = " ".join(f"{name} {score:.3f}" for name, score in scores.items())
    print(f"quality suite, NMI: {np.mean(list(scores.values())):.3f}\n    {each}", flush=True)


def strays(field, texts, truth, vectors, seeds):
    """Fit four fifths of clinc's intents; reject from the last fifth and from its strays."""
    is_stray = np.array(truth) == field.STRAY
    known = np.flatnonzero(~is_stray)
    fitted, new = np.delete(known, np.s_[::5]), np.concatenate([known[::5], np.flatnonzero(is_stray)])
    fitted_vectors, new_vectors = (None, None) if vectors is None else (vectors[fitted], vectors[new])
    new_texts, figures = [texts[doc] for doc in new], []
    for seed in seeds:
        result = docclust.cluster([texts[doc] for doc in fitted], vectors=fitted_vectors, random_state=seed)
        rejected = result.predict(new_texts, new_vectors) < 0
        auc = roc_auc_score(is_stray[new], result.outlier_score(new_texts, new_vectors))
        figures.append((rejected[is_stray[new]].mean(), rejected[~is_stray[new]].mean(), auc))
    caught, lost, auc = np.mean(figures, axis=0)
    view = "words" if vectors is None else "with vectors"
    print(
        f"strays, {view}: {caught:.1%} caught, {lost:.1%} of the others rejected, AUC {auc:.3f}", flush=True
    )


def ablate(field, sets, seeds):
    """Halve and double each number, and show the change in AMI / theme F1 with k chosen and at the true k.

    The numbers of the outlier rule are measured on the strays, and those of embeddings need vectors.
    """

    def means(with_vectors):
        runs = (measure(field, sets, seeds, with_vectors, with_k) for with_k in (False, True))
        return np.concatenate([np.mean(list(rows.values()), axis=0)[:2] for rows in runs])

    bases = {}
    for name, value in list(vars(TUNING).items()):
        with_vectors = name in ("n_components", "agreement", "long_text")
        if with_vectors and sets["clinc"][2] is None:
            continue
        if with_vectors not in bases:
            bases[with_vectors] = means(with_vectors)
        for factor in (0.5, 2):
            changed = np.multiply(factor, value)
            setattr(TUNING, name, type(value)(changed))
            print(f"{name} x {factor}:", end=" ")
            if name.startswith("outlier"):
                strays(field, *sets["clinc"][:2], None, seeds)
                continue
            changes = means(with_vectors) - bases[with_vectors]
            print("{:+.3f} / {:+.3f}, {:+.3f} / {:+.3f}".format(*changes), flush=True)
        setattr(TUNING, name, value)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("vectors", type=Path, nargs="?")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--ablate", action="store_true")
    arguments = parser.parse_args()
    sys.path.insert(0, str(arguments.corpora))
    import corpora
    import field

    warnings.simplefilter("ignore")  # some sets have fewer distinct documents than classes
    seeds, sets = range(arguments.seeds), {}
    for name in field.SETS:
        texts, truth = field.load_set(name)
        is_english = arguments.vectors and not name.startswith("zh")
        sets[name] = texts, truth, vectors_of(name, texts, arguments.vectors) if is_english else None
    if arguments.ablate:
        return ablate(field, sets, seeds)
    for with_vectors in (False, True) if arguments.vectors else (False,):
        for with_k in (False, True):
            title = f"{'with vectors' if with_vectors else 'words'}, {'true k' if with_k else 'k chosen'}"
            show(title, measure(field, sets, seeds, with_vectors, with_k))
        texts, truth, vectors = sets["clinc"]
        strays(field, texts, truth, vectors if with_vectors else None, seeds)
    quality_suite(corpora, arguments.corpora, seeds)


if __name__ == "__main__":
    main()
