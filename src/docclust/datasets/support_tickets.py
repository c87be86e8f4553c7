"""Made-up text: a year of support tickets, drawn from the grammar in tickets.toml."""

import re
import tomllib
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from importlib.resources import files
from random import Random
from typing import Any

# The innermost "{this|that}" or "{list}" of a template.
_SLOT = re.compile(r"\{([^{}]*)\}")
_LAST_DAY = date(2025, 12, 31)


def tickets() -> dict[str, list[str]]:
    """Return a year of made-up support tickets of an online shop.

    The tickets are drawn from templates that a language model wrote, so they are easier to cluster than real
    ones, and say nothing about quality. Their themes are of very uneven size. Some themes start during the
    year, and some favour a channel. As in a real export, there are greetings, footers and non-answers. Every
    call gives the same tickets.

    Returns
    -------
    dict of str to list of str
        Columns of equal length, in order of date: ``created`` (an ISO 8601 date in 2025), ``channel``
        ("email", "chat" or "app"), ``text``, and ``theme``, the theme that the ticket was drawn from.

    Examples
    --------
    >>> table = tickets()
    >>> list(table), len(table["text"])
    (['created', 'channel', 'text', 'theme'], 2000)
    """
    grammar = tomllib.loads(files(__package__).joinpath("tickets.toml").read_text("utf-8"))
    rng = Random(0)
    rows = sorted(
        _draw_ticket(theme, grammar, rng) for theme in grammar["themes"] for _ in range(theme["size"])
    )
    columns = zip(*rows, strict=True)
    return dict(zip(("created", "channel", "text", "theme"), map(list, columns), strict=True))


def _draw_ticket(theme: Mapping[str, Any], grammar: Mapping[str, Any], rng: Random) -> tuple[str, ...]:
    settings = {**grammar["defaults"], **theme}
    n_days = (_LAST_DAY - settings["since"]).days + 1
    created = settings["since"] + timedelta(days=int(rng.random() * n_days))
    channel = _choose(settings["channels"], rng)
    lists = {**grammar["lists"], "problem": settings["problem"], "detail": settings["detail"]}
    text = _expand(settings["layouts"][channel], lists, rng)
    return created.isoformat(), channel, text.strip(), theme["name"]


def _expand(template: str, lists: Mapping[str, Sequence[str]], rng: Random) -> str:
    """Replace each "{this|that}" by one of its options, and each "{list}" by an item of that list."""

    def fill(slot: re.Match[str]) -> str:
        return _choose(slot[1].split("|") if "|" in slot[1] else lists[slot[1]], rng)

    while _SLOT.search(template):
        template = _SLOT.sub(fill, template)
    return template


def _choose(options: Sequence[str], rng: Random) -> str:
    """Python keeps only `Random.random` the same between versions, so `Random.choice` is not used."""
    return options[int(rng.random() * len(options))]
