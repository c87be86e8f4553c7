"""Scores docclust on the field suite, and ablates the engine's tuning numbers. test_quality.py runs these."""

import numpy as np
from sklearn.metrics import roc_auc_score

import docclust
from benchmarks.corpora import FIELD_SUITE, count_classes, language_of
from benchmarks.scores import SEEDS, field_scores
from docclust.clustering.tuning import TUNING

ENGLISH_SETS = [name for name in FIELD_SUITE if language_of(name) == "en"]
# The tuning numbers that act only on embeddings.
VECTOR_NUMBERS = ("n_components", "agreement", "long_text")
ABLATION_SEEDS = range(2)


def score_set(corpora, name, with_vectors, with_k, seeds=SEEDS):
    """Return ([AMI, theme F1], the number of clusters), as means over the seeds."""
    texts, truth = corpora.load(name)
    k = count_classes(truth) if with_k else None
    vectors = corpora.vectors(name) if with_vectors else None
    results = [docclust.cluster(texts, k, vectors=vectors, random_state=seed) for seed in seeds]
    scores = np.mean([field_scores(truth, result.labels) for result in results], axis=0)
    return scores.tolist(), round(np.mean([len(result) for result in results]))


def score_strays(corpora, with_vectors, seeds=SEEDS):
    """Fit four fifths of clinc's intents, and predict the last fifth and its strays.

    Return (the share of the strays given -1, that of the others, the AUC of `outlier_score`).
    """
    texts, truth = corpora.load("clinc")
    known, strays = np.flatnonzero(truth >= 0), np.flatnonzero(truth < 0)
    fitted, new = np.delete(known, np.s_[::5]), np.concatenate([known[::5], strays])
    fitted_texts, new_texts = ([texts[doc] for doc in docs] for docs in (fitted, new))
    fitted_vectors, new_vectors = (
        corpora.vectors("clinc")[docs] if with_vectors else None for docs in (fitted, new)
    )
    is_stray, figures = truth[new] < 0, []
    for seed in seeds:
        result = docclust.cluster(fitted_texts, vectors=fitted_vectors, random_state=seed)
        is_rejected = result.predict(new_texts, new_vectors) < 0
        auc = roc_auc_score(is_stray, result.outlier_score(new_texts, new_vectors))
        figures.append((is_rejected[is_stray].mean(), is_rejected[~is_stray].mean(), auc))
    return np.mean(figures, axis=0)


def ablate(corpora, monkeypatch):
    """Halve and double each tuning number, and yield a row with the changes in the scores."""
    bases = {}
    for number, value in list(vars(TUNING).items()):
        kind = (
            "strays" if number.startswith("outlier") else "vectors" if number in VECTOR_NUMBERS else "words"
        )
        if kind not in bases:
            bases[kind] = _suite_scores(corpora, kind)
        row = {"Number": f"`{number}`"}
        for change, factor in (("Halved", 0.5), ("Doubled", 2)):
            with monkeypatch.context() as patch:
                patch.setattr(TUNING, number, type(value)(np.multiply(factor, value)))
                scores = _suite_scores(corpora, kind)
            for column, pair in scores.items():
                row[f"{change}, {column}"] = "{:+.3f} / {:+.3f}".format(*(pair - bases[kind][column]))
        yield row


def _suite_scores(corpora, kind):
    """Return a pair of mean scores for each column of the ablation."""
    if kind == "strays":
        return {"k chosen": score_strays(corpora, False, ABLATION_SEEDS)[:2]}
    with_vectors = kind == "vectors"
    names = ENGLISH_SETS if with_vectors else FIELD_SUITE
    return {
        column: np.mean(
            [score_set(corpora, name, with_vectors, with_k, ABLATION_SEEDS)[0] for name in names], axis=0
        )
        for column, with_k in (("k chosen", False), ("true k", True))
    }
