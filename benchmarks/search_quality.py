"""Quality of search: grouping on AMBIENT, and ranking on Cranfield and MED, for docclust and its peers.

Each public function takes the corpus folder, whose retrieval/ holds the sets as compressed JSON lines.
"""

import json
import lzma
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import docclust

DEPTH = 1000
MAX_GROUPS = 10
Record = dict[str, Any]


def ambient_ari(folder: Path, queries: slice = slice(None)) -> dict[str, float]:
    """The mean ARI of each method. docclust's settings were chosen on the queries `slice(0, None, 2)`."""
    pages = _records(folder, "ambient")[queries]
    methods = {"docclust": _docclust_groups, "TF-IDF + KMeans": _kmeans_groups}
    return {
        name: float(np.mean([_ari(page, group(page)) for page in pages])) for name, group in methods.items()
    }


def mean_average_precision(folder: Path) -> dict[str, dict[str, float]]:
    """MAP over the first 1,000 hits, by collection and then by method. Every method stems with Snowball."""
    methods = {
        f"docclust {method}": partial(_docclust_ranking, method)
        for method in ("clusters", "topics", "collection", "bm25")
    } | {"bm25s": _bm25s_ranking}
    collections: dict[str, tuple[str, Callable[[Record], str]]] = {
        "Cranfield": ("cranfield", _full_text),
        "MED": ("med", _full_text),
        "Cranfield titles": ("cranfield", lambda record: record["title"]),
    }
    table = {}
    for label, (name, text_of) in collections.items():
        documents, queries = _records(folder, f"{name}.docs"), _records(folder, f"{name}.queries")
        position = {document["id"]: at for at, document in enumerate(documents)}
        relevant = [[position[one] for one in query["relevant"]] for query in queries]
        texts, asked = list(map(text_of, documents)), [query["text"] for query in queries]
        table[label] = {
            method: float(np.mean(list(map(_average_precision, rank(texts, asked), relevant))))
            for method, rank in methods.items()
        }
    return table


def _records(folder: Path, name: str) -> list[Record]:
    with lzma.open(
        Path(folder) / "retrieval" / f"{name}.jsonl.xz", "rt", encoding="utf-8", newline="\n"
    ) as lines:
        return [json.loads(line) for line in lines]


def _full_text(record: Record) -> str:
    return f"{record['title']}\n{record['text']}"


def _docclust_groups(page: Record) -> np.ndarray:
    """A result counts in the first named group that holds it; one in none is a group of its own."""
    titles, texts = ([result[field] for result in page["results"]] for field in ("title", "text"))
    groups = docclust.cluster_results(texts, query=page["query"], titles=titles, max_groups=MAX_GROUPS)
    labels = MAX_GROUPS + np.arange(len(texts))
    for label, group in reversed(list(enumerate(groups))):
        if not group.is_other:
            labels[group.indices] = label
    return labels


def _kmeans_groups(page: Record) -> np.ndarray:
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer

    weights = TfidfVectorizer(stop_words="english").fit_transform(map(_full_text, page["results"]))
    return KMeans(MAX_GROUPS, random_state=0).fit_predict(weights)


def _ari(page: Record, labels: np.ndarray) -> float:
    judged = {at: result["subtopics"][0] for at, result in enumerate(page["results"]) if result["subtopics"]}
    return docclust.metrics.ari(list(judged.values()), labels[list(judged)])


def _docclust_ranking(method: str, texts: list[str], queries: list[str]) -> np.ndarray:
    return docclust.Ranker(method, stemmer="english").fit(texts).search(queries, DEPTH)[0]


def _bm25s_ranking(texts: list[str], queries: list[str]) -> np.ndarray:
    import bm25s
    import Stemmer

    tokenize = partial(
        bm25s.tokenize, stopwords="en", stemmer=Stemmer.Stemmer("english"), show_progress=False
    )
    model = bm25s.BM25()
    model.index(tokenize(texts), show_progress=False)
    return model.retrieve(tokenize(queries), k=DEPTH, show_progress=False).documents


def _average_precision(ranking: np.ndarray, relevant: list[int]) -> float:
    ranks = 1 + np.flatnonzero(np.isin(ranking, relevant))
    return float((np.arange(1, len(ranks) + 1) / ranks).sum() / len(relevant))
