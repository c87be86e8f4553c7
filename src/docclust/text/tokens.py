"""The tokens of a few texts, each with its term and its place, so that a name can quote them."""

from collections.abc import Iterable
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from docclust._base.labels import map_labels
from docclust._base.matrix import offsets_of
from docclust._base.types import Labels, Positions
from docclust._core.text.conflation import COMPOUND
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings, pack
from docclust.text.analyzer import Analyzer, Clean, Reader
from docclust.text.featurizer import Featurizer
from docclust.text.listed_words import NO_WORD, small_letters
from docclust.text.token_streams import WordReader
from docclust.text.vocabulary import Vocabulary
from docclust.text.word_counter import WordCounter


class Tokens(NamedTuple):
    """Text i has the tokens offsets[i]:offsets[i + 1], in the order written, function words included.

    Spans overlap where terms do: in the character bigrams of unspaced scripts, and in a negation, whose
    first token ("not") has the term of the whole ("not satisfied") and a span that covers it.
    A hashtag, or a word broken at a line's end, has been rewritten as the words that it stands for. A Han
    character is a token only where it stands alone, though `cluster` also counts those within bigrams.
    """

    texts: Strings  # as cleaned
    offsets: Positions
    spans: Positions  # (n_tokens, 2): each token's range of bytes in `texts.data`
    terms: Labels  # each token's column; -1 for a function word, or a word too rare to have one
    words: Labels  # each token's position in `spellings`, which tells apart the tokens that have no term
    spellings: Strings  # case-folded


def tokenize(documents: list[Any], featurizer: Featurizer) -> Tokens:
    """The tokens that the featurizer counts. `documents` are all texts, or all lists of ready tokens."""
    if isinstance(featurizer.counter, WordCounter):
        return _of_word_counter(documents, featurizer.counter, featurizer.cleaner)
    analyzer, vocabulary = featurizer.analyzer(), featurizer.vocabulary
    if documents and not isinstance(documents[0], str):
        return _of_ready_tokens(documents, analyzer, vocabulary)
    texts = analyzer.clean(pack(documents)) if analyzer.clean else pack(documents)
    if analyzer.tokenizer is not None:
        return _of_ready_tokens(map(analyzer.tokenizer, texts.tolist()), analyzer, vocabulary)
    reader = Reader(analyzer, int(texts.offsets[-1]))
    words, offsets, spans = reader.scan(texts, with_spans=True)
    terms = reader.term_of_word[words]
    counted = terms >= 0
    terms[counted] = vocabulary.columns_of(reader.terms.strings())[terms[counted]]
    return Tokens(texts, offsets, spans, terms, words, reader.words.strings())


def _join_tokens(documents: Iterable[Iterable[str]]) -> tuple[Strings, Positions, Positions]:
    """Write each list of ready tokens as a text. Return (texts, token offsets, spans)."""
    lists = list(map(list, documents))
    offsets = offsets_of(np.fromiter(map(len, lists), np.int64))
    spaced = pack([token + " " for token in chain.from_iterable(lists)])
    spans = np.column_stack([spaced.offsets[:-1], spaced.offsets[1:] - 1])
    return Strings(spaced.data, spaced.offsets[offsets]), offsets, spans


def _of_ready_tokens(
    documents: Iterable[Iterable[str]], analyzer: Analyzer, vocabulary: Vocabulary
) -> Tokens:
    texts, offsets, spans = _join_tokens(documents)
    spellings = Lexicon()
    words = spellings.ids(texts.slices(*spans.T), add=True)
    columns = vocabulary.columns_of(pack(analyzer.stem(spellings.strings().tolist())))
    return Tokens(texts, offsets, spans, columns[words], words, spellings.strings())


def _of_word_counter(documents: list[Any], counter: WordCounter, clean: Clean) -> Tokens:
    forms = counter.word_forms_
    reader = WordReader(sum(map(len, documents)), ideographs=False)
    if documents and not isinstance(documents[0], str):
        texts, _, spans = _join_tokens(documents)
        block = reader.read_tokens(documents)
    else:
        texts = clean(pack(documents)) if clean else pack(documents)
        block, spans = reader.read_texts(texts)
    statistics = reader.statistics()
    compounds = np.flatnonzero((statistics.kinds == COMPOUND).take(block.tokens))
    if len(compounds) and not statistics.tokenized:
        parts = forms.split(reader.words.strings().take(block.tokens[compounds]))
        texts = _respelt(texts, spans[compounds], parts.tolist())
        block, spans = reader.read_texts(texts)
        statistics = reader.statistics()

    table = forms.table(statistics, counter.packed_stop_words())
    terms = table.term_of_each(block)
    negators, negated = block.negations.T
    negation_terms = map_labels(np.maximum(table.terms[block.tokens[negated]], -1), table.negated)
    negators, negated = block.negations[(negation_terms >= 0) & (terms[negators] == negation_terms)].T
    spans[negators, 0] = np.minimum(spans[negators, 0], spans[negated, 0])
    spans[negators, 1] = np.maximum(spans[negators, 1], spans[negated, 1])
    kept = block.tokens != NO_WORD
    offsets = offsets_of(kept)[block.offsets]
    words = small_letters(len(reader.words))[block.tokens[kept]]
    return Tokens(texts, offsets, spans.compress(kept, axis=0), terms[kept], words, reader.words.strings())


def _respelt(texts: Strings, spans: Positions, parts: list[list[str]]) -> Strings:
    """The texts with each span replaced by its parts, which keep the capitals that were written."""
    data = texts.data.tobytes()
    pieces, growth = [], []
    at = 0
    for (start, stop), words in zip(spans.tolist(), parts, strict=True):
        letters = "".join(filter(str.isalnum, data[start:stop].decode(errors="replace")))
        if len(letters) == sum(map(len, words)):
            words = [letters[first:last] for first, last in pairwise(accumulate(map(len, words), initial=0))]
        pieces += [data[at:start], " ".join(words).encode()]
        growth.append(len(pieces[-1]) - (stop - start))
        at = stop
    pieces.append(data[at:])
    shifts = offsets_of(np.array(growth))[np.searchsorted(spans[:, 0], texts.offsets)]
    return Strings(np.frombuffer(b"".join(pieces), np.uint8), texts.offsets + shifts)
