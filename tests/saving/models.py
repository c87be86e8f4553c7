"""One small model of each kind, and what it answers. Run as a module, it adds missing fixtures."""

import functools
import json
from pathlib import Path

import numpy as np
import scipy.sparse

import docclust
from docclust.persistence.archive import VERSION
from docclust.search import Ranker
from tests.data import planted_texts

FIXTURES = Path(__file__).with_name("fixtures")
FOOTER = "Sent from the quayside office of the harbour board"
BODIES, THEMES = planted_texts(n_documents=24, n_terms=24, length=8, noise=0.1)
TEXTS = [f"{body} café\n{FOOTER}" for body in BODIES] + ["", "lonesome 猫 \ud800"]
COUNTER = docclust.TermCounter().fit(BODIES)
COUNTS, TERMS = COUNTER.transform([*BODIES, ""]), COUNTER.get_feature_names_out()
VECTORS = np.random.default_rng(0).normal(size=(len(TEXTS), 3)) + 4 * np.eye(3)[np.arange(len(TEXTS)) % 3]
PROBES = {
    "texts": [*TEXTS[:5], "zebra"],
    "counts": COUNTS[:6].toarray().tolist(),
    "vectors": VECTORS[:6].tolist(),
}


def result():
    return build("Clustering")


BUILDERS = {
    "TermCounter": lambda: docclust.TermCounter(min_df=3, ngram_range=(1, 2)).partial_fit(TEXTS),
    "TermCounter-hashed": lambda: docclust.TermCounter(None, n_features=16).fit(TEXTS),
    "TermCounter-given": lambda: docclust.TermCounter({"x"}, vocabulary={"Café": 1, TERMS[0]: 0}).fit(TEXTS),
    "Vectorizer": lambda: docclust.Vectorizer(scheme="bm25", stemmer="prefix").fit(TEXTS),
    "TermWeighter": lambda: docclust.TermWeighter().fit(COUNTS),
    "SphericalKMeans": lambda: docclust.SphericalKMeans(3, init=COUNTS[:3]).fit(COUNTS),
    "KMeans": lambda: docclust.KMeans(3, init=COUNTS[:3].toarray()).fit(COUNTS.toarray()),
    "KMeans-sparse": lambda: docclust.KMeans(3).fit(COUNTS),
    "BisectingKMeans": lambda: docclust.BisectingKMeans(3).fit(COUNTS),
    "AgglomerativeClustering": lambda: docclust.AgglomerativeClustering(3).fit(COUNTS, terms=TERMS),
    "Tree": lambda: docclust.Tree(docclust.linkage(COUNTS, "average")),
    "Tree-documents": lambda: result().tree,
    "LSA": lambda: docclust.LSA(3).fit(COUNTS),
    "Unigram": lambda: docclust.Unigram().fit(COUNTS),
    "UnigramMixture": lambda: docclust.UnigramMixture(3).fit(COUNTS),
    "PLSI": lambda: docclust.PLSI(3, background=True).fit(COUNTS),
    "LDA": lambda: docclust.LDA(3).fit(COUNTS, terms=TERMS),
    "CTM": lambda: docclust.CTM(3, max_iter=3).fit(COUNTS),
    "NaiveBayes": lambda: docclust.NaiveBayes().fit(COUNTS[:24], np.array(["a", "é", "c"])[THEMES]),
    "NaiveBayes-weighted": lambda: docclust.NaiveBayes().fit(COUNTS[:24], THEMES, np.linspace(0.5, 2, 24)),
    "Ranker": lambda: Ranker().fit(TEXTS),
    "DocumentClusterer": lambda: docclust.DocumentClusterer(3).fit(COUNTS, terms=TERMS),
    "Clustering": lambda: docclust.cluster(TEXTS, titles=[f"Title {doc}" for doc in range(len(TEXTS))]),
    "Clustering-edited": lambda: (
        docclust.cluster(TEXTS, 3).gather([0, 2]).split(0).add(TEXTS[:4]).rename({2: "Mine"})
    ),
    "Clustering-reduced": lambda: docclust.cluster(TEXTS, 3).reduce(2),
    "Clustering-steered": lambda: docclust.cluster(TEXTS, 3, seeds={"Known": BODIES[:1]}).move([1], 0),
    "Clustering-vectors": lambda: docclust.cluster(TEXTS, 3, vectors=VECTORS),
    "Clustering-vectors-alone": lambda: docclust.cluster(TEXTS, 3, vectors=VECTORS, word_weight=0),
    "Clustering-matrix": lambda: docclust.cluster(COUNTS, 3, terms=TERMS),
    "Clustering-tokens": lambda: docclust.cluster([text.split() for text in TEXTS], 3),
    "Clustering-hashed": lambda: docclust.cluster(TEXTS, 3, vectorizer=docclust.Vectorizer(n_features=64)),
    "Clustering-empty": lambda: docclust.cluster(["alpha", "beta", "gamma"]),
}


@functools.cache
def build(name):
    return BUILDERS[name]()


def answers(name, model, probes=PROBES):
    """What the model says about the probes, through public names alone, as plain data."""
    texts, counts = probes["texts"], np.array(probes["counts"])
    if isinstance(model, docclust.Clustering):
        new = (counts if "matrix" in name else texts, probes["vectors"] if "vectors" in name else None)
        said = [*model.assign(*new), [cluster.name for cluster in model]]
        said += [model.memberships(new[0], vectors=new[1])] if len(model) else []
    elif isinstance(model, docclust.Tree):
        said = [model.cut(3), model.linkage_matrix]
    elif isinstance(model, Ranker):
        said = list(model.search(texts[0]))
    else:
        new = texts if isinstance(model, docclust.TermCounter) else counts
        said = [
            getattr(model, call)(new)
            for call in ("predict", "predict_proba", "transform")
            if hasattr(model, call)
        ]
    return [np.asarray(part.toarray() if scipy.sparse.issparse(part) else part).tolist() for part in said]


def add_fixture(name, model, **options):
    """A fixture stands for the files that users hold, so one that exists is never written again."""
    path = FIXTURES / f"v{VERSION}" / f"{name}.docclust"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        model.save(path, **options)
        if options:  # a file without documents also lacks their private words, and answers without them
            model = docclust.load(path)
        path.with_suffix(".json").write_text(
            json.dumps({"probes": PROBES, "answers": answers(name, model)}) + "\n"
        )


if __name__ == "__main__":
    for name in BUILDERS:
        add_fixture(name, build(name))
    add_fixture("Clustering-without-documents", result(), documents=False)
