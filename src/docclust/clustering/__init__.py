"""The whole job, and Scatter/Gather."""

from docclust.clustering.job import cluster
from docclust.clustering.result import Clustering

__all__ = ["Clustering", "cluster"]
