"""The documents of a result."""

from dataclasses import dataclass, replace

import numpy as np
import scipy.sparse

from docclust._base.matrix import to_matrix
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Matrix, Positions
from docclust._base.validation import as_counts
from docclust.clustering.space import as_vectors
from docclust.text.corpus import Corpus, as_titles, read_corpus
from docclust.text.documents import Documents, as_documents


@dataclass(frozen=True, eq=False)
class Collection:
    """`indices`, ascending, are positions in the original collection, which has had `n_seen` documents."""

    corpus: Corpus
    vectors: Floats | None
    indices: Positions
    n_seen: int

    @classmethod
    def of(cls, corpus: Corpus, vectors: Matrix, runner: Runner) -> "Collection":
        n = corpus.counts.n_rows
        return cls(corpus, None if vectors is None else as_vectors(vectors, n, runner), np.arange(n), n)

    def take(self, docs: Array, runner: Runner) -> "Collection":
        vectors = None if self.vectors is None else self.vectors[docs]
        return Collection(self.corpus.take(docs, runner), vectors, self.indices[docs], self.n_seen)

    def extended(
        self, documents: Documents, titles: Documents | None, vectors: Matrix, runner: Runner
    ) -> "Collection":
        """With more documents at the end. All texts are counted again: a word held once may now be shared."""
        old, featurizer = self.corpus, self.corpus.featurizer
        if (vectors is None) != (self.vectors is None):
            raise ValueError(
                "The new documents must come with vectors if, and only if, the earlier ones did."
            )
        if old.texts is None:
            counts = scipy.sparse.vstack(
                [to_matrix(old.counts), to_matrix(featurizer.count(documents, runner))]
            )
            corpus = Corpus(as_counts(counts, runner), featurizer)
        else:
            texts = old.texts + as_documents(documents).documents
            corpus = read_corpus(
                texts, runner, clean=featurizer.cleaner is not None, vectorizer=featurizer.counter
            )
        n_old = len(self.indices)
        n_new = corpus.counts.n_rows - n_old
        if titles is not None or old.titles is not None:
            all_titles = (old.titles or [""] * n_old) + (as_titles(titles, n_new) or [""] * n_new)
            corpus = replace(corpus, titles=all_titles)
        if self.vectors is not None:
            vectors = np.concatenate(
                [self.vectors, as_vectors(vectors, n_new, runner, self.vectors.shape[1])]
            )
        return Collection(
            corpus, vectors, np.append(self.indices, self.n_seen + np.arange(n_new)), self.n_seen + n_new
        )
