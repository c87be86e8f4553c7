"""Scores of a clustering or a topic model."""

from docclust.metrics.agreement import accuracy, ari, entropy, nmi, purity
from docclust.metrics.separation import silhouette
from docclust.metrics.topic_quality import coherence, perplexity

__all__ = ["accuracy", "ari", "coherence", "entropy", "nmi", "perplexity", "purity", "silhouette"]
