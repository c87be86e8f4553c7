"""Which names last when clusters change, and names from a user's function."""

import pytest

from docclust import Cluster, cluster, load
from tests.saving.models import FIXTURES, TEXTS

CATS = ["cat, purr", "cat, meow", "cat, purr", "cat, meow"]
BONDS = ["bond, yield", "bond, price", "bond, yield", "bond, price"]
KITTENS = ["cat, purr, kitten", "kitten, cat, meow"] * 2


@pytest.fixture
def result():
    return cluster(CATS + BONDS, 2, clean=False)


def later_results(result):
    return result.add(KITTENS), cluster(CATS + BONDS + KITTENS, 2, init=result, clean=False)


def test_a_made_name_follows_the_members(result):
    assert "kitten" not in result[0].name
    for later in later_results(result):
        assert later[0].size == 8
        assert "kitten" in later[0].name
        assert not any(one.is_name_given for one in later)
    assert result.add(KITTENS)[1].name == result[1].name


def test_a_refit_on_the_same_documents_changes_no_name(result):
    assert cluster(CATS + BONDS, 2, init=result, clean=False).clusters == result.clusters


def test_a_given_name_stays_through_a_file_and_is_not_made_for_another(result, tmp_path):
    result.rename({0: result[1].name}).save(tmp_path / "result")
    loaded = load(tmp_path / "result")
    assert [one.is_name_given for one in loaded] == [True, False]
    for later in later_results(loaded):
        assert (later[0].name, later[0].is_name_given) == (result[1].name, True)
    assert later[1].name != later[0].name


def test_the_names_of_a_version_1_file_stay():
    old = load(FIXTURES / "v1" / "Clustering.docclust")
    assert [one.name for one in old.add(TEXTS[:9])][: len(old)] == [one.name for one in old]


def test_a_function_gets_each_cluster_with_samples_and_siblings():
    texts = [f"{theme} {word}" for theme in ("cat pet", "bond", "dog pet") for word in ("ash", "elm")] * 3
    result, seen = cluster(texts, 3, titles=["Note"] * len(texts), clean=False), []
    renamed = result.rename(lambda one: seen.append(one) or f"theme {one.id}")
    assert [one.name for one in renamed] == ["theme 0", "theme 1", "theme 2"]
    assert seen == result.clusters
    assert all(type(one) is Cluster and one.is_name_given for one in renamed)
    cats, bonds, dogs = (seen[label] for label in result.labels[[0, 2, 4]])
    assert cats.siblings == [dogs.name, bonds.name]
    assert sorted(cats.samples) == ["Note: cat pet ash", "Note: cat pet elm"]


def test_samples_are_members_after_a_gather(result):
    renamed = result.gather(1).rename(lambda one: " | ".join(sorted(one.samples) + one.siblings))
    assert renamed[1].name == "bond, price | bond, yield"


def test_a_function_may_leave_a_name_but_must_return_text(result):
    renamed = result.rename(lambda one: "Pets" if one.id == 0 else None)
    assert (renamed[0].name, renamed[1]) == ("Pets", result[1])
    with pytest.raises(TypeError, match=r"for cluster 0 it returned \['cat'"):
        result.rename(lambda one: one.terms)


def test_no_sample_is_saved_without_the_documents(result, tmp_path):
    result.rename(lambda one: f"{len(one.samples)} samples").save(tmp_path / "result", documents=False)
    assert b"cat, meow" not in (tmp_path / "result").read_bytes()
    renamed = load(tmp_path / "result").rename(lambda one: f"{len(one.samples)} and {len(one.siblings)}")
    assert [one.name for one in renamed] == ["0 and 1"] * 2
