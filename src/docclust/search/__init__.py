"""Ranking a collection, and grouping a page of results."""

from docclust.search.ranker import Ranker

__all__ = ["Ranker"]
