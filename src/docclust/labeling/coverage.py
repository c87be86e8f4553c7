"""How much of a cluster a name describes."""

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.threads import Runner
from docclust._base.types import Positions
from docclust._core.labeling.counting import term_bitsets
from docclust._core.sparse.rows import Rows
from docclust._core.text.strings import pack
from docclust.labeling.groups import Groups, row_indices
from docclust.labeling.names import spellings_of, with_words
from docclust.text.characters import fold
from docclust.text.corpus import Corpus
from docclust.text.tokens import tokenize
from docclust.text.vocabulary import Vocabulary

# Coverage is measured on at most 64 times this many members.
_N_LIMBS = 16


def coverages_of(counts: Rows, groups: Groups, terms: list[list[int]]) -> list[float]:
    """For each group, the share of its members that hold one of its distinct `terms`."""
    sample = groups.sample(64 * _N_LIMBS)
    indptr = offsets_of(np.fromiter(map(len, terms), np.int64, len(terms)))
    flat = np.array([term for own in terms for term in own], np.int32)
    covered = np.zeros((len(terms), _N_LIMBS), np.uint64)
    np.bitwise_or.at(covered, row_indices(indptr), term_bitsets(counts, *sample, flat, indptr, _N_LIMBS))
    n_covered = np.unpackbits(covered.view(np.uint8), axis=1).sum(axis=1)
    return (n_covered / np.maximum(sample.sizes, 1)).tolist()


def measure_coverages(
    corpus: Corpus, names: list[str], groups: list[Positions], runner: Runner
) -> list[float]:
    """For each name, the share of its group of documents that contain one of its words."""
    corpus = with_words(corpus, runner)
    # A user's own term may be several words, or one that the scanner would cut, so whole parts count too.
    # Only such terms need folding, which is slow: a counter's own are folded already.
    counter = corpus.featurizer.counter
    vocabulary = Vocabulary(spellings_of(corpus), folding=counter is None or counter.vocabulary is not None)
    terms = [set(vocabulary.columns_of(pack(_words_and_parts(name))).tolist()) for name in names]
    if counter is not None:
        tokens = tokenize(names, corpus.featurizer)
        for own, found in zip(terms, np.split(tokens.terms, tokens.offsets[1:-1]), strict=True):
            own.update(found.tolist())
    return coverages_of(corpus.counts, Groups.of(groups), [list(own - {-1}) for own in terms])


def _words_and_parts(name: str) -> list[str]:
    parts = fold(name).split(", ")
    return parts + [word for part in parts for word in part.split()]
