"""Calls whose fixed costs are most of their time."""

import pickle

import pytest

import docclust
from benchmarks import peers
from benchmarks.scores import nmi_of
from benchmarks.timing import python


@pytest.mark.parametrize(("name", "k"), [("agnews_test", 4), ("stackoverflow", 5)])
def test_cluster(race, corpora, name, k):
    texts, truth = (column[:100] for column in corpora.load(name))
    functions = {"docclust": lambda: docclust.cluster(texts, k).labels} | peers.main_jobs(texts, k, name)
    race(f"cluster, k={k}, 100 texts of {name}", functions, target=1, quality=nmi_of(truth))


def test_predict(race, corpora, tmp_path):
    texts = corpora.texts("20ng")
    result, pipeline = docclust.cluster(texts, 20), peers.pipeline(texts, 20, "20ng")
    functions = {
        "docclust": lambda: result.predict(texts[:1]),
        "scikit-learn": lambda: pipeline.predict(texts[:1]),
    }
    race("predict one text", functions, target=5)

    ours, theirs = tmp_path / "model.docclust", tmp_path / "model.pickle"
    theirs.write_bytes(pickle.dumps(pipeline))
    functions = {
        "docclust": lambda: docclust.load(ours).predict(texts[:1]),
        "scikit-learn": lambda: pickle.loads(theirs.read_bytes()).predict(texts[:1]),
    }
    for documents, target in [(False, 3), (True, None)]:
        result.save(ours, documents=documents)
        race(f"load (documents={documents}), then predict one text", functions, target=target)


@pytest.mark.parametrize("statement", ["import docclust", "from docclust import cluster"])
def test_import(race, statement):
    functions = {
        "docclust": python("-c", statement),
        "import scipy.sparse": python("-c", "import scipy.sparse"),
    }
    race(f"{statement}, whole process", functions, target=1 / 1.3)
