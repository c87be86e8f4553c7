"""Chooses a few of each group's candidates, and words them as its name."""

from collections.abc import Iterable
from itertools import dropwhile, permutations
from typing import NamedTuple

import numpy as np

from docclust._base.types import Array
from docclust.labeling.candidates import N_TRACKED, Candidate, Candidates
from docclust.labeling.phrases import Link, Phrases
from docclust.labeling.words import repeats, stutters, word_class

UNNAMED = "unnamed"
# A name has at most this many words, apart from function words.
MAX_WORDS = 4
# A later part must gain this fraction of the first one's score while the name describes no member well,
_MIN_GAIN_AT_START = 0.12
# and this fraction once it holds for all the members and for no other document.
_MIN_GAIN_WHEN_COMPLETE = 0.35
# A later part must be held by this share of the members.
_MIN_SHARE = 0.08
# Parts run together only if this share of the members that hold either of them hold both.
_MIN_OVERLAP = 0.15


class Name(NamedTuple):
    text: str
    parts: list[Candidate]


def choose_names(
    candidates: Candidates, sizes: Array, taken: Iterable[str] = (), max_parts: int = MAX_WORDS
) -> list[Name]:
    """Return a name for each group; `sizes` has their numbers of members.

    No two are alike, and none is like one of `taken`. Of two groups that want one name, the larger has it,
    or the first on a tie. The other takes a further part, or else a number.
    """
    reserved = list(map(_identity, taken))
    order = np.argsort(-sizes, kind="stable").tolist()
    used = set(reserved)
    chosen: list[list[Candidate]] = [[] for _ in order]
    for group, size in zip(order, sizes[order].tolist(), strict=True):
        options = candidates.of(group)
        parts = _choose_parts(options, size, max_parts)
        if _identity_of(parts) in used:
            variants = _variants(parts, options, max_parts)
            parts = next((variant for variant in variants if _identity_of(variant) not in used), parts)
        used.add(_identity_of(parts))
        chosen[group] = parts

    links = _find_links(chosen, candidates.phrases)
    texts = [_word(parts, own) for parts, own in zip(chosen, links, strict=True)]
    last_numbers = dict.fromkeys(reserved, 1)
    for group in order:
        texts[group] = _numbered(texts[group], last_numbers)
    return list(map(Name, texts, chosen))


def _choose_parts(options: list[Candidate], size: int, max_parts: int) -> list[Candidate]:
    """Take the best candidate, then others by maximal marginal relevance (Carbonell and Goldstein, 1998).

    While the name misses many members, a part gains most by describing those, so a mixed group gets a list of
    its subjects. Once it covers them, a part gains as much by saying more about the same members.
    """
    # What one member says is no part of a name, unless no two members say the same.
    shared = [option for option in options if option.share * size > 1.5]
    options = list(dropwhile(_stutters, shared)) or list(dropwhile(_stutters, options))
    if not options:
        return []
    first = options[0]
    parts, covered, precision = [first], first.members, first.precision
    options = [option for option in options[1:] if option.share >= _MIN_SHARE]
    room = MAX_WORDS - first.n_words
    while len(parts) < max_parts and room > 0:
        recall = covered.bit_count() / min(size, N_TRACKED)
        min_gain = _MIN_GAIN_AT_START + (_MIN_GAIN_WHEN_COMPLETE - _MIN_GAIN_AT_START) * precision * recall
        best, best_gain = None, min_gain * first.score
        for option in options:
            if option.score <= best_gain:
                break
            overlap = (option.members & covered).bit_count() / max(option.members.bit_count(), 1)
            gain = option.score * (1 - overlap * (1 - recall))
            if gain > best_gain and _fits(option, parts, room) and not _stutters(option):
                best, best_gain = option, gain
        if best is None:
            break
        parts.append(best)
        options.remove(best)
        room -= best.n_words
        covered |= best.members
        precision = max(precision, best.precision)
    return parts


def _stutters(option: Candidate) -> bool:
    return stutters(option.text)


def _fits(option: Candidate, parts: list[Candidate], room: int) -> bool:
    """Whether the option has at most `room` words, and the name says none of them yet."""
    return option.n_words <= room and not any(repeats(option.text, part.text) for part in parts)


def _variants(parts: list[Candidate], options: list[Candidate], max_parts: int) -> Iterable[list[Candidate]]:
    """The name with one more part, then with another part in place of its last, then without its last."""
    options = [option for option in options if option.share >= _MIN_SHARE]
    for kept in (parts[: max_parts - 1], parts[:-1]):
        room = MAX_WORDS - sum(part.n_words for part in kept)
        yield from ([*kept, option] for option in options if _fits(option, kept, room))
    if len(parts) > 1:
        yield parts[:-1]


def _find_links(chosen: list[list[Candidate]], phrases: Phrases | None) -> list[list[Link]]:
    """For each name, the links between its parts, strongest first."""
    links: list[list[Link]] = [[] for _ in chosen]
    quoted = [[part.phrase for part in parts if part.phrase >= 0] for parts in chosen]
    pairs = [pair for own in quoted for pair in permutations(own, 2)]
    if phrases is not None and pairs:
        groups = {phrase: group for group, own in enumerate(quoted) for phrase in own}
        for link in phrases.links(np.array(pairs, np.int64)):
            links[groups[link.first]].append(link)
    return links


class _Run(NamedTuple):
    """Parts that are read as one phrase."""

    first: int
    last: int
    text: str
    members: int


def _word(parts: list[Candidate], links: list[Link]) -> str:
    """Run linked parts together in the members' order, as in "fee for cash withdrawal", and list the rest."""
    runs = [_Run(part.phrase, part.phrase, part.text, part.members) for part in parts]
    for link in links:
        left = next((run for run in runs if run.last == link.first), None)
        right = next((run for run in runs if run.first == link.second), None)
        if left is None or right is None or left is right:
            continue
        # "activate card" and "card expired" make no "activate card expired", since few members say that.
        members = left.members & right.members
        if members.bit_count() < _MIN_OVERLAP * (left.members | right.members).bit_count():
            continue
        text = " ".join(filter(None, [left.text, link.connective, right.text]))
        earlier, later = sorted([runs.index(left), runs.index(right)])
        runs[earlier] = _Run(left.first, right.last, text, members)
        del runs[later]
    return ", ".join(run.text for run in runs) or UNNAMED


def _numbered(name: str, last_numbers: dict[frozenset[str], int]) -> str:
    """Return the name, with a number if it is in use, and record it in `last_numbers`."""
    numbered, plain = name, _identity(name)
    while _identity(numbered) in last_numbers:
        last_numbers[plain] += 1
        numbered = f"{name} ({last_numbers[plain]})"
    last_numbers[_identity(numbered)] = 1
    return numbered


def _identity_of(parts: list[Candidate]) -> frozenset[str]:
    return _identity(" ".join(part.text for part in parts))


def _identity(name: str) -> frozenset[str]:
    """Names that differ only in case, in the order of their words or in connectives are the same name."""
    return frozenset(name.casefold().replace(",", " ").split()) - word_class("connectives")
