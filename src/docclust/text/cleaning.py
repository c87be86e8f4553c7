"""Removes what is no part of a document's subject: export residue, markup, boilerplate and non-answers."""

import functools
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._core.text.boilerplate_v1 import LineEraser
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.markup import KINDS, strip_markup
from docclust._core.text.strings import Strings, pack
from docclust.persistence import Field, State
from docclust.text.boilerplate import Boilerplate, boilerplate_of, boilerplate_uses
from docclust.text.documents import Batch, spread
from docclust.text.non_answers import NonAnswers, learn_non_answers
from docclust.text.passages import Sample, count_passages
from docclust.text.residue import KIND_NAMES, find_residue, remove_residue

# The most documents that cleaning is learned from.
_SAMPLE_DOCUMENTS = 1 << 12
# About the most characters that it is learned from.
_SAMPLE_CHARACTERS = 1 << 19
# Boilerplate gathers at the two ends, so a long document gives the sample only this much from each.
_END_CHARACTERS = 1 << 10
# A document this short is always checked when non-answers are counted.
_SHORT_CHARACTERS = 16
# The counts of `Removed`, each with its noun in the singular and the plural.
_NOUNS = {
    "repeats": ("repeated passage", "repeated passages"),
    "tags": ("tag", "tags"),
    "entities": ("entity", "entities"),
    "urls": ("link", "links"),
    "addresses": ("address", "addresses"),
    "residue": ("mask or escape", "masks and escapes"),
    "non_answers": ("non-answer", "non-answers"),
    "blanks": ("blank document", "blank documents"),
}
# The summary quotes at most this many characters of the commonest passage.
_QUOTED_CHARACTERS = 40


@dataclass(frozen=True)
class Removed:
    """What cleaning takes from the collection that it was learned on.

    Attributes
    ----------
    tags, entities, urls, addresses, repeats : int
        How many of each. `repeats` counts each use of a passage of boilerplate.
    lines : list of str
        The passages of boilerplate, the most common first.
    line_counts : list of int
        How many documents hold each of `lines`.
    estimated : bool
        Whether the numbers are scaled up from a sample.
    residue : int
        How many escaped characters and redaction masks.
    non_answers, blanks : int
        How many documents say nothing, such as "n/a", and how many were empty or only white space.
    """

    tags: int = 0
    entities: int = 0
    urls: int = 0
    addresses: int = 0
    repeats: int = 0
    lines: list[str] = field(default_factory=list)
    line_counts: list[int] = field(default_factory=list)
    estimated: bool = False
    residue: int = 0
    non_answers: int = 0
    blanks: int = 0

    def summary(self) -> str:
        """Say in one line what was removed.

        Returns
        -------
        str
            A sentence, or "" if nothing was. It quotes the commonest passage of boilerplate.

        Examples
        --------
        >>> Removed(urls=1, repeats=9, lines=["Sent from my phone"], line_counts=[9], non_answers=4).summary()
        'Removed 9 repeated passages (such as "Sent from my phone"), 1 link, 4 non-answers.'
        """
        parts = []
        for kind, (singular, plural) in _NOUNS.items():
            count = getattr(self, kind)
            if count == 0 or kind == "blanks":
                continue
            part = f"1 {singular}" if count == 1 else f"{count:,} {plural}"
            if self.estimated and kind != "non_answers":
                part = f"about {part}"
            if kind == "repeats" and self.lines:
                part += f' (such as "{_quoted(self.lines[0])}")'
            parts.append(part)
        return f"Removed {', '.join(parts)}." if parts else ""

    def to_state(self) -> State:
        """Return the counts as plain data. `save` calls this.

        Returns
        -------
        dict
            JSON values, by the name of each field.
        """
        return dict(vars(self))

    @classmethod
    def from_state(cls, saved: Field) -> "Removed":
        """Restore what `to_state` returned. `load` calls this.

        Parameters
        ----------
        saved : Field
            The saved data, which is validated as it is read.

        Returns
        -------
        Removed
            The same counts and passages.
        """
        counts: dict[str, Any] = {kind: saved[kind].count() for kind in _NOUNS}
        lines = saved["lines"].texts()
        line_counts = [item.count() for item in saved["line_counts"].items(len(lines))]
        return cls(**counts, lines=lines, line_counts=line_counts, estimated=saved["estimated"].flag())


