"""Which languages' function words a collection uses."""

import functools
from pathlib import Path
from typing import NamedTuple

import numpy as np

from docclust._base.types import Array
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.scanner import Scanner
from docclust._core.text.strings import pack
from docclust.text import characters
from docclust.text.documents import Batch, spread
from docclust.text.stop_words import function_words, languages

_MOST_DOCUMENTS = 192
_CHARACTERS = 160
# A language must account for this share of the sampled documents, with this many distinct function words.
_SHARE = 0.03
_EVIDENCE = 4
# In a document of that language, at least one word in this many is a function word.
_WORDS_PER_FUNCTION_WORD = 10


class _Index(NamedTuple):
    """Each array has an entry per word, and a last one for the words on no list."""

    words: Lexicon
    lists: Array  # by language: whether its list has the word
    english: Array
    evidence: Array  # 0 for a word that English text may hold, 2 for one that is not even ASCII, else 1


def detect_languages(batch: Batch) -> list[str]:
    """English, then each other language in a sample of the documents, the most used first.

    A language is chosen only for words that those before it do not explain, so none brings its relatives.
    """
    index = _index()
    words, docs, sizes = _sample_words(batch, index.words)
    foreign = index.evidence[words] > 0
    found = ["english"]
    if index.evidence[words].sum() < _EVIDENCE:
        return found
    english = np.bincount(docs[index.english[words]], minlength=len(sizes))
    words, docs = words[foreign], docs[foreign]
    strength = np.bincount(docs, index.evidence[words], len(sizes))
    kept = ((strength > english) & (strength * _WORDS_PER_FUNCTION_WORD >= sizes))[docs]
    # No English word is written outside ASCII, so those need no company.
    kept |= (index.evidence[words] > 1) & (english[docs] == 0)
    words, docs = words[kept], docs[kept]
    while len(words):
        best = int(index.lists[words].sum(axis=0).argmax())
        own = index.lists[words, best]
        holders = np.bincount(docs[own], minlength=len(sizes))
        # A document is in this language if the list has most of its function words.
        settled = 2 * holders > np.bincount(docs, minlength=len(sizes))
        evidence = index.evidence[list(set(words[own & settled[docs]].tolist()))].sum()
        if evidence < _EVIDENCE or np.count_nonzero(settled) < _SHARE * np.count_nonzero(sizes):
            break
        found.append(languages()[best])
        left = ~own & ~settled[docs]
        words, docs = words[left], docs[left]
    return found


def _sample_words(batch: Batch, known: Lexicon) -> tuple[Array, Array, Array]:
    """Return (each word's id in `known` or -1, its sampled document, the number of words in each)."""
    n_documents = len(batch.documents)
    chosen = spread(n_documents, min(32 + n_documents // 16, _MOST_DOCUMENTS)).tolist()
    starts = [batch.documents[doc][:_CHARACTERS] for doc in chosen]
    texts = pack([" ".join(tokens)[:_CHARACTERS] for tokens in starts] if batch.tokenized else starts)
    met = Lexicon(len(texts.data) // 8)
    tokens, offsets, _, _ = Scanner(met, characters.TABLE, characters.look_up).scan(texts)
    sizes = offsets[1:] - offsets[:-1]
    return known.ids(met.strings())[tokens], np.arange(len(sizes)).repeat(sizes), sizes


@functools.cache
def _index() -> _Index:
    words = Lexicon(1 << 13)
    members = [words.ids(function_words(language), add=True) for language in languages()]
    lists = np.zeros((len(words) + 1, len(members)), bool)
    for language, ids in enumerate(members):
        lists[ids, language] = True
    english = lists[:, languages().index("english")].copy()
    evidence = np.array([2 - word.isascii() for word in words.strings().tolist()] + [0])
    evidence[english] = 0
    evidence[words.ids(pack(Path(__file__).with_name("homographs.txt").read_text("utf-8").split()))] = 0
    return _Index(words, lists, english, evidence)
