"""What `describe` takes and gives back."""

import doctest
import pickle

import numpy as np
import pandas as pd
import pytest

from docclust.labeling import cluster, describe, description
from tests.data import D


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([70, 70, -1, 3], {3: [3], 70: [0, 1]}),
        (np.array([2**40, -1, -5, -5]), {-5: [2, 3], 2**40: [0]}),
        (np.array(["pets", "pets", "money", "money"]), {"money": [2, 3], "pets": [0, 1]}),
        (pd.Series(["b", None, "a", "a"], index=[9, 8, 7, 6], dtype="string"), {"a": [2, 3], "b": [0]}),
        ([1, "1", None, float("nan")], {1: [0], "1": [1]}),
        (iter([1, 1, 0, 0]), {0: [2, 3], 1: [0, 1]}),
        ([-1] * 4, {}),
    ],
)
def test_labels_of_any_kind(labels, expected):
    assert [(one.id, one.indices.tolist()) for one in describe(D, labels)] == list(expected.items())


def test_errors_name_the_cause():
    with pytest.raises(ValueError, match="each of 4 documents; got 3"):
        describe(D, [0, 0, 1])
    with pytest.raises(TypeError, match="one label per document"):
        describe(D, 2)
    with pytest.raises(ValueError, match="no documents"):
        describe([], [])


def test_central_documents_are_not_copies_of_each_other():
    story = "The cat purrs softly beside the warm fire, and then it walks to the door and waits for rain"
    copies = [f"{story}, copy {number}" for number in range(100, 400)]
    central = describe([*copies, "cat hunts mice", "cat naps"], [0] * 302)[0].central
    assert central[0] < 300
    assert sorted(central[1:]) == [300, 301]


def test_the_medoid_says_more_than_the_name():
    longer = [
        f"my virtual card {fault}" for fault in ("fails online abroad", "fails in shops", "expired early")
    ]
    cluster = describe(["virtual card", *longer, "bond"], [0, 0, 0, 0, 1])[0]
    assert cluster.title == "my virtual card fails in shops"


@pytest.mark.parametrize(
    "greeting", ["Hello,", "Dear support team\nI hope that all is well with you.", "Bok!"]
)
def test_a_title_is_no_greeting(greeting):
    bodies = ["The kettle leaks", "My kettle is cracked", "The lamp flickers", "A lamp came bent"]
    found = describe([f"{greeting}\n{body}" for body in bodies], [0, 0, 1, 1], clean=False)
    assert all(cluster.title == bodies[cluster.medoid] for cluster in found)


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("\n ---\n  Cats   at home\nThey sleep.", "Cats at home"),
        ("Mr. Lee and the U.S. team keep cats. They sleep.", "Mr. Lee and the U.S. team keep cats."),
        ('"Cats" opens', '"Cats" opens'),
        ("[ Cats ] at home", "[ Cats ] at home"),
        ("kitten " * 50, "kitten " * 10 + "kitten…"),
        ("猫" * 200, "猫" * 79 + "…"),
        (None, ""),
    ],
)
def test_title_is_a_sentence_of_the_medoid(text, title):
    assert describe([text], [0])[0].title == title


def test_given_titles_come_first():
    found = describe(D, [0, 0, 1, 1], titles=["A  cat", "B", None, "D"])
    assert [one.title for one in found] == ["A cat", "bond yield"]


def test_odd_text_harms_nothing():
    texts = ["cat \ud800 purr", "cat\0meow " + "x" * 1_000_000, "bond", "bond"]
    assert [one.terms[0] for one in describe(texts, [0, 0, 1, 1])] == ["cat", "bond"]


def test_a_cluster_is_a_value():
    cats, bonds = describe(D, [0, 0, 1, 1])
    assert pickle.loads(pickle.dumps(cats)) == cats != bonds
    assert len({cats, bonds, cats}) == 2
    with pytest.raises(ValueError, match="read-only"):
        cats.indices[0] = 1


@pytest.mark.parametrize("module", [cluster, description])
def test_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted
    assert not failed
