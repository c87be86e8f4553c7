import numpy as np
import pytest

from docclust.labeling.names import name_topics
from docclust.topics import LDA

X = [[9, 6, 0, 0], [8, 7, 0, 0], [9, 5, 0, 0], [0, 0, 9, 6], [0, 0, 8, 5]]
TERMS = ["cat", "purr", "bond", "yield"]


def test_topics_print_as_a_named_table():
    assert str(LDA(2)) == "LDA(n_components=2)"
    header, _, first, second = str(LDA(2).fit(X, terms=TERMS)).splitlines()
    assert header.split() == ["topic", "share", "name", "terms"]
    assert first.split()[:4] == ["0", "61.1%", "cat,", "purr"]
    assert second.split()[:4] == ["1", "38.9%", "bond,", "yield"]


def test_terms_may_come_later():
    model = LDA(2).fit(X)
    assert model.top_terms(1) == [["#0"], ["#2"]]
    assert model.top_terms(1, terms=TERMS) == [["cat"], ["bond"]]
    with pytest.raises(ValueError, match="3 names, but the matrix has 4"):
        model.summary(terms=TERMS[:3])


def test_names_skip_twins_numbers_and_shared_words():
    terms = ["report", "engine", "engines", "1993", "repair", "oil", "cat", "purr", "meow"]
    weights = np.array([[6, 6, 5, 5, 4, 4, 0, 0, 0], [6, 0, 0, 0, 0, 0, 6, 5, 4]], float)
    assert name_topics(weights, terms) == ["engine, repair, oil", "cat, purr, meow"]


def test_equal_topics_get_different_names():
    assert name_topics(np.ones((2, 2)), ["cat", "bond"]) == ["cat, bond", "cat"]
