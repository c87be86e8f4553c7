"""Runs a command, and turns what goes wrong into one line and an exit status."""

import io
import os
import sys
import warnings
from collections.abc import Sequence

from docclust.cli.arguments import make_parser
from docclust.cli.console import say

# What a shell reports for a program that the signal ended.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    args = make_parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: say(f"docclust: warning: {_worded(message)}")
            args.run(args)
        sys.stdout.flush()
    except BrokenPipeError:
        # Python flushes again on its way out, and would complain.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (OSError, ValueError, ImportError, MemoryError) as error:
        say(f"docclust: error: {_worded(error)}")
        return 1
    return 0


def _worded(problem: object) -> str:
    if isinstance(problem, OSError) and problem.filename:
        return f"{problem.filename}: {problem.strerror}."
    message = str(problem).replace("n_clusters=", "-k ").replace("documents=False", "--no-documents")
    return message or type(problem).__name__
