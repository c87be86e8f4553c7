"""Text in, clusters out, through each interface."""

import csv
import pickle
import subprocess
import sys

import pytest
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline

import docclust
from benchmarks import peers

SCRIPT = """
import sys, numpy, pandas
from sklearn.cluster import KMeans
from sklearn.feature_extraction.text import TfidfVectorizer
texts = pandas.read_csv(sys.argv[1])["text"].fillna("")
X = TfidfVectorizer(stop_words="english", min_df=2, dtype=numpy.float32).fit_transform(texts)
print(numpy.bincount(KMeans(20, random_state=0).fit_predict(X)))
"""

PREDICTING_SCRIPT = """
import sys, pickle, pandas
table = pandas.read_csv(sys.argv[2])
table["label"] = pickle.load(open(sys.argv[1], "rb")).predict(table["text"].fillna(""))
table.to_csv(sys.argv[3])
"""


def python(*arguments):
    return lambda: subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True)


@pytest.mark.against("scikit-learn")
@pytest.mark.parametrize(
    ("name", "target"), [("20ng", 15), ("imdb", 15), ("de_10kgnad_test", 8), ("ru_sib200", 8)]
)
def test_vectorizer(race, corpora, name, target):
    texts = corpora.texts(name)
    functions = {
        "docclust": lambda: docclust.Vectorizer(min_df=2).fit_transform(texts),
        "scikit-learn": lambda: TfidfVectorizer(**peers.TEXT).fit_transform(texts),
    }
    race(f"Vectorizer, {name}", functions, target=target)


@pytest.mark.against("scikit-learn")
def test_vectorizer_on_more_russian(race, corpora):
    """The set is only 1,004 sentences. Mixing them adds text but no words, which is easier for both sides."""
    texts = list(corpora.stream("ru_sib200", 20_000))
    functions = {
        "docclust": lambda: docclust.Vectorizer(min_df=2).fit_transform(texts),
        "scikit-learn": lambda: TfidfVectorizer(**peers.TEXT).fit_transform(texts),
    }
    race("Vectorizer, 20,000 mixed from ru_sib200", functions, target=8)


@pytest.mark.against("scikit-learn")
@pytest.mark.parametrize(
    ("name", "size", "k", "n_seeds", "target"),
    [
        ("20ng", None, 20, 3, 8),
        ("imdb", None, 50, 1, 12),
        ("agnews_test", 100, 4, 3, 1),
        ("stackoverflow", 100, 5, 3, 1),
    ],
)
def test_cluster(race, corpora, name, size, k, n_seeds, target):
    texts, truth = (column[:size] for column in corpora.load(name))
    functions = {
        "docclust": lambda: [docclust.cluster(texts, k, random_state=seed).labels for seed in range(n_seeds)],
        "scikit-learn": lambda: [peers.main_job(texts, k, seed) for seed in range(n_seeds)],
    }
    job = f"cluster, k={k}, {name}" + f", {size} texts" * bool(size)
    race(job, functions, target=target, quality=name != "imdb" and peers.nmi_of(truth), per=n_seeds)


@pytest.mark.against("one thread")
def test_threads(race, corpora, threads):
    texts = corpora.texts("imdb")
    functions = {
        "docclust": lambda: docclust.cluster(texts, 50, n_threads=threads).labels,
        "one thread": lambda: docclust.cluster(texts, 50, n_threads=1).labels,
    }
    race(
        "cluster, k=50, imdb, threads",
        functions,
        target=1.6,
        quality=lambda labels: f"{hash(labels.tobytes()) % 16**6:06x}",
    )


def scatter_step(texts):
    result = docclust.cluster(texts, 10)
    return lambda: result.gather([3, 4, 5]).scatter(8)


@pytest.mark.against("our Vectorizer")
def test_scatter(race, corpora):
    texts = corpora.texts("imdb")
    functions = {
        "docclust": scatter_step(texts),
        "our Vectorizer": lambda: docclust.Vectorizer(min_df=2).fit_transform(texts),
    }
    race("gather 3 of 10 and scatter into 8, imdb", functions, target=2)


@pytest.mark.against("5 x a tenth of the documents")
@pytest.mark.parametrize("size", [100_000, pytest.param(1_000_000, marks=pytest.mark.large)])
def test_scatter_growth(race, corpora, side, size):
    ours = side == "docclust"
    step = scatter_step(corpora.stream("imdb", size if ours else size // 10))
    race(f"gather and scatter, {size:,} documents", {side: step}, target=1, per=1 if ours else 1 / 5)


def write_csv(folder, texts):
    with (folder / "texts.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([("id", "text"), *enumerate(texts)])
    return folder / "texts.csv"


def save_model(side, texts, path, documents=False):
    if side == "docclust":
        docclust.cluster(texts, 20).save(path, documents=documents)
    else:
        pipeline = make_pipeline(TfidfVectorizer(**peers.TEXT), KMeans(20, random_state=0))
        path.write_bytes(pickle.dumps(pipeline.fit(texts)))


@pytest.mark.against("pandas + scikit-learn")
@pytest.mark.parametrize("size", [100, 10_000, pytest.param(1_000_000, marks=pytest.mark.large)])
def test_predict_command(race, corpora, side, tmp_path, size):
    files = tmp_path / "model", write_csv(tmp_path, corpora.stream("biomedical", size))
    save_model(side, corpora.texts("biomedical"), files[0])
    functions = {
        "docclust": python("-m", "docclust", "predict", *files, "-o", tmp_path / "out.csv"),
        "pandas + scikit-learn": python("-c", PREDICTING_SCRIPT, *files, tmp_path / "out.csv"),
    }
    race(f"docclust predict, whole process, {size:,} of biomedical", functions, target=2)


def test_demo(race):
    race("docclust demo, whole process", {"docclust": python("-m", "docclust", "demo")})


@pytest.mark.against("pandas + scikit-learn")
@pytest.mark.parametrize(
    ("name", "size", "target"),
    [
        ("20ng", 18_846, 5),
        ("ohsumed", 100, 2),
        ("biomedical", 10_000, 2),
        pytest.param("biomedical", 1_000_000, 2, marks=pytest.mark.large),
    ],
)
def test_command_line(race, corpora, tmp_path, name, size, target):
    path = write_csv(tmp_path, corpora.stream(name, size))
    functions = {
        "docclust": python("-m", "docclust", "cluster", path, "-k", 20),
        "pandas + scikit-learn": python("-c", SCRIPT, path),
    }
    race(f"docclust cluster, whole process, {size:,} of {name}", functions, target=target)


@pytest.mark.against("scikit-learn")
@pytest.mark.parametrize(
    ("loading", "documents", "target"), [(True, False, 3), (True, True, None), (False, False, 5)]
)
def test_predict(race, corpora, side, tmp_path, loading, documents, target):
    texts, path = corpora.texts("20ng"), tmp_path / "model"
    save_model(side, texts, path, documents)

    def load():
        return docclust.load(path) if side == "docclust" else pickle.loads(path.read_bytes())

    model = load()
    job = f"load (documents={documents}), then predict one text" if loading else "predict one text"
    race(job, {side: lambda: (load() if loading else model).predict(texts[:1])}, target=target)


@pytest.mark.against("import scipy.sparse")
@pytest.mark.parametrize("statement", ["import docclust", "from docclust import cluster"])
def test_import(race, statement):
    functions = {
        "docclust": python("-c", statement),
        "import scipy.sparse": python("-c", "import scipy.sparse"),
    }
    race(f"{statement}, whole process", functions, target=1 / 1.3)
