import csv
import io
import json

import pandas as pd
import pytest
import xlsxwriter

from docclust.io.columns import text_columns, texts_of
from docclust.io.options import ReadOptions
from docclust.io.reading import read
from docclust.io.source import number_repeats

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
        return read(str(tmp_path / name), ReadOptions(**options))

    return load


def columns(source):
    return {name: source.column(name) for name in source.names}


def documents(source, **options):
    return texts_of(source, text_columns(source, ReadOptions(**options)))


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
    "title with a comma": "Tickets, May\r\n" + as_csv(),
    "title and tabs": as_csv([["Tickets"], *ROWS], delimiter="\t"),
    "title and semicolons": as_csv([["Tickets"], *ROWS], delimiter=";"),
    "title like a column": as_csv([["Comments", "", ""], *ROWS]),
    "padded": as_csv(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "sep line": "sep=;\r\n" + as_csv(delimiter=";"),
    "empty columns": as_csv([["", *row, ""] for row in ROWS]),
    "trailing commas": as_csv([ROWS[0], *([*row, ""] for row in ROWS[1:])]),
    "spaced header": as_csv([[" id", "issue ", "team"], *ROWS[1:]]),
}


@pytest.mark.parametrize("form", SAVED)
def test_a_table_reads_the_same_however_it_was_saved(load, form):
    source = load(SAVED[form])
    assert columns(source) == {name: cells for name, *cells in zip(*ROWS, strict=True)}
    assert documents(source) == TEXTS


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
def test_a_doubtful_table_is_refused(load, content, message):
    with pytest.raises(ValueError, match=message):
        load(content)


def test_one_column_keeps_its_commas(load):
    assert documents(load("text\na,b\nc,d\ne,f,g\n")) == ["a,b", "c,d", "e,f,g"]
    assert documents(load("text\na, b\nc, d, e\nf g\n")) == ["a, b", "c, d, e", "f g"]


def test_decimal_commas_do_not_separate(load):
    assert columns(load("Sales, May\ntext;x\n" + "a b;1,5\n" * 3)) == {"text": ["a b"] * 3, "x": ["1,5"] * 3}


def test_tabs_without_quoting(load):
    with pytest.warns(UserWarning, match="row 2 has a quote.*--quoting csv"):
        source = load('id\ttext\n1\t"Hi" he said\n2\t"so on\n', "in.tsv")
    assert documents(source) == ['"Hi" he said', '"so on']


def test_no_header_and_a_very_long_cell(load):
    assert load(f"1,{'a ' * 200_000}\n2,b\n", header="none").column("column2") == ["a " * 200_000, "b"]


@pytest.mark.parametrize(
    ("line", "encoding"),
    [
        ("café crème", "utf-8"),
        ("café crème", "utf-16-le"),
        ("Przesyłka nie dotarła, proszę o zwrot pieniędzy", "cp1250"),
        ("Принтер опять не работает", "cp1251"),
        ("プリンターが動きません", "iso2022_jp"),
    ],
)
def test_another_alphabet_after_much_ascii(load, line, encoding):
    content = "id\ttext\n" + "1\tplain words here\n" * 20_000 + f"2\t{line}\n" * 5
    assert documents(load(content.encode(encoding)))[-1] == line


def test_a_bad_byte_that_the_sample_misses_is_reported_with_its_line(load):
    content = ("text\n" + "café\n" * 12_001).encode() + b"caf\xe9\n" + "café\n".encode() * 9
    with pytest.raises(ValueError, match="line 12,003 is not utf-8"):
        load(content)


def test_a_minority_of_utf_8_rows_is_not_garbled(load):
    line = "Die Rechnung für März kam zu spät\n"
    with pytest.raises(ValueError, match="line 2 is not utf-8"):
        load(("text\n" + line * 40).encode("cp1252") + line.encode() * 10)


def test_columns_that_first_appear_in_a_later_batch(load):
    source = load("a\t\n" * 3000 + "b\t\tc\n", "in.tsv", header="none")
    assert columns(source) == {"column1": ["a"] * 3000 + ["b"], "column3": [""] * 3000 + ["c"]}


@pytest.mark.parametrize("name", ["in.json", "in"])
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
        pd.DataFrame(RECORDS, index=list("abcd")).to_json(orient="index"),
        pd.DataFrame(RECORDS).to_json(orient="split"),
    ],
    ids=["records", "utf-16", "wrapped", "lines", "texts", "rows", "lists", "pandas", "index", "split"],
)
def test_json_layouts(load, content, name):
    assert documents(load(content, name)) == TEXTS


def test_json_keeps_rows_with_missing_keys_and_names_a_broken_line(load):
    assert columns(load('{"a": 1}\n{"text": "x"}', "in.jsonl")) == {"a": [1, None], "text": [None, "x"]}
    with pytest.raises(ValueError, match="line 2"):
        load('{"a": 1}\n{"text": oops}', "in.jsonl")


