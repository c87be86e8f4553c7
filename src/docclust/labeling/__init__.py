"""Names, terms, phrases and central documents for any clustering."""

from docclust.labeling.cluster import Cluster

__all__ = ["Cluster"]
