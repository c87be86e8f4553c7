"""Runs a command, and turns what goes wrong into one line and an exit status."""

import gc
import io
import os
import signal
import sys
import warnings
from collections.abc import Sequence

from docclust.cli.arguments import make_parser
from docclust.cli.console import say

# What a shell reports for a program that the signal ended.
_INTERRUPTED, _PIPE_CLOSED = 130, 141
_ALLOCATIONS_PER_COLLECTION = 200_000


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line, and return its exit status. Without `argv`, the process is the command's own."""
    if argv is None:
        _take_over_process()
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    args = make_parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("default", UserWarning)
            warnings.showwarning = lambda message, *_, **__: say(f"docclust: warning: {message}")
            args.run(args)
        if sys.stdout is not None:
            sys.stdout.flush()
    except BrokenPipeError:
        return _PIPE_CLOSED
    except KeyboardInterrupt:
        return _INTERRUPTED
    except (OSError, ValueError, ImportError, MemoryError) as error:
        say(f"docclust: error: {_describe(error)}")
        return 1
    finally:
        _discard_unwritable_output()
        if argv is None:
            gc.freeze()  # spares the collection at exit
    return 0


def _take_over_process() -> None:
    # Unlike the default action, an exception removes the draft of a file that is being written.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    # Imports make many objects and next to no garbage, so collecting often only delays the start.
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)


def _describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return str(error) or type(error).__name__


def _discard_unwritable_output() -> None:
    """Python flushes the streams again at exit, and would report a full disk or a closed pipe once more."""
    for stream in filter(None, [sys.stdout, sys.stderr]):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
