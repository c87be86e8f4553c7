import csv
import io
import json

import pandas as pd
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from docclust.io import delimited
from docclust.io.columns import text_columns, texts_of
from docclust.io.reading import read
from docclust.io.sheet import Options, distinct

TEXTS = [
    "The café printer jams, again and again",
    'Müller says the "printer" is slow; it can’t print',
    "Refund my invoice\nas soon as you can",
    "Send the invoice to Zoë, à la maison",
]
ROWS = [["id", "issue", "team"], *([str(n), text, "a"] for n, text in enumerate(TEXTS))]
RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]


def as_csv(rows=ROWS, **dialect):
    file = io.StringIO()
    csv.writer(file, **dialect).writerows(rows)
    return file.getvalue()


@pytest.fixture
def load(tmp_path):
    def load(content, name="in.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read(str(tmp_path / name), Options(**options))

    return load


def documents(sheet, **options):
    return texts_of(sheet, text_columns(sheet, Options(**options)))


SAVED = {
    "plain": as_csv(),
    "bom": as_csv().encode("utf-8-sig"),
    "utf-16": as_csv(delimiter="\t").encode("utf-16"),
    "cp1252": as_csv(delimiter=";").encode("cp1252"),
    "pipes": as_csv(delimiter="|"),
    "lf": as_csv(lineterminator="\n"),
    "all quoted": as_csv(quoting=csv.QUOTE_ALL),
    "blank rows": as_csv([[], *ROWS[:2], ["", "", ""], ["  "], *ROWS[2:], []]),
    "title": as_csv([["Tickets, May"], ["Exported", "today"], [], *ROWS], delimiter=";"),
    "title and tabs": as_csv([["Tickets"], *ROWS], delimiter="\t"),
    "title and semicolons": as_csv([["Tickets"], *ROWS], delimiter=";"),
    "title like a column": as_csv([["Comments", "", ""], *ROWS]),
    "sep line": "sep=;\r\n" + as_csv(delimiter=";"),
    "empty columns": as_csv([["", *row, ""] for row in ROWS]),
    "trailing commas": as_csv([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "spaced header": as_csv([[" id", "issue ", "team"], *ROWS[1:]]),
}


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(load, monkeypatch, form, large):
    if large:
        monkeypatch.setattr(delimited, "_LARGE_BYTES", 0)
    sheet = load(SAVED[form])
    assert [list(sheet.columns), *map(list, sheet.rows())] == ROWS
    assert documents(sheet) == TEXTS


@given(st.lists(st.lists(st.text('a,"\n\r é\0', max_size=4), min_size=2, max_size=2), min_size=1))
def test_arrow_reads_whatever_a_writer_writes(rows):
    assert delimited._regular_rows(as_csv(rows).encode(), ",", 2) == list(map(tuple, rows))


@pytest.mark.parametrize("large", [False, True])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('id,text\n1,fine\n2,"open\n3,lost\n', "row 3 has a quote"),
        ('id,text\n1,"open\n2,lost\n3,"open\n', "row 2 has a quote"),
        ("id,text\n1,a b\n2,c, d\n3,e f\n4,g h\n", "row 3 has 3 cells"),
        ("1,cat purr\n2,cat meow\n", "--no-header"),
        (b"\x89PNG\r\n\x1a\n" + bytes(40), "not text"),
    ],
)
def test_a_doubtful_table_is_refused(load, monkeypatch, content, message, large):
    if large:
        monkeypatch.setattr(delimited, "_LARGE_BYTES", 0)
    with pytest.raises(ValueError, match=message):
        load(content)


def test_one_column_keeps_its_commas(load):
    assert documents(load("text\na, b\nc, d, e\nf g\n")) == ["a, b", "c, d, e", "f g"]


def test_decimal_commas_do_not_separate(load):
    assert load("Sales, May\ntext;x\n" + "a b;1,5\n" * 3).columns == {"text": ["a b"] * 3, "x": ["1,5"] * 3}


def test_tabs_without_quoting(load):
    assert documents(load('id\ttext\n1\t"Hi" he said\n2\t"so on\n', "in.tsv")) == ['"Hi" he said', '"so on']


def test_no_header_and_a_very_long_cell(load):
    assert load(f"1,{'a ' * 200_000}\n2,b\n", header=False).columns["column2"] == ["a " * 200_000, "b"]


def test_an_accent_after_much_ascii(load):
    content = "id,text\n" + "1,plain words here\n" * 20_000 + "2,café crème\n"
    assert documents(load(content))[-1] == "café crème"


@pytest.mark.parametrize("name", ["in.json", "in.jsonl", "in"])
@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS, indent=1),
        json.dumps(RECORDS, ensure_ascii=False).encode("utf-16"),
        json.dumps({"count": 4, "items": RECORDS}),
        "\ufeff" + "\r\n\r\n".join(map(json.dumps, RECORDS)),
        json.dumps(TEXTS),
        json.dumps(ROWS),
        json.dumps({"issue": TEXTS}),
        pd.DataFrame(RECORDS).to_json(),
        pd.DataFrame(RECORDS).to_json(orient="split"),
    ],
    ids=["records", "utf-16", "wrapped", "lines", "texts", "rows", "lists", "pandas", "split"],
)
def test_json_layouts(load, content, name):
    assert documents(load(content, name)) == TEXTS


def test_json_keeps_rows_with_missing_keys_and_names_a_broken_line(load):
    assert load('{"a": 1}\n{"text": "x"}', "in.jsonl").columns == {"a": [1, None], "text": [None, "x"]}
    with pytest.raises(ValueError, match="line 2"):
        load('{"a": 1}\n{"text": oops}', "in.jsonl")


