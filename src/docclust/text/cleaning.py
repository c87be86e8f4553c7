"""Removes what is no part of a document's subject: markup, links, addresses and boilerplate."""

import functools
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._core.text.boilerplate import Eraser
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.markup import KINDS, strip_markup
from docclust._core.text.strings import Strings, pack
from docclust.persistence import Field, State
from docclust.text.boilerplate import find_boilerplate, keys_of
from docclust.text.documents import Batch, spread

_SAMPLE_DOCUMENTS = 1 << 12
_SAMPLE_CHARACTERS = 1 << 21
# Boilerplate gathers at the two ends, so a long document gives the sample only this much from each.
_END_CHARACTERS = 1 << 11


@dataclass(frozen=True)
class Removed:
    """What cleaning takes from the collection that it was learned on.

    Attributes
    ----------
    tags, entities, urls, addresses, repeats : int
        How many of each. `repeats` counts each use of a repeated line or phrase.
    lines : list of str
        The repeated lines and phrases, the most common first.
    line_counts : list of int
        How many documents hold each of `lines`.
    estimated : bool
        Whether the numbers are scaled up from a sample.
    """

    tags: int = 0
    entities: int = 0
    urls: int = 0
    addresses: int = 0
    repeats: int = 0
    lines: list[str] = field(default_factory=list)
    line_counts: list[int] = field(default_factory=list)
    estimated: bool = False

    def to_state(self) -> State:
        return dict(vars(self))

    @classmethod
    def from_state(cls, saved: Field) -> "Removed":
        counts: dict[str, Any] = {kind: saved[kind].count() for kind in (*KINDS, "repeats")}
        lines = saved["lines"].texts()
        line_counts = [item.count() for item in saved["line_counts"].items(len(lines))]
        return cls(**counts, lines=lines, line_counts=line_counts, estimated=saved["estimated"].flag())


@dataclass(frozen=True, eq=False)
class Cleaner:
    """Cleans each text by itself, from any thread. A text that would be left with no word stays as it is.

    Boilerplate is known by its sorted hashes alone; `removed` is only there to be read.
    """

    line_keys: Array = field(default_factory=lambda: keys_of([]))
    phrase_keys: Array = field(default_factory=lambda: keys_of([]))
    removed: Removed = field(default_factory=Removed)

    def __call__(self, texts: Strings) -> Strings:
        """Return the cleaned texts: the input itself if nothing changes."""
        texts, _ = strip_markup(texts, *_entities())
        if len(self.line_keys) or len(self.phrase_keys):
            texts, _ = Eraser(self.line_keys, self.phrase_keys).erase(texts)
        return texts

    def without_text(self) -> "Cleaner":
        """One that cleans alike, and holds no text from the documents."""
        return replace(self, removed=replace(self.removed, lines=[], line_counts=[]))

    def to_state(self) -> State:
        return {
            "line_keys": self.line_keys,
            "phrase_keys": self.phrase_keys,
            "removed": self.removed.to_state(),
        }

    @classmethod
    def from_state(cls, saved: Field) -> "Cleaner":
        line_keys = saved["line_keys"].array("uint64", ascending=True)
        phrase_keys = saved["phrase_keys"].array("uint64", ascending=True)
        return cls(line_keys, phrase_keys, Removed.from_state(saved["removed"]))


def learn_cleaner(batch: Batch, runner: Runner) -> Cleaner:
    """Find the boilerplate of a batch of texts, from a sample of bounded size."""
    sample = _sample(batch)
    texts, markup_counts = strip_markup(pack(sample), *_entities())
    lines, phrases = find_boilerplate(texts, runner)
    line_keys, phrase_keys = keys_of(lines), keys_of(phrases)
    n_repeats = Eraser(line_keys, phrase_keys).erase(texts)[1] if lines or phrases else 0
    estimated = sample is not batch.documents
    by_document = len(batch.documents) / len(sample) if estimated else 1
    by_character = int(batch.lengths.sum()) / max(sum(map(len, sample)), 1) if estimated else 1
    counts: dict[str, Any] = {
        kind: round(count * by_character) for kind, count in zip(KINDS, markup_counts, strict=True)
    }
    passages = sorted(lines + phrases, key=lambda passage: (-len(passage.holders), passage.text))
    removed = Removed(
        **counts,
        repeats=round(n_repeats * by_document),
        lines=[passage.text for passage in passages],
        line_counts=[round(len(passage.holders) * by_document) for passage in passages],
        estimated=estimated,
    )
    return Cleaner(line_keys, phrase_keys, removed)


def _sample(batch: Batch) -> list[str]:
    """The documents themselves, if they are few and short enough."""
    documents = batch.documents
    if len(documents) <= _SAMPLE_DOCUMENTS and batch.lengths.sum() <= _SAMPLE_CHARACTERS:
        return documents
    mean_length = 1 + np.minimum(batch.lengths, 2 * _END_CHARACTERS).mean()
    chosen = spread(len(documents), min(int(_SAMPLE_CHARACTERS / mean_length), _SAMPLE_DOCUMENTS))
    return [
        text if len(text) <= 2 * _END_CHARACTERS else f"{text[:_END_CHARACTERS]} {text[-_END_CHARACTERS:]}"
        for text in map(documents.__getitem__, chosen.tolist())
    ]


@functools.cache
def _entities() -> tuple[Lexicon, Array]:
    """HTML's named characters, as `strip_markup` takes them."""
    from html.entities import html5

    named = {name[:-1]: text for name, text in html5.items() if name[-1] == ";" and len(text) == 1}
    names = Lexicon(len(named))
    names.ids(pack(list(named)), add=True)
    # Browsers read the numbers 128 to 159 as Windows-1252.
    characters = "".join(named.values()) + bytes(range(128, 160)).decode("cp1252", "replace")
    return names, np.frombuffer(characters.encode("utf-32-le"), np.int32)
