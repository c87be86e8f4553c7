from random import Random

import pytest

import docclust
from tests.fuzz import dates, loader, mail, tables, text
from tests.fuzz.driver import run


@pytest.mark.parametrize("fuzzer", [text, loader], ids=["text", "loader"])
def test_a_second_of_fuzzing_finds_nothing(fuzzer):
    assert "failed" not in run(fuzzer.case, 1)


@pytest.mark.parametrize("fuzzer", [tables, mail, dates], ids=["tables", "mail", "dates"])
def test_the_first_cases_pass_and_reach_every_outcome(fuzzer):
    assert {fuzzer.case(Random(seed)) for seed in range(60)} == {"sound", "read", "refused"}


def test_a_failure_is_counted_and_names_its_seed(capsys):
    assert run(lambda rng: 1 / 0, 0, first=7) == {"failed": 1}
    assert "Seed 7" in capsys.readouterr().err


def test_clusters_are_named_within_bounds_when_no_text_has_a_term():
    """Only the bounds-checked build can tell."""
    assert len(docclust.cluster([""] * 6, 2, vectors=[[1, 0], [0, 1]] * 3)) == 2
