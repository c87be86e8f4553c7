"""Finds the tokens that are no part of what a text says: those of signatures, and of dotted paths."""

import functools
import re

import numpy as np

from docclust._base.types import Array, Positions
from docclust._core.labeling.passages import BOUND
from docclust._core.text.strings import Strings
from docclust.labeling.words import word_class

# A signature has at most this many bytes. Anything longer is taken to be more of the message.
_MAX_SIGNATURE = 400


def in_paths(texts: Strings, joins: Array, starts: Positions) -> Array:
    """For each token, which starts at a byte of `texts`, whether it is in a path.

    A path has three parts or more, as "java.util.List" has and "Node.js" has not.
    """
    follows_dot = (joins == BOUND) & (texts.data.take(starts - 1) == ord("."))
    middles = (follows_dot[:-1] & follows_dot[1:]).nonzero()[0]
    is_in_path = np.zeros(len(starts), bool)
    for shift in (-1, 0, 1):
        is_in_path[middles + shift] = True
    return is_in_path


def in_signatures(texts: Strings, starts: Positions) -> Positions:
    """The tokens from a sign-off to the end of its text, if the text has something before that."""
    found = _sign_off().finditer(texts.data.data, texts.offsets.item(0), texts.offsets.item(-1))
    sign_offs = np.array([match.start() for match in found], np.int64)
    if not len(sign_offs):
        return sign_offs
    docs = texts.offsets.searchsorted(sign_offs, side="right") - 1
    is_signature = (sign_offs > texts.offsets[docs]) & (texts.offsets[docs + 1] - sign_offs <= _MAX_SIGNATURE)
    body_stops = texts.offsets[1:].copy()
    np.minimum.at(body_stops, docs[is_signature], sign_offs[is_signature])
    return np.flatnonzero(starts >= body_stops[texts.offsets.searchsorted(starts, side="right") - 1])


@functools.cache
def _sign_off() -> re.Pattern[bytes]:
    """The delimiter of RFC 3676, a mail program's own line, or a short line that ends in a closing word."""
    closings = "|".join(sorted(word_class("closings")))
    closing_line = rf"(?=.{{4,40}}\n)(?:\S+ ){{0,2}}(?:{closings})[,.!]? *\r?\n"
    return re.compile(rf"\n(?:-- *\r?\n|(?i:sent from my |{closing_line}))".encode())
