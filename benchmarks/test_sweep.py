"""Every public job at three sizes, beside its fastest peer; and how its time and memory grow."""

import functools

import pytest

from benchmarks import peers
from benchmarks.sweep_jobs import JOBS, MILLION, Data

LONG, SHORT, CHINESE = "ohsumed", "biomedical", "zh_thucnews"
prepared = functools.lru_cache(maxsize=1)(Data)


def cases():
    """Input by input, so that one is held at a time. Growth is read from the short texts."""
    for size in (100, 1000, 10_000, 100_000, MILLION):
        in_sweep = size in (100, 10_000, MILLION)
        for name in (LONG, SHORT, CHINESE) if in_sweep else (SHORT,):
            for title, job in JOBS.items():
                if in_sweep and job.peer:
                    sides = ["docclust", "peer"] * (size <= job.most)
                else:
                    sides = ["docclust"] * (
                        name == SHORT and size <= job.most and (in_sweep or 10 * size == job.most)
                    )
                for side in sides:
                    yield pytest.param(title, name, size, side, marks=[pytest.mark.large] * (size > 10_000))


@pytest.mark.parametrize(("title", "name", "size", "side"), list(cases()))
def test_sweep(race, corpora, threads, title, name, size, side):
    data, job = prepared(corpora, name, size, threads), JOBS[title]
    if title.startswith("Clustering."):  # the fit is no part of these jobs
        _ = data.result if side == "docclust" else data.peer_pipeline
    race(
        f"{title}, {size:,} of {name}",
        {"docclust": lambda: job.ours(data), "peer": lambda: job.peer(data)},
        target=2 if job.peer else None,
        quality=job.labels and peers.nmi_of(data.truth),
    )
