"""Finds the passages that many documents repeat, and that are not what those documents are about.

A passage is a whole line, or a phrase at the start or the end of a text. A later line of several words is
boilerplate just by being repeated. A phrase, a short label or a row of figures may well be a subject, so it
must be more common, and say nothing about the rest of the documents that hold it.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from docclust._base.matrix import document_frequencies, to_matrix, unit_rows, with_data
from docclust._base.threads import Runner
from docclust._base.types import Array, Positions
from docclust._core.text.boilerplate import (
    GAP_WORDS,
    SEED_WORDS,
    Eraser,
    edge_words,
    hash_lines,
    next_key,
    seed_keys,
)
from docclust._core.text.strings import Strings
from docclust.text.analyzer import Analyzer, Reader
from docclust.text.characters import is_unspaced
from docclust.text.documents import spread

# The shares of the documents that must hold a line, a short label or row of figures, and a phrase.
_LINE_SHARE = 0.003
_DOUBTFUL_SHARE = 0.05
_PHRASE_SHARE = 0.02
# A phrase grows by a word that this share of its holders have next.
_AGREEMENT = 0.7
_LONGEST_PHRASE = 96
# Phrases are looked for again behind those found, since footers come in stacks.
_ROUNDS = 3
# The holders of a subject are this many times as alike as any two documents.
_COHESION = 1.25
_COMPARED_DOCUMENTS = 1 << 10
_COMPARED_CHARACTERS = 1 << 8
_QUOTE_OR_SUBJECT = re.compile(r"[^a-z]*>|\W*(subject|re|title):", re.IGNORECASE)


class Passage(NamedTuple):
    text: str
    keys: list[int]
    holders: Positions


def keys_of(passages: list[Passage]) -> Array:
    """The keys as `Eraser` takes them."""
    return np.array(sorted({key for passage in passages for key in passage.keys}), np.uint64)


def find_boilerplate(texts: Strings, runner: Runner) -> tuple[list[Passage], list[Passage]]:
    """Return (lines, phrases)."""
    lines, doubtful = [], []
    for line in _repeated_lines(texts):
        if not _is_label_or_figures(line.text):
            lines.append(line)
        elif len(line.holders) >= _DOUBTFUL_SHARE * len(texts):
            doubtful.append(line)
    rest = _erased(texts, lines + doubtful, [])
    phrases: list[Passage] = []
    for _ in range(_ROUNDS):
        found = list(_repeated_phrases(rest, {phrase.keys[0] for phrase in phrases}))
        if not found:
            break
        phrases += found
        rest = _erased(rest, [], phrases)
    if doubtful or phrases:
        comparison = _Comparison(rest, runner)
        lines += [line for line in doubtful if not comparison.are_alike(line.holders)]
        phrases = [phrase for phrase in phrases if not comparison.are_alike(phrase.holders)]
    return lines, phrases


def _is_label_or_figures(line: str) -> bool:
    words = line.split()
    if len(words) <= 2 and not any(map(is_unspaced, line)):
        return True
    return 4 * sum(word[0].isdigit() for word in words) >= len(words)


def _erased(texts: Strings, lines: list[Passage], phrases: list[Passage]) -> Strings:
    if not lines and not phrases:
        return texts
    # The names in a footer's gaps would make its holders look alike.
    return Eraser(keys_of(lines), keys_of(phrases), with_gaps=True).erase(texts)[0]


def _many(n_documents: int, share: float) -> int:
    """How many documents are many: the share, and at least 5, or 3 in a tiny collection."""
    return max(round(share * n_documents), min(max(n_documents // 4, 3), 5))


def _frequent(keys: Array, fewest: int) -> Array:
    """The distinct keys other than 0 that occur at least `fewest` times."""
    ordered = np.sort(keys, axis=None)
    later = ordered[fewest - 1 :]
    found = later[later == ordered[: len(later)]]
    found = found[found != 0]
    return np.unique(found) if len(found) else found


def _decode(texts: Strings, start: int, end: int) -> str:
    return texts.data[start:end].tobytes().decode("utf-8", "surrogatepass")


def _repeated_lines(texts: Strings) -> Iterator[Passage]:
    keys, starts, offsets = hash_lines(texts)
    if len(keys) == np.count_nonzero(sizes := offsets[1:] - offsets[:-1]):
        return
    # Copies of a document count as one, or each of its lines would be boilerplate.
    firsts = offsets[:-1][sizes > 0]
    originals = np.zeros(len(texts), bool)
    originals[np.flatnonzero(sizes)[np.unique(np.add.reduceat(keys, firsts), return_index=True)[1]]] = True
    fewest = _many(int(np.count_nonzero(originals)), _LINE_SHARE)
    docs = np.repeat(np.arange(len(texts)), sizes)
    frequent = _frequent(keys[originals[docs]], fewest)
    if not len(frequent):
        return
    ranks = np.searchsorted(frequent, keys)
    repeated = np.append(frequent, frequent[0])[ranks] == keys
    # A document made only of repeated lines is about them.
    witnesses = originals & (np.bincount(docs[~repeated], minlength=len(texts)) > 0)
    uses = np.flatnonzero(repeated)
    uses = uses[np.argsort(ranks[uses], kind="stable")]
    for key, group in zip(
        frequent.tolist(), np.split(uses, np.flatnonzero(np.diff(ranks[uses])) + 1), strict=True
    ):
        later = group[group > offsets[docs[group]]]
        # A line that often comes first is a subject, or a popular document that others cite.
        if len(later) < max(fewest, 2 * (len(group) - len(later))):
            continue
        holders = np.unique(docs[later])
        if np.count_nonzero(witnesses[holders]) < max(fewest, np.count_nonzero(originals[holders]) / 2):
            continue
        # Replies quote each other, but some document must say the line itself.
        for use in later[:fewest].tolist():
            text = _line_at(texts, docs[use], starts[use])
            # To the kernel, a no-break space is a letter, so a blank line can be repeated.
            if text and not _QUOTE_OR_SUBJECT.match(text):
                yield Passage(text, [key], holders)
                break


def _line_at(texts: Strings, doc: int, at: int) -> str:
    before = texts.data[texts.offsets[doc] : at].tobytes().rpartition(b"\n")[2]
    after = texts.data[at : texts.offsets[doc + 1]].tobytes().partition(b"\n")[0]
    return " ".join(_decode(texts, at - len(before), at + len(after)).split())


def _repeated_phrases(texts: Strings, known_seeds: set[int]) -> Iterator[Passage]:
    seeds, fewest = seed_keys(texts), _many(len(texts), _PHRASE_SHARE)
    candidates = []
    for key in set(_frequent(seeds, fewest).tolist()) - known_seeds:
        sides, docs, gaps = np.nonzero(seeds == key)
        docs, once = np.unique(docs, return_index=True)
        candidates.append((gaps.mean(), -len(docs), key, int(sides[0]), docs, gaps[once]))
    # The outermost seed of a phrase goes first, and takes the documents from its others.
    free = np.ones((2, len(texts)), bool)
    for _, _, key, side, docs, gaps in sorted(candidates):
        docs, gaps = docs[free[side, docs]], gaps[free[side, docs]]
        if len(docs) >= fewest and (phrase := _grow(texts, key, bool(side), docs, gaps, fewest)):
            free[side, phrase.holders] = False
            yield phrase


def _grow(texts: Strings, seed: int, backward: bool, docs: Array, gaps: Array, fewest: int) -> Passage | None:
    """Lengthen the seed while its holders agree on a next word. It must grow, and be in distinct texts."""
    compared = spread(len(docs), 32)
    holders = texts.take(docs[compared])
    hashes, spans = edge_words(holders, _LONGEST_PHRASE, backward)
    rows = hashes.tolist()
    # For each distinct holder, the places of the phrase's words among its own.
    distinct = {tuple(row): at for at, row in enumerate(rows)}.values()
    places = {at: list(range(gaps[compared[at]], gaps[compared[at]] + SEED_WORDS)) for at in distinct}
    keys = [seed]
    while len(places) >= min(fewest, 5):
        ahead = {at: rows[at][found[-1] + 1 : found[-1] + GAP_WORDS + 2] for at, found in places.items()}
        distances: dict[int, list[int]] = {}
        for words in ahead.values():
            for word in set(words) - {0}:
                distances.setdefault(word, []).append(words.index(word))
        needed = max(_AGREEMENT * len(places), min(fewest, 5))
        agreed = [(sum(seen) / len(seen), word) for word, seen in distances.items() if len(seen) >= needed]
        if not agreed:
            break
        word = min(agreed)[1]
        keys.append(next_key(keys[-1], word))
        places = {
            at: [*found, found[-1] + 1 + ahead[at].index(word)]
            for at, found in places.items()
            if word in ahead[at]
        }
    if len(keys) == 1:
        return None
    at, found = next(iter(places.items()))
    return Passage(_phrase_text(holders, spans[at], found, backward), keys, docs)


def _phrase_text(texts: Strings, spans: Array, places: list[int], backward: bool) -> str:
    runs = np.split(places, np.flatnonzero(np.diff(places) > 1) + 1)
    parts = [_decode(texts, spans[run].min(), spans[run].max()) for run in runs]
    return " ".join(" … ".join(parts[::-1] if backward else parts).split())


class _Comparison:
    """Tells whether some of the texts are more alike, by mean cosine, than texts are in general."""

    def __init__(self, texts: Strings, runner: Runner) -> None:
        self._docs = spread(len(texts), _COMPARED_DOCUMENTS)
        starts = [text.lstrip()[:_COMPARED_CHARACTERS] for text in texts.take(self._docs).tolist()]
        counts = Reader(Analyzer("english"), sum(map(len, starts))).count(starts, False)
        rarity = 1 + np.log(len(starts) / np.maximum(document_frequencies(counts, runner), 1))
        self._rows = to_matrix(
            unit_rows(with_data(counts, rarity[counts.indices].astype(np.float32)), runner)
        )
        self._filled = np.diff(counts.indptr) > 0
        self._usual, _ = self._mean_cosine(self._filled)

    def are_alike(self, docs: Positions) -> bool:
        mean, n_pairs = self._mean_cosine(np.isin(self._docs, docs) & self._filled)
        # A cosine is between 0 and 1, so its variance is below its mean: this margin covers chance.
        return n_pairs == 0 or mean > _COHESION * self._usual + (self._usual / n_pairs) ** 0.5 + 1e-6

    def _mean_cosine(self, members: Array) -> tuple[float, int]:
        size = int(np.count_nonzero(members))
        n_pairs = size * (size - 1) // 2
        total = members.astype(np.float64) @ self._rows
        return max(float((total * total).sum()) - size, 0) / max(2 * n_pairs, 1), n_pairs
