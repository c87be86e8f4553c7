"""Brings the content of files of format version 1 up to date.

A migration rearranges plain data. The result is then checked as a new file's content is.
"""

import math
from typing import Any

import numpy as np
import scipy.sparse

from docclust._base.matrix import to_matrix
from docclust._base.memory import require_memory
from docclust._base.types import Array
from docclust.persistence.fields import Field, to_plain

Node = dict[str, Any]


def from_version_1(content: Any, arrays: dict[str, Array]) -> Node:
    try:
        return _model(_with_arrays(_with_class(content), "", arrays))
    except KeyError as error:
        raise ValueError(f"the field {error} is missing") from None
    except (AttributeError, IndexError):
        raise ValueError("a field has the wrong type") from None


def _with_class(wrapper: Node) -> Node:
    """Version 1 wrote ``{class name: fields}``."""
    [(name, fields)] = wrapper.items()
    return {"class": name, **fields}


def _with_arrays(node: Any, path: str, arrays: dict[str, Array]) -> Any:
    """Version 1 had no references: an array was named by the path of its field, without class names."""
    name = path[1:]
    if name in arrays:
        return arrays[name]
    if f"{name}/values" in arrays:
        parts = {"data": "values", "indices": "terms", "indptr": "offsets"}
        return {new: arrays[f"{name}/{old}"] for new, old in parts.items()} | {"n_columns": node["columns"]}
    if f"{name}/utf8" in arrays:
        strings = {"utf8": arrays[f"{name}/utf8"], "offsets": arrays[f"{name}/offsets"]}
        return {"tokens": strings, "offsets": arrays[f"{name}/documents"]} if node == "tokens" else strings
    if isinstance(node, list):
        return [_with_arrays(item, f"{path}/{index}", arrays) for index, item in enumerate(node)]
    if not isinstance(node, dict):
        return node
    if path.endswith(("/namer", "/encoder/counter")):
        node = _with_class(node)
    fields: Node = {}
    for key, value in node.items():
        if key == "parameters":
            fields[key] = {name: _parameter(item, f"{path}/{name}", arrays) for name, item in value.items()}
        elif key == "classes":
            fields[key] = _parameter(value, f"{path}/{key}", arrays)
        else:
            fields[key] = _with_arrays(value, f"{path}/{key}", arrays)
    return fields


def _parameter(node: Any, path: str, arrays: dict[str, Array]) -> Any:
    if not isinstance(node, list):
        return node
    tag, content = node
    if isinstance(content, list):
        return [tag, [_parameter(item, f"{path}/{index}", arrays) for index, item in enumerate(content)]]
    return [tag, _with_arrays(content, path, arrays)]


def _model(node: Node) -> Node:
    name = node["class"]
    if name == "Clustering":
        return _clustering(node)
    if name == "Tree":
        return _tree(node)
    if name in ("TermCounter", "Vectorizer"):
        return _counter(node)
    if name == "Ranker":
        node["fit"]["counter"] = _counter(node["fit"]["counter"])
    if name == "SphericalKMeans":
        node["fit"]["inverse_temperature"] = node["fit"].pop("sharpness")
        node["fit"]["norms"] = node["fit"].pop("lengths")
    if name in ("BisectingKMeans", "AgglomerativeClustering"):
        node["fit"]["tree"] = _tree(node["fit"]["tree"])
    return node


def _counter(node: Node) -> Node:
    fit = node["fit"]
    fit["vocabulary"]["script_rules"] = False
    fit["pending_terms"] = fit.pop("waiting")
    fit["pending_frequencies"] = fit.pop("waiting_frequencies")
    return node


def _featurizer(encoder: Node) -> Node:
    """A counter's terms are now saved with it alone."""
    if encoder["cleaner"] is not None:
        encoder["cleaner"] = _cleaner(encoder["cleaner"])
    if encoder["counter"] is None:
        return encoder
    return {**encoder, "counter": _counter(encoder["counter"]), "terms": None}


def _cleaner(node: Node) -> Node:
    """Version 1 removed markup, lines and phrases, and nothing else."""
    removed = {**node["removed"], "residue": 0, "non_answers": 0, "blanks": 0}
    boilerplate = {"keys": np.zeros(0, np.uint64), "reach": 0}
    return {**node, "residue": [], "boilerplate": boilerplate, "non_answers": None, "removed": removed}


