import csv
import datetime
import io
import json
import os
import subprocess
import sys
import zipfile
from decimal import Decimal
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from python_calamine import CalamineWorkbook

import docclust
from docclust.cli import main
from docclust.datasets import docstrings
from docclust.io.source import Source
from docclust.io.writing import write

ROWS = [
    ["Label", "text", "amount", "code"],
    ["x", "=cat purr", "-5", "007"],
    ["y", "{=cat meow \x1b[2J}", "1.5", "-1+1"],
    ["z", "债券 bond yield", "", "@a"],
    ["z", "债券 bond price", "2", "1"],
    ["z", "", "3", "2"],
]


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with open("in.csv", "w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(ROWS)


def run(line):
    return main(line.split())


def process(line, **options):
    return subprocess.run([sys.executable, "-m", "docclust", *line.split()], check=False, **options)


def test_results_and_messages_go_to_their_own_streams(capsys):
    assert run("cluster in.csv -k 2") == 0
    out, err = capsys.readouterr()
    assert out.startswith("5 documents in 2 clusters")
    assert "\x1b" not in out
    assert err == 'Read 5 documents from in.csv (utf-8; separated by commas; text in "text").\n'


def test_what_cleaning_removed_is_said_and_counted(capsys):
    with open("in.csv", "a", encoding="utf-8") as file:
        file.write("z,N/A,1,1\r\nz,no comment,1,1\r\nz,zebra www.x.org,1,1\r\n")
    assert run("cluster in.csv -k 2 --text text") == 0
    out, err = capsys.readouterr()
    assert err.splitlines()[1:] == ["Removed 1 link, 2 non-answers."]
    assert "Label -1: 2 non-answers, 1 blank document, 1 document that fits no cluster" in out


def test_csv_output_keeps_every_cell_and_makes_no_formula():
    assert run("cluster in.csv -k 2 -o out.csv") == 0
    with open("out.csv", encoding="utf-8-sig", newline="") as file:
        columns = {name: cells for name, *cells in zip(*csv.reader(file), strict=True)}
    assert list(columns) == [*ROWS[0], "label_2", "name", "similarity"]
    assert columns["Label"] == list("xyzzz")
    assert columns["label_2"] == ["0", "0", "1", "1", "-1"]
    assert columns["text"][0] == "'=cat purr"
    assert columns["amount"] == ["-5", "1.5", "", "2", "3"]
    assert columns["code"] == ["007", "'-1+1", "'@a", "1", "2"]


def workbook_records(path):
    tab = CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False)
    names, *rows = tab.to_python(empty_as_none=True)
    return [dict(zip(names, row, strict=True)) for row in rows]


READERS = {
    "xlsx": workbook_records,
    "parquet": lambda path: pq.read_table(path).to_pylist(),
    "json": lambda path: json.loads(Path(path).read_bytes()),
    "jsonl": lambda path: list(map(json.loads, Path(path).read_bytes().splitlines())),
}


@pytest.mark.parametrize("suffix", READERS)
def test_typed_outputs_keep_text_as_text_and_numbers_as_numbers(suffix):
    assert run(f"cluster in.csv -k 2 -o out.{suffix}") == 0
    records = READERS[suffix](f"out.{suffix}")
    assert [record["text"] or "" for record in records] == [row[1] for row in ROWS[1:]]
    assert [record["amount"] for record in records] == [-5, 1.5, None, 2, 3]
    assert [record["code"] for record in records] == [row[3] for row in ROWS[1:]]
    assert [record["label_2"] for record in records] == [0, 0, 1, 1, -1]


@pytest.mark.parametrize("suffix", [*READERS, "csv", "tsv"])
def test_parquet_of_many_types_goes_to_every_format(suffix):
    table = pa.table(
        {
            "text": ["cat purr", "cat meow", None],
            'a "b".c': [2**62 + 1, None, -5],
            "real": [0.1, float("inf"), None],
            "day": [datetime.date(2024, 1, 2), None, None],
            "zoned": pa.array([1, 2, None], pa.timestamp("us", "UTC")),
            "fine": pa.array([1, 2, None], pa.timestamp("ns")),
            "price": [Decimal("1.10"), Decimal("-2.25"), None],
            "bytes": [b"\xff\x00a", b"", None],
            "map": pa.array([[("k", 1)], [], None], pa.map_(pa.string(), pa.int8())),
            "far": pa.array([4_000_000, 0, None], pa.date32()),
            "tags": [["a", "b"], [], None],
            "nested": [{"x": 1, "y": "z"}, None, {"x": None, "y": ""}],
        }
    )
    pq.write_table(table, "in[1].parquet")
    assert run(f"cluster in[1].parquet -k 1 -o out.{suffix}") == 0
    if suffix == "parquet":
        assert pq.read_table("out.parquet").select(table.column_names).equals(table)
    elif suffix in READERS:
        first = READERS[suffix](f"out.{suffix}")[0]
        assert (int(first['a "b".c']), str(first["day"])) == (2**62 + 1, "2024-01-02")
    else:
        assert str(2**62 + 1) in Path(f"out.{suffix}").read_text(encoding="utf-8")


