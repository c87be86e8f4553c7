"""Refuses work that the machine cannot hold, before it is allocated."""

import functools
import os

from docclust._base.cgroups import memory_limit


@functools.cache
def machine_bytes() -> int:
    """The machine's memory, or the limit of the process's control groups if that is less.

    Windows reports neither, but it never overcommits, so there the allocation itself fails cleanly.
    """
    physical = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") if hasattr(os, "sysconf") else 2**62
    return int(min(physical, memory_limit()))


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
