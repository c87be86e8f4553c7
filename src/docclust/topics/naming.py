"""Short names for topics, from their weights alone."""

import numpy as np

from docclust._base.types import Array
from docclust.metrics.topic_quality import top_columns

NAME_WORDS = 3
CANDIDATES = 20
# Words are taken as forms of one word if they differ only by an ending of at most this many letters.
ENDING = 2


def name_topics(weights: Array, terms: list[str]) -> list[str]:
    """Name each row of non-negative `weights`. A name that is taken gets the topic's number."""
    tiny = np.finfo(np.float32).tiny
    # A term's weight, times the topic's part of that term's weight in all topics.
    distinctive = weights * (weights / np.maximum(weights.sum(axis=0), tiny))
    names: list[str] = []
    for topic, candidates in enumerate(top_columns(distinctive, CANDIDATES)):
        words: list[str] = []
        for word in (terms[term] for term in candidates):
            if len(words) < NAME_WORDS and not word.isdigit() and not any(_alike(word, w) for w in words):
                words.append(word)
        name = " ".join(words or [terms[candidates[0]]])
        names.append(f"{name} ({topic})" if name in names else name)
    return names


def _alike(first: str, second: str) -> bool:
    short, long = sorted((first, second), key=len)
    is_form = len(short) > ENDING and long.startswith(short) and len(long) - len(short) <= ENDING
    return (is_form and long.isalpha()) or not set(first.split()).isdisjoint(second.split())
