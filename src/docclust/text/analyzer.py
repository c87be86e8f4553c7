"""The rules that turn a document into terms, and the per-thread state that applies them."""

import threading
from collections.abc import Callable, Iterable
from itertools import chain, compress
from typing import TypeAlias

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.parameters import check_int
from docclust._base.types import Array, Labels, Positions
from docclust._core.sparse.rows import Rows
from docclust._core.text import counting
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.scanner import Scanner
from docclust._core.text.strings import Strings, pack
from docclust.text import characters
from docclust.text.orthography import fold_word, normal_term, normalize, with_dots
from docclust.text.slabs import Slabs
from docclust.text.stop_words import StopWords, packed_stop_words, with_normal_forms

Tokenizer: TypeAlias = Callable[[str], Iterable[str]]
Clean: TypeAlias = Callable[[Strings], Strings] | None
Stemmer: TypeAlias = str | Callable[[str], str]


class Analyzer:
    """Validated settings, shared by the threads of one call. `clean` rewrites texts before the scan.

    Only models that version 0.2 saved are without the `script_rules` of orthography.py.
    """

    def __init__(
        self,
        stop_words: StopWords = None,
        ngram_range: tuple[int, int] = (1, 1),
        stemmer: Stemmer | None = None,
        tokenizer: Tokenizer | None = None,
        clean: Clean = None,
        script_rules: bool = True,
    ) -> None:
        if not isinstance(ngram_range, tuple | list) or len(ngram_range) != 2:
            raise TypeError(f"ngram_range must be a pair such as (1, 2); got {ngram_range!r}.")
        self.min_n = check_int("ngram_range[0]", ngram_range[0], 1)
        self.max_n = check_int("ngram_range[1]", ngram_range[1], self.min_n, 2**31)
        if tokenizer is not None and not callable(tokenizer):
            raise TypeError(f"tokenizer must be a function from a text to its tokens; got {tokenizer!r}.")
        self.stop_words = packed_stop_words(stop_words)
        self.tokenizer, self.clean, self._script_rules = tokenizer, clean, script_rules
        self.normalize = fold_word
        if script_rules:
            self.stop_words = with_normal_forms(self.stop_words)
            self.normalize = normal_term if stemmer is None else normalize
        self.stemmer = _stem_function(stemmer)
        self._stemming = threading.Lock()

    def stem(self, words: list[str]) -> list[str]:
        if self.stemmer is None:
            return words
        with self._stemming:  # stemmers keep state between calls
            stems = list(map(self.stemmer, words))
        if not all(isinstance(stem, str) for stem in stems):
            raise TypeError("stemmer must return a str for each word.")
        return list(map(with_dots, stems)) if self._script_rules else stems


def _prefix(word: str) -> str:
    """A stem for any language that inflects at the end. Codes and numbers keep every character."""
    return word[:6] if word.isalpha() else word


def _stem_function(stemmer: Stemmer | None) -> Callable[[str], str] | None:
    if stemmer is None or callable(stemmer):
        return stemmer
    if stemmer == "prefix":
        return _prefix
    if not isinstance(stemmer, str):
        raise TypeError(f"stemmer must be a language's name or a function; got {stemmer!r}.")
    import Stemmer as snowball

    try:
        return snowball.Stemmer(stemmer, 0).stemWord
    except KeyError:
        languages = ", ".join(snowball.algorithms())
        raise ValueError(
            f"stemmer must be a function or one of prefix, {languages}; got {stemmer!r}."
        ) from None


class BlockCounter:
    """Counts blocks of terms on one thread at a time, and adds up their document frequencies."""

    def __init__(self, n_terms: int = 0) -> None:
        self._table = np.zeros((n_terms, 2), np.int32)
        self._slabs = Slabs()

    def frequencies(self, n_terms: int) -> Labels:
        return self._table[:n_terms, 1]

    def count(self, terms: Labels, offsets: Positions, n_terms: int, spare: Labels | None = None) -> Rows:
        """Return the counts, with terms in order of first use. All the arrays are overwritten.

        The counts are kept in `spare` if they fit, which saves faulting in new memory.
        """
        self._table = with_capacity(self._table, n_terms)
        data = np.empty(offsets[-1], np.float32)
        counting.count(terms, offsets, self._table, data, terms)
        nnz = offsets[-1]
        if spare is None or len(spare) < 2 * nnz:
            return Rows(self._slabs.copy(data[:nnz]), self._slabs.copy(terms[:nnz]), offsets, n_terms)
        kept_data, kept_indices = spare[:nnz].view(np.float32), spare[nnz : 2 * nnz]
        kept_data[:], kept_indices[:] = data[:nnz], terms[:nnz]
        return Rows(kept_data, kept_indices, offsets, n_terms)


