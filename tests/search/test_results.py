import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from docclust import cluster_results
from docclust.search import ResultGroup

SENSES = [
    ["dealer", "sedan", "engine", "price", "coupe"],
    ["prey", "jungle", "feline", "spots", "habitat"],
    ["console", "atari", "games", "cartridge", "joystick"],
]


def page(n):
    rng = np.random.default_rng(0)
    return [f"jaguar, {', '.join(rng.permutation(SENSES[at % 3])[:4])}" for at in range(n)]


@pytest.mark.parametrize("n", [30, 10_000])
@pytest.mark.parametrize("query", ["Jaguars", None])
def test_senses_are_found_named_and_ranked(n, query):
    groups = cluster_results([*page(n), "jaguar tattoo", None], query=query)
    assert [group.indices for group in groups] == [*(list(range(at, n, 3)) for at in range(3)), [n, n + 1]]
    assert [group.is_other for group in groups] == [False, False, False, True]
    for group, sense in zip(groups, SENSES, strict=False):
        assert set(group.name.split(", ")) <= set(sense)


def test_max_groups_leaves_the_rest_to_other():
    assert [len(group.indices) for group in cluster_results(page(31), max_groups=1)] == [11, 20]


def test_a_result_may_be_in_two_groups():
    texts = ["sedan engine"] * 7 + ["prey jungle"] * 7 + ["atari"] * 3 + [f"word{at}" for at in range(3)]
    groups = cluster_results([*texts, "sedan engine prey jungle"], query="jaguar")
    assert [20 in group.indices for group in groups] == [True, True, False, False]


def test_titles_count_and_markup_and_page_words_do_not():
    texts = ["<span>Official website</span> &quot;", "Official website", "<span>&quot;</span>", ""]
    groups = cluster_results(texts, titles=["violin", "cello", "cello", "violin"])
    assert groups == [ResultGroup("violin", [0, 3]), ResultGroup("cello", [1, 2])]


def test_a_name_never_quotes_part_of_the_query():
    texts = ["in La Plata County", "of La Plata County", "the La Plata River", "on La Plata River"]
    assert [group.name.title() for group in cluster_results(texts, query="La Plata")] == ["County", "River"]


@pytest.mark.parametrize(
    ("texts", "names"),
    [
        (
            [
                "die Katze und der Hund",
                "das Auto ist nicht von hier",
                "die Katze ist auf dem Dach",
                "der Motor und das Auto",
            ],
            ["Katze", "Auto"],
        ),
        (["智能手机发布", "水果价格上涨", "新款智能手机", "今年水果价格"], ["智能手机", "水果价格"]),
    ],
)
def test_other_languages(texts, names):
    assert cluster_results(texts) == [ResultGroup(names[0], [0, 2]), ResultGroup(names[1], [1, 3])]


@given(
    st.lists(
        st.lists(st.sampled_from(["cat", "cats", "the", "42", "猫喜欢", "Straße", "\n", "<b>", "\ud800"]))
    ),
    st.sampled_from([None, "", "cat", "cat 42", "the", "猫喜"]),
    st.integers(1, 4),
)
def test_any_page_gets_a_valid_answer(words, query, max_groups):
    groups = cluster_results(map(" ".join, words), query=query, max_groups=max_groups)
    named = [group for group in groups if not group.is_other]
    assert groups[: len(named)] == named
    assert len(groups) - 1 <= len(named) <= max_groups
    assert len({group.name for group in named} - {query, ""}) == len(named)
    assert all(len(group.indices) > 1 for group in named)
    assert all(group.indices == sorted(set(group.indices)) for group in groups)
    assert {at for group in groups for at in group.indices} == set(range(len(words)))


def test_the_smallest_pages():
    assert cluster_results([]) == []
    assert cluster_results(["cat"]) == [ResultGroup("Other", [0], True)]
    assert (
        cluster_results(["cat", "bond"]) == cluster_results(["", ""]) == [ResultGroup("Other", [0, 1], True)]
    )
    assert cluster_results(["cat"] * 2) == [ResultGroup("cat", [0, 1])]


def test_results_may_be_lists_of_tokens():
    assert cluster_results([["big", "cat"]] * 2) == [ResultGroup("big cat", [0, 1])]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_groups": 0}, "max_groups"),
        ({"query": ["cat"]}, "query must"),
        ({"titles": ["a"]}, "titles must"),
    ],
)
def test_bad_input_names_its_cause(options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        cluster_results(page(3), **options)
