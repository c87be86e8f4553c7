"""Names for groups of documents and for topics: term statistics, then candidates, then a choice of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from docclust._base.labels import group_members
from docclust._base.threads import Runner
from docclust._base.types import Array, Positions
from docclust._core.labeling.ranking import N_TRACKED
from docclust._core.text.strings import Strings, pack
from docclust.labeling.candidates import EVERY_MEMBER, Candidates, track_members
from docclust.labeling.groups import Groups
from docclust.labeling.passages import read_passages
from docclust.labeling.selection import Name, TakenNames, choose_names
from docclust.labeling.terms import TermTable
from docclust.text.corpus import Corpus, numbered_terms
from docclust.text.counter import TermCounter
from docclust.text.documents import as_documents
from docclust.text.featurizer import Featurizer
from docclust.text.word_counter import WordCounter

# In a collection of up to this many documents, names need the words that only one of them holds.
_TINY = 40
# The passages of this many groups are read together.
_BLOCK_GROUPS = 128


def name_clusters(
    corpus: Corpus,
    labels: Array,
    n_clusters: int,
    runner: Runner,
    *,
    only: Sequence[int] | Array | None = None,
    taken: Iterable[str] = (),
) -> list[str]:
    """Only the names that `summarize` gives."""
    groups = Groups(*group_members(labels, n_clusters))
    return name_groups(corpus, groups.take(chosen_clusters(only, n_clusters)), runner, taken)


def name_groups(corpus: Corpus, groups: Groups, runner: Runner, taken: Iterable[str] = ()) -> list[str]:
    """Name each group against the whole corpus. No name is one of `taken`."""
    if not len(groups.sizes):
        return []
    return [name.text for name in find_names(with_words(corpus, runner), groups, runner, taken)[0]]


def find_names(
    corpus: Corpus, groups: Groups, runner: Runner, taken: Iterable[str]
) -> tuple[list[Name], TermTable]:
    """Return the names, and the table that their `entries` refer to. `corpus` comes from `with_words`."""
    table = TermTable.of_groups(corpus.counts, groups, runner).shortlisted(spellings_of(corpus))
    in_use, sizes = TakenNames(taken), groups.sizes
    names: dict[int, Name] = {}
    for block, candidates in find_candidates(corpus, groups, table, runner):
        names.update(zip(block.tolist(), choose_names(candidates, sizes[block], in_use), strict=True))
    return [names[group] for group in range(len(sizes))], table


def name_topics(weights: Array, terms: list[str]) -> list[str]:
    """Name each row of non-negative `weights`, which are topics by terms."""
    spellings = pack(terms)
    table = TermTable.of_topics(weights).shortlisted(spellings)
    # A topic has no members, so every term counts as held by all of them.
    candidates = Candidates(table, spellings, np.full(len(table.terms), EVERY_MEMBER))
    return [name.text for name in choose_names(candidates, np.full(len(weights), N_TRACKED), TakenNames())]


def chosen_clusters(only: Sequence[int] | Array | None, n_clusters: int) -> Positions:
    return np.arange(n_clusters) if only is None else np.array(only, np.int64)


def find_candidates(
    corpus: Corpus, groups: Groups, table: TermTable, runner: Runner
) -> Iterator[tuple[Positions, Candidates]]:
    """Yield blocks of groups, the largest groups first, each with its candidates.

    `corpus` comes from `with_words`, and `table` has the groups' shortlists. Only a block for each thread is
    held at a time.
    """
    has_texts = corpus.texts is not None and corpus.featurizer.counter is not None
    spellings = spellings_of(corpus)

    def find(own: Groups, own_table: TermTable) -> Candidates:
        passages = read_passages(corpus, own) if has_texts else None
        return Candidates(own_table, spellings, track_members(corpus.counts, own, own_table), passages)

    def find_block(block: Positions) -> tuple[Positions, Candidates]:
        return block, find(groups.take(block), table.take(*table.entries_of(block)))

    if table.n_groups <= _BLOCK_GROUPS:
        yield np.arange(table.n_groups), find(groups, table)
        return
    order = np.argsort(-groups.sizes, kind="stable")
    blocks = [order[start : start + _BLOCK_GROUPS] for start in range(0, len(order), _BLOCK_GROUPS)]
    for start in range(0, len(blocks), runner.n_threads):
        yield from runner.map(find_block, blocks[start : start + runner.n_threads])


def spellings_of(corpus: Corpus) -> Strings:
    """The terms of a corpus that comes from `with_words`."""
    terms = corpus.featurizer.terms
    return pack(numbered_terms(range(corpus.counts.n_columns))) if terms is None else terms


def with_words(corpus: Corpus, runner: Runner) -> Corpus:
    """The corpus with columns that a name can quote.

    Texts are counted again if columns are hashed or n-grams, or if `min_df` left a tiny collection bare.
    """
    featurizer, counter = corpus.featurizer, corpus.featurizer.counter
    if counter is None or corpus.texts is None:
        return corpus
    bare = len(corpus.texts) <= _TINY and counter.min_df != 1 and counter.vocabulary is None
    if not (bare or featurizer.terms is None or counter.ngram_range[1] > 1):
        return corpus
    kind = WordCounter if isinstance(counter, WordCounter) else TermCounter
    words = kind(counter.stop_words, stemmer=counter.stemmer, tokenizer=counter.tokenizer)
    featurizer, counts = Featurizer.learn(words, [as_documents(corpus.texts)], runner, featurizer.cleaner)
    return replace(corpus, counts=counts, featurizer=featurizer)