class Reader:
    """Counts blocks of documents on one thread at a time, under term ids of its own.

    A *word* is what the scanner finds. Its *term* is what is left after normalising and stemming, which is
    done once for each distinct word; a stop word has none. `checkpoint` is as for `Lexicon`.
    """

    def __init__(
        self, analyzer: Analyzer, n_characters: int, checkpoint: Callable[[], object] | None = None
    ) -> None:
        self._analyzer = analyzer
        expected = expected_words(n_characters)
        self.words = Lexicon(len(analyzer.stop_words) + expected, checkpoint)
        self.words.ids(analyzer.stop_words, add=True)
        self._n_stop_words = self._n_resolved = len(self.words)
        self.terms = self.words if analyzer.stemmer is None else Lexicon(expected, checkpoint)
        self._scanner = Scanner(self.words, characters.TABLE, characters.look_up)
        self.term_of_word: Labels = np.full(self._n_stop_words, -1, np.int32)
        self._counter = BlockCounter()

    @property
    def frequencies(self) -> Labels:
        """The document frequency of each of `terms`, in the documents counted so far."""
        return self._counter.frequencies(len(self.terms))

    def scan(self, texts: Strings, *, with_spans: bool = False) -> tuple[Labels, Positions, Positions]:
        """Return (word ids, offsets per text, byte spans); `term_of_word` covers every id afterwards."""
        tokens, offsets, unnormalized, spans = self._scanner.scan(texts, with_spans)
        self._resolve(new_ids(tokens[unnormalized], self._n_resolved))
        return tokens, offsets, spans

    def count(self, documents: Strings | list[list[str]]) -> tuple[Rows, Array]:
        """Return the counts of texts or of ready tokens, with terms in order of first use, and their sums."""
        analyzer = self._analyzer
        if isinstance(documents, Strings):
            tokens, offsets, _ = self.scan(analyzer.clean(documents) if analyzer.clean else documents)
        else:
            tokens = self.words.ids(pack(list(chain.from_iterable(documents))), add=True)
            offsets = offsets_of(np.fromiter(map(len, documents), np.int64))
            self._resolve(np.empty(0, np.int32))
        counting.translate(self.term_of_word, tokens, offsets)
        if analyzer.max_n > 1:
            tokens, offsets = counting.ngrams(self.terms, tokens, offsets, analyzer.min_n, analyzer.max_n)
        lengths = offsets[1:] - offsets[:-1]
        return self._counter.count(tokens, offsets, len(self.terms)), lengths

    def _resolve(self, unnormalized: Labels) -> None:
        """Find the term of each new word; those in `unnormalized` are not in their normal form yet."""
        if len(unnormalized):
            normal = normal_ids(self.words, unnormalized, self._analyzer.normalize)
        first, last = self._n_resolved, len(self.words)
        self.term_of_word = with_capacity(self.term_of_word, last)
        if self.terms is self.words:
            self.term_of_word[first:last] = np.arange(first, last)
        else:
            stems = self._analyzer.stem(self.words.strings(first).tolist())
            self.term_of_word[first:last] = self.terms.ids(pack(stems), add=True)
        if len(unnormalized):
            self.term_of_word[unnormalized] = np.where(normal >= 0, self.term_of_word[normal], -1)
        self._n_resolved = last


def new_ids(ids: Labels, n_old: int) -> Labels:
    """The distinct ones among the ids from `n_old` on."""
    return np.unique(ids[ids >= n_old]) if len(ids) else ids


def normal_ids(words: Lexicon, ids: Labels, normalize: Callable[[str], str]) -> Labels:
    """The id of each of these words' normal form, which is added if need be; -1 if that is no word."""
    forms = list(map(normalize, words.strings().take(ids).tolist()))
    is_word = list(map(characters.is_word, forms))
    normal = np.full(len(ids), -1, np.int32)
    normal[is_word] = words.ids(pack(list(compress(forms, is_word))), add=True)
    return normal


def expected_words(n_characters: int) -> int:
    """Heaps' law: the vocabulary grows about as the square root of the text's length."""
    return min(int(30 * n_characters**0.5), n_characters // 16, 120_000)


def with_capacity(array: Array, size: int) -> Array:
    """The array if it has `size` rows; else a copy with twice that many, the new ones zero."""
    if size <= len(array):
        return array
    grown = np.zeros((2 * size, *array.shape[1:]), array.dtype)
    grown[: len(array)] = array
    return grown
