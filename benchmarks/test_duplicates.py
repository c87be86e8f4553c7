"""Near-duplicates from raw text: speed beside rensa, planted copies, and ten times the documents."""

from string import ascii_lowercase

import numpy as np
import pytest

import docclust

N_PLANTED = 2000


def rensa_flags(texts):
    """Whether each text has a near-copy, by rensa's bulk calls, which verify no pair.

    Its Rho sketch is a little faster, but finds only 4% of the planted copies.
    """
    from rensa import RMinHash, RMinHashLSH

    def shingles(text):
        words = text.lower().split()
        return list(map(" ".join, zip(words, words[1:], words[2:], strict=False))) or words

    matrix = RMinHash.digest_matrix_from_token_sets(map(shingles, texts), 128, 0)
    return np.array(RMinHashLSH(0.8, 128, 8).query_duplicate_flags_matrix_one_shot(matrix))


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
@pytest.mark.against("shingles in Python + rensa")
def test_speed_and_planted_copies(race, corpora, side):
    copies = planted_copies(corpora.texts("imdb"))
    texts = corpora.texts("imdb") + copies
    functions = {
        "docclust": lambda: docclust.find_duplicates(texts) != np.arange(len(texts)),
        "shingles in Python + rensa": lambda: rensa_flags(texts),
    }

    def recall(flags):
        return flags[-len(copies) :].mean()

    flags = race(
        "find_duplicates, imdb", functions, target=15, quality=lambda flags: f"{recall(flags):.2%} of planted"
    )
    assert side != "docclust" or recall(flags) >= 0.995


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
@pytest.mark.against("12 x a tenth")
@pytest.mark.parametrize("grow", [enciphered, spliced])
def test_ten_times_the_documents(race, corpora, side, grow):
    """The peak memory, which is beside the texts, should be under 2,000 MB."""
    n_turns, per = (10, 1) if side == "docclust" else (1, 1 / 12)
    texts = grow(corpora, n_turns)
    function = {side: lambda: docclust.find_duplicates(texts)}
    race(f"find_duplicates, ten times imdb, {grow.__name__}", function, target=1, per=per)
