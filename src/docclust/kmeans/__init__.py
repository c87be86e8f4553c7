"""Flat clustering, and the hierarchy that is built from it."""

from docclust.kmeans.bisecting import BisectingKMeans
from docclust.kmeans.euclidean import KMeans
from docclust.kmeans.seeding import buckshot, fractionation
from docclust.kmeans.spherical import SphericalKMeans
from docclust.kmeans.split_join import join, split

__all__ = [
    "BisectingKMeans",
    "KMeans",
    "SphericalKMeans",
    "buckshot",
    "fractionation",
    "join",
    "split",
]
