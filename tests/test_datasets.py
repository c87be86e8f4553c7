"""The made-up tickets have what the manual's examples rely on."""

import zlib
from collections import Counter

import docclust
from docclust.datasets import tickets


def test_tickets_are_the_same_on_every_python():
    assert zlib.crc32(repr(tickets()).encode()) == 124529988


def test_tickets_are_dated_in_order_and_have_no_unfilled_slot():
    table = tickets()
    assert {len(column) for column in table.values()} == {2000}
    assert table["created"] == sorted(table["created"])
    assert (table["created"][0], table["created"][-1]) == ("2025-01-01", "2025-12-31")
    assert [text for text in table["text"] if set(text) & set("{|}")] == []


def test_uneven_themes_are_found_without_their_number():
    table = tickets()
    sizes = Counter(table["theme"]).values()
    assert max(sizes) > 15 * min(sizes)
    assert docclust.metrics.nmi(table["theme"], docclust.cluster(table["text"]).labels) > 0.9
