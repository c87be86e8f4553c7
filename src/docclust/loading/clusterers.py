"""Schemas of k-means, hierarchies and trees."""

import numpy as np

from docclust._base.format.arrays import Matrix, Numbers, Packed, counts, labels
from docclust._base.format.kinds import AMOUNT, COUNT, REAL, Kind, Maybe, Reader, require, size_of
from docclust._base.format.records import Fitted, OneOf, Record, Values
from docclust.clustering.topic_tree import NodeNamer
from docclust.hierarchy.estimator import AgglomerativeClustering
from docclust.hierarchy.naming import TermNamer
from docclust.hierarchy.tree import Tree
from docclust.kmeans.bisecting import BisectingKMeans
from docclust.kmeans.euclidean import KMeans
from docclust.kmeans.spherical import SphericalKMeans
from docclust.loading.results import NODE_NAMER

_TERM_NAMER = Record(
    TermNamer,
    {"weights": Matrix("n_documents", "n_named", public=True), "terms": Packed("n_named", listed=True)},
)


def _finish_tree(values: Values, source: Reader) -> None:
    """The constructor checks that the merges form a tree."""
    if isinstance(namer := values["namer"], NodeNamer):
        require(np.array_equal(values["unassigned"], namer.places < 0), "has names for other documents")


TREE = Record(
    Tree,
    {
        "unassigned": Numbers("bool", ("n_documents",)),
        "linkage_matrix": Numbers("float64", (None, 4)),
        "namer": Maybe(OneOf({"terms": _TERM_NAMER, "documents": NODE_NAMER})),
    },
    ("n_leaves", "root", "_children", "_sizes", "_firsts", "_order", "_n_assigned", "_forks"),
    _finish_tree,
)

_FLAT: dict[str, Kind] = {
    "n_features_in_": size_of("n_terms", 1),
    "_centers": Matrix("n_centers", "n_terms"),
    "labels_": labels("n_documents", "n_centers"),
    "objective_": REAL,
}
_SPHERICAL: dict[str, Kind] = {
    **_FLAT,
    "_sizes": counts("n_centers"),
    "_lengths": Numbers("float64", ("n_centers",)),
    "_sharpness": AMOUNT,
    "n_iter_": COUNT,
}


def _finish_flat(values: Values, source: Reader) -> None:
    require(values["_centers"].n_rows, "has no centre")


def _finish_euclidean(values: Values, source: Reader) -> None:
    _finish_flat(values, source)
    require(len(values["_origin"]) in (1, values["n_features_in_"]), "has an origin of the wrong size")


SPHERICAL_KMEANS = Fitted(SphericalKMeans, _SPHERICAL, finish=_finish_flat)
BISECTING_KMEANS = Fitted(BisectingKMeans, {**_FLAT, "tree_": TREE}, finish=_finish_flat)
KMEANS = Fitted(
    KMeans,
    {**_FLAT, "n_iter_": COUNT, "inertia_": AMOUNT, "_origin": Numbers("float32", (None,))},
    finish=_finish_euclidean,
)
AGGLOMERATIVE = Fitted(
    AgglomerativeClustering,
    {
        "n_features_in_": size_of("n_terms", 1),
        "n_clusters_": size_of("n_centers", 1),
        "cluster_centers_": Matrix("n_centers", "n_terms", public=True),
        "labels_": labels("n_documents", "n_centers"),
        "tree_": TREE,
    },
)
