"""Example text that needs no download."""

from docclust.datasets.api_docs import Docstrings, docstrings
from docclust.datasets.support_tickets import tickets

__all__ = ["Docstrings", "docstrings", "tickets"]
