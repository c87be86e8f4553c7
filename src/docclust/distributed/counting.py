"""Tasks that turn partitions of text into counts under one vocabulary."""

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
from docclust.clustering.weighting import Weighting
from docclust.distributed.sampling import excerpt, n_sampled
from docclust.text.cleaning import Cleaner
from docclust.text.corpus import read_corpus
from docclust.text.counter import TermCounter
from docclust.text.documents import Documents, as_documents, spread
from docclust.text.featurizer import Featurizer

# The most text that languages and boilerplate are learned from.
_PILOT_DOCUMENTS, _PILOT_CHARACTERS = 1 << 12, 1 << 21
# A partition keeps the texts of this many times an equal share of the sample, not knowing its true share yet.
_RESERVE = 2


@dataclass(frozen=True, eq=False)
class TermFrequencies:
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


def pilot_sample(partition: Documents, n_pilots: int, _: Runner) -> list[Any]:
    """This partition's share of the documents that languages and boilerplate are learned from."""
    batch = as_documents(partition, "a partition of texts")
    if not batch.lengths.any():
        return []
    size = min(_PILOT_DOCUMENTS, int(_PILOT_CHARACTERS / np.minimum(batch.lengths, 1 << 12).mean()))
    return [excerpt(batch.documents[doc]) for doc in spread(len(batch.documents), size // n_pilots).tolist()]


def learn_featurizer(
    samples: list[list[Any]], stop_words: list[str], clean: bool, runner: Runner
) -> Featurizer | None:
    """Learn how to clean and tokenize from the pilot sample, unless that is empty."""
    texts = list(chain.from_iterable(samples))
    return read_corpus(texts, runner, stop_words=stop_words, clean=clean).featurizer if texts else None


def count(
    partition: Documents, pilot: Featurizer, k: int, n_partitions: int, seed: list[int], runner: Runner
) -> Block:
    """Count under a vocabulary of the partition's own, since a word held once here may recur elsewhere."""
    batch = as_documents(partition, "a partition of texts")
    assert pilot.counter is not None
    counter = TermCounter(**pilot.counter.get_params()).set_params(min_df=1)
    own, counts = Featurizer.learn(counter, [batch], runner, pilot.cleaner)
    shuffled = np.random.default_rng(seed).permutation(non_empty(counts))
    n_kept = 1 + _RESERVE * n_sampled(k, len(shuffled), len(counts.data)) // n_partitions
    reserve = [excerpt(batch.documents[doc]) for doc in shuffled[:n_kept].tolist()]
    return Block(counts, own.terms, shuffled, reserve)


def measure(block: Block, _: Runner) -> tuple[int, int, int, int]:
    """Return the numbers of (documents, non-empty ones, nonzeros, texts in reserve)."""
    return block.counts.n_rows, len(block.shuffled), len(block.counts.data), len(block.reserve)


def list_terms(block: Block, runner: Runner) -> TermFrequencies:
    assert block.terms is not None
    return TermFrequencies(block.terms, document_frequencies(block.counts, runner))


def merge_terms(parts: Sequence[TermFrequencies], _: Runner) -> TermFrequencies:
    lexicon = Lexicon(2 * max(len(part.terms) for part in parts))
    ids = [lexicon.ids(part.terms, add=True) for part in parts]
    frequencies = np.zeros(len(lexicon), np.int64)
    for own, part in zip(ids, parts, strict=True):
        frequencies[own] += part.frequencies
    return TermFrequencies(lexicon.strings(), frequencies)


def common_featurizer(found: TermFrequencies, pilot: Featurizer, n_documents: int, _: Runner) -> Featurizer:
    """The featurizer whose columns are the terms that two or more documents of the collection hold."""
    assert pilot.counter is not None
    columns = _shared_terms(found)
    featurizer = pilot.with_vocabulary(found.terms.take(columns) if len(columns) else pack([]), n_documents)
    scale = n_documents / pilot.counter.n_documents_
    if pilot.cleaner is None or scale <= 1:
        return featurizer
    return replace(featurizer, cleaner=_scaled_up(pilot.cleaner, scale))


def common_weighting(found: TermFrequencies, n_non_empty: int, runner: Runner) -> Weighting:
    """The weighting of those columns by the whole collection's document frequencies."""
    return Weighting.of_frequencies(found.frequencies[_shared_terms(found)], n_non_empty, runner)


def _shared_terms(found: TermFrequencies) -> Positions:
    return in_order(found.terms, np.flatnonzero(found.frequencies > 1))


def _scaled_up(cleaner: Cleaner, scale: float) -> Cleaner:
    """The same cleaner, with what it removed from the pilot sample scaled to the whole collection."""
    removed = cleaner.removed
    totals: dict[str, Any] = {kind: round(scale * getattr(removed, kind)) for kind in (*KINDS, "repeats")}
    line_counts = [round(scale * count) for count in removed.line_counts]
    return replace(cleaner, removed=replace(removed, **totals, line_counts=line_counts, estimated=True))


def recount(block: Block, featurizer: Featurizer, runner: Runner) -> Block:
    """Move to the common columns. Both vocabularies are in code-point order, so rows stay sorted."""
    assert block.terms is not None
    n_own = len(block.terms)
    # A term that the partition lacks is taken from one more, empty column. The last slot answers for -1.
    sources = np.full(len(featurizer.vocabulary) + 1, n_own)
    sources[featurizer.vocabulary.columns_of(block.terms)] = np.arange(n_own)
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
