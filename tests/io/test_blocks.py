"""A file gives the same rows, and the same messages, however it is cut into blocks."""

import csv
import gzip
import io
import json
import os
import threading
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from docclust.io.content import AccessError, Spool
from docclust.io.options import ReadOptions
from docclust.io.pipeline import map_ahead
from docclust.io.reading import read
from docclust.io.source import Source
from docclust.io.writing import write

PIECES = ["a", "b c", " ", ",", "\t", "§", '"', "\n", "\r\n", "\r", "é", "\ufeff"]
CELLS = st.lists(st.sampled_from(PIECES), max_size=4).map("".join)


def cut_small(patch):
    patch.setattr("docclust.io.content.BLOCK_BYTES", 40)
    patch.setattr("docclust.io.csv_blocks._OVERRUN_BYTES", 3)
    patch.setattr("docclust.io.decoding._CHUNK_BYTES", 32)
    patch.setattr("docclust.io.mail.BLOCK_BYTES", 20)
    patch.setattr("docclust.io.content.SPOOL_MEMORY", 10)
    patch.setattr("docclust.io.reading.SPOOL_MEMORY", 10)


@pytest.fixture(params=["one block", "small blocks"])
def load(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    if request.param == "small blocks":
        cut_small(monkeypatch)

    def load(content, name="in.csv", **options):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read(name, ReadOptions(threads=3, **options))

    return load


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.lists(st.lists(CELLS, max_size=3), max_size=12),
    st.sampled_from(",\t§"),
    st.sampled_from(["\r\n", "\n", "\r"]),
)
def test_rows_are_those_that_the_csv_module_wrote(tmp_path_factory, rows, delimiter, line_end):
    def line(row):
        file = io.StringIO()
        csv.writer(file, delimiter=delimiter).writerow(row)
        return file.getvalue().removesuffix("\r\n")

    path = tmp_path_factory.mktemp("blocks") / "in.csv"
    path.write_bytes(line_end.join(map(line, [["text", "x", "y"], ["a", "b", "c"], *rows])).encode())
    with pytest.MonkeyPatch.context() as patch:
        cut_small(patch)
        source = read(str(path), ReadOptions(encoding="utf-8", delimiter=delimiter, quoting="csv", header=1))
    filled = [(*row, "", "")[:3] for row in [["a", "b", "c"], *rows] if "".join(row).strip()]
    assert list(zip(*map(source.column, source.names), strict=True)) == filled
    assert len(source) == len(filled)


GOOD = "id,text\n" + '1,"café,\nau lait"\n\n' * 60


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (GOOD + "2,a,b\n3,c,d,e\n" + '4,"open\n', "row 122 has 3 cells, but the header has 2"),
        (GOOD + '2,"open\n3,a,b\n', "row 122 has a quote that does not close"),
        (GOOD + '2,"Hi" he said\n3,c\n', "row 122 has a quote that does not close"),
        (GOOD.encode() + b"2,caf\xe9\n3,c\n", "line 182 is not utf-8"),
        (GOOD.replace("\n", "\r").encode() + b"\xe9", "line 182 is not utf-8"),
    ],
    ids=["ragged", "open quote", "early quote", "bad byte", "cut off"],
)
def test_the_first_late_fault_is_named_with_its_place(load, content, message):
    with pytest.raises(ValueError, match=message):
        load(content)


def test_an_open_quote_is_not_followed_to_the_end_of_the_file(load, monkeypatch):
    monkeypatch.setattr("docclust.io.csv_blocks._MAX_QUOTED_BYTES", 100)
    with pytest.raises(ValueError, match="row 122 has a quote"):
        load(GOOD + '2,"open\n' + "3,a\n" * 500)


def test_a_row_of_very_many_cells_does_not_widen_the_others(load, monkeypatch):
    monkeypatch.setattr("docclust.io.csv_blocks._MAX_PADDED_CELLS", 1000)
    with pytest.raises(ValueError, match="row 122 has 2001 cells"):
        load(GOOD + "a," * 2000 + "a\n")


def test_a_late_stray_quote_makes_all_of_a_tsv_plain_text(load):
    with pytest.warns(UserWarning, match="row 62 has a quote"):
        source = load("id\ttext\n" + '1\t"a"\n' * 60 + '2\t"Hi" he said\n', "in.tsv")
    assert source.column("text") == ['"a"'] * 60 + ['"Hi" he said']


def test_quotes_in_a_tsv_enclose_cells_if_only_then_the_rows_fit_the_header(load):
    source = load('id\ttext\n1\t"a\tb"\n2\t"c\nd\te"\n', "in.tsv")
    assert source.column("text") == ["a\tb", "c\nd\te"]


@pytest.mark.parametrize(("header", "cell"), [('"id"\t"text"', "a"), ("id\ttext", 'a ""b""')])
def test_a_quoted_header_or_a_doubled_quote_shows_that_a_tsv_has_quoted_cells(load, header, cell):
    with pytest.warns(UserWarning, match="Assumed that quotes enclose cells"):
        source = load(f'{header}\n1\t"{cell}\n2\tc"\n', "in.tsv")
    assert source.column("text") == [cell.replace('""', '"') + "\n2\tc"]