def test_a_workbook_gets_as_text_what_its_cells_would_change():
    columns = {
        "text": ["cat purr", "cat meow"],
        "day": [datetime.date(1815, 6, 18), datetime.date(1900, 3, 1)],
        "exact": [Decimal("1.123456789012345678"), Decimal("0.1")],
        "time": pa.array([10**18, None], pa.timestamp("ns")),
        "bytes": ["café".encode(), b"\xff"],
    }
    pq.write_table(pa.table(columns), "in.parquet")
    assert run("cluster in.parquet -k 1 -o out.xlsx") == 0
    assert [list(record.values())[1:5] for record in workbook_records("out.xlsx")] == [
        ["1815-06-18", "1.123456789012345678", datetime.datetime(2001, 9, 9, 1, 46, 40), "café"],
        [datetime.date(1900, 3, 1), 0.1, None, "\\xff"],
    ]


def test_parquet_gets_a_type_that_holds_every_cell():
    noon, midnight = datetime.datetime(2024, 1, 2, 12), datetime.datetime(2024, 1, 1)
    cells = {"time": [midnight.date(), noon], "huge": [2**70, 1], "mixed": [1, "\ud800"], "real": [1, 0.5]}
    records = [dict(zip(cells, row, strict=True)) for row in zip(*cells.values(), strict=True)]
    write(Source.from_records(records), "out.parquet")
    assert pq.read_table("out.parquet").to_pydict() == {
        "time": [midnight, noon],
        "huge": [str(2**70), "1"],
        "mixed": ["1", "\\ud800"],
        "real": [1.0, 0.5],
    }


def test_a_failed_write_leaves_the_earlier_file(capsys):
    Path("long.txt").write_text("cat purr " * 5000 + "\ncat meow\n")
    Path("out.xlsx").write_text("earlier")
    assert run("cluster long.txt -k 1 -o out.xlsx") == 1
    assert "32,767" in capsys.readouterr().err
    assert Path("out.xlsx").read_text() == "earlier"


@pytest.mark.parametrize("keep", ["", "--no-documents"])
def test_save_then_predict_from_standard_input(capsys, monkeypatch, keep):
    assert run(f"cluster in.csv -k 2 --save model {keep} --html page.html") == 0
    page = Path("page.html").read_text(encoding="utf-8")
    assert "bond" in page
    assert "<title>in.csv</title>" in page
    capsys.readouterr()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(b"a bond\nzebra\ncat nap\n")))
    assert run("predict model -") == 0
    assert [row["label"] for row in csv.DictReader(io.StringIO(capsys.readouterr().out))] == ["1", "-1", "0"]


def test_browse_serves_a_file_or_a_saved_result(monkeypatch):
    served = []
    monkeypatch.setattr(
        "docclust.cli.browse.serve", lambda result, table, columns, **how: served.append((len(result), how))
    )
    assert run("cluster in.csv -k 2 --save model") == 0
    assert run("browse in.csv -k 2") == run("browse model --no-open --port 8123") == 0
    assert served == [
        (2, {"title": "in.csv", "port": 0, "open_browser": True}),
        (2, {"title": "model", "port": 8123, "open_browser": False}),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cluster missing\x1b.csv", "missing .csv: No such file"),
        ("cluster empty.csv", "no documents"),
        ("cluster deep.json", "nested too deeply"),
        ("cluster parts", 'skipped 1 without text: "0.png"'),
        ("cluster in.csv --text body", 'no column "body"; the columns are "Label", "text"'),
        ("cluster in.csv --encoding ascii", "line 4 is not ascii"),
        ("cluster in.csv -k 50", "-k 50"),
        ("cluster in.csv -o ./in.csv", "is an input"),
        ("cluster in.csv --save link.csv", "is an input"),
        ("cluster . -o out.csv", "inside the input folder"),
        ("cluster in.csv -o a.csv --html a.csv", "two outputs"),
        ("cluster in.csv -o out.doc", "must end in"),
        ("cluster in.csv -o no/out.csv", "folder that exists"),
        ("predict in.csv in.csv", "in.csv"),
    ],
)
def test_an_error_is_one_line(capsys, line, message):
    Path("empty.csv").touch()
    Path("deep.json").write_text("[" * 200_000)
    Path("parts").mkdir()
    Path("parts/0.png").touch()
    os.link("in.csv", "link.csv")
    before = Path("in.csv").read_bytes()
    assert run(line) == 1
    out, err = capsys.readouterr()
    assert not out
    assert err.splitlines()[-1].startswith("docclust: error: ")
    assert message in err.splitlines()[-1]
    assert Path("in.csv").read_bytes() == before


def test_a_bad_option_is_one_line(capsys):
    with pytest.raises(SystemExit, match="2"):
        run("cluster in.csv -k 0")
    assert capsys.readouterr().err.count("\n") == 1


