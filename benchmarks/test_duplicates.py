"""Near-duplicates from raw text: speed beside rensa, planted copies, and ten times the documents."""

from string import ascii_lowercase

import numpy as np
import pytest

import docclust
from benchmarks.duplicate_peers import rensa_flags

N_PLANTED = 2000


def planted_copies(texts):
    """Copies of texts of 150 words or more, each with one word changed and a serial number added."""
    rng = np.random.default_rng(0)
    candidates = (texts[doc].split() for doc in rng.permutation(len(texts)))
    copies = []
    for words in candidates:
        if len(words) >= 150:
            words[rng.integers(len(words))] = "changed"
            copies.append(f"{' '.join(words)} {100_000 + len(copies)}")
        if len(copies) == N_PLANTED:
            break
    return copies


@pytest.mark.real
def test_speed_and_planted_copies(race, corpora):
    copies = planted_copies(corpora.texts("imdb"))
    texts = corpora.texts("imdb") + copies
    functions = {
        "docclust": lambda: docclust.find_duplicates(texts) != np.arange(len(texts)),
        "shingles in Python + rensa": lambda: rensa_flags(texts),
    }

    def recall(flags):
        return flags[-len(copies) :].mean()

    measured = race(
        "find_duplicates, imdb", functions, target=15, quality=lambda flags: f"recall {recall(flags):.4f}"
    )
    assert recall(measured["docclust"].result) >= 0.995


def enciphered(corpora, n_turns):
    """The corpus in several alphabets. Each has its own words, so the share of near-copies stays the same."""
    texts = [text.lower().encode() for text in corpora.texts("imdb")]
    letters = ascii_lowercase.encode()
    ciphers = [bytes.maketrans(letters, letters[turn:] + letters[:turn]) for turn in range(n_turns)]
    return [text.translate(cipher).decode() for cipher in ciphers for text in texts]


def spliced(corpora, n_turns):
    """Ten texts start alike for three quarters of their length, so many more pairs need verifying."""
    return list(corpora.stream("imdb", n_turns * len(corpora.texts("imdb"))))


@pytest.mark.large
@pytest.mark.parametrize("grow", [enciphered, spliced])
def test_ten_times_the_documents(race, corpora, grow):
    """The peak memory, which is beside the texts, should be under 2,000 MB."""
    whole, tenth = grow(corpora, 10), grow(corpora, 1)
    functions = {
        "docclust": lambda: docclust.find_duplicates(whole),
        "12 x a tenth": lambda: docclust.find_duplicates(tenth),
    }
    race(f"find_duplicates, ten times imdb, {grow.__name__}", functions, target=1, multiple=12)
