"""Ranking a collection, and grouping a page of results."""

from docclust.search.ranker import Ranker
from docclust.search.results import ResultGroup, cluster_results

__all__ = ["Ranker", "ResultGroup", "cluster_results"]
