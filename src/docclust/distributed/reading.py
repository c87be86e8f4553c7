"""Tasks that turn partitions of text into counts under one vocabulary."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np

from docclust._base.matrix import document_frequencies, non_empty, take_columns, take_rows, widened
from docclust._base.threads import Runner
from docclust._base.types import Array, Positions
from docclust._core.sparse.rows import Rows
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.markup import KINDS
from docclust._core.text.strings import Strings, in_order, pack
from docclust.clustering.space import Space
from docclust.distributed.sampling import excerpt, sample_size
from docclust.text.cleaning import Cleaner
from docclust.text.corpus import read_corpus
from docclust.text.counter import TermCounter
from docclust.text.documents import Documents, as_documents, spread
from docclust.text.featurizer import Featurizer
from docclust.text.vocabulary import Vocabulary

_PROBE_DOCUMENTS, _PROBE_CHARACTERS = 1 << 12, 1 << 21
# A partition keeps the texts of this many times an equal share of the sample, not knowing its true share yet.
_RESERVE = 2


@dataclass(frozen=True, eq=False)
class Conventions:
    """How texts are cleaned, counted and weighed, as learned from `n_documents` of them."""

    featurizer: Featurizer
    space: Space
    n_documents: int


@dataclass(frozen=True, eq=False)
class Terms:
    """Distinct terms, and how many documents hold each."""

    terms: Strings
    frequencies: Array

    def __sizeof__(self) -> int:
        return self.terms.data.nbytes + 2 * self.frequencies.nbytes


@dataclass(frozen=True, eq=False)
class Block:
    """One partition. `shuffled` is its non-empty rows in random order; `reserve` is the first ones' texts."""

    counts: Rows
    terms: Strings | None  # while its columns are its own
    shuffled: Positions
    reserve: list[Any]

    def __sizeof__(self) -> int:
        """Dask places tasks, and spills to disk, by this."""
        return 8 * len(self.counts.data) + 16 * self.counts.n_rows + sum(map(len, self.reserve))


