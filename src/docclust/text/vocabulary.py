"""The terms that have a column."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from docclust._base.types import Array, Labels
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings, pack
from docclust.text.characters import fold
from docclust.text.documents import as_tokens
from docclust.text.orthography import normal_term


class Vocabulary:
    """Distinct terms in column order. They stay packed, so no Python string is made until one is asked for.

    With `folding`, a term also stands for its folded form, which is what the scanner finds.
    `script_rules` is as for `Analyzer`.
    """

    def __init__(self, terms: Strings, folding: bool = False, script_rules: bool = True) -> None:
        self.terms, self.folding, self.script_rules = terms, folding, script_rules

    @classmethod
    def given(cls, vocabulary: Iterable[str] | Mapping[str, int]) -> "Vocabulary":
        """Validate a user's terms: a sequence, a set, or a mapping to the columns 0..n-1."""
        terms = as_tokens(vocabulary, "vocabulary")
        if isinstance(vocabulary, Mapping):
            if sorted(vocabulary.values()) != list(range(len(terms))):
                raise ValueError(
                    f"vocabulary must map its terms to the columns 0 to {len(terms) - 1}, once each."
                )
            terms.sort(key=vocabulary.__getitem__)
        elif isinstance(vocabulary, set | frozenset):
            terms.sort()
        if not terms:
            raise ValueError("vocabulary is empty; pass None to learn it from the documents.")
        packed = pack(terms)
        repeats = np.flatnonzero(Lexicon(len(terms)).ids(packed, add=True) != np.arange(len(terms)))
        if len(repeats):
            raise ValueError(f"vocabulary holds {terms[repeats[0]]!r} twice.")
        return cls(packed, folding=True)

    def __len__(self) -> int:
        return len(self.terms)

    def __reduce__(self) -> tuple[Any, ...]:
        return Vocabulary, (self.terms, self.folding, self.script_rules)

    def columns_of(self, terms: Strings) -> Labels:
        """The column of each term, or -1."""
        lexicon, columns = self._index
        return columns[lexicon.ids(terms)]

    def extended(self, terms: Strings) -> "Vocabulary":
        return Vocabulary(concatenate(self.terms, terms), self.folding, self.script_rules)

    @cached_property
    def _index(self) -> tuple[Lexicon, Labels]:
        lexicon = Lexicon(len(self))
        forms = [lexicon.ids(self.terms, add=True)]
        if self.folding:
            folded = list(map(fold, self.terms.tolist()))
            forms.append(lexicon.ids(pack(folded), add=True))
            if self.script_rules:
                normal = [" ".join(map(normal_term, term.split(" "))) for term in folded]
                forms.append(lexicon.ids(pack(normal), add=True))
        columns = np.full(len(lexicon) + 1, -1, np.int32)  # the last answers for id -1
        for ids in reversed(forms):
            columns[ids] = np.arange(len(self))
        return lexicon, columns


def concatenate(first: Strings, second: Strings) -> Strings:
    end = first.offsets[-1]
    data = np.concatenate([first.data[:end], second.data[second.offsets[0] :]])
    return Strings(data, np.concatenate([first.offsets, second.offsets[1:] - second.offsets[0] + end]))


def blanked(terms: Strings, is_kept: Array) -> Strings:
    """Return the terms with all that are not kept made empty."""
    starts = terms.offsets[:-1]
    return terms.slices(starts, np.where(is_kept, terms.offsets[1:], starts))
