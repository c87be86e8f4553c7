"""Scatter/Gather on a local page."""

from docclust.cli.browse.server import serve

__all__ = ["serve"]
