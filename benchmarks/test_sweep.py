"""Every public job at several sizes, beside its fastest peer."""

import functools

import pytest

from benchmarks.figures import format_ratio, format_time
from benchmarks.scores import mean_nmi
from benchmarks.sweep_jobs import JOBS, MILLION, Data

CORPORA = {"long": "ohsumed", "short": "biomedical", "Chinese": "zh_thucnews"}
# Each input is (its size, its kind, its marks).
INPUTS = [
    *((size, kind, []) for size in (100, 10_000) for kind in CORPORA),
    (100_000, "short", [pytest.mark.large]),
    *((MILLION, kind, [pytest.mark.slow]) for kind in CORPORA),
]
# A lower ratio is shown in bold.
TARGET = 2
prepared = functools.lru_cache(maxsize=1)(Data)


def cases():
    """Go input by input, so that one is held at a time. A job without a peer runs only on the short texts."""
    for size, kind, marks in INPUTS:
        for title, job in JOBS.items():
            if size <= job.most and (job.peers or kind == "short"):
                yield pytest.param(title, kind, size, marks=marks)


@pytest.mark.parametrize(("title", "kind", "size"), list(cases()))
def test_sweep(measure, record, corpora, threads, title, kind, size):
    data, job = prepared(corpora, CORPORA[kind], size, threads), JOBS[title]
    functions = [functools.partial(side, data) for side in (job.ours, *job.peers)]
    ours, *theirs = measure(dict(enumerate(functions))).values()
    column = f"{size:,} {kind}"
    if kind == "short":
        record(
            "Growth", {"Job": title, f"{size:,}": f"{format_time(ours.seconds)}, {ours.peak / 1e6:,.0f} MB"}
        )
    if theirs:
        ratio = min(peer.seconds for peer in theirs) / ours.seconds
        record(
            "Sweep",
            {"Job": title, column: format_ratio(ratio) if ratio >= TARGET else f"**{format_ratio(ratio)}**"},
        )
    if job.has_labels:
        our_nmi, *their_nmis = (mean_nmi(data.truth, [side.result]) for side in (ours, *theirs))
        record("Quality in the sweep", {"Job": title, column: f"{our_nmi:.2f} / {max(their_nmis):.2f}"})
