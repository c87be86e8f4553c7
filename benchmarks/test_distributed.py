"""The job on Dask."""

import itertools
import time
from functools import partial

import dask.bag
import pytest
from distributed import Client

import docclust
from benchmarks.scores import SEEDS, mean_nmi
from benchmarks.timing import Timed, peak_memory

N_FILES = 40


@pytest.mark.quality
def test_quality(corpora, record):
    """Dask fits a sample only if the texts exceed it, so they are spliced. The original ones are scored."""
    texts, truth = list(corpora.stream("20ng", 60_000)), corpora.load("20ng")[1]
    bag = dask.bag.from_sequence(texts, npartitions=8)
    with dask.config.set(scheduler="threads"):
        spread = [docclust.distributed.cluster(bag, 20, random_state=seed).labels.compute() for seed in SEEDS]
    local = [docclust.cluster(texts, 20, random_state=seed).labels for seed in SEEDS]
    row = {"Corpus": f"{len(texts):,} spliced from 20ng"}
    for column, labellings in {"NMI on 8 partitions": spread, "Local": local}.items():
        row[column] = mean_nmi(truth, [labels[: len(truth)] for labels in labellings])
    record("Quality on Dask", row)


@pytest.fixture
def files(corpora, tmp_path):
    size = corpora.size(1_000_000)
    texts = corpora.stream("imdb", size, 1300)
    for part in range(N_FILES):
        lines = (" ".join(text.split()) + "\n" for text in itertools.islice(texts, size // N_FILES))
        (tmp_path / f"{part:02}.txt").write_text("".join(lines), "utf-8")
    yield str(tmp_path / "*.txt")
    for path in tmp_path.iterdir():
        path.unlink()


def on_workers(files, n_workers):
    """Starting the workers is not timed. The peak memory is that of the largest worker."""
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(n_workers=n_workers, scheduler_kwargs={"dashboard": False}, **options) as client:
        client.run(exec, "import docclust.distributed")
        start = time.perf_counter()
        docclust.distributed.cluster(dask.bag.read_text(files), 100).labels.max().compute()
        seconds = time.perf_counter() - start
        peaks = client.run(peak_memory)
    return Timed(None, seconds, max(peaks.values()))


@pytest.mark.large
def test_workers(race, files):
    functions = {"docclust": partial(on_workers, files, 2), "one worker": partial(on_workers, files, 1)}
    race("Dask on two workers, k=100, a million spliced from imdb", functions, target=1.6)
