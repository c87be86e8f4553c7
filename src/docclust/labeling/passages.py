"""Samples of texts, cut into the terms that were counted."""

from itertools import chain
from typing import Any

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.types import Labels, Positions
from docclust._core.labeling.glossary import Glossary
from docclust._core.labeling.wording import Passages
from docclust._core.text.strings import Strings, pack
from docclust.text.analyzer import Analyzer, Reader
from docclust.text.featurizer import Featurizer

# Only the start of a text is read. A stem that is not met stays a stem, so for these it is a longer one.
_CHARACTERS, _CHARACTERS_FOR_STEMS = 2_000, 30_000
_CHARACTERS_PER_TOKEN = 6


def read_passages(documents: list[Any], featurizer: Featurizer, glossary: Glossary) -> Passages:
    """`documents` are all texts, or all lists of tokens."""
    if not documents or featurizer.counter is None:
        return Passages(
            pack([]), np.empty(0, np.int32), np.zeros(1, np.int64), np.empty((0, 2), np.int64), glossary
        )
    analyzer, columns_of = featurizer.analyzer(), featurizer.vocabulary.columns_of
    limit = _CHARACTERS if analyzer.stemmer is None else _CHARACTERS_FOR_STEMS
    if isinstance(documents[0], str):
        texts = pack([text[:limit] for text in documents])
        texts = analyzer.clean(texts) if analyzer.clean else texts
        if analyzer.tokenizer is None:
            terms, tokens, offsets, spans = _scan(texts, analyzer)
            columns = np.append(columns_of(terms), np.int32(-1)).take(tokens)
            return Passages(texts, columns, offsets, spans, glossary)
        documents = [list(analyzer.tokenizer(text)) for text in texts.tolist()]
    documents = [tokens[: limit // _CHARACTERS_PER_TOKEN] for tokens in documents]
    words = list(chain.from_iterable(documents))
    texts = pack([word + " " for word in words])
    spans = np.column_stack([texts.offsets[:-1], texts.offsets[1:] - 1])
    offsets = offsets_of(np.fromiter(map(len, documents), np.int64))
    return Passages(texts, columns_of(pack(analyzer.stem(words))), offsets, spans, glossary)


def terms_of_each(texts: list[str], featurizer: Featurizer) -> list[list[str]]:
    """The terms that each of these few texts holds, whether or not they were counted."""
    found, tokens, offsets, _ = _scan(pack(texts), featurizer.analyzer())
    return [found.take(own[own >= 0]).tolist() for own in np.split(tokens, offsets[1:-1])]


def _scan(texts: Strings, analyzer: Analyzer) -> tuple[Strings, Labels, Positions, Positions]:
    """Return (terms, each token's place among them or -1, offsets per text, byte spans)."""
    reader = Reader(analyzer, int(texts.offsets[-1]))
    words, offsets, spans = reader.scan(texts, with_spans=True)
    return reader.terms.strings(), reader.term_of_word.take(words), offsets, spans
