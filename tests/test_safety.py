"""Every long call can be interrupted, and fails cleanly when memory runs out."""

import itertools
import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import numpy as np
import pytest

import docclust
from docclust._base.threads import Runner
from docclust._base.validation import as_rows
from docclust._core.hierarchy.generic import GramMerger
from docclust._core.text.strings import Strings, in_order
from docclust.kmeans import split_merge
from docclust.kmeans.hartigan import new_partition
from tests.data import planted_counts, planted_texts

TEXTS, THEMES = planted_texts(n_documents=600, n_terms=900)
COUNTS, _ = planted_counts(n_documents=600, n_terms=900)
MODELS = ["SphericalKMeans", "KMeans", "BisectingKMeans", "LSA", "PLSI", "LDA", "CTM", "UnigramMixture"]
CALLS = {
    "Vectorizer": lambda texts, X: docclust.Vectorizer(ngram_range=(1, 2)).fit_transform(texts),
    "cluster": lambda texts, X: docclust.cluster(texts, 3),
    "describe": lambda texts, X: docclust.describe(texts, [doc % 3 for doc in range(len(texts))]),
    "Ranker": lambda texts, X: docclust.Ranker().fit(texts).search(texts[0]),
    "linkage": lambda texts, X: docclust.linkage(X[:2000]),
    "nearest_neighbors": lambda texts, X: docclust.nearest_neighbors(X[:2000]),
    "cosine_similarity": lambda texts, X: docclust.cosine_similarity(X[:2000]),
} | {name: lambda texts, X, name=name: getattr(docclust, name)(3).fit(X) for name in MODELS}

# OpenBLAS ends the process when it finds no memory, so the other calls must never reach it.
USING_BLAS = {"LSA", "PLSI", "LDA", "CTM", "UnigramMixture"}


def interrupt_at(step, patch):
    """Raise KeyboardInterrupt in place of that task of a Runner. Return the counter of tasks."""
    steps, run = itertools.count(), Runner._unless_cancelled

    def interrupting(self, task, *arguments):
        if next(steps) == step:
            raise KeyboardInterrupt
        return run(self, task, *arguments)

    patch.setattr(Runner, "_unless_cancelled", interrupting)
    return steps


@pytest.mark.parametrize("name", CALLS)
def test_ctrl_c_ends_the_call_and_its_threads_and_leaves_the_input(name, monkeypatch):
    before, n_threads = pickle.dumps((TEXTS, COUNTS)), threading.active_count()
    with monkeypatch.context() as patch:
        steps = interrupt_at(None, patch)
        CALLS[name](TEXTS, COUNTS)
    n_steps = next(steps)
    for step in {0, n_steps // 2, n_steps - 1}:
        with monkeypatch.context() as patch:
            interrupt_at(step, patch)
            with pytest.raises(KeyboardInterrupt):
                CALLS[name](TEXTS, COUNTS)
        assert pickle.dumps((TEXTS, COUNTS)) == before
        assert threading.active_count() == n_threads


def test_the_products_of_one_huge_cluster_come_in_pieces_with_the_same_bytes(monkeypatch):
    with Runner(1) as runner:
        labels = (np.arange(len(TEXTS)) < 5).astype(np.int32)
        partition = new_partition(as_rows(COUNTS, runner), labels, 2, runner)
        whole = split_merge.center_products(partition, runner)
        monkeypatch.setattr(split_merge, "BLOCK_WORK", 5)
        steps = interrupt_at(None, monkeypatch)
        assert split_merge.center_products(partition, runner).tobytes() == whole.tobytes()
    assert next(steps) > 20


def long_sort(rng):
    count = 1 << 20
    return in_order, (
        Strings(rng.integers(97, 99, 12 * count, np.uint8), 12 * np.arange(count + 1)),
        np.arange(count),
    )


def long_join(rng):
    return GramMerger(0, np.ones(3000), rng.random((3000, 3000))).run, (2999,)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="this system has no interval timer")
@pytest.mark.parametrize("work", [long_sort, long_join])
def test_a_kernel_that_is_not_cut_into_blocks_lets_signals_in(work):
    kernel, arguments = work(np.random.default_rng(0))
    frames = []
    previous = signal.signal(signal.SIGPROF, lambda _, frame: frames.append(frame))
    signal.setitimer(signal.ITIMER_PROF, 0.001, 0.001)
    try:
        kernel(*arguments)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, previous)
    # Signals that had to wait would arrive as one, when the kernel returns.
    assert frames.count(sys._getframe()) > 2


@pytest.mark.parametrize("n_granted", [0, 1])
def test_work_goes_on_with_the_threads_that_the_system_grants(n_granted, monkeypatch):
    asked, start = itertools.count(), threading.Thread.start

    def start_or_refuse(thread):
        if next(asked) >= n_granted:
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", start_or_refuse)
    with Runner(4) as runner:
        assert [runner.map(abs, range(-9, 0)) for _ in range(2)] == [list(range(9, 0, -1))] * 2


def outcome_with_room(n_bytes, call, *arguments):
    """Run the call with only so much address space to spare."""
    import resource

    limits = resource.getrlimit(resource.RLIMIT_AS)
    used = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (used + n_bytes, limits[1]))
    try:
        call(*arguments)
    except MemoryError:
        return "MemoryError"
    finally:
        resource.setrlimit(resource.RLIMIT_AS, limits)
    return "done"


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")
@pytest.mark.skipif("asan" in os.environ.get("LD_PRELOAD", ""), reason="the sanitizer needs room of its own")
def test_under_a_memory_cap_the_only_failure_is_a_memory_error():
    # With this threshold, glibc keeps no large freed block with which to get around the cap.
    environment = os.environ | {"MALLOC_MMAP_THRESHOLD_": "4096", "MALLOC_ARENA_MAX": "1"}
    command = [sys.executable, "-m", "tests.test_safety"]
    root = Path(__file__).parents[1]
    child = subprocess.run(command, cwd=root, env=environment, capture_output=True, text=True, timeout=120)
    assert child.returncode == 0, child.stderr
    assert set(child.stdout.split()) == {"MemoryError", "done"}


def use_two_threads():
    with Runner(2) as runner:
        runner.map(abs, range(2))


if __name__ == "__main__":
    np.setbufsize(16)  # NumPy crashes if it cannot get the buffer of a mixed-type operation
    # The first thread leaves its stack behind, so the second can start with no room to run in.
    use_two_threads()
    print(outcome_with_room(0, use_two_threads))
    for name in sorted(CALLS.keys() - USING_BLAS):
        # Room to load modules, but not for the 32 MB that OpenBLAS takes on its first call.
        print(outcome_with_room(24 << 20, CALLS[name], TEXTS, COUNTS))
    for call in CALLS.values():
        call(TEXTS, COUNTS)  # loads the libraries that it needs, and lets OpenBLAS take its buffer
        for n_bytes in (1 << 17, 1 << 19, 1 << 21, 1 << 23):
            print(outcome_with_room(n_bytes, call, TEXTS, COUNTS))
