"""Refuses work that the machine cannot hold, before it is allocated."""

import contextlib
import functools
import os
from pathlib import Path

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


@functools.cache
def machine_bytes() -> int:
    """The machine's memory, or its container's if that is less.

    Windows reports neither, but it never overcommits, so there the allocation itself fails cleanly.
    """
    limits = [2**62]
    if hasattr(os, "sysconf"):
        limits.append(os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES"))
    for path in _CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path(path).read_text()))
    return min(limits)


def require_columns(n_terms: int, n_bytes_each: int) -> None:
    """Check work that keeps a counter for each column, however sparse the matrix is."""
    require_memory(n_bytes_each * n_terms, f"A tally of {n_terms:,} terms", "Leave out the unused columns.")


def require_memory(n_bytes: int, job: str, instead: str) -> None:
    """Raise MemoryError if `job` needs more than there is; `instead` is a sentence that says what fits."""
    if n_bytes > machine_bytes():
        raise MemoryError(
            f"{job} needs {n_bytes:,} bytes ({n_bytes / 1e9:.1f} GB), "
            f"and this machine has {machine_bytes() / 1e9:.1f} GB. {instead}"
        )
