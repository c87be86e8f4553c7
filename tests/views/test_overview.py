from datetime import date

import pytest

import docclust
from docclust.views.cards import Card, Lift, Profile, Rise, Summary, Trend
from docclust.views.overview import format_overview

CATS = Card(0, 1500, "cat", False, ["cat", "purr"], title="Why cats purr")
BONDS = Card(12, 2, "bond", True, ["bond"])


@pytest.fixture(autouse=True)
def wide_terminal(monkeypatch):
    monkeypatch.setenv("COLUMNS", "100")


def test_the_whole_view():
    assert format_overview(Summary(2000, [CATS, BONDS], n_unassigned=498, note="A note.")).splitlines() == [
        "2,000 documents in 2 clusters",
        "",
        "id   size  share  name   central document",
        "--  -----  -----  -----  ----------------",
        " 0  1,500    75%  cat    Why cats purr",
        "12      2    <1%  ~bond",
        "",
        "~ marks a mixed cluster: its name fits under a quarter of it.",
        "Label -1: 498 documents that fit no cluster.",
        "A note.",
    ]


def test_terms_stand_in_where_there_are_no_titles():
    lines = format_overview(Summary(1500, [CATS._replace(title="")])).splitlines()
    assert lines[0] == "1,500 documents in 1 cluster"
    assert lines[2].endswith("terms")
    assert lines[-1].endswith("cat, purr")


def test_no_clusters_and_too_many():
    nothing = format_overview(Summary(1, [], n_unassigned=1))
    assert nothing == "1 document in 0 clusters\n\nLabel -1: 1 document that fits no cluster."
    assert format_overview(Summary(1502, [CATS, BONDS]), 1).endswith("purr\n\n... and 1 more, in .clusters")


def test_non_answers_and_blanks_are_counted_apart():
    summary = Summary(1600, [CATS], n_unassigned=100, n_blank=1, n_non_answers=90)
    assert format_overview(summary).endswith(
        "-1: 90 non-answers, 1 blank document, 9 documents that fit no cluster."
    )
    summary = Summary(1502, [CATS], n_unassigned=2, n_non_answers=2)
    assert format_overview(summary).endswith("Label -1: 2 non-answers.")


def test_themes_trends_and_lifts():
    months = [date(2024, month, 1) for month in (1, 2, 3)]
    steady = Trend(months, [10, 20, 10], [100, 200, 100], "by month")
    risen = steady._replace(counts=[0, 20, 70], rise=Rise(months[2], "Mar 2024", 0.067, 0.7, 12))
    dogs = Card(1, 90, "dog", False, [], profile=Profile(risen, [Lift("shop", "north", 80, 2.5, 9)]))
    cats, bonds = (
        Card(id, 40, name, False, [], profile=Profile(steady)) for id, name in [(0, "cat"), (2, "bond")]
    )
    themes = [
        Card(0, 130, "pets", False, [], profile=Profile(steady), parts=[dogs, cats]),
        bonds._replace(id=1, parts=[bonds]),
    ]
    assert format_overview(Summary(400, themes, columns=["shop"])).splitlines() == [
        "400 documents in 3 clusters, under 2 themes",
        "",
        "id  size  share  name   shop        trend",
        "--  ----  -----  -----  ----------  ----------",
        "     130    32%  pets               ███",
        " 1    90    22%  - dog  2.5x north  ▁▂█ rising",
        " 0    40    10%  - cat              ███",
        "",
        " 2    40    10%  bond               ███",
        "",
        "Over-represented, by shop",
        "",
        "shop   id  size  lift  name",
        "-----  --  ----  ----  ----",
        "north   1    80  2.5x  dog",
        "",
        "Rising, as a share of the documents (by month)",
        "",
        "id  since     before  after  name",
        "--  --------  ------  -----  ----",
        " 1  Mar 2024    6.7%  70.0%  dog",
    ]


def test_a_name_that_the_user_gave_is_not_marked_as_mixed():
    result = docclust.cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2).rename({0: "Pets"})
    assert result[0].is_mixed
    assert "~" not in str(result)
    assert "mixed</abbr>" not in result.to_html()
