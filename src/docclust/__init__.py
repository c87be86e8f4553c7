"""Group, name and browse text documents."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from docclust import distributed, metrics
    from docclust.clustering import ChosenK, Clustering, DocumentClusterer, choose_k, cluster
    from docclust.hierarchy import AgglomerativeClustering, Tree, linkage
    from docclust.kmeans import (
        BisectingKMeans,
        KMeans,
        SphericalKMeans,
        buckshot,
        fractionation,
        join,
        split,
    )
    from docclust.labeling import Cluster, describe
    from docclust.loading import load
    from docclust.search import Ranker, cluster_results
    from docclust.similarity import assign, cosine_similarity, find_duplicates, nearest_neighbors
    from docclust.text import Encoder, TermCounter, TermWeighter, Vectorizer
    from docclust.topics import CTM, LDA, LSA, PLSI, NaiveBayes, Unigram, UnigramMixture

__version__ = "0.3.0"
__all__ = [
    "CTM",
    "LDA",
    "LSA",
    "PLSI",
    "AgglomerativeClustering",
    "BisectingKMeans",
    "ChosenK",
    "Cluster",
    "Clustering",
    "DocumentClusterer",
    "Encoder",
    "KMeans",
    "NaiveBayes",
    "Ranker",
    "SphericalKMeans",
    "TermCounter",
    "TermWeighter",
    "Tree",
    "Unigram",
    "UnigramMixture",
    "Vectorizer",
    "assign",
    "buckshot",
    "choose_k",
    "cluster",
    "cluster_results",
    "cosine_similarity",
    "describe",
    "distributed",
    "find_duplicates",
    "fractionation",
    "join",
    "linkage",
    "load",
    "metrics",
    "nearest_neighbors",
    "split",
]

_LAYERS = (
    "text",
    "similarity",
    "hierarchy",
    "kmeans",
    "labeling",
    "clustering",
    "topics",
    "search",
    "loading",
)


def __getattr__(name: str) -> Any:
    """Import layers on first use, the lowest first, so that a program loads none above those it calls."""
    if name in ("datasets", "distributed", "metrics"):
        return import_module(f"docclust.{name}")
    for layer in _LAYERS if name in __all__ else ():
        if name in (module := import_module(f"docclust.{layer}")).__all__:
            return globals().setdefault(name, getattr(module, name))
    raise AttributeError(f"module 'docclust' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
