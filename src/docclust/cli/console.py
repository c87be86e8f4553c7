"""The standard streams, any of which may be closed."""

import os
import sys
from contextlib import suppress
from importlib.util import find_spec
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


def shows_progress() -> bool:
    return sys.stderr is not None and sys.stderr.isatty() and find_spec("tqdm") is not None


def title_of(source: str) -> str:
    """The title of a page. It may be passed on, so it is not told which folders hold its input."""
    return "Clusters" if source == "-" else os.path.basename(os.path.abspath(source))
