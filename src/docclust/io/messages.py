"""Wording that the readers and writers share."""

from collections.abc import Iterable

_MOST_NAMES = 12


def listed(names: Iterable[str]) -> str:
    """The first few names, in quotes."""
    quoted = [f'"{name:.60}"' for name in names]
    more = len(quoted) - _MOST_NAMES
    return ", ".join(quoted[:_MOST_NAMES]) + f" and {more:,} more" * (more > 0)
