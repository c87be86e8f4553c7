"""The job on Dask."""

import dask.bag
import pytest
from distributed import Client

import docclust
from benchmarks.test_quality import SEEDS, mean_nmi


def test_quality(corpora, record):
    texts, truth = corpora.load("20ng")
    bag = dask.bag.from_sequence(texts, npartitions=8)
    spread = [docclust.distributed.cluster(bag, 20, random_state=seed).labels.compute() for seed in SEEDS]
    local = [docclust.cluster(texts, 20, random_state=seed).labels for seed in SEEDS]
    record(
        "NMI on Dask",
        {"corpus": "20ng", "8 partitions": mean_nmi(truth, spread), "local": mean_nmi(truth, local)},
    )


@pytest.fixture(scope="module")
def million(corpora, tmp_path_factory):
    folder, texts = tmp_path_factory.mktemp("million"), corpora.stream("imdb", 1_000_000, 1300)
    for part in range(40):
        lines = (" ".join(next(texts).split()) + "\n" for _ in range(25_000))
        (folder / f"{part:02}.txt").write_text("".join(lines), "utf-8")
    yield folder
    for path in folder.iterdir():
        path.unlink()


@pytest.mark.large
@pytest.mark.against("one worker")
def test_workers(race, million, side):
    options = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with Client(
        n_workers=2 if side == "docclust" else 1, scheduler_kwargs={"dashboard": False}, **options
    ) as client:
        client.run(exec, "import docclust.distributed")
        bag = dask.bag.read_text(str(million / "*.txt"))
        function = {side: lambda: docclust.distributed.cluster(bag, 100).labels.max().compute()}
        race("Dask, two workers, k=100, a million texts (memory: the driver)", function, target=1.6)