def _tree(node: Node) -> Node:
    namer = node["namer"]
    if namer is None:
        return node
    if namer["class"] == "terms":
        return {**node, "namer": {**namer, "class": "TermNamer"}}
    namer["class"] = {"documents": "CorpusNamer"}[namer["class"]]
    namer["clusters"] = _clusters(namer["clusters"])
    namer["labels"] = namer.pop("places")
    namer["featurizer"] = _featurizer(namer["corpus"].pop("encoder"))
    n = len(namer["labels"])
    namer["corpus"] |= {
        "vectors": None,
        "indices": np.arange(n),
        "n_seen": n,
        "n_unknown": np.zeros(n, np.int32),
    }
    return node


def _clustering(node: Node) -> Node:
    model, state = node["model"], node["state"]
    space, rule = model["space"], model["rule"]
    centers = rule if model["centers"] == "rule" else model["centers"]
    word_share = _word_share(space)
    if rule["n_entries"]:
        classifier = {"class": "MixtureClassifier", "word_sums": rule["sums"], "vector_sums": None}
        classifier |= {"nnz": rule["n_entries"], "word_scale": 1.0, "vector_scale": 0.0, "prior_weight": 1.0}
    else:
        classifier = {"class": "Centers", **_centers(rule["sums"], space, word_share)}
    return {
        "class": "Clustering",
        "clusters": _clusters(node["clusters"]),
        "next_id": model["next_id"],
        "featurizer": _featurizer(model["encoder"]),
        "model": {
            "weighting": {
                "columns": space["shared"],
                "weighter": space["weighter"],
                "mean": space["mean"],
                "given_idf_power": 0.0,
                "word_share": word_share,
            },
            "classifier": classifier,
            "outliers": {"half_sum": 0.5, "thresholds": np.zeros(len(node["clusters"]))},
            "centers": _centers(centers["sums"], space, word_share),
            "sizes": model["sizes"],
            "inverse_temperature": model["sharpness"],
            "unions": None,
        },
        "documents": None if state is None else _documents(state, model),
    }


def _clusters(clusters: list[Node]) -> list[Node]:
    """Version 1 did not record which names were a user's, so all are kept as if they were."""
    return [{**cluster, "is_name_given": True} for cluster in clusters]


def _word_share(space: Node) -> float:
    if space["mean"] is None:
        return 1.0
    weight = space["word_weight"] if space["weighter"]["fit"]["n_features_in"] else 0.0
    return weight**2 / (1 + weight**2)


def _centers(sums: Node, space: Node, word_share: float) -> Node:
    """Version 1 kept embeddings and words side by side in a row, each times the root of its share."""
    if space["mean"] is None:
        return {"word_sums": sums, "vector_sums": None, "word_share": word_share}
    matrix, width = to_matrix(Field(sums, "model/centers").rows()), len(space["mean"])
    require_memory(4 * matrix.shape[0] * width, "Loading the centres", "The file may be damaged.")
    vectors = matrix[:, :width].toarray() / np.float32(math.sqrt(max(1 - word_share, 1e-12)))
    if word_share:
        words = matrix[:, width:] / np.float32(math.sqrt(word_share))
    else:
        n_terms = Field(space["weighter"]["fit"]["n_features_in"], "model/weighting").size()
        words = scipy.sparse.csr_array((matrix.shape[0], n_terms), dtype=np.float32)
    return {"word_sums": to_plain(words), "vector_sums": vectors, "word_share": word_share}


def _documents(state: Node, model: Node) -> Node:
    collection = state["collection"]
    corpus = collection.pop("corpus")
    if (corpus.pop("encoder"), state["space"], state["next_id"]) != ("encoder", "space", model["next_id"]):
        raise ValueError("its documents do not belong to its model")
    return {
        "corpus": corpus | collection | {"n_unknown": np.zeros(len(state["places"]), np.int32)},
        "labels": state["places"],
        "similarities": state["similarities"],
        "seed": state["settings"]["seed"],
        "options": {
            **{"resolution": 1.0, "outliers": False, "min_size": 1, "max_size": None},
            "word_weight": state["settings"]["word_weight"],
        },
        "choice": state["choice"],
    }
