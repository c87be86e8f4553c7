"""The options and fixtures of the benchmarks. The run ends by printing its figures."""

import gc
import os
import platform
import re
from importlib import metadata
from pathlib import Path

import pytest
from threadpoolctl import threadpool_limits

import docclust
from benchmarks import timing
from benchmarks.corpora import Corpora
from benchmarks.figures import OURS, Figures
from docclust.views.table import format_table

FIGURES = Figures()
# The option that each marker needs.
OPTIONS = {"large": "--large", "slow": "--slow", "real": "--corpora"}
PACKAGES = (
    *("numpy", "scipy", "scikit-learn", "pandas", "dask", "bertopic", "bm25s", "evoc", "faiss-cpu"),
    *("fastcluster", "pynndescent", "rensa", "sentence-transformers", "sib-clustering", "sp-matmul-rs"),
    *("sparsekmeans", "superkmeans", "tomotopy", "topica"),
)


def pytest_addoption(parser):
    parser.addoption("--corpora", help="a folder of corpora; without it, made-up text stands in")
    parser.addoption("--vectors", help="a folder in which embeddings are kept between runs")
    parser.addoption("--threads", type=int, default=2, help="for docclust and for every peer")
    parser.addoption("--seconds", type=float, default=10, help="a race starts no new round after this long")
    parser.addoption("--figures", type=Path, help="a JSON file to which each figure is added when it is made")
    parser.addoption("--large", action="store_true", help="also run the jobs on large inputs")
    parser.addoption("--slow", action="store_true", help="also run the jobs and peers that take minutes")
    parser.addoption("--limit", type=int, help="cut every input to this many documents, to check the code")


def pytest_configure(config):
    for marker, option in OPTIONS.items():
        config.addinivalue_line("markers", f"{marker}: needs {option}")
    config.addinivalue_line("markers", "headline: shown in the first table of speed")
    config.addinivalue_line("markers", "quality: times nothing, so it needs no quiet machine")
    config.addinivalue_line("filterwarnings", "ignore")


def pytest_collection_finish():
    # The modules hold so many objects that each collection of garbage would take a noticeable time.
    gc.freeze()


def pytest_runtest_setup(item):
    for marker, option in OPTIONS.items():
        if item.get_closest_marker(marker) and not item.config.getoption(option):
            pytest.skip(f"needs {option}")


@pytest.fixture(scope="session")
def corpora(pytestconfig):
    return Corpora(*map(pytestconfig.getoption, ("--corpora", "--vectors", "--limit")))


@pytest.fixture(scope="session", autouse=True)
def threads(pytestconfig):
    count = pytestconfig.getoption("--threads")
    with pytest.MonkeyPatch.context() as patch, threadpool_limits(count):
        for variable in ("OMP_NUM_THREADS", "RAYON_NUM_THREADS", "NUMBA_NUM_THREADS"):
            patch.setenv(variable, str(count))
        yield count


@pytest.fixture(scope="session", autouse=True)
def _describe_setup(pytestconfig, threads):
    # docclust imports its layers on first use, and the peers are imported by now.
    for name in docclust.__all__:
        getattr(docclust, name)
    cpuinfo = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")
    installed = {one.name.replace("_", "-").lower(): one.version for one in metadata.distributions()}
    setup = {
        "Processor": f"{model[1] if model else platform.machine()}, {os.cpu_count()} cores",
        "System": f"{platform.system()}, {memory / 2**30:.0f} GB, Python {platform.python_version()}",
        "Threads for every side": threads,
        "docclust": docclust.__version__,
        "Packages": ", ".join(f"{name} {installed[name]}" for name in PACKAGES if name in installed),
    }
    if limit := pytestconfig.getoption("--limit"):
        setup["Every input was cut to"] = f"{limit:,} documents"
    for item, value in setup.items():
        FIGURES.add_row("Setup", {"Item": item, "Value": value})


@pytest.fixture
def slow(pytestconfig):
    """Whether the peers that take minutes are raced too."""
    return pytestconfig.getoption("--slow")


@pytest.fixture
def measure(pytestconfig):
    """Time functions, given by name, as `race` does, but record nothing."""
    return lambda functions: timing.measure(functions, pytestconfig.getoption("--seconds"))


@pytest.fixture
def race(request, measure):
    """Time docclust's function and each peer's, record the figures, and return each side's `Measurement`.

    `target` is the least ratio wanted against the fastest peer, or a mapping with one for some peers.
    `quality` turns a result into text. `multiple` scales the peers' time, for a check of growth.
    """
    is_headline = request.node.get_closest_marker("headline")
    section = "headline" if is_headline else request.path.stem.removeprefix("test_")

    def run(job, functions, *, target=None, quality=None, multiple=1):
        measured = measure(functions)
        sides = {
            name: {
                "seconds": side.seconds * (1 if name == OURS else multiple),
                "peak": side.peak,
                "quality": quality(side.result) if quality else "",
            }
            for name, side in measured.items()
        }
        targets = target or {}
        if not isinstance(targets, dict):
            targets = {min(sides.keys() - {OURS}, key=lambda peer: sides[peer]["seconds"]): target}
        FIGURES.add_race(section, job, {"sides": sides, "targets": targets, "calls": measured[OURS].n_calls})
        _save(request.config)
        return measured

    return run


@pytest.fixture
def record(pytestconfig):
    """Add a row, given as a mapping from column to value, to a table of figures."""

    def add(table, row):
        FIGURES.add_row(table, row)
        _save(pytestconfig)

    return add


def _save(config):
    if path := config.getoption("--figures"):
        saved = Figures.read(path)
        saved.update(FIGURES)
        saved.write(path)


def pytest_terminal_summary(terminalreporter):
    for title in FIGURES.titles():
        if title != "Setup":
            terminalreporter.section(title)
            terminalreporter.line(format_table(*FIGURES.cells(title)))