def test_late_short_rows_and_trailing_delimiters(load):
    source = load(GOOD + "2\n3,a,, ,\n")
    assert (source.names, source.column("text")[-2:]) == (["id", "text"], ["", "a"])
    assert source.notes[-1] == "skipped 60 blank rows"


def test_lines_keep_their_numbers_and_every_character(load):
    source = load('"a, b\n\n' * 30 + "\ufeffc\x1fd\x1f\x1f\r \re", "in.txt", format="lines")
    assert source.column("line") == [*range(1, 62, 2), 63]
    assert source.column("text") == ['"a, b'] * 30 + ["\ufeffc\x1fd\x1f\x1f", "e"]


RECORDS = [{"text": "é" * (row % 50), "n": row * 1.5e-9, "ok": row % 2 == 0} for row in range(1, 90)]


@pytest.mark.parametrize(
    "content", [json.dumps(RECORDS), json.dumps(RECORDS, indent=1), "\n".join(map(json.dumps, RECORDS))]
)
def test_json_values_span_chunks(load, content):
    source = load(content.encode("utf-16"), "in.json", encoding="utf-16")
    assert {name: source.column(name) for name in source.names} == {
        name: [record[name] for record in RECORDS] for name in RECORDS[0]
    }


@pytest.mark.parametrize("ending", ['{"a": oops}]', '{"a": 1} {"a": 2}]', '{"a": 1}', '{"a": "b'])
def test_a_late_fault_in_json_is_placed_as_the_json_module_places_it(load, ending):
    content = "[" + '{"text": "a b"},\n' * 40 + '{"text": "c"}, ' * 9 + ending
    with pytest.raises(json.JSONDecodeError) as expected:
        json.loads(content)
    with pytest.raises(ValueError, match=f"line {expected.value.lineno}, column {expected.value.colno}\\."):
        load(content, "in.json")


def test_an_mbox_spans_chunks(load):
    mbox = "".join(
        f"From a@b.org Tue Mar  5 10:00:00 2024\r\nSubject: s\r\n\r\nb{n}\r\n\r\n" for n in range(9)
    )
    assert load(gzip.compress(mbox.encode()), "in.gz").column("text") == [f"s\nb{n}" for n in range(9)]


@pytest.mark.skipif(os.name != "posix", reason="needs a named pipe")
def test_a_pipe_can_be_read_many_times(load):
    os.mkfifo("pipe")
    writer = threading.Thread(target=Path("pipe").write_bytes, args=[GOOD.encode()])
    writer.start()
    source = read("pipe", ReadOptions(format="csv"))
    writer.join()
    assert source.column("text") == source.column("text") == ["café,\nau lait"] * 60


def test_a_large_file_that_changes_between_passes_is_refused(tmp_path, monkeypatch):
    cut_small(monkeypatch)
    path = tmp_path / "in.csv"
    path.write_bytes(GOOD.encode())
    source = read(str(path), ReadOptions())
    path.write_bytes(GOOD.encode()[9:])
    with pytest.raises(OSError, match="changed while it was being read"):
        write(source, str(tmp_path / "out.csv"))
    assert list(tmp_path.iterdir()) == [path]


def test_a_spool_without_room_names_the_way_out(tmp_path, monkeypatch):
    cut_small(monkeypatch)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "missing"))
    with pytest.raises(AccessError, match=r"missing cannot hold.*TMPDIR"):
        Spool().keep([bytes(100)])


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.tuples(CELLS, CELLS), min_size=1, max_size=6), st.integers(1, 2))
def test_output_is_what_the_csv_module_writes(tmp_path_factory, rows, width):
    path, expected = tmp_path_factory.mktemp("out") / "out.csv", io.StringIO()
    csv.writer(expected).writerows(row[:width] for row in ["xy", *rows])
    write(Source.from_records(dict(zip("xy"[:width], row, strict=False)) for row in rows), str(path))
    assert path.read_bytes() == expected.getvalue().encode("utf-8-sig")


def test_no_white_space_hides_a_formula(tmp_path):
    spaces = [chr(code) for code in range(0x3001) if chr(code).isspace()]
    cells = [f"{space}{sign}a" for space in spaces for sign in "=+-@＝"]
    write(Source.from_records({"text": cell} for cell in cells), str(tmp_path / "out.csv"))
    with open(tmp_path / "out.csv", encoding="utf-8-sig", newline="") as file:
        assert [row["text"] for row in csv.DictReader(file)] == [f"'{cell}" for cell in cells]


@pytest.mark.parametrize("n_threads", [1, 3])
def test_a_stage_keeps_order_and_reads_only_a_little_ahead(n_threads):
    taken = []

    def items():
        for item in range(20):
            taken.append(item)
            yield item
        raise KeyError

    results = map_ahead(lambda item: item * item, items(), n_threads)
    for item in range(20):
        assert next(results) == item * item
        assert len(taken) <= item + 1 + n_threads
    with pytest.raises(KeyError):
        next(results)
