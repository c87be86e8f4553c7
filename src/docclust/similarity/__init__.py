"""Cosines between documents, their nearest neighbours and near-copies, and their nearest centres."""

from docclust.similarity.assignment import assign
from docclust.similarity.cosine import cosine_similarity
from docclust.similarity.duplicates import find_duplicates
from docclust.similarity.neighbors import nearest_neighbors

__all__ = ["assign", "cosine_similarity", "find_duplicates", "nearest_neighbors"]
