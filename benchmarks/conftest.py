"""Times docclust beside its peers, and prints the ratios and the quality figures at the end of the run."""

import ctypes
import gc
import json
import re
import sys
import time
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

from benchmarks.corpora import Corpora
from docclust.views.table import format_table

RACES = {}
TABLES = {}


def pytest_addoption(parser):
    parser.addoption("--corpora", help="a folder of corpora; without it, made-up text stands in")
    parser.addoption("--vectors", type=Path, help="a folder in which embeddings are kept between runs")
    parser.addoption("--threads", type=int, default=2, help="for docclust and for every peer")
    parser.addoption("--figures", type=Path, help="a JSON file to add the figures to, for chart.py")
    parser.addoption("--large", action="store_true", help="also run the jobs on a million documents")


def pytest_configure(config):
    config.addinivalue_line("markers", "against(*peers): run once for docclust and once for each peer")
    config.addinivalue_line("markers", "large: needs --large")
    config.addinivalue_line("markers", "real: needs --corpora")
    config.addinivalue_line("filterwarnings", "ignore")
    config.option.benchmark_quiet = True


def pytest_generate_tests(metafunc):
    if marker := metafunc.definition.get_closest_marker("against"):
        metafunc.parametrize("side", ["docclust", *marker.args])


def pytest_runtest_setup(item):
    for marker, option in (("large", "--large"), ("real", "--corpora")):
        if item.get_closest_marker(marker) and not item.config.getoption(option):
            pytest.skip(f"needs {option}")


@pytest.fixture(scope="session")
def corpora(request):
    return Corpora(request.config.getoption("--corpora"))


@pytest.fixture(autouse=True)
def threads(request, monkeypatch):
    count = request.config.getoption("--threads")
    for variable in ("OMP_NUM_THREADS", "RAYON_NUM_THREADS", "NUMBA_NUM_THREADS"):
        monkeypatch.setenv(variable, str(count))
    with threadpool_limits(count):
        yield count


@pytest.fixture
def side():
    return "docclust"


@pytest.fixture
def race(benchmark, side):
    """Time this side's function of a job. `quality` turns its result into text for the table.

    The first call gives the peak memory. A job under three seconds is then timed again, several times, and
    the best time counts.
    """

    def run(job, functions, *, target=None, quality=None, per=1):
        function, first = functions[side], []

        def first_call():
            before = _reset_peak()
            start = time.perf_counter()
            first.append(function())
            first.extend([time.perf_counter() - start, _peak() - before])

        benchmark.group = job
        time.sleep(0.2)  # a peer's idle threads spin for a while
        first_call()
        result, seconds, memory = first
        if seconds < 3:
            benchmark.pedantic(function, rounds=min(max(int(0.4 / seconds), 3), 200))
            seconds = benchmark.stats.stats.min
        else:
            benchmark.extra_info["seconds"] = seconds
        entry = RACES.setdefault(job, {"target": target, "sides": {}})
        entry["sides"][side] = seconds / per, memory, quality(result) if quality else ""
        return result

    return run


@pytest.fixture
def record():
    """Add a row, given as a mapping from column to value, to a table of figures."""
    return lambda table, row: TABLES.setdefault(table, []).append(row)


def _status(field):
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def _reset_peak():
    """Return the memory in use, from which the peak now counts. Only Linux can do this."""
    if sys.platform != "linux":
        return 0
    gc.collect()
    getattr(ctypes.CDLL(None), "malloc_trim", int)(0)
    Path("/proc/self/clear_refs").write_text("5")
    return _status("VmRSS")


def _peak():
    return _status("VmHWM") if sys.platform == "linux" else 0


def _time(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{seconds * 1000:.3g} ms"


def _race_row(job, target, sides):
    seconds, memory, quality = sides["docclust"]
    peers = {name: figures for name, figures in sides.items() if name != "docclust"}
    if not peers:
        return [job, _time(seconds), "", "", "", "", f"{memory / 1e6:,.0f}", quality]
    name, (peer_seconds, peer_memory, peer_quality) = min(peers.items(), key=lambda peer: peer[1][0])
    ratio = peer_seconds / seconds
    return [
        job,
        _time(seconds),
        name,
        _time(peer_seconds),
        f"{ratio:.1f}x" if ratio >= 2 else f"{ratio:.2f}x",
        "" if target is None else f"{target:.3g}x{' MISSED' * (ratio < target)}",
        f"{memory / 1e6:,.0f} / {peer_memory / 1e6:,.0f}",
        quality and f"{quality} / {peer_quality}",
    ]


def pytest_terminal_summary(terminalreporter):
    if path := terminalreporter.config.getoption("--figures"):
        earlier = json.loads(path.read_text()) if path.exists() else {"races": {}, "tables": {}}
        path.write_text(json.dumps({"races": earlier["races"] | RACES, "tables": earlier["tables"] | TABLES}))

    def show(title, headers, rows):
        terminalreporter.section(title)
        terminalreporter.line(format_table(headers, rows))

    if rows := [_race_row(job, **race) for job, race in RACES.items() if "docclust" in race["sides"]]:
        show(
            "Speed",
            ["job", "docclust", "fastest peer", "its time", "ratio", "target", "peak MB", "quality"],
            rows,
        )
    for title, figures in TABLES.items():
        first, *columns = figures[0]
        if first == "set" and len(figures) > 1:
            means = {column: sum(row[column] for row in figures) / len(figures) for column in columns}
            figures = [*figures, {first: "mean", **means}]
        cells = [
            [f"{cell:.3f}" if isinstance(cell, float) else str(cell) for cell in row.values()]
            for row in figures
        ]
        show(title, [first, *columns], cells)
