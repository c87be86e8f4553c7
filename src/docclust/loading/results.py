"""Schemas of a `Clustering` and its parts."""

from dataclasses import replace
from itertools import pairwise

import numpy as np

from docclust._base.format.arrays import Matrix, Numbers, counts, labels
from docclust._base.format.kinds import (
    AMOUNT,
    COUNT,
    FLAG,
    LARGEST,
    REAL,
    TEXT,
    ListOf,
    Maybe,
    Reader,
    Scalar,
    Shared,
    require,
)
from docclust._base.format.records import Later, Record, Values
from docclust._base.labels import group_members
from docclust._base.types import Labels
from docclust.clustering.collection import Collection
from docclust.clustering.model import Model
from docclust.clustering.result import Clustering
from docclust.clustering.rule import Rule
from docclust.clustering.space import Space
from docclust.clustering.state import Settings, State
from docclust.clustering.topic_tree import NodeNamer
from docclust.kmeans.choosing import ChosenK
from docclust.labeling.cluster import Cluster
from docclust.loading.text import CORPUS, ENCODER, weighter

_ID = Scalar(int, 0, 2**31 - 1)
_WORD_WEIGHT = Scalar(float, 0, 1000)
_PLACES = labels("n_documents", "k")


def _without_members(values: Values, source: Reader) -> None:
    values["indices"] = np.zeros(0, np.int64)


def _on_any_threads(values: Values, source: Reader) -> None:
    values["n_threads"] = None


_CLUSTER = Record(
    Cluster,
    {
        "id": _ID,
        "size": COUNT,
        "central": ListOf(COUNT),
        **dict.fromkeys(("name", "title"), TEXT),
        **dict.fromkeys(("cohesion", "coverage"), REAL),
        **dict.fromkeys(("terms", "frequent_terms", "topical_terms", "phrases"), ListOf(TEXT)),
    },
    ("indices",),
    _without_members,
)


def _finish_space(values: Values, source: Reader) -> None:
    if values["shared"] is None:
        source.agree("n_shared", source.sizes["n_terms"])
    width = 0 if values["mean"] is None else len(values["mean"])
    require(values["mean"] is None or (width and not values["by_usage"]), "has vectors that it cannot use")
    source.agree("n_columns", width + (source.sizes["n_shared"] if values["word_weight"] or not width else 0))


_SPACE = Shared(
    "space",
    Record(
        Space,
        {
            "shared": Maybe(Numbers("int64", ("n_shared",), 0, "n_terms", ascending=True)),
            "weighter": weighter("n_shared"),
            "mean": Maybe(Numbers("float32", ("width",), -1, 1)),
            "word_weight": _WORD_WEIGHT,
            "by_usage": FLAG,
        },
        finish=_finish_space,
    ),
)


def _finish_rule(values: Values, source: Reader) -> None:
    sums = values["sums"]
    usable = not values["n_entries"] or (len(sums.data) and sums.data.min() > 0)
    require(usable, "must have positive sums of usage")


_SUMS = Matrix("k", "n_columns")
_RULE = Shared("rule", Record(Rule, {"sums": _SUMS, "n_entries": COUNT}, ("_derived",), _finish_rule))
# Where they are not the rule itself, `predict` does not read the centres.
_CENTERS = Shared("rule", Record(Rule, {"sums": Later(_SUMS), "n_entries": Scalar(int, 0, 0)}, ("_derived",)))
_MODEL = Record(
    Model,
    {
        "featurizer": ENCODER,
        "space": _SPACE,
        "rule": _RULE,
        "centers": _CENTERS,
        "sizes": counts("k"),
        "inverse_temperature": AMOUNT,
        "next_id": _ID,
    },
    saved_as={"featurizer": "encoder", "inverse_temperature": "sharpness"},
)
_COLLECTION = Record(
    Collection,
    {
        "n_seen": COUNT,
        "indices": Numbers("int64", ("n_documents",), 0, LARGEST, ascending=True),
        "corpus": CORPUS,
        "vectors": Maybe(Later(Numbers("float32", ("n_documents", "width"), -2, 2))),
    },
)
_CHOICE = Record(
    ChosenK,
    {
        "n_clusters": COUNT,
        "candidates": counts("n_candidates"),
        "scores": Numbers("float64", ("n_candidates",)),
        "chance": REAL,
        "has_structure": FLAG,
        "at_edge": FLAG,
    },
)
_STATE = Record(
    State,
    {
        "collection": _COLLECTION,
        "space": _SPACE,
        "places": _PLACES,
        "similarities": Numbers("float32", ("n_documents",)),
        "next_id": _ID,
        "settings": Record(
            Settings, {"seed": COUNT, "word_weight": _WORD_WEIGHT}, ("n_threads",), _on_any_threads
        ),
        "rule": Maybe(_RULE),
        "choice": Maybe(_CHOICE),
    },
)


def _check_sizes(clusters: list[Cluster], places: Labels) -> None:
    sizes = np.bincount(places + 1, minlength=len(clusters) + 1)[1:]
    require(sizes.all() and sizes.tolist() == [c.size for c in clusters], "has clusters of the wrong size")


def _finish_clustering(values: Values, source: Reader) -> None:
    clusters, model, state = values["clusters"], values["_model"], values["_kept_state"]
    ids = [cluster.id for cluster in clusters]
    require(all(a < b for a, b in pairwise([*ids, model.next_id])), "has cluster ids out of order")
    if state is None:
        return
    own = state.collection
    require(len(own.indices) and own.indices[-1] < own.n_seen, "has positions outside its collection")
    central = np.array([position for cluster in clusters for position in cluster.central], np.int64)
    found = own.indices.take(own.indices.searchsorted(central), mode="clip")
    require(np.array_equal(found, central), "has a central document outside its collection")
    require(
        state.space is model.space
        and own.corpus.featurizer is model.featurizer
        and state.next_id == model.next_id
        and (own.vectors is None) == (model.space.mean is None),
        "has documents that do not belong to its model",
    )
    _check_sizes(clusters, state.places)
    members, bounds = group_members(state.places, len(clusters))
    positions = own.indices[members]
    positions.flags.writeable = False
    values["clusters"] = [
        replace(cluster, indices=positions[start:stop])
        for cluster, (start, stop) in zip(clusters, pairwise(bounds.tolist()), strict=True)
    ]


CLUSTERING = Record(
    Clustering,
    {"clusters": ListOf(_CLUSTER, "k"), "_model": _MODEL, "_kept_state": Maybe(_STATE)},
    ("_ids", "_n_threads", "choice", "removed", "labels", "tree"),
    _finish_clustering,
    {"_kept_state": "state"},
)


def _finish_namer(values: Values, source: Reader) -> None:
    _check_sizes(values["clusters"], values["places"])
    _on_any_threads(values, source)


NODE_NAMER = Record(
    NodeNamer,
    {"clusters": ListOf(_CLUSTER, "k"), "places": _PLACES, "corpus": CORPUS},
    ("n_threads",),
    _finish_namer,
)
