"""Turns documents into rows of term counts, always in the same columns."""

import copy
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import scipy.sparse

from docclust._base.matrix import row_nnz
from docclust._base.progress import Report, silent
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats
from docclust._base.validation import as_counts
from docclust._core.sparse.rows import Rows
from docclust._core.text.strings import Strings
from docclust.persistence import Field, State, named_state, restore_named
from docclust.text.analyzer import Analyzer
from docclust.text.cleaning import Cleaner
from docclust.text.counter import TermCounter
from docclust.text.documents import AnyBatch, Documents, batches
from docclust.text.embedder import Embedder
from docclust.text.vectorizer import Vectorizer
from docclust.text.vocabulary import Vocabulary
from docclust.text.word_counter import WordCounter


@dataclass(frozen=True)
class Featurizer:
    """Cleans, tokenizes and counts new documents as a collection's own were.

    It is how the higher layers use a fitted `TermCounter`. A collection that came as a matrix has no counter
    and no cleaner. `terms` is None if the columns have no names. With an `embedder`, texts get vectors too.
    """

    n_terms: int
    terms: Strings | None
    counter: TermCounter | None = None
    cleaner: Cleaner | None = None
    embedder: Embedder | None = None

    @classmethod
    def learn(
        cls,
        counter: TermCounter,
        documents: Iterable[AnyBatch],
        runner: Runner,
        cleaner: Cleaner | None = None,
        report: Report = silent,
    ) -> tuple["Featurizer", Rows]:
        """Fit `counter` in place. Return the featurizer, and the documents' counts."""
        counts = counter._learn(documents, runner, report, cleaner).counts
        return cls.of(counter, cleaner), counts

    @classmethod
    def of(cls, counter: TermCounter, cleaner: Cleaner | None = None) -> "Featurizer":
        """Return the featurizer of a fitted counter."""
        terms = None if counter._n_hashed else counter._vocabulary.terms
        return cls(counter._n_columns, terms, counter, cleaner)

    @property
    def vocabulary(self) -> Vocabulary:
        """The counter's terms, for looking up their columns."""
        assert self.counter is not None
        return self.counter._vocabulary

    @property
    def weighting(self) -> dict[str, Any]:
        """The `TermWeighter` parameters that the user chose by passing a `Vectorizer`; else none."""
        return self.counter._weighter.get_params() if isinstance(self.counter, Vectorizer) else {}

    def with_vocabulary(self, terms: Strings) -> "Featurizer":
        """Return a featurizer whose columns are spelt as `terms`, of which some may be blank."""
        counter = copy.copy(self.counter)
        assert counter is not None
        counter._vocabulary = Vocabulary(terms, script_rules=self.vocabulary.script_rules)
        return replace(self, n_terms=len(terms), terms=terms, counter=counter)

    def analyzer(self) -> Analyzer:
        return self.counter._analyzer(self.cleaner) if self.counter else Analyzer()

    def count(self, documents: Documents, runner: Runner) -> Rows:
        return self.read(documents, runner)[0]

    def read(self, documents: Documents, runner: Runner) -> tuple[Rows, Array]:
        """Return the counts, and each document's number of terms that have no column. A matrix has none."""
        if is_matrix(documents):
            counts = as_counts(documents, runner, "documents", allow_empty=True)
            if counts.n_columns != self.n_terms:
                raise ValueError(f"documents has {counts.n_columns} columns, but the fit had {self.n_terms}.")
            return counts, np.zeros(counts.n_rows, np.int32)
        if self.counter is None:
            raise TypeError(
                "The fit was on a count matrix, so new documents must be one with the same columns."
            )
        counted = self.counter._count(batches(documents), runner, clean=self.cleaner)
        return counted.counts, counted.n_unknown(runner)

    def embed(self, texts: list[Any] | None, runner: Runner) -> Floats | None:
        """Return the embeddings of new documents, if there are both texts and an embedder."""
        if self.embedder is None or texts is None:
            return None
        return self.embedder(texts, self.cleaner, runner)

    def drop_non_answers(self, vectors: Floats, texts: list[Any] | None, counts: Rows) -> None:
        """Take away the embeddings of the texts that say nothing, in place. A blank text keeps its own."""
        if self.cleaner is not None and texts and isinstance(texts[0], str):
            docs = np.flatnonzero(row_nnz(counts) == 0)
            _, is_non_answer = self.cleaner.find_empty([texts[doc] for doc in docs.tolist()])
            vectors[docs[is_non_answer]] = 0

    def to_state(self) -> State:
        state = {
            "n_terms": self.n_terms,
            "terms": None if self.counter else self.terms,  # a counter saves its own
            "counter": self.counter and named_state(self.counter, "vectorizer"),
            "cleaner": self.cleaner and self.cleaner.to_state(),
        }
        return state if self.embedder is None else state | {"embedder": self.embedder.to_state()}

    @classmethod
    def from_state(cls, saved: Field) -> "Featurizer":
        n_terms = saved["n_terms"].size()
        terms = saved["terms"].strings(n_terms) if saved.optional("terms") else None
        cleaner = Cleaner.from_state(saved["cleaner"]) if saved.optional("cleaner") else None
        if not saved.optional("counter"):
            return cls(n_terms, terms, None, cleaner)
        counter = restore_named(saved["counter"], [TermCounter, Vectorizer, WordCounter])
        saved.require(counter._n_columns == n_terms, "has a counter with other columns")
        embedder = Embedder.from_state(saved["embedder"]) if "embedder" in saved.names() else None
        return replace(cls.of(counter, cleaner), embedder=embedder)


def is_matrix(documents: Any) -> bool:
    dense = isinstance(documents, np.ndarray) and documents.ndim == 2 and documents.dtype.kind in "biuf"
    return dense or scipy.sparse.issparse(documents)
