import os
import signal
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docclust._base.matrix import offsets_of
from docclust._base.threads import Runner, blocks, default_threads


def squares(n_threads):
    with Runner(n_threads) as runner:
        return runner.map(lambda number: number**2, range(50))


@given(st.lists(st.integers(0, 50)), st.integers(1, 60))
def test_blocks_cover_each_row_once(sizes, size):
    cut = blocks(offsets_of(np.array(sizes, int)) + 7, size)
    assert [row for start, stop in cut for row in range(start, stop)] == list(range(len(sizes)))
    assert all(start < stop for start, stop in cut)


def test_results_are_in_order_when_tasks_end_in_reverse():
    ended = [threading.Event() for _ in range(4)]
    ended[3].set()

    def task(at):
        assert ended[at + 1].wait(10)
        ended[at].set()
        return at

    before = threading.active_count()
    with Runner(3) as runner:
        assert runner.map(task, range(3)) == [0, 1, 2]
    assert threading.active_count() == before


def test_nested_maps_run_inline():
    with Runner(3) as runner:
        threads = runner.map(lambda _: set(runner.map(lambda _: threading.get_ident(), range(9))), range(6))
    assert [len(used) for used in threads] == [1] * 6


@pytest.mark.parametrize("n_threads", [1, 3])
def test_an_error_reaches_the_caller(n_threads):
    before = threading.active_count()
    with pytest.raises(ZeroDivisionError), Runner(n_threads) as runner:
        runner.map(lambda number: 1 / (number - 5), range(1000))
    assert threading.active_count() == before


@pytest.mark.parametrize("n_threads", [1, 3])
def test_ctrl_c_stops_the_remaining_tasks(n_threads):
    started = []

    def task(at):
        started.append(at)
        if at == 4:
            signal.raise_signal(signal.SIGINT)
        threading.Event().wait(0.002)

    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), Runner(n_threads) as runner:
            runner.map(task, range(5000))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert len(started) < 5000


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system has no fork")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_has_threads_of_its_own():
    expected = squares(3)
    if (child := os.fork()) == 0:
        signal.alarm(20)
        try:
            os._exit(squares(3) != expected)
        finally:
            os._exit(2)
    assert os.waitpid(child, 0)[1] == 0


@pytest.mark.parametrize(("setting", "cap"), [("1", 1), ("1,4", 1), ("0", 999), ("many", 999), ("999", 999)])
def test_omp_num_threads_caps_the_default(monkeypatch, setting, cap):
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    cpus = default_threads()
    monkeypatch.setenv("OMP_NUM_THREADS", setting)
    assert default_threads() == min(cpus, cap)
