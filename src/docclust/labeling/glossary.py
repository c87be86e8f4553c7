"""The terms that names are made of, and which of them are fit to be shown."""

import functools
from dataclasses import replace

import numpy as np

from docclust._base.matrix import document_frequencies
from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._core.labeling.glossary import BARRED, IS_CAPITAL, IS_DIGIT, IS_PARTICLE, VAGUE, Glossary
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings, pack
from docclust.text.characters import fold
from docclust.text.corpus import Corpus, numbered_terms
from docclust.text.counter import TermCounter
from docclust.text.documents import as_documents
from docclust.text.featurizer import Featurizer
from docclust.text.stop_words import function_words, languages
from docclust.text.word_counter import WordCounter

# Up to this many documents, words that only one of them holds are needed to fill names.
_TINY = 40
# They lean toward one cluster or another, yet tell a reader nothing about it.
_VAGUE_WORDS = """
    new old first second third last good better best big great little lot lots right real sure able possible
    today yesterday tomorrow night day days week weeks month months year years time times
    monday tuesday wednesday thursday friday saturday sunday mr mrs ms dr inc corp ltd plc co com
    use used uses using like know think want need told tell thanks hi hello thing things way ways people
    show shows given various different addition
    jahr jahre jahren sagte año años dijo année années anno anni anos jaar
    год года году годы лет время сказал называют использовать различные особенно
"""
_GREEK_AND_LATER = 0xCE  # as a first byte of UTF-8


def with_words(corpus: Corpus, runner: Runner) -> Corpus:
    """The corpus with columns that a name can quote.

    Texts are counted again if columns are hashed or n-grams, or if `min_df` left a tiny collection bare.
    """
    featurizer, counter = corpus.featurizer, corpus.featurizer.counter
    if counter is None or corpus.texts is None:
        if featurizer.terms is not None:
            return corpus
        numbered = pack(numbered_terms(range(featurizer.n_terms)))
        return replace(corpus, featurizer=replace(featurizer, terms=numbered))
    bare = len(corpus.texts) <= _TINY and counter.min_df != 1 and counter.vocabulary is None
    if not (bare or featurizer.terms is None or counter.ngram_range[1] > 1):
        return corpus
    kind = WordCounter if isinstance(counter, WordCounter) else TermCounter
    words = kind(counter.stop_words, stemmer=counter.stemmer, tokenizer=counter.tokenizer)
    featurizer, counts = Featurizer.learn(words, [as_documents(corpus.texts)], runner, featurizer.cleaner)
    return replace(corpus, counts=counts, featurizer=featurizer)


def make_glossary(corpus: Corpus, runner: Runner) -> Glossary:
    """`corpus` comes from `with_words`."""
    terms, counter, texts = corpus.featurizer.terms, corpus.featurizer.counter, corpus.texts
    assert terms is not None
    scanned = counter and counter.tokenizer is None and counter.vocabulary is None
    if scanned and texts and isinstance(texts[0], str):
        flags = _function_flags(terms)
    else:
        terms, flags = _fold_given(terms)
    return Glossary(
        terms, flags, document_frequencies(corpus.counts, runner), corpus.counts.n_rows, _traits()
    )


def _fold_given(terms: Strings) -> tuple[Strings, Array]:
    """Fold a user's own terms. One of several words is barred wherever any of them would be."""
    words = [fold(term).split() or [""] for term in terms.tolist()]
    starts = np.cumsum([0, *map(len, words)])[:-1]
    flags = _function_flags(pack([word for term in words for word in term]))
    return pack([" ".join(term) for term in words]), np.bitwise_or.reduceat(flags, starts)


def _function_flags(words: Strings) -> Array:
    lexicon, flags = _function_words()
    return flags.take(lexicon.ids(words))


@functools.cache
def _function_words() -> tuple[Lexicon, Array]:
    """Return every language's function words and their flags; the last flags answer for id -1.

    Those in Latin letters are often words of substance in another language, so they are barred only where
    their own is written. English ones turn up in texts of any language, and are barred everywhere.
    """
    lexicon = Lexicon(sum(len(function_words(language)) for language in languages()))
    ids = {language: lexicon.ids(function_words(language), add=True) for language in languages()}
    vague = lexicon.ids(pack(_VAGUE_WORDS.split()), add=True)
    flags = np.zeros(len(lexicon) + 1, np.uint64)
    for bit, language in enumerate(languages()):
        flags[ids[language]] |= np.uint64(BARRED if language == "english" else 1 << bit)
    words = lexicon.strings()
    flags[:-1][(words.data[words.offsets[:-1]] >= _GREEK_AND_LATER) & (flags[:-1] != 0)] = BARRED
    flags[vague] |= np.uint64(VAGUE)
    return lexicon, flags


@functools.cache
def _traits() -> Array:
    traits = np.zeros(0x10000, np.uint8)
    # The alphabets that have capitals, and the digits in common use, all lie in these ranges.
    for first, last in ((0, 0x1100), (0x1E00, 0x2000), (0xFF10, 0xFF3B)):
        characters = np.arange(first, last, dtype=np.uint32).view("U1").tolist()
        traits[first:last] = [IS_DIGIT * one.isdecimal() + IS_CAPITAL * one.isupper() for one in characters]
    traits[0x3041:0x30A0] = IS_PARTICLE  # hiragana
    traits[[ord(particle) for particle in "的了是吗呢吧"]] = IS_PARTICLE
    return traits
