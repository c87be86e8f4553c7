from collections import namedtuple

import pytest

from docclust.views.overview import format_overview

Line = namedtuple("Line", "id size name is_mixed terms title")

CATS = Line(0, 1500, "cat", False, ["cat", "purr"], "Why cats purr")
BONDS = Line(12, 2, "bond", True, ["bond"], "")


@pytest.fixture(autouse=True)
def wide_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")


def test_the_whole_view():
    assert format_overview(2000, [CATS, BONDS], "A note.").splitlines() == [
        "2,000 documents in 2 clusters",
        "",
        "id   size  share  name   central document",
        "--  -----  -----  -----  ----------------",
        " 0  1,500    75%  cat    Why cats purr",
        "12      2    <1%  ~bond",
        "",
        "~ marks a mixed cluster: its name fits under a quarter of it.",
        "Label -1: 498 documents with no term in common with any other.",
        "A note.",
    ]


def test_terms_stand_in_where_there_are_no_titles():
    lines = format_overview(1500, [CATS._replace(title="")]).splitlines()
    assert lines[0] == "1,500 documents in 1 cluster"
    assert lines[2].endswith("terms")
    assert lines[-1].endswith("cat, purr")


def test_no_clusters_and_too_many():
    assert format_overview(1, []).startswith("1 document in 0 clusters\n\nLabel -1: 1 document with")
    assert format_overview(1502, [CATS, BONDS], most=1).endswith("purr\n\n... and 1 more, in .clusters")


def test_non_answers_and_blanks_are_counted_apart():
    assert format_overview(1600, [CATS], n_blank=1, n_non_answers=90).splitlines()[-1] == (
        "Label -1: 90 non-answers, 1 blank document, 9 documents with no term in common with any other."
    )
    assert format_overview(1502, [CATS], n_non_answers=2).endswith("Label -1: 2 non-answers.")
