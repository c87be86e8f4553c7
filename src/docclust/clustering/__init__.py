"""The whole job, and Scatter/Gather."""

from docclust.clustering.choosing import ChosenK, choose_k
from docclust.clustering.estimator import DocumentClusterer
from docclust.clustering.job import cluster
from docclust.clustering.result import Clustering

__all__ = ["ChosenK", "Clustering", "DocumentClusterer", "choose_k", "cluster"]
