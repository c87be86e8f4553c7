"""Group, name and browse text documents."""

from docclust import distributed, metrics
from docclust.clustering import Clustering, cluster
from docclust.hierarchy import AgglomerativeClustering, Tree, linkage
from docclust.kmeans import (
    BisectingKMeans,
    ChosenK,
    KMeans,
    SphericalKMeans,
    buckshot,
    choose_k,
    fractionation,
    join,
    split,
)
from docclust.labeling import Cluster, describe
from docclust.loading import load
from docclust.search import Ranker, cluster_results
from docclust.similarity import assign, cosine_similarity, nearest_neighbors
from docclust.text import TermCounter, TermWeighter, Vectorizer
from docclust.topics import CTM, LDA, LSA, PLSI, NaiveBayes, Unigram, UnigramMixture

__version__ = "0.1.0"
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
    "fractionation",
    "join",
    "linkage",
    "load",
    "metrics",
    "nearest_neighbors",
    "split",
]
