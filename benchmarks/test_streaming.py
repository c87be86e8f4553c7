"""The command line on files that it streams. Each run is a new process, whose peak memory is measured."""

import csv
import pickle

import pytest

import docclust
from benchmarks import peers
from benchmarks.test_commands import PREDICTING_SCRIPT
from benchmarks.timing import python

pytestmark = pytest.mark.large

# This many reviews make a file of 1 GB.
N_REVIEWS = 760_000


@pytest.fixture
def folder(tmp_path):
    """A folder that is emptied afterwards, since pytest would keep its large files."""
    yield tmp_path
    for path in tmp_path.iterdir():
        path.unlink()


def write_csv(path, texts):
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "text"])
        writer.writerows(enumerate(texts))
    return path


def test_cluster_command(race, record, corpora, folder, threads):
    """The command may take 2.5 times as long as the library, which is given the texts in memory."""
    texts = list(corpora.stream("imdb", N_REVIEWS))
    whole, third = write_csv(folder / "whole.csv", texts), write_csv(folder / "third.csv", texts[::3])

    def command(path):
        return python(
            "-m", "docclust", "cluster", path, "-k", 20, "-o", folder / "out.csv", "--threads", threads
        )

    sides = {
        "docclust": command(whole),
        "the library call": lambda: len(docclust.cluster(texts, 20, n_threads=threads)),
    }
    measured = race("docclust cluster -o, a 1 GB CSV of spliced imdb", sides, target=1 / 2.5)
    for path, run in ((third, command(third)()), (whole, measured["docclust"])):
        row = {"File MB": path.stat().st_size // 10**6, "Seconds": run.seconds, "Peak MB": run.peak // 10**6}
        record("Memory of docclust cluster -o", row)


def test_predict_command(race, corpora, folder, threads):
    texts, model, pipeline = corpora.texts("biomedical"), folder / "model", folder / "pipeline"
    docclust.cluster(texts, 20).save(model, documents=False)
    pipeline.write_bytes(pickle.dumps(peers.pipeline(texts, 20, "biomedical")))
    path, output = write_csv(folder / "in.csv", corpora.stream("biomedical", 1_000_000)), folder / "out.csv"
    sides = {
        "docclust": python("-m", "docclust", "predict", model, path, "-o", output, "--threads", threads),
        "pandas + scikit-learn": python("-c", PREDICTING_SCRIPT, pipeline, path, output),
    }
    race("docclust predict -o, a million spliced rows of biomedical", sides, target=4)
