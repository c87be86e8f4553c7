"""Messages for the person at the terminal."""

import sys
from collections.abc import Iterable
from contextlib import suppress

from docclust.views.table import printable

_MOST_NAMES = 12


def say(message: str) -> None:
    """Put one harmless line on standard error. The work goes on if nobody reads it."""
    if sys.stderr is not None:
        with suppress(OSError):
            print(printable(message), file=sys.stderr)


def listed(names: Iterable[str]) -> str:
    """The first few names, in quotes."""
    quoted = [f'"{name:.60}"' for name in names]
    more = len(quoted) - _MOST_NAMES
    return ", ".join(quoted[:_MOST_NAMES]) + f" and {more:,} more" * (more > 0)
