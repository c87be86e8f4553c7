"""Samples of texts, cut into the terms that were counted."""

from typing import Any

import numpy as np

from docclust._core.labeling.glossary import Glossary
from docclust._core.labeling.wording import Passages
from docclust._core.text.strings import pack
from docclust.text.analyzer import Reader
from docclust.text.featurizer import Featurizer
from docclust.text.tokens import tokenize
from docclust.text.word_counter import WordCounter

# Only the start of a text is read. A stem that is not met stays a stem, so for these it is a longer one.
_CHARACTERS, _CHARACTERS_FOR_STEMS = 2_000, 30_000
_CHARACTERS_PER_TOKEN = 6


def read_passages(documents: list[Any], featurizer: Featurizer, glossary: Glossary) -> Passages:
    """`documents` are all texts, or all lists of tokens."""
    if not documents or featurizer.counter is None:
        return Passages(
            pack([]), np.empty(0, np.int32), np.zeros(1, np.int64), np.empty((0, 2), np.int64), glossary
        )
    limit = _CHARACTERS if featurizer.counter.stemmer is None else _CHARACTERS_FOR_STEMS
    if not isinstance(documents[0], str):
        limit //= _CHARACTERS_PER_TOKEN
    tokens = tokenize([document[:limit] for document in documents], featurizer)
    return Passages(tokens.texts, tokens.terms, tokens.offsets, tokens.spans, glossary)


def terms_of_each(texts: list[str], featurizer: Featurizer) -> list[list[str]]:
    """The terms that each of these few texts holds."""
    if isinstance(featurizer.counter, WordCounter):
        tokens = tokenize(texts, featurizer)
        found, terms, offsets = featurizer.vocabulary.terms, tokens.terms, tokens.offsets
    else:
        reader = Reader(featurizer.analyzer(), sum(map(len, texts)))
        words, offsets, _ = reader.scan(pack(texts))
        found, terms = reader.terms.strings(), reader.term_of_word[words]
    return [found.take(own[own >= 0]).tolist() for own in np.split(terms, offsets[1:-1])]