def test_a_warning_is_one_line(capsys):
    Path("copies.txt").write_text("cat\nbond\n" * 3)
    assert run("cluster copies.txt -k 3") == 0
    assert capsys.readouterr().err.splitlines()[-1].startswith("docclust: warning: ")


def test_an_ascii_terminal():
    done = process("cluster in.csv -k 2", capture_output=True, env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert done.returncode == 0
    assert b"??" in done.stdout


@pytest.mark.skipif(os.name != "posix", reason="the status is that of SIGPIPE")
def test_a_closed_pipe_ends_quietly_after_the_files_are_written():
    reader, writer = os.pipe()
    os.close(reader)
    done = process("cluster in.csv -k 2 -o out.csv", stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == 141
    assert Path("out.csv").exists()


def test_the_demo_needs_no_extra_and_reading_names_the_extra():
    extras = "chardet pyarrow python_calamine xlsxwriter tqdm flask jinja2 pandas sklearn matplotlib"
    script = (
        f"import sys; sys.modules.update(dict.fromkeys({extras.split()})); from docclust.cli import main; "
        "assert main(['demo']) == 0; assert main(['cluster', 'in.csv']) == 1"
    )
    done = subprocess.run([sys.executable, "-W", "error", "-c", script], capture_output=True, check=True)
    assert b"2,000 documents" in done.stdout
    assert b"'cli' extra" in done.stderr


def test_the_demo_corpus_is_distinct_prose_with_subjects():
    texts, titles = docstrings()
    assert len(set(texts)) == len(set(titles)) == len(texts) > 400
    assert not any(">>>" in text or "---" in text or "`" in text for text in texts)
    modules = [title.rpartition(".")[0] for title in titles]
    assert docclust.metrics.nmi(modules, docclust.cluster(texts, 12).labels) > 0.4


def test_csv_is_written_alike_in_every_batch(monkeypatch):
    monkeypatch.setattr("docclust.io.source.BATCH_ROWS", 2)
    rows = zip(["a", "=b", "-1", "c,d", " @e"], [-1, 2, 0.5, float("nan"), -1e-7], strict=True)
    write(Source.from_records([{"=text": text, "number": number} for text, number in rows]), "out.csv")
    lines = ["'=text,number", "a,-1", "'=b,2", "-1,0.5", '"c,d",', "' @e,-1e-07", ""]
    assert Path("out.csv").read_bytes() == "\r\n".join(lines).encode("utf-8-sig")


def test_an_assumed_header_and_a_repeated_name_are_pointed_out(capsys):
    Path("answers.csv").write_text("Too slow\ncat purr\ncat meow\n")
    assert run("cluster answers.csv -k 1") == 0
    assert 'Row 1, with "Too slow", is taken as the header' in capsys.readouterr().err
    assert run("cluster answers.csv -k 1 --no-header") == 0
    assert capsys.readouterr().out.startswith("3 documents")
    Path("twice.csv").write_text("text,text\ncat purr,cat meow\n")
    assert run("cluster twice.csv -k 1 --text text") == 0
    assert '"text_2"' in capsys.readouterr().err


@pytest.mark.parametrize("option", ["-o", "--save", "--html"])
def test_a_write_protected_file_is_refused_before_any_work(capsys, option):
    Path("kept.csv").write_text("earlier")
    Path("kept.csv").chmod(0o444)
    assert run(f"cluster in.csv -k 2 {option} kept.csv") == 1
    assert capsys.readouterr().err == "docclust: error: kept.csv: The file is write-protected.\n"
    with pytest.raises(PermissionError):
        docclust.cluster(["cat purr", "cat meow"], 1).save("kept.csv")
    assert Path("kept.csv").read_text() == "earlier"


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
@pytest.mark.parametrize("suffix", [*READERS, "csv"])
def test_a_full_disk_is_one_line(capsys, suffix):
    os.symlink("/dev/full", f"out.{suffix}")
    assert run(f"cluster in.csv -k 2 -o out.{suffix}") == 1
    assert "No space left" in capsys.readouterr().err.splitlines()[1]


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_full_standard_output_is_one_line():
    with open("/dev/full", "w") as full:
        done = process("cluster in.csv -k 2", stdout=full, stderr=subprocess.PIPE, text=True)
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 2)


@pytest.mark.parametrize(
    ("stream", "line"), [("stdin", "cluster - -o in.csv"), ("stdout", "cluster in.csv -o -")]
)
def test_a_closed_stream_is_one_line(capsys, monkeypatch, stream, line):
    monkeypatch.setattr(sys, stream, None)
    assert run(f"{line} -k 2") == 1
    assert capsys.readouterr().err.endswith("put is closed.\n")


def test_browse_tells_a_zipped_table_from_a_saved_result(monkeypatch):
    served = []
    monkeypatch.setattr("docclust.cli.browse.serve", lambda result, **how: served.append(len(result.labels)))
    with zipfile.ZipFile("table.zip", "w") as archive:
        archive.write("in.csv")
    assert run("cluster in.csv -k 2 --save model.zip") == 0
    assert run("browse table.zip -k 2") == run("browse model.zip") == 0
    assert served == [5, 5]
