"""Finds the function words that have terms: those of a language that is rare, or that has no stop list."""

import functools
from collections import Counter, defaultdict
from itertools import compress, count

import numpy as np

from docclust._base.types import Array
from docclust._core.labeling.passages import LOWER_CASE
from docclust._core.text.strings import Strings
from docclust.labeling.passages import Passages
from docclust.labeling.terms import TermTable
from docclust.text.stop_words import function_words, languages

# A language shows itself by this many distinct words.
_MIN_DISTINCT = 3
# A group is in a listed language if its function words have this share of the shortlisted terms' uses.
_MIN_FOREIGN_SHARE = 0.2
# Texts are in an unlisted language if stop lists took less than this share of their tokens,
_MAX_STOPPED_SHARE = 0.25
# and terms of one or two small letters have this share of the terms' uses.
_MIN_SHORTEST_SHARE = 0.05
# A word of up to this many letters is then taken for a function word,
_SHORT_WORD = 4
# unless it has this many times the weight of any longer one,
_SUBJECT_LEAD = 2
# and too many uses for that to be chance.
_SUBJECT_USES = 8


def foreign_function_words(table: TermTable, spellings: list[str]) -> list[int]:
    """The entries that are function words in their own group's language: "war" in German, not in English."""
    languages_of = _languages_by_word()
    listed = np.fromiter(compress(count(), map(languages_of.__contains__, spellings)), np.int64)
    groups = table.indptr.searchsorted(listed, side="right") - 1
    is_suspect = np.bincount(groups)[groups] >= _MIN_DISTINCT
    found = defaultdict[tuple[int, str], list[int]](list)
    for entry, group in zip(listed[is_suspect].tolist(), groups[is_suspect].tolist(), strict=True):
        for language in languages_of[spellings[entry]]:
            found[group, language].append(entry)
    foreign = []
    for (group, _), entries in found.items():
        if len(entries) >= _MIN_DISTINCT:
            totals = table.totals[table.indptr[group] : table.indptr[group + 1]]
            if table.totals[entries].sum() >= _MIN_FOREIGN_SHARE * totals.sum():
                foreign += entries
    return foreign


def has_unlisted_language(passages: Passages, spellings: Strings) -> bool:
    """Whether the passages are in a language with no stop list. `spellings` are those of their terms.

    Function words are short and frequent (Zipf's law of abbreviation), and the shortest give themselves away.
    """
    if passages.stopped_share >= _MAX_STOPPED_SHARE:
        return False
    has_term = passages.terms >= 0
    # A letter that has case takes up to two bytes.
    is_short = has_term & (passages.stops - passages.starts <= 4) & (passages.cases == LOWER_CASE)
    counts = Counter(passages.terms[is_short].tolist())
    words = zip(spellings.take(list(counts)).tolist(), counts.values(), strict=True)
    shortest = [n for word, n in words if len(word) <= 2 and word.isalpha() and word.islower()]
    return len(shortest) >= _MIN_DISTINCT and sum(shortest) >= _MIN_SHORTEST_SHARE * has_term.sum()


def short_words(table: TermTable, forms: list[str]) -> Array:
    """The entries that are taken for function words in a language with no stop list.

    Any short word is suspect, unless it is clearly the subject of its group.
    """
    lengths = np.fromiter(map(len, forms), np.int64, len(forms))
    is_short = (lengths <= _SHORT_WORD) & np.fromiter(map(_lacks_name_case, forms), bool, len(forms))
    weights = table.weights
    leads = weights >= _SUBJECT_LEAD * table.maxima(np.where(is_short, 0, weights))
    is_subject = leads & (lengths > 2) & (table.totals >= _SUBJECT_USES)
    return np.flatnonzero(is_short & ~is_subject)


def _lacks_name_case(form: str) -> bool:
    """An initial capital may be that of a sentence, so only one further on marks a name: NASA, iPod."""
    return form[1:].islower()


@functools.cache
def _languages_by_word() -> dict[str, list[str]]:
    found = defaultdict[str, list[str]](list)
    for language in set(languages()) - {"english"}:
        for word in function_words(language).tolist():
            found[word].append(language)
    return dict(found)
