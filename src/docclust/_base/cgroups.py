"""The limits that Linux control groups put on this process, as in a container or a batch job."""

import contextlib
import functools
import math
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

_MEMBERSHIPS = Path("/proc/self/cgroup")
_MOUNT = Path("/sys/fs/cgroup")


@functools.cache
def cpu_quota() -> float:
    """Return the CPUs' worth of time that the process may use, or infinity. It is read once."""
    quotas = [math.inf]
    for group in _groups("cpu"):
        for files in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):
            match _read_limits(group, files):
                case [quota, period]:
                    quotas.append(quota / period)
    return min(quotas)


@functools.cache
def memory_limit() -> float:
    """Return the bytes that the process may hold, or infinity. It is read once."""
    files = "memory.max", "memory.limit_in_bytes"
    limits = [limit for group in _groups("memory") for file in files for limit in _read_limits(group, [file])]
    return min(limits, default=math.inf)


def _groups(controller: str) -> Iterator[Path]:
    """Yield the folder of the process's group and of each one above it, since all their limits apply.

    A container may be told a path that exists only on its host. Its own group is then the top one.
    """
    lines = []
    with contextlib.suppress(OSError):
        lines = _MEMBERSHIPS.read_text(errors="surrogateescape").splitlines()
    for line in lines:
        _, controllers, path = line.split(":", 2)
        # Version 2 names no controller, and has a single hierarchy. Version 1 mounts one for each.
        if not controllers or controller in controllers.split(","):
            top, group = _MOUNT / controller if controllers else _MOUNT, PurePosixPath(path.lstrip("/"))
            yield from (top / folder for folder in (group, *group.parents))


def _read_limits(group: Path, files: list[str]) -> list[int]:
    """Return the numbers in these files; none if a file is missing or says "max" or -1, for no limit."""
    try:
        numbers = [int(word) for file in files for word in (group / file).read_text().split()]
    except (OSError, ValueError):
        return []
    return numbers if all(number > 0 for number in numbers) else []
