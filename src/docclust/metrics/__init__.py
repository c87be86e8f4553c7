"""Scores of a clustering or a topic model."""

from docclust.metrics.agreement import accuracy, ari, entropy, nmi, purity
from docclust.metrics.separation import silhouette

__all__ = ["accuracy", "ari", "entropy", "nmi", "purity", "silhouette"]
