"""Reads a folder of corpora, or makes up stand-ins when there is none. docs/benchmarks.md has the formats."""

import functools
import json
import lzma
from pathlib import Path

import numpy as np
import scipy.sparse

import docclust
from tests.data import planted_texts

# These sets are clustered at the true k, and scored by NMI.
QUALITY_SUITE = (
    *("20ng", "bbc", "r8", "r52", "webkb", "ohsumed", "agnews_test"),  # articles
    *("stackoverflow", "searchsnippets", "biomedical", "tweet", "googlenews_t"),  # short texts
    *("de_10kgnad_test", "zh_thucnews", "ru_sib200"),  # other languages
    *("re0", "tr11", "tr23", "tr41", "tr45"),  # count matrices
)
# These sets are clustered without being told k, and scored by AMI and theme F1.
FIELD_SUITE = (
    *("banking77", "clinc", "hwu64", "curekart", "dstc11_insurance", "logs_bgl"),  # requests and logs
    *("tweet", "googlenews_t", "r52"),  # uneven by nature
    *("20ng-tail", "stackoverflow-tail", "zh_thucnews-tail"),  # thinned by `long_tail`
    *("20ng", "bbc", "agnews_test"),  # a few broad themes
)
# The label of a document that belongs to no class.
STRAY = "(stray)"
# The largest class of a "-tail" set has this many times the documents of the smallest.
TAIL_RATIO = 50
# BERTopic's encoder for text that is not in English.
MULTILINGUAL_MODEL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


class Corpora:
    """`vector_folder` keeps embeddings between runs. `limit` cuts every input to that many documents."""

    def __init__(self, folder, vector_folder=None, limit=None):
        self.folder = folder and Path(folder)
        self.vector_folder = folder and vector_folder and Path(vector_folder)
        self.limit = limit
        self.labelled = functools.cache(self._labelled)

    def _labelled(self, name):
        """Return (texts or a count matrix, an array of each one's label), in a fixed shuffled order."""
        if self.folder is None:
            texts, classes = planted_texts(n_documents=3000, n_themes=10, n_terms=5000, length=60, noise=0.8)
            return texts, np.asarray(classes).astype(str)
        if name.endswith("-tail"):
            texts, labels = self.labelled(name.removesuffix("-tail"))
            kept = long_tail(labels)
            return [texts[doc] for doc in kept], labels[kept]
        matrix = self.folder / "matrices" / f"{name}.npz"
        if matrix.exists():
            documents = scipy.sparse.csr_array(scipy.sparse.load_npz(matrix))
            labels = matrix.with_suffix(".labels.txt").read_text().split()
        else:
            records = self.records(name)
            documents = np.array([full_text(record) for record in records], object)
            labels = [str(record["label"]) for record in records]
        order = np.random.default_rng(0).permutation(len(labels))
        return documents[order] if matrix.exists() else documents[order].tolist(), np.array(labels)[order]

    def load(self, name):
        """Return (texts or a count matrix, the true class of each as a number). A stray has -1."""
        documents, labels = (column[: self.limit] for column in self.labelled(name))
        has_class = labels != STRAY
        classes = np.full(len(labels), -1)
        classes[has_class] = np.unique(labels[has_class], return_inverse=True)[1]
        return documents, classes

    def records(self, name):
        with lzma.open(self.folder / f"{name}.jsonl.xz", "rt", encoding="utf-8", newline="\n") as lines:
            return [json.loads(line) for line in lines]

    def texts(self, name):
        return self.labelled(name)[0][: self.limit]

    def vectors(self, name):
        """Return the MiniLM embeddings of a corpus."""
        path = self.vector_folder and self.vector_folder / f"{name}.npy"
        if path and path.exists():
            return np.load(path)[: self.limit]
        if language_of(name) == "en":
            vectors = docclust.Encoder()(self.texts(name))
        else:
            from sentence_transformers import SentenceTransformer

            vectors = SentenceTransformer(MULTILINGUAL_MODEL).encode(
                self.texts(name), normalize_embeddings=True
            )
        if path and self.limit is None:
            path.parent.mkdir(parents=True, exist_ok=True)
            np.save(path, vectors)
        return vectors

    def size(self, n_documents):
        """Return a number of documents, or the limit if that is lower."""
        return min(n_documents, self.limit or n_documents)

    def stream(self, name, n_documents, n_characters=None):
        """Yield any number of texts: the corpus's own, then each one's start spliced to another's end."""
        texts = self.texts(name)
        for doc in range(self.size(n_documents)):
            turn, at = divmod(doc, len(texts))
            first, second = texts[at], texts[(at + 7919 * turn) % len(texts)]
            cut, end = 3 * len(first) // 4, second[3 * len(second) // 4 :]
            if language_of(name) != "zh":  # whole words
                cut, end = first.find(" ", cut), " " + end.partition(" ")[2]
            yield (first[:cut] + end if turn else first)[:n_characters]


def language_of(name):
    """A corpus that is not in English starts with its ISO 639-1 code."""
    return name[:2] if name[2:3] == "_" else "en"


def count_classes(classes):
    return int(classes.max()) + 1


def long_tail(labels):
    """Return the documents to keep so that the sizes of the classes fall geometrically."""
    names, classes = np.unique(labels, return_inverse=True)
    ranks = np.random.default_rng(0).permutation(len(names))
    sizes = np.bincount(classes)[ranks.argmin()] * float(TAIL_RATIO) ** (-ranks / ranks.max())
    kept = [np.flatnonzero(classes == one)[: round(size)] for one, size in enumerate(sizes)]
    return np.sort(np.concatenate(kept))


def full_text(record):
    return f"{record['title']}\n{record['text']}" if record.get("title") else record["text"]
