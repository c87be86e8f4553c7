"""The answers that views put first: what is rising, and what stands out in each value of a column."""

from collections import defaultdict
from collections.abc import Sequence

from docclust.views.cards import Card, Lift, Rise, clusters_of

# Of a column, this many values are listed, with this many clusters for each.
_MAX_VALUES, _CLUSTERS_PER_VALUE = 12, 3


def rising(cards: Sequence[Card]) -> list[tuple[Card, Rise]]:
    """Return the clusters and the themes that are rising, the most certain first."""
    themes = [card for card in cards if len(card.parts) > 1]
    found = [(card, card.profile.rise) for card in [*clusters_of(cards), *themes] if card.profile.rise]
    return sorted(found, key=lambda pair: -pair[1].score)


def by_value(cards: Sequence[Card], column: str) -> dict[str, list[tuple[Card, Lift]]]:
    """Return, for the values with the most certain findings, the clusters that are most typical of each."""
    pairs = [(card, lift) for card in clusters_of(cards) for lift in lifts_in(card, column)]
    found = defaultdict(list)
    for card, lift in sorted(pairs, key=lambda pair: -pair[1].score):
        found[lift.value].append((card, lift))
    most_certain = list(found)[:_MAX_VALUES]
    return {value: found[value][:_CLUSTERS_PER_VALUE] for value in sorted(most_certain)}


def lifts_in(card: Card, column: str) -> list[Lift]:
    return [lift for lift in card.profile.lifts if lift.column == column]


def trend_caption(cards: Sequence[Card]) -> str:
    """Return the words for the periods that all the trends share, or "" if there are no trends."""
    return cards[0].profile.trend.caption if cards and cards[0].profile.trend else ""


def format_rise(rise: Rise) -> str:
    return f"{rise.before:.1%} to {rise.after:.1%} since {rise.since}"


def format_lift(lift: float) -> str:
    return f"{lift:.1f}x" if lift < 10 else f"{lift:,.0f}x"
