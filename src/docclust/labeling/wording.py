"""Words the chosen parts as one name, in the order and with the function words that the members use."""

from functools import reduce
from itertools import permutations
from operator import and_
from typing import NamedTuple

from docclust._core.labeling.phrases import PhraseIndex
from docclust.labeling.candidates import Candidate
from docclust.labeling.words import as_headline, copula_before, is_connective, word_class

UNNAMED = "unnamed"
# Two parts are linked if the second soon follows the first in this share of the rarer one's uses.
_MIN_LINK_STRENGTH = 0.3
# Parts run together only if this share of the members that hold either of them hold both.
_MIN_OVERLAP = 0.15
# A word that stands beside a part in more than this share of its uses belongs to it.
_MOSTLY = 0.55
# A preposition belongs to a verb if it is stranded, as in "well looked after", in this share of the uses.
_MIN_STRANDED_SHARE = 0.1


class Succession(NamedTuple):
    """The places where one part soon follows another. A gap ends in the commonest of its last tokens."""

    strength: float
    left: tuple[str, bool]  # the first part as it is quoted there
    right: tuple[str, bool]
    gap: str  # the text between them, in one such place
    function_word: str  # the token that ends the gap, if it has no term
    term_share: float  # the share of the gaps that this token ends, if it has a term


def word_name(parts: list[Candidate], phrases: PhraseIndex) -> str:
    """Run linked parts together in the members' order, as in "fee for cash withdrawal", and list the rest."""
    texts = [part.text for part in parts]
    runs = [[at] for at in range(len(parts))]  # of parts that are read as one phrase
    connectives = {}  # before each part that continues a run
    for first, second, link in _find_links(parts, phrases):
        left = next((run for run in runs if run[-1] == first), None)
        right = next((run for run in runs if run[0] == second), None)
        if left is None or right is None or left is right or not _share_members(parts, left, right):
            continue
        texts[first], texts[second] = (
            _inflected(texts[first], link.left),
            _inflected(texts[second], link.right),
        )
        connectives[second] = link.function_word.lower() or copula_before(link.gap.split(), texts[second])
        earlier, later = sorted([runs.index(left), runs.index(right)])
        runs[earlier] = left + right
        del runs[later]
    worded = []
    for run in runs:
        words = [word for at in run for word in (connectives.get(at), texts[at]) if word]
        worded.append(" ".join(words) + _preposition_after(parts[run[-1]], phrases))
    return ", ".join(worded) or UNNAMED


def _find_links(parts: list[Candidate], phrases: PhraseIndex) -> list[tuple[int, int, Succession]]:
    """The pairs of parts that are collocations at a distance, strongest first (Smadja, 1993).

    The words between them are left out, so those must vary: "cancel order" stands for "cancel the late
    order" and its like, but "execute maven" would garble the one sentence "execute goal maven".
    """
    links = []
    for first, second in permutations(range(len(parts)), 2):
        if found := phrases.successions(parts[first].phrase, parts[second].phrase, _MIN_LINK_STRENGTH):
            link = Succession._make(found)
            if link.term_share <= _MOSTLY and is_connective(link.function_word.lower()):
                links.append((first, second, link))
    return sorted(links, key=lambda one: -one[2].strength) if len(links) > 1 else links


def _share_members(parts: list[Candidate], *runs: list[int]) -> bool:
    """Few members say both "activate card" and "card expired", so there is no "activate card expired"."""
    left, right = (reduce(and_, [parts[at].members for at in run]) for run in runs)
    return (left & right).bit_count() >= _MIN_OVERLAP * (left | right).bit_count()


def _inflected(text: str, quoted: tuple[str, bool]) -> str:
    """A part in the form that it has beside another: "hurricanes" and "Ivan" make "Hurricane Ivan"."""
    form = as_headline(*quoted)
    return text if form.lower() == text.lower() else form


def _preposition_after(part: Candidate, phrases: PhraseIndex) -> str:
    """What completes a prepositional verb, as in "looked after" and "listened to"; else ""."""
    follower, share, stranded_share = phrases.follower(part.phrase)
    is_completed = share > _MOSTLY and stranded_share >= _MIN_STRANDED_SHARE and part.text.islower()
    return f" {follower}" if is_completed and follower in word_class("prepositions") else ""
