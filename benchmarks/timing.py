"""Times the sides of a race in turn, all in the same way."""

import ctypes
import gc
import math
import re
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

MAX_ROUNDS = 7
# A first round shorter than this many seconds is always followed by a second, since it paid for the warm-up.
WARM_UP_SECONDS = 3
# A short call is repeated within its turn, for about this many seconds.
TURN_SECONDS = 0.01
# The process is idle if it uses under a tenth of a core for this many seconds.
IDLE_SECONDS = 0.004
# Linux starts a child's peak memory at its parent's, so a small process starts the child and measures it.
LAUNCHER = """
import os, subprocess, sys, time
start = time.perf_counter()
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
print(time.perf_counter() - start, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024))
sys.exit(status != 0)
"""


class Timed(NamedTuple):
    """What a side returns if it keeps its own clock, as when its set-up must not count."""

    result: Any
    seconds: float
    peak: int | None = None


@dataclass
class Measurement:
    """A side's first result and its peak memory in bytes, and the wall and CPU time of its fastest call."""

    result: Any
    peak: int
    seconds: float = math.inf
    cpu_seconds: float = math.inf
    n_calls: int = 0

    def count(self, seconds, cpu_seconds):
        self.n_calls += 1
        if seconds < self.seconds:
            self.seconds, self.cpu_seconds = seconds, cpu_seconds


def measure(functions, seconds):
    """Call each function in turn, round after round for about `seconds`. All get the same number of calls."""
    start = time.perf_counter()
    measurements = {name: _first_call(function) for name, function in functions.items()}
    for n_rounds in range(1, MAX_ROUNDS):
        elapsed = time.perf_counter() - start
        if elapsed >= (max(seconds, WARM_UP_SECONDS) if n_rounds == 1 else seconds):
            break
        slowest = max(measurement.seconds for measurement in measurements.values())
        for name, function in functions.items():
            _wait_until_idle()
            for _ in range(math.ceil(TURN_SECONDS / slowest)):
                timed, cpu_seconds = _call(function)
                measurements[name].count(timed.seconds, cpu_seconds)
                del timed  # The result may be large.
    return measurements


def python(*arguments):
    """Return a side that runs a new interpreter, and gives the time and peak memory of that process."""

    def run():
        command = [sys.executable, "-S", "-c", LAUNCHER, sys.executable, *map(str, arguments)]
        finished = subprocess.run(command, capture_output=True, text=True)
        if finished.returncode:
            raise RuntimeError(finished.stderr)
        seconds, peak = finished.stdout.split()
        return Timed(None, float(seconds), int(peak))

    return run


def peak_memory():
    return _memory("VmHWM")


def _call(function):
    cpu_start, start = time.process_time(), time.perf_counter()
    result = function()
    seconds, cpu_seconds = time.perf_counter() - start, time.process_time() - cpu_start
    return result if isinstance(result, Timed) else Timed(result, seconds), cpu_seconds


def _first_call(function):
    _wait_until_idle()
    before = _reset_peak()
    timed, cpu_seconds = _call(function)
    measurement = Measurement(timed.result, peak_memory() - before if timed.peak is None else timed.peak)
    measurement.count(timed.seconds, cpu_seconds)
    return measurement


def _wait_until_idle():
    """The threads of OpenMP and BLAS spin for a while after a call, which would slow the next side."""
    for _ in range(100):
        before = time.process_time()
        time.sleep(IDLE_SECONDS)
        if time.process_time() - before < IDLE_SECONDS / 10:
            return


def _memory(field):
    """Return a figure of this process in bytes. Only Linux gives these."""
    if sys.platform != "linux":
        return 0
    return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) * 1024


def _reset_peak():
    """Return the memory in use, from which the peak now counts."""
    if sys.platform == "linux":
        gc.collect()
        if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
            trim(0)
        Path("/proc/self/clear_refs").write_text("5")
    return _memory("VmRSS")
