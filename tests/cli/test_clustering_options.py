import csv
from pathlib import Path

import pytest

import docclust
from docclust.cli import main
from tests.data import planted_texts

TEXTS = planted_texts()[0]
STRAY = f"{TEXTS[0].split()[0]} zebra okapi giraffe lemur tapir wombat quokka"


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.txt").write_text("\n".join([*TEXTS, STRAY]))


def labels_of(line):
    assert main([*line.split(), "-o", "out.csv"]) == 0
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        return [int(row["label"]) for row in csv.DictReader(file)]


def test_a_higher_resolution_gives_more_clusters():
    labels = labels_of("cluster in.txt --resolution 30")
    assert labels == docclust.cluster([*TEXTS, STRAY], resolution=30).labels.tolist()
    assert max(labels) > max(labels_of("cluster in.txt"))


def test_no_outliers_places_a_stray_and_is_saved():
    assert labels_of("cluster in.txt -k 3")[-1] == -1
    assert min(labels_of("cluster in.txt -k 3 --no-outliers --save model")) == 0
    assert min(labels_of("predict model in.txt")) == 0


@pytest.mark.parametrize("value", ["0", "nan", "fine", "1e9"])
def test_a_bad_resolution_is_a_wrong_option(value, capsys):
    with pytest.raises(SystemExit, match=r"^2$"):
        main(["cluster", "in.txt", "--resolution", value])
    assert "is not a number from 0.001 to 1,000" in capsys.readouterr().err


def test_options_that_would_be_ignored_are_refused(capsys):
    assert main(["cluster", "in.txt", "-k", "3", "--resolution", "2"]) == 1
    assert "give one of them" in capsys.readouterr().err
    docclust.cluster(TEXTS, 3).save("model")
    assert main(["browse", "model", "--no-outliers", "--no-open"]) == 1
    assert "keeps its clustering options" in capsys.readouterr().err
