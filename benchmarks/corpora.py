"""Reads a folder of corpora, or makes up stand-ins when there is none. docs/benchmarks.md has the formats."""

import functools
import json
import lzma
from pathlib import Path

import numpy as np
import scipy.sparse

from tests.data import planted_texts

# The default recipe was tuned on the first half, and checked on the second.
TUNED_ON = "20ng r8 webkb agnews_test searchsnippets tweet de_10kgnad_test ru_sib200 tr11 tr41".split()  # noqa: SIM905
CHECKED_ON = "bbc r52 ohsumed stackoverflow biomedical googlenews_t zh_thucnews re0 tr23 tr45".split()  # noqa: SIM905
SUITE = TUNED_ON + CHECKED_ON


class Corpora:
    def __init__(self, folder):
        self.folder = folder and Path(folder)
        self.load = functools.cache(self._load)

    def _load(self, name):
        """Return (texts or a count matrix, the true class of each as a number), in a fixed shuffled order."""
        if self.folder is None:
            return planted_texts(n_documents=3000, n_themes=10, n_terms=5000, length=60, noise=0.8)
        matrix = self.folder / "matrices" / f"{name}.npz"
        if matrix.exists():
            documents = scipy.sparse.csr_array(scipy.sparse.load_npz(matrix))
            labels = matrix.with_suffix(".labels.txt").read_text().split()
        else:
            records = self.records(name)
            documents = np.array([_full_text(record) for record in records], object)
            labels = [str(record["label"]) for record in records]
        order = np.random.default_rng(0).permutation(len(labels))
        classes = np.unique(labels, return_inverse=True)[1][order]
        return documents[order] if matrix.exists() else documents[order].tolist(), classes

    def records(self, name):
        with lzma.open(self.folder / f"{name}.jsonl.xz", "rt", encoding="utf-8", newline="\n") as lines:
            return [json.loads(line) for line in lines]

    def texts(self, name):
        return self.load(name)[0]

    def stream(self, name, n_documents, n_characters=None):
        """Yield any number of texts: the corpus's own, then each one's start joined to another's end."""
        texts = self.texts(name)
        for doc in range(n_documents):
            turn, at = divmod(doc, len(texts))
            first, second = texts[at], texts[(at + 7919 * turn) % len(texts)]
            cut, end = 3 * len(first) // 4, second[3 * len(second) // 4 :]
            if not name.startswith("zh"):  # whole words
                cut, end = first.find(" ", cut), " " + end.partition(" ")[2]
            yield (first[:cut] + end if turn else first)[:n_characters]


def _full_text(record):
    return f"{record['title']}\n{record['text']}" if record.get("title") else record["text"]
