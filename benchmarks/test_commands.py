"""The command line on small and medium files, as whole processes, against scripts that use pandas."""

import csv
import datetime
import pickle
from pathlib import Path

import pytest

import docclust
from benchmarks import peers
from benchmarks.timing import python

CLUSTERING_SCRIPT = """
import sys, numpy, pandas, sklearn.cluster
from sklearn.feature_extraction.text import TfidfVectorizer
texts = pandas.read_csv(sys.argv[1])["text"].fillna("")
X = TfidfVectorizer(stop_words="english", min_df=2, dtype=numpy.float32).fit_transform(texts)
print(numpy.bincount(getattr(sklearn.cluster, sys.argv[2])(20, random_state=0).fit_predict(X)))
"""
PREDICTING_SCRIPT = """
import sys, pickle, pandas
table = pandas.read_csv(sys.argv[2])
table["label"] = pickle.load(open(sys.argv[1], "rb")).predict(table["text"].fillna(""))
table.to_csv(sys.argv[3], index=False)
"""
DEDUPLICATING_SCRIPT = f"""
import sys, pandas
sys.path.append({str(Path(__file__).parents[1])!r})
from benchmarks.duplicate_peers import rensa_flags
table = pandas.read_csv(sys.argv[1])
table[~rensa_flags(table["text"].fillna(""))].to_csv(sys.argv[2], index=False)
"""


def command(*arguments):
    return python("-m", "docclust", *arguments)


def write_csv(folder, texts):
    """Write the texts with a made-up product and date for each."""
    path, start = folder / "texts.csv", datetime.date(2023, 1, 1)
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "product", "date", "text"])
        for doc, text in enumerate(texts):
            writer.writerow([doc, f"product {doc % 7}", start + datetime.timedelta(doc % 730), text])
    return path


@pytest.mark.parametrize(
    ("name", "size", "target"), [("20ng", 18_846, 5), ("ohsumed", 100, 2), ("biomedical", 10_000, 2)]
)
def test_cluster(race, corpora, tmp_path, name, size, target):
    path = write_csv(tmp_path, corpora.stream(name, size))
    functions = {"docclust": command("cluster", path, "-k", 20)}
    functions |= {f"pandas + {peer}": python("-c", CLUSTERING_SCRIPT, path, peer) for peer in peers.K_MEANS}
    race(f"docclust cluster, {size:,} of {name}", functions, target=target)


@pytest.mark.parametrize("size", [100, 10_000])
def test_predict(race, corpora, tmp_path, size):
    texts, path = corpora.texts("biomedical"), write_csv(tmp_path, corpora.stream("biomedical", size))
    ours, theirs, output = (tmp_path / name for name in ("model.docclust", "model.pickle", "out.csv"))
    docclust.cluster(texts, 20).save(ours, documents=False)
    theirs.write_bytes(pickle.dumps(peers.pipeline(texts, 20, "biomedical")))
    functions = {
        "docclust": command("predict", ours, path, "-o", output),
        "pandas + scikit-learn": python("-c", PREDICTING_SCRIPT, theirs, path, output),
    }
    race(f"docclust predict, {size:,} of biomedical", functions, target=2)


@pytest.mark.parametrize(("name", "size"), [("ohsumed", 100), ("20ng", 18_846)])
def test_dedupe(race, corpora, tmp_path, name, size):
    path, output = write_csv(tmp_path, corpora.stream(name, size)), tmp_path / "out.csv"
    functions = {
        "docclust": command("dedupe", path, "-o", output),
        "pandas + rensa": python("-c", DEDUPLICATING_SCRIPT, path, output),
    }
    race(f"docclust dedupe, {size:,} of {name}", functions, target=2)


def test_findings(race, corpora, tmp_path):
    path = write_csv(tmp_path, corpora.stream("biomedical", 10_000))
    function = command("cluster", path, "-k", 20, "--by", "product", "--time", "date")
    race("docclust cluster --by --time, 10,000 of biomedical", {"docclust": function})


def test_add(race, corpora, tmp_path):
    texts, model = corpora.texts("biomedical"), tmp_path / "model.docclust"
    docclust.cluster(texts[1000:], 20).save(model)
    function = command("add", model, write_csv(tmp_path, texts[:1000]), "--save", tmp_path / "grown.docclust")
    race("docclust add, 1,000 to the rest of biomedical", {"docclust": function})


def test_demo(race):
    race("docclust demo", {"docclust": command("demo")})
