"""The `docclust` command."""

from docclust.cli.program import main

__all__ = ["main"]