def test_lines_end_only_at_line_ends(load):
    source = load("a, b\r\n\r\nc\u2028d\re", "in.txt")
    assert columns(source) == {"line": [1, 3, 4], "text": ["a, b", "c\u2028d", "e"]}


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
    source = load(file.getvalue(), "in.xlsx")
    assert documents(source) == TEXTS
    assert repr(source.column("id")) == "[0, 1, 2, 3]"
    assert documents(load(file.getvalue(), "in.xlsx", sheet="cover")) == ["Read me"]


@pytest.mark.parametrize("name", ["in.xlsx", "in.parquet"])
def test_a_cut_off_binary_file(load, name):
    with pytest.raises(ValueError, match="this is not a"):
        load(b"PK\x03\x04 and no more", name)


def test_choosing_text_columns(load):
    source = load("Ask,Answer,link\ncat purr,dog bark,http://example.org/a/very/long/address\n")
    with pytest.raises(ValueError, match='could be in "Ask", "Answer";'):
        documents(source)
    assert documents(source, text=("answer", "ASK")) == ["dog bark\ncat purr"]
    assert documents(source, title="ask") == ["dog bark"]


def test_repeated_names_are_numbered():
    assert number_repeats(["a", "A", "a_2", "a"]) == (["a", "A", "a_2", "a_3"], {"a_3": "a"})


ANSWER = "The printer jams whenever I print both sides"


@pytest.mark.parametrize(
    ("header", "other", "first_answer"),
    [
        ("Comments,office", ANSWER, ""),
        ("Comments,person", "Ann Lee", "It jams often"),
        ("Q7,person", "Ann Lee", " "),
        ("Q7,person", "Ann Lee", ANSWER),
    ],
)
def test_a_blank_text_column_is_not_passed_over_in_silence(load, header, other, first_answer):
    source = load(f"{header}\n{first_answer},{other}\n" + f",{other}\n" * 40)
    blank, full = header.split(",")
    with pytest.raises(ValueError, match=f'could be in "{full}", "{blank}";'):
        documents(source)


@pytest.mark.parametrize("header", ["notes,issue", "comment,description", "body,text"])
def test_a_blank_column_beside_the_plain_text_is_no_obstacle(load, header):
    assert documents(load(f"{header}\n" + f",{ANSWER}\n" * 3)) == [ANSWER] * 3


def test_nested_text_is_not_passed_over_in_silence(load):
    source = load(json.dumps([{"user": "Ann Lee", "fields": {"body": ANSWER}}] * 2), "in.json")
    with pytest.raises(ValueError, match='could be in "fields";'):
        documents(source)
    assert documents(source, text=("fields",)) == [ANSWER] * 2


def test_a_sentence_with_a_usual_name_in_it_is_no_header(load):
    lines = ["Slow delivery", "Fine product, review, five stars", "It broke, sadly"]
    assert documents(load("\n".join(lines), "in.txt")) == lines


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


@pytest.mark.parametrize(("encoding", "word"), [("utf-8", "café"), ("utf-16", "café"), ("ascii", "tea")])
def test_text_full_of_terminal_escapes_is_text(load, encoding, word):
    lines = [f"\x1b[31mfailed\x1b[0m {word}", "\x1b[32mpassed\x1b[0m cream"]
    assert documents(load("\n".join(lines).encode(encoding), "in.log")) == lines


@pytest.mark.parametrize("header", ["case,kind,answer,", ",kind,answer,"])
@pytest.mark.parametrize("position", [0, 2, 30])
@pytest.mark.filterwarnings("ignore:if row")
def test_a_data_row_with_a_usual_name_is_not_the_header(load, header, position):
    rows = [f"a{n},Call,{ANSWER}," for n in range(40)]
    rows[position] = "b,Message,Quick fix,called back"
    source = load("\n".join([header, *rows]))
    assert (len(source), source.names[1:3]) == (40, ["kind", "answer"])


@pytest.mark.parametrize("second", ["Phone", ""])
def test_no_row_of_one_column_is_skipped_as_a_title(load, second):
    content = f"Channel\n{second}\nMessage\nLetter\n"
    with pytest.warns(UserWarning, match="--header-row 3"):
        assert documents(load(content)) == [*filter(None, [second]), "Message", "Letter"]
    assert columns(load(content, header=3)) == {"Message": ["Letter"]}


def test_a_header_without_its_last_name_loses_no_rows(load):
    source = load("who,answer,\n" + f"Ann,{ANSWER},\n" * 3 + f"Bo,{ANSWER},late\n" * 9)
    assert (source.names, len(source)) == (["who", "answer", "column3"], 12)
    with pytest.raises(ValueError, match="row 2 has 3 cells"):
        load("who\tanswer\n" + f"r1\tAnn\t{ANSWER}\n" * 3)


def test_years_can_name_columns_beside_the_text(load):
    assert columns(load("Comment,2024\na b,7\n")) == {"Comment": ["a b"], "2024": ["7"]}


def test_cells_keep_leading_spaces_that_the_header_lacks(load):
    assert documents(load("id,text\n1, a b\n2, c d\n3, e\n")) == [" a b", " c d", " e"]
    assert documents(load("id, text\n1, a b\n2, c d\n3, e\n")) == ["a b", "c d", "e"]


