import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docclust._core.text.passages import Eraser, Tokens, count_documents, hash_words, made_of
from docclust._core.text.strings import pack
from tests.reference import passages as reference

WORDS = ["ab", "Ab", "cd", "12", "7th", "é", "Яд", "猫", "鱼鱼", "のの", "abcdefghi", "abcdefghj", "w" * 70]
GAPS = [*"      \n\t|[}>—。", "", "", ". ", "!\n", ".", ", ", "-" * 70, "\n" * 64]


def random_texts(seed):
    rng = random.Random(seed)
    words, gaps = rng.sample(WORDS, rng.randint(2, 5)), [" ", *rng.sample(GAPS, rng.randint(1, 6))]
    return ["".join(rng.choice(gaps) + rng.choice(words) for _ in range(rng.randrange(50))) for _ in range(5)]


@pytest.mark.parametrize("seed", range(40))
def test_shingles_and_their_erasure_match_the_oracle(vector_path, seed):
    texts = random_texts(seed)
    tokens = Tokens(pack(texts))
    expected = [shingle for text in texts for shingle in reference.shingles(text)]
    assert tokens.lengths.tolist() == list(map(len, expected))
    keys = dict(zip(expected, tokens.shingles.tolist(), strict=True))
    assert [keys[shingle] for shingle in expected] == tokens.shingles.tolist()
    assert len(set(keys.values())) == len(keys)

    known = {shingle for shingle in keys if shingle and keys[shingle] % 3 == 0}
    eraser = Eraser(np.array(sorted(keys[shingle] for shingle in known), np.uint64))
    erased = eraser.erase(pack(texts)).tolist()
    assert [text.split() for text in erased] == [reference.erase(text, known).split() for text in texts]
    covered = [
        bool(token.form) and any(start <= token.start < end for start, end in spans)
        for text in texts
        for spans in [list(reference.passages(text, known))]
        for token in reference.tokens(text)
    ]
    assert eraser.covered(tokens).tolist() == covered


@pytest.mark.parametrize("seed", range(10))
def test_made_of_matches_the_oracle(seed):
    texts = [text[:12] for text in random_texts(seed)]
    allowed = {token.form for token in reference.tokens(f"{texts[0]} {texts[1]}")}
    expected = [{token.form for token in reference.tokens(text)} <= allowed for text in texts]
    assert made_of(pack(texts), hash_words(pack(texts[:2]))).tolist() == expected


@given(st.lists(st.lists(st.sampled_from([0, 1, 2, 2**63, 2**64 - 1]), max_size=6), max_size=6))
def test_count_documents(documents):
    keys = [key for document in documents for key in document]
    indptr = np.cumsum([0, *map(len, documents)])
    ids, frequencies, is_first = count_documents(np.array(keys, np.uint64), indptr)
    distinct = list(dict.fromkeys(keys))
    assert ids.tolist() == [distinct.index(key) for key in keys]
    assert frequencies.tolist() == [sum(key in document for document in documents) for key in distinct]
    assert is_first.tolist() == [key not in keys[:at] for keys in documents for at, key in enumerate(keys)]


def eraser_of(passage, *reach):
    return Eraser(np.unique(Tokens(pack([passage])).shingles)[1:], *reach)


@pytest.mark.parametrize("filler", ["some words\n", "some words ", "猫"])
def test_a_text_longer_than_the_buffer(filler):
    text = f"Dear all\n{filler * 30_000}\nDear all\n{filler * 30_000}\nDear all"
    assert eraser_of("Dear all").erase(pack([text])).tolist() == [text.replace("Dear all", " " * 8)]


def test_the_reach_spares_the_middle_of_a_long_text():
    lines = ["Dear all", *["some words"] * 9, "Dear all", *["some words"] * 9, "Dear all"]
    [erased] = eraser_of("Dear all", 30).erase(pack(["\n".join(lines)])).tolist()
    assert erased.split("\n") == [" " * 8, *lines[1:-1], " " * 8]


def test_hashes_never_change():
    assert Tokens(pack(["Sent from 1 猫é"])).shingles[:3].tolist() == [
        0xB26FB3DC0EDEFDA7,
        0x904B937D9F7C0DF9,
        0xADA51C61EC6F99CB,
    ]
    assert hash_words(pack(["none"])).tolist() == [0xCC296C96B6ADEB8F]