def probe(partition: Documents, n_probes: int, _: Runner) -> list[Any]:
    """This partition's share of the documents that conventions are learned from."""
    batch = as_documents(partition, "a partition of texts")
    if not batch.lengths.any():
        return []
    size = min(_PROBE_DOCUMENTS, int(_PROBE_CHARACTERS / np.minimum(batch.lengths, 1 << 12).mean()))
    return [excerpt(batch.documents[doc]) for doc in spread(len(batch.documents), size // n_probes).tolist()]


def learn_conventions(
    probes: list[list[Any]], stop_words: list[str], clean: bool, runner: Runner
) -> Conventions | None:
    if not (texts := list(chain.from_iterable(probes))):
        return None
    corpus = read_corpus(texts, runner, stop_words=stop_words, clean=clean)
    return Conventions(corpus.featurizer, Space.learn(corpus, None, 0.0, runner)[0], len(texts))


def count(
    partition: Documents, conventions: Conventions, k: int, n_partitions: int, seed: list[int], runner: Runner
) -> Block:
    """Count under a vocabulary of the partition's own, since a word held once here may recur elsewhere."""
    batch, featurizer = as_documents(partition, "a partition of texts"), conventions.featurizer
    assert featurizer.counter is not None
    counter = TermCounter(**featurizer.counter.get_params()).set_params(min_df=1)
    counts = counter._learn([batch], runner, clean=featurizer.cleaner)
    shuffled = np.random.default_rng(seed).permutation(non_empty(counts))
    n_kept = 1 + _RESERVE * sample_size(k, len(shuffled), len(counts.data)) // n_partitions
    reserve = [excerpt(batch.documents[doc]) for doc in shuffled[:n_kept].tolist()]
    return Block(counts, counter._vocabulary.terms, shuffled, reserve)


def measure(block: Block, _: Runner) -> tuple[int, int, int, int]:
    """Return the numbers of (documents, non-empty ones, entries, texts in reserve)."""
    return block.counts.n_rows, len(block.shuffled), len(block.counts.data), len(block.reserve)


def list_terms(block: Block, runner: Runner) -> Terms:
    assert block.terms is not None
    return Terms(block.terms, document_frequencies(block.counts, runner))


def merge_terms(parts: Sequence[Terms], _: Runner) -> Terms:
    lexicon = Lexicon(2 * max(len(part.terms) for part in parts))
    ids = [lexicon.ids(part.terms, add=True) for part in parts]
    frequencies = np.zeros(len(lexicon), np.int64)
    for own, part in zip(ids, parts, strict=True):
        frequencies[own] += part.frequencies
    return Terms(lexicon.strings(), frequencies)


@dataclass(frozen=True, eq=False)
class Columns:
    """The terms that two or more documents of the collection hold, and their weights."""

    featurizer: Featurizer
    vocabulary: Vocabulary
    space: Space


def choose_columns(
    found: Terms, conventions: Conventions, n_documents: int, n_non_empty: int, runner: Runner
) -> Columns:
    shared = in_order(found.terms, np.flatnonzero(found.frequencies > 1))
    vocabulary = Vocabulary(found.terms.take(shared) if len(shared) else pack([]))
    counter, cleaner = copy.copy(conventions.featurizer.counter), conventions.featurizer.cleaner
    assert counter is not None
    counter._vocabulary, counter.n_documents_ = vocabulary, n_documents
    if cleaner is not None and n_documents > conventions.n_documents:
        cleaner = _scaled_up(cleaner, n_documents / conventions.n_documents)
    no_rows = Rows(np.empty(0, np.float32), np.empty(0, np.int32), np.zeros(1, np.int64), len(shared))
    weighter = copy.copy(conventions.space.weighter)._learn(no_rows, runner)
    weighter.document_frequencies_, weighter.n_documents_ = found.frequencies[shared], n_non_empty
    space = replace(conventions.space, shared=None, weighter=weighter)
    return Columns(Featurizer(len(shared), vocabulary.terms, counter, cleaner), vocabulary, space)


def _scaled_up(cleaner: Cleaner, scale: float) -> Cleaner:
    """The same cleaner, with what it removed from the probes as an estimate for the whole collection."""
    removed = cleaner.removed
    totals: dict[str, Any] = {kind: round(scale * getattr(removed, kind)) for kind in (*KINDS, "repeats")}
    line_counts = [round(scale * holders) for holders in removed.line_counts]
    return replace(cleaner, removed=replace(removed, **totals, line_counts=line_counts, estimated=True))


def recount(block: Block, columns: Columns, runner: Runner) -> Block:
    """Move to the common columns. Both vocabularies are in code-point order, so rows stay sorted."""
    assert block.terms is not None
    n_own = len(block.terms)
    # A term that the partition lacks is taken from one more, empty column. The last slot answers for -1.
    sources = np.full(len(columns.vocabulary) + 1, n_own)
    sources[columns.vocabulary.columns_of(block.terms)] = np.arange(n_own)
    counts = take_columns(widened(block.counts, n_own + 1), sources[:-1], runner)
    return Block(counts, None, block.shuffled, [])


def draw_counts(block: Block, quota: int, runner: Runner) -> Rows:
    return take_rows(block.counts, np.sort(block.shuffled[:quota]), runner)


def draw_texts(
    block: Block, partition: Documents | None, quota: int, first: int, _: Runner
) -> tuple[Positions, list[Any]]:
    """The positions and texts of `draw_counts`' rows. `partition` is given if the reserve is too small."""
    docs, texts = block.shuffled[:quota], block.reserve
    if partition is not None:
        documents = as_documents(partition).documents
        texts = [excerpt(documents[doc]) for doc in docs.tolist()]
    order = np.argsort(docs)
    return first + docs[order], [texts[at] for at in order.tolist()]
