"""Finds the function words that have terms: those of a language that is rare, or that has no stop list."""

import functools
from collections import defaultdict

import numpy as np

from docclust._base.types import Array
from docclust.labeling.groups import row_indices
from docclust.labeling.passages import Passages
from docclust.labeling.terms import TermTable
from docclust.text.stop_words import function_words, languages

# A language shows itself by this many distinct words.
_MIN_DISTINCT = 3
# A group is in a listed language if its function words have this share of the shortlisted terms' uses.
_MIN_FOREIGN_SHARE = 0.2
# Texts are in an unlisted language if stop lists took less than this share of their tokens,
_MAX_STOPPED_SHARE = 0.25
# and terms of one or two small letters have this share of the shortlisted terms' uses.
_MIN_SHORTEST_SHARE = 0.08
# A word of up to this many small letters is then taken for a function word,
_SHORT_WORD = 4
# unless it has this many times the weight of any longer one,
_SUBJECT_LEAD = 2
# and too many uses for that to be chance.
_SUBJECT_USES = 8


def foreign_function_words(table: TermTable, spellings: list[str]) -> list[int]:
    """The entries that are function words in their own group's language: "war" in German, not in English."""
    languages_of = _languages_by_word()
    listed = [entry for entry, spelling in enumerate(spellings) if spelling in languages_of]
    if len(listed) < _MIN_DISTINCT:
        return []
    found = defaultdict[tuple[int, str], list[int]](list)
    for entry, group in zip(listed, row_indices(table.indptr)[listed].tolist(), strict=True):
        for language in languages_of[spellings[entry]]:
            found[group, language].append(entry)
    foreign = []
    for (group, _), entries in found.items():
        if len(entries) >= _MIN_DISTINCT:
            totals = table.totals[table.indptr[group] : table.indptr[group + 1]]
            if table.totals[entries].sum() >= _MIN_FOREIGN_SHARE * totals.sum():
                foreign += entries
    return foreign


def unlisted_function_words(table: TermTable, forms: list[str], fitness: Array, passages: Passages) -> Array:
    """The entries that are likely to be function words of a language with no stop list.

    Such words are short and frequent (Zipf's law of abbreviation), and the shortest give their presence away.
    Then any short word is suspect, unless it is clearly the subject of its group.
    """
    none = np.empty(0, np.int64)
    if passages.stopped_share >= _MAX_STOPPED_SHARE:
        return none
    lengths = np.fromiter(map(len, forms), np.int64, len(forms))
    is_short = (lengths <= _SHORT_WORD) & np.fromiter(map(str.islower, forms), bool, len(forms))
    shortest = np.flatnonzero(is_short & (lengths <= 2) & (fitness > 0))
    if len(np.unique(table.terms[shortest])) < _MIN_DISTINCT:
        return none
    if table.totals[shortest].sum() < _MIN_SHORTEST_SHARE * table.totals.sum():
        return none
    weights = table.weights
    leads = weights >= _SUBJECT_LEAD * table.maxima(np.where(is_short, 0, weights))
    is_subject = leads & (lengths > 2) & (table.totals >= _SUBJECT_USES)
    return np.flatnonzero(is_short & ~is_subject)


@functools.cache
def _languages_by_word() -> dict[str, list[str]]:
    found = defaultdict[str, list[str]](list)
    for language in set(languages()) - {"english"}:
        for word in function_words(language).tolist():
            found[word].append(language)
    return dict(found)
