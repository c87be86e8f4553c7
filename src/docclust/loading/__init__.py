"""The schema of every class that can be saved, and `load`."""

from docclust.loading.table import load

__all__ = ["load"]
