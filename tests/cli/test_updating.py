from pathlib import Path

import pytest

import docclust
from docclust.cli import main


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text("text\ncat purr\ncat meow\nbond yield\nbond price\n")
    Path("new.csv").write_text("text\ncat nap\ngoal match\ngoal team\n")


def run(line):
    return main(line.split())


def test_add_updates_the_model_and_says_what_is_new(capsys):
    assert run("cluster in.csv -k 2 --save model") == 0
    assert run("add model new.csv --save other -o out.csv --html page.html") == 0
    assert [len(docclust.load(path).labels) for path in ("model", "other")] == [4, 7]
    assert [row.split(",")[1] for row in Path("out.csv").read_text().splitlines()] == ["label", "0", "2", "2"]
    assert "New: 2, goal" in capsys.readouterr().err
    assert run("add model new.csv") == 0
    assert docclust.load("model").labels.tolist() == [0, 0, 1, 1, 0, 2, 2]


@pytest.mark.parametrize(
    ("saving", "adding", "message"),
    [
        ("--no-documents", "", "documents=False"),
        ("", "--save other --html model", "is an input"),
        ("", "--save new.csv", "is an input"),
    ],
)
def test_a_refused_add_leaves_the_model(saving, adding, message, capsys):
    run(f"cluster in.csv -k 2 --save model {saving}")
    before = Path("model").read_bytes()
    assert run(f"add model new.csv {adding}") == 1
    assert message in capsys.readouterr().err
    assert Path("model").read_bytes() == before


@pytest.mark.parametrize(
    ("name", "content"),
    [("seeds.json", '{"Money": ["bond"]}'), ("seeds.csv", "name,example\nMoney,bond\nMoney,bond price\n")],
)
def test_seeds_come_from_a_file(name, content):
    Path(name).write_text(content)
    assert run(f"cluster in.csv -k 2 --seeds {name} --save model") == 0
    assert docclust.load("model").to_dict()["name"] == ["cat", "cat", "Money", "Money"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("seeds.json", "[1]", "seeds.json: seeds must map"),
        ("seeds.json", "{", "seeds.json: Expecting"),
        ("seeds.json", "{}", "no seeds"),
        ("seeds.json", '{"Zoo": "zebra"}', "'Zoo' matches nothing"),
        ("seeds.csv", "Money,bond\nPets,cat\n", "needs a header"),
    ],
)
def test_a_bad_file_of_seeds_is_refused(name, content, message, capsys):
    Path(name).write_text(content)
    assert run(f"cluster in.csv --seeds {name}") == 1
    assert message in capsys.readouterr().err
