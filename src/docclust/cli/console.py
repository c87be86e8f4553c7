"""The standard streams, any of which may be closed."""

import sys
from contextlib import suppress
from typing import TextIO

from docclust.views.table import printable


def say(message: str) -> None:
    """Put one line, free of control characters, on standard error. The work goes on if nobody reads it."""
    if sys.stderr is not None:
        with suppress(OSError):
            print(printable(message), file=sys.stderr)


def standard_output() -> TextIO:
    if sys.stdout is None:
        raise OSError("standard output is closed.")
    return sys.stdout
