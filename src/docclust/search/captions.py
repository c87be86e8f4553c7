"""Short names for the groups on a page: each group's most telling words, in their usual phrases."""

import numpy as np

from docclust._base.matrix import offsets_of
from docclust._base.types import Positions
from docclust._core.labeling.wording import Passages
from docclust._core.search.page_groups import marking_words
from docclust.labeling.names import UNNAMED
from docclust.search.page import Page

_CANDIDATES, _MOST_PARTS, _MOST_WORDS = 5, 2, 4
# Spellings and phrases are read from this many of a group's best results.
_READ_RESULTS = 30
# A word is shown in its phrase if this share of its uses are.
_PHRASE_SHARE = 0.35
# A word after the first needs this much worth, and this share of the first's.
_LEAST_WORTH, _WORTH_SHARE = 0.25, 0.4


def name_groups(page: Page, groups: list[Positions]) -> list[str]:
    """Distinct names; where two groups want the same phrase, the earlier has it."""
    sizes = np.array([len(group) for group in groups], np.int64)
    listed, worths = marking_words(
        page.counts, page.glossary, np.concatenate(groups), offsets_of(sizes), _CANDIDATES
    )
    passages = _passages(page, np.concatenate([group[:_READ_RESULTS] for group in groups]))
    bounds, barred = offsets_of(np.minimum(sizes, _READ_RESULTS)), np.zeros(len(groups), np.uint64)
    forms, phrases, _, shares = passages.study(bounds, sizes, listed, barred, page.glossary.terms)
    names: list[str] = []
    taken: set[str] = set()
    for row in zip(forms, phrases, shares[:, :_CANDIDATES].tolist(), worths.tolist(), strict=True):
        options = [
            (phrase if share >= _PHRASE_SHARE else form, worth)
            for form, phrase, share, worth in zip(*row, strict=False)
            if worth
        ]
        parts = _choose([option for option in options if option[0].casefold() not in taken])
        taken.update(part.casefold() for part in parts)
        names.append(", ".join(parts) or f"{options[0][0] if options else UNNAMED} ({len(names) + 1})")
    return names


def _choose(options: list[tuple[str, float]]) -> list[str]:
    """The first option, and the next ones that are short, worth showing, and say something new."""
    parts: list[str] = []
    shown: list[str] = []
    for text, worth in options:
        if len(parts) == _MOST_PARTS or (parts and worth < max(_LEAST_WORTH, _WORTH_SHARE * options[0][1])):
            break
        words = text.casefold().replace("-", " ").split()
        repeats = any(word in other or other in word for word in words for other in shown)
        if not parts or (not repeats and len(shown) + len(words) <= _MOST_WORDS):
            parts.append(text)
            shown += words
    return parts


def _passages(page: Page, results: Positions) -> Passages:
    starts = page.offsets[results]
    lengths = page.offsets[results + 1] - starts
    offsets = offsets_of(lengths)
    tokens = np.arange(offsets[-1]) + (starts - offsets[:-1]).repeat(lengths)
    # The texts are copied too, since a token that starts before the last one ends is taken to overlap it.
    texts = page.texts.take(results)
    spans = page.spans.take(tokens, 0)
    spans += (texts.offsets[:-1] - page.texts.offsets[results]).repeat(2 * lengths).reshape(-1, 2)
    return Passages(texts, page.words.take(tokens), offsets, spans, page.glossary)