def test_lines_end_only_at_line_ends(load):
    sheet = load("a, b\r\n\r\nc\u2028d\re", "in.txt")
    assert sheet.columns == {"line": [1, 3, 4], "text": ["a, b", "c\u2028d", "e"]}


def test_a_txt_file_with_a_header_is_a_table(load):
    assert documents(load("id\tBody\r\n1\tcat purr\r\n".encode("utf-16"), "in.txt")) == ["cat purr"]


def test_a_workbook_with_a_cover_and_a_title(load):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        book.add_worksheet("Cover").write_column(0, 0, ["note", "Read me"])
        tab = book.add_worksheet("Data")
        tab.write(0, 0, "Tickets")
        for at, row in enumerate([ROWS[0], *([n, text, "a"] for n, text in enumerate(TEXTS))]):
            tab.write_row(2 + at, 1, row)
    sheet = load(file.getvalue(), "in.xlsx")
    assert documents(sheet) == TEXTS
    assert repr(sheet.columns["id"]) == "[0, 1, 2, 3]"
    assert documents(load(file.getvalue(), "in.xlsx", sheet="cover")) == ["Read me"]


@pytest.mark.parametrize("name", ["in.xlsx", "in.parquet"])
def test_a_cut_off_binary_file(load, name):
    with pytest.raises(ValueError, match="this is not a"):
        load(b"PK\x03\x04 and no more", name)


def test_a_folder(tmp_path):
    (tmp_path / "sub").mkdir()
    (tmp_path / "sub" / "b.txt").write_bytes(TEXTS[0].encode("utf-16"))
    (tmp_path / "a.txt").write_bytes(b"")
    (tmp_path / ".hidden").write_bytes(b"no")
    (tmp_path / "c.png").write_bytes(b"\x89PNG\r\n\x1a\n" + bytes(40))
    sheet = read(str(tmp_path), Options())
    assert sheet.columns == {"file": ["a.txt", "sub/b.txt"], "text": ["", TEXTS[0]]}
    assert "c.png" in sheet.notes[-1]


def test_choosing_text_columns(load):
    sheet = load("Ask,Answer,link\ncat purr,dog bark,http://example.org/a/very/long/address\n")
    with pytest.raises(ValueError, match='could be in "Ask", "Answer";'):
        documents(sheet)
    assert documents(sheet, text=("answer", "ASK")) == ["dog bark\ncat purr"]
    assert documents(sheet, title="ask") == ["dog bark"]


def test_repeated_names_are_numbered():
    assert distinct(["a", "A", "a_2", "a"]) == ["a", "A_3", "a_2", "a_4"]


ANSWER = "The printer jams whenever I print both sides"


@pytest.mark.parametrize(
    ("header", "other", "first_answer"),
    [
        ("text,body", ANSWER, ""),
        ("Comments,office", ANSWER, ""),
        ("Comments,person", "Ann Lee", "It jams often"),
        ("Q7,person", "Ann Lee", " "),
        ("Q7,person", "Ann Lee", ANSWER),
    ],
)
def test_a_blank_text_column_is_not_passed_over_in_silence(load, header, other, first_answer):
    sheet = load(f"{header}\n{first_answer},{other}\n" + f",{other}\n" * 40)
    blank, full = header.split(",")
    with pytest.raises(ValueError, match=f'in "{full}", or in "{blank}" with few rows or none'):
        documents(sheet)


@pytest.mark.parametrize("header", ["notes,issue", "comment,description", "body,text"])
def test_a_blank_column_beside_the_plain_text_is_no_obstacle(load, header):
    assert documents(load(f"{header}\n" + f",{ANSWER}\n" * 3)) == [ANSWER] * 3


def test_nested_text_is_not_passed_over_in_silence(load):
    sheet = load(json.dumps([{"user": "Ann Lee", "fields": {"body": ANSWER}}] * 2), "in.json")
    with pytest.raises(ValueError, match='could be in "fields";'):
        documents(sheet)
    assert documents(sheet, text=("fields",)) == [ANSWER] * 2


def test_a_sentence_with_a_usual_name_in_it_is_no_header(load):
    lines = ["Slow delivery", "Fine product, review, five stars", "It broke, sadly"]
    assert documents(load("\n".join(lines), "in.txt")) == lines


def test_a_document_taken_as_the_header_is_pointed_out(load):
    with pytest.warns(UserWarning, match="The printer jams.*--no-header"):
        load(f"{ANSWER}\nRefund my invoice\n")
    assert documents(load(f"What would you like us to do better?\n{ANSWER}\n")) == [ANSWER]


@pytest.mark.parametrize(
    "form", ["plain", "utf-16", "cp1252", "all quoted", "blank rows", "title", "sep line"]
)
def test_a_table_needs_neither_a_suffix_nor_a_usual_column_name(load, form):
    assert documents(load(SAVED[form], "in")) == TEXTS


@pytest.mark.parametrize(
    "line", ["Thanks, it works", "Costs 1,200 too much for what it does, all told", "7,cat"]
)
def test_lines_with_equal_numbers_of_commas_stay_lines(load, line):
    assert documents(load(f"{line}\n" * 6, "in.txt")) == [line] * 6


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_text_full_of_terminal_escapes_is_text(load, encoding):
    lines = ["\x1b[31mfailed\x1b[0m café", "\x1b[32mpassed\x1b[0m crème"]
    assert documents(load("\n".join(lines).encode(encoding), "in.log")) == lines
