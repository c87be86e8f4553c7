"""Names, terms, phrases and central documents for any clustering."""

from docclust.labeling.cluster import Cluster, ClusterInContext
from docclust.labeling.description import describe

__all__ = ["Cluster", "ClusterInContext", "describe"]