@dataclass(frozen=True, eq=False)
class Cleaner:
    """Cleans each text by itself, from any thread. With no arguments, it removes markup alone.

    A non-answer becomes empty. Any other text that would be left with no word keeps its markup or its
    boilerplate. What was learned is held as hashes; `removed` is only there to be read.
    """

    # The names of the kinds of residue to undo.
    residue: tuple[str, ...] = ()
    boilerplate: Boilerplate = field(default_factory=Boilerplate)
    non_answers: NonAnswers | None = None
    # The boilerplate of a model that was saved in format version 1.
    line_keys: Array = field(default_factory=lambda: np.zeros(0, np.uint64))
    phrase_keys: Array = field(default_factory=lambda: np.zeros(0, np.uint64))
    removed: Removed = field(default_factory=Removed)

    def __call__(self, texts: Strings) -> Strings:
        """Return the cleaned texts: the input itself if nothing changes."""
        texts, _ = remove_residue(texts, self.residue)
        texts, _ = strip_markup(texts, *_entities())
        texts = self.boilerplate.erase(texts)
        if len(self.line_keys) or len(self.phrase_keys):
            texts = LineEraser(self.line_keys, self.phrase_keys).erase(texts)
        return texts if self.non_answers is None else self.non_answers.blank(texts)

    def find_empty(self, texts: Sequence[str]) -> tuple[Array, Array]:
        """Return (whether each text is blank, whether it is a non-answer). No text is both."""
        is_blank = np.array([not text or text.isspace() for text in texts], bool)
        is_emptied = np.diff(self(pack(list(texts))).offsets) == 0
        return is_blank, is_emptied & ~is_blank

    def without_text(self) -> "Cleaner":
        """One that cleans alike, and holds no text from the documents."""
        return replace(self, removed=replace(self.removed, lines=[], line_counts=[]))

    def to_state(self) -> State:
        return {
            "residue": list(self.residue),
            "boilerplate": self.boilerplate.to_state(),
            "non_answers": self.non_answers and self.non_answers.to_state(),
            "line_keys": self.line_keys,
            "phrase_keys": self.phrase_keys,
            "removed": self.removed.to_state(),
        }

    @classmethod
    def from_state(cls, saved: Field) -> "Cleaner":
        return cls(
            tuple(name.choice(KIND_NAMES) for name in saved["residue"].items()),
            Boilerplate.from_state(saved["boilerplate"]),
            NonAnswers.from_state(saved["non_answers"]) if saved.optional("non_answers") else None,
            saved["line_keys"].array("uint64", ascending=True),
            saved["phrase_keys"].array("uint64", ascending=True),
            Removed.from_state(saved["removed"]),
        )


def learn_cleaner(batch: Batch, runner: Runner) -> Cleaner:
    """Learn what to remove from a batch of texts, on a sample of bounded size."""
    sample = _sample(batch)
    # Copies of a text count as one, or each of its sentences would be a repeated passage.
    copies = Counter(sample)
    residue = find_residue(sample)
    texts, n_residue = remove_residue(pack(sample), residue)
    texts, markup_counts = strip_markup(texts, *_entities())
    last_copies = dict(zip(sample, range(len(sample)), strict=True))
    distinct = Sample(texts.take(list(last_copies.values())), np.fromiter(copies.values(), np.int64))
    uses = boilerplate_uses(distinct)
    passages, n_repeats = count_passages(distinct, uses)
    cleaner = Cleaner(residue, boilerplate_of(distinct, uses, _END_CHARACTERS), learn_non_answers(copies))

    estimated = sample is not batch.documents
    by_document = len(batch.documents) / len(sample) if estimated else 1
    by_character = int(batch.lengths.sum()) / max(sum(map(len, sample)), 1) if estimated else 1
    counts: dict[str, Any] = {
        kind: round(count * by_character)
        for kind, count in zip((*KINDS, "residue"), (*markup_counts, n_residue), strict=True)
    }
    lines = sorted(passages, key=lambda passage: (-passages[passage], passage))
    n_blanks, n_non_answers = _count_empty(cleaner, batch, list(copies), distinct.tokens.texts)
    removed = Removed(
        **counts,
        repeats=round(n_repeats * by_document),
        lines=lines,
        line_counts=[round(passages[line] * by_document) for line in lines],
        estimated=estimated,
        non_answers=n_non_answers,
        blanks=n_blanks,
    )
    return replace(cleaner, removed=removed)


def _sample(batch: Batch) -> list[str]:
    """The documents themselves, if they are few and short enough."""
    documents = batch.documents
    if len(documents) <= _SAMPLE_DOCUMENTS and batch.lengths.sum() <= _SAMPLE_CHARACTERS:
        return documents
    mean_length = 1 + np.minimum(batch.lengths, 2 * _END_CHARACTERS).mean()
    chosen = spread(len(documents), min(int(_SAMPLE_CHARACTERS / mean_length), _SAMPLE_DOCUMENTS))
    sample = list(map(documents.__getitem__, chosen.tolist()))
    for at in np.flatnonzero(batch.lengths[chosen] > 2 * _END_CHARACTERS).tolist():
        sample[at] = f"{sample[at][:_END_CHARACTERS]} {sample[at][-_END_CHARACTERS:]}"
    return sample


def _count_empty(cleaner: Cleaner, batch: Batch, sample: list[str], stripped: Strings) -> tuple[int, int]:
    """Count the batch's blank documents and its non-answers. `stripped` is `sample` without its markup.

    Only short documents are cleaned to see: up to twice the length of the sample's longest non-answer.
    """
    assert cleaner.non_answers is not None
    found = cleaner.non_answers.find(cleaner.boilerplate.erase(stripped))
    longest = max((len(sample[doc]) for doc in found.tolist()), default=0)
    short = np.flatnonzero(batch.lengths <= max(2 * longest, _SHORT_CHARACTERS))
    is_blank, is_non_answer = cleaner.find_empty([batch.documents[doc] for doc in short.tolist()])
    return int(is_blank.sum()), int(is_non_answer.sum())


def _quoted(passage: str) -> str:
    """The start of a passage, without the characters that a terminal would act on."""
    shown = "".join(character if character.isprintable() else " " for character in passage)
    return shown if len(shown) <= _QUOTED_CHARACTERS else f"{shown[: _QUOTED_CHARACTERS - 1]}…"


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
