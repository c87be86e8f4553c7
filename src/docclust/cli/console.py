"""Messages for the person at the terminal."""

import sys
from contextlib import suppress

from docclust.views.table import printable


def say(message: str) -> None:
    """Put one harmless line on standard error. The work goes on if nobody reads it."""
    if sys.stderr is not None:
        with suppress(OSError):
            print(printable(message), file=sys.stderr)