def test_group_names_above_the_header_are_a_title(load):
    source = load(f"Case,,,Details\nid,day,team,body\n1,Mon,a,{ANSWER}\n2,Tue,b,{ANSWER}\n")
    assert (source.names, len(source)) == (["id", "day", "team", "body"], 2)


def test_a_title_as_wide_as_the_table_is_kept_until_the_header_row_is_given(load):
    content = f"Exported,today\n\nid,body\n1,{ANSWER}\n"
    with pytest.warns(UserWarning, match="--header-row 3"):
        assert len(load(content)) == 2
    assert columns(load(content, header=3)) == {"id": ["1"], "body": [ANSWER]}
    with pytest.raises(ValueError, match="row 2 is blank"):
        load(content, header=2)


@pytest.mark.parametrize("opening", ["", "sep=,\n"])
@pytest.mark.parametrize("lines", [["Good, thanks", "Slow, sadly"], ["Fine", "Yes, no, maybe", "Ok, then"]])
def test_the_commas_of_sentences_make_no_columns(load, opening, lines):
    assert columns(load(opening + "\n".join(["Answer", *lines]))) == {"Answer": lines}


def test_quotes_that_span_rows(load):
    content = 'id\ttext\n1\t"Wow\n2\tfine\n3\tmy 24"\n'
    with pytest.warns(UserWarning, match="plain text.*--quoting csv"):
        assert documents(load(content, "in.tsv")) == ['"Wow', "fine", 'my 24"']
    assert len(load(content, "in.tsv", quoting="csv")) == 1
    with pytest.warns(UserWarning, match="--quoting none"):
        assert len(load(content.replace("\t", ","))) == 1
    assert len(load(content.replace("\t", ","), quoting="none")) == 3
    assert documents(load('id\ttext\n1\t"two\nlines"\n', "in.tsv")) == ["two\nlines"]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("in.csv", f"text,text\nby mail,{ANSWER}\n"),
        ("in.jsonl", f'{{"text": "by mail", "text": "{ANSWER}"}}'),
    ],
)
def test_two_columns_of_one_name_are_both_kept_and_compared(load, name, content):
    source = load(content, name)
    assert columns(source) == {"text": ["by mail"], "text_2": [ANSWER]}
    assert documents(source) == [ANSWER]


def test_one_record_that_holds_a_list_is_one_row(load):
    record = {"id": 7, "body": ANSWER, "replies": [{"body": "a b"}, {"body": "c d"}]}
    assert columns(load(json.dumps(record), "in.jsonl")) == {key: [value] for key, value in record.items()}
    assert len(load(json.dumps(record), "in.json", text=("body",))) == 1
    assert '"replies"' in load(json.dumps(record), "in.json").notes[0]


def test_records_with_keys_of_their_own_take_linear_space(load):
    def n_cells(n_rows):
        source = load("".join(f'{{"text": "a", "k{row // 8}": 1}}\n' for row in range(n_rows)), "in.jsonl")
        return sum(batch.num_rows * batch.num_columns for batch in source.batches)

    assert n_cells(8192) == 4 * n_cells(2048)


@pytest.mark.parametrize("line", ["Grüße aus Köln, schön", "It’s fine", "打印机总是卡纸"])
@pytest.mark.parametrize("n_good", [1, 300])
def test_one_bad_byte_garbles_no_good_row(load, line, n_good):
    content = ("text\r\n" + f"{line}\r\n" * n_good).encode() + b"caf\xe9 noir\r\n"
    for options in {}, {"encoding": "utf-8"}:
        with pytest.raises(ValueError, match=f"line {n_good + 2} is not utf-8.*--encoding-errors replace"):
            load(content, **options)
    source = load(content, encoding="utf-8", encoding_errors="replace")
    assert documents(source) == [line] * n_good + ["caf\ufffd noir"]


@pytest.mark.parametrize(
    ("line", "encoding"),
    [("我们的打印机今天又坏了，请尽快派人来修理", "gbk"), ("It’s the “best” café in town", "cp1252")],
)
def test_one_bad_byte_in_an_old_encoding_stops_the_reading(load, line, encoding):
    content = ("text\n" + f"{line}\n" * 20).encode(encoding)
    assert documents(load(content)) == [line] * 20
    with pytest.raises(ValueError, match="--encoding"):
        load(content + b"\x81\n")


def test_a_byte_order_mark_is_dropped_under_a_given_encoding(load):
    assert load(SAVED["bom"], encoding="utf8").names == ROWS[0]


def test_an_error_in_a_workbook_reads_as_it_shows(load):
    file = io.BytesIO()
    with xlsxwriter.Workbook(file) as book:
        tab = book.add_worksheet()
        tab.write_column(0, 0, ["text", "a b", "c d"])
        tab.write_column(0, 1, ["share", 2])
        tab.write_formula(2, 1, "=1/0", None, "#DIV/0!")
    assert load(file.getvalue(), "in.xlsx").column("share") == [2, "#DIV/0!"]
