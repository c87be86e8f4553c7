"""Runs GIL-free kernels on Python threads, with results that do not depend on how many there are."""

import math
import mmap
import os
import threading
from collections.abc import Callable, Sequence
from itertools import pairwise
from queue import SimpleQueue
from typing import Any, Self, TypeVar

import numpy as np

from docclust._base.cgroups import cpu_quota
from docclust._base.parameters import check_int
from docclust._base.types import Array

Item = TypeVar("Item")
Result = TypeVar("Result")

# The nonzeros in a block of rows: enough that a simple pass over them outweighs waking a thread.
BLOCK_ENTRIES = 1 << 17
# The bytes of address space that must be free before a thread is started. Under a memory limit, Python waits
# for ever on a thread that has a stack but cannot allocate its first frames.
_THREAD_ROOM = 1 << 25


def default_threads() -> int:
    """The CPUs that this process may use, capped by its CPU quota, rounded up, and by OMP_NUM_THREADS."""
    cpus = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    cpus = math.ceil(min(cpus, cpu_quota()))
    cap = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    return min(cpus, int(cap)) if cap.isdecimal() and int(cap) > 0 else cpus


def blocks(offsets: Array, size: float = BLOCK_ENTRIES) -> list[tuple[int, int]]:
    """Cut rows into ranges of about `size` work each; `offsets` is the running total of work."""
    n_rows, total = len(offsets) - 1, offsets.item(-1) - offsets.item(0)
    if total <= size:
        return [(0, n_rows)] if n_rows else []
    count = min(int(-(-total // size)), n_rows)
    marks = offsets[0] + np.arange(1, count) * (total // count)
    return list(pairwise(sorted({0, *np.searchsorted(offsets, marks).tolist(), n_rows})))


class _Cancelled(Exception):
    """Ends a task whose sibling failed or was interrupted."""


class Runner:
    """The threads of one public call, which opens it in a `with` block.

    A pool that outlived the call would hang in a forked child. Threads start on the first `map` of
    several items, so small inputs run inline. The calling thread works too.
    """

    def __init__(self, n_threads: int | None = None) -> None:
        self._n_threads = 0 if n_threads is None else check_int("n_threads", n_threads, 1)
        self._workers: list[threading.Thread] = []
        self._jobs: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._errors: list[BaseException] = []
        self._busy = False

    @property
    def n_threads(self) -> int:
        self._n_threads = self._n_threads or default_threads()  # small calls never ask
        return self._n_threads

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._errors.append(_Cancelled())
        for _worker in self._workers:
            self._jobs.put(None)
        for worker in self._workers:
            worker.join()

    def map(self, task: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """Return `task(item)` for each item, in order.

        A task may call `map` again: that one runs inline, and stops early if the outer one has failed.
        """
        if len(items) < 2 or self._busy or self.n_threads == 1:
            return [self._unless_cancelled(task, item) for item in items]
        results: list[Any] = [None] * len(items)
        waiting = list(range(len(items)))[::-1]
        finished: SimpleQueue[None] = SimpleQueue()

        def work() -> None:
            try:
                while (at := _pop(waiting)) is not None:
                    results[at] = self._unless_cancelled(task, items[at])
            except BaseException as error:
                self._errors.append(error)
            finished.put(None)

        n_working = self._start_workers(min(self.n_threads, len(items)) - 1) + 1
        self._busy = True
        for _ in range(n_working - 1):
            self._jobs.put(work)
        work()
        for _ in range(n_working):
            finished.get()
        self._busy = False
        if self._errors:
            raise self._errors[0]
        return results

    def over(
        self, offsets: Array, task: Callable[[int, int], Result], size: float = BLOCK_ENTRIES
    ) -> list[Result]:
        """Return `task(start, stop)` for each of `blocks(offsets, size)`, in order."""
        return self.map(lambda block: task(*block), blocks(offsets, size))

    def in_order(self, task: Callable[[int, int], Result], ranges: Sequence[tuple[int, int]]) -> list[Result]:
        """Return `task(start, stop)` for each range, one after another on this thread."""
        return [self._unless_cancelled(task, *block) for block in ranges]

    def check(self) -> None:
        """End the calling task if another has failed or been interrupted."""
        if self._errors:
            raise _Cancelled

    def _start_workers(self, wanted: int) -> int:
        """Return how many of them there are: fewer, if the system has no room for another thread."""
        while len(self._workers) < wanted:
            worker = threading.Thread(target=self._serve, name="docclust", daemon=True)
            try:
                mmap.mmap(-1, _THREAD_ROOM).close()
                worker.start()
            except (OSError, RuntimeError):
                return len(self._workers)
            self._workers.append(worker)
        return wanted

    def _unless_cancelled(self, task: Callable[..., Result], *arguments: object) -> Result:
        self.check()
        return task(*arguments)

    def _serve(self) -> None:
        while job := self._jobs.get():
            job()
            del job  # it holds the task's arrays


def _pop(waiting: list[int]) -> int | None:
    try:
        return waiting.pop()
    except IndexError:
        return None
