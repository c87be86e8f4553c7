"""Trees of documents."""

from docclust.hierarchy.agglomerate import linkage
from docclust.hierarchy.estimator import AgglomerativeClustering
from docclust.hierarchy.tree import Tree

__all__ = ["AgglomerativeClustering", "Tree", "linkage"]
