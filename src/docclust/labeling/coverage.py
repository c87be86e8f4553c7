"""How much of a cluster is described by a name that was not made for it."""

import numpy as np

from docclust._base.matrix import take_rows
from docclust._base.sums import row_sums
from docclust._base.threads import Runner
from docclust._base.types import Positions
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import pack
from docclust.labeling.glossary import make_glossary, with_words
from docclust.labeling.passages import terms_of_each
from docclust.text.characters import fold
from docclust.text.corpus import Corpus


def measure_coverages(
    corpus: Corpus, names: list[str], groups: list[Positions], runner: Runner
) -> list[float]:
    """For each name, the share of its group of documents that contain one of its words."""
    corpus, lexicon = with_words(corpus, runner), Lexicon()
    # A user's own term may be several words, or one that the scanner would cut, so whole parts count too.
    wanted = [
        lexicon.ids(pack(terms + fold(name).split(", ")), add=True)
        for name, terms in zip(names, terms_of_each(names, corpus.featurizer), strict=True)
    ]
    word_of_column = lexicon.ids(make_glossary(corpus, runner).terms)
    coverages = []
    for words, docs in zip(wanted, groups, strict=True):
        rows = take_rows(corpus.counts, docs, runner)
        hits = row_sums(rows, np.isin(word_of_column[rows.indices], words))
        coverages.append(float(np.mean(hits > 0)))
    return coverages
