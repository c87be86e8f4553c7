import pytest

from docclust.views.table import format_table, printable


def test_columns_line_up():
    table = format_table(["n", "name"], [["1", "cat"], ["100", "bond yield"]], right_aligned=[0])
    assert table.splitlines() == ["  n  name", "---  ----------", "  1  cat", "100  bond yield"]


def test_wide_and_combining_characters_take_their_cells():
    table = format_table(["name", "n"], [["猫鱼猫", "1"], ["cafe\u0301", "2"]])
    assert table.splitlines()[1:] == ["------  -", "猫鱼猫  1", "cafe\u0301    2"]


def test_flexible_columns_are_cut_in_order_and_at_a_word():
    rows = [["alpha beta " * 4, "gamma delta " * 9]]
    lines = format_table(["a", "b"], rows, flexible=(1, 0), width=80).splitlines()
    assert lines[2] == "alpha beta " * 4 + " gamma delta gamma delta gamma..."
    assert max(map(len, format_table(["a", "b"], rows, flexible=(1, 0), width=30).splitlines())) == 30


def test_the_terminal_gives_the_width(monkeypatch):
    monkeypatch.setenv("COLUMNS", "21")
    assert format_table(["a"], [["猫" * 50]], flexible=[0]).splitlines()[2] == "猫" * 9 + "..."


@pytest.mark.parametrize("control", ["\x1b", "\x9b", "\r\n", "\0", "\u202e", "\u2028", "\ud800"])
def test_nothing_reaches_the_terminal_that_it_would_obey(control):
    assert printable(f"a{control}b") == "a b"
    assert format_table(["h"], [[f"a{control}b"]]).splitlines()[2:] == ["a b"]
