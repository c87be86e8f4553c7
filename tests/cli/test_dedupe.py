import json
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from docclust.cli import main
from docclust.io.options import ReadOptions
from docclust.io.reading import read

CSV = """\
id,text,Group
007,the parcel came late and was badly dented,a
008,plan A,b
009,,c
010,The parcel came late and was badly dented too!,d
011,plan B,e
012,,f
"""


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text(CSV)


def run(line):
    return main(line.split())


@pytest.mark.parametrize("suffix", ["csv", "tsv", "json", "jsonl", "parquet", "xlsx"])
def test_the_first_row_of_each_group_is_kept(suffix, capsys):
    assert run(f"dedupe in.csv -o out.{suffix}") == 0
    source = read(f"out.{suffix}", ReadOptions())
    assert source.names == ["id", "text", "Group"]
    assert source.column("id") == ["007", "008", "009", "011", "012"]
    assert capsys.readouterr().err.endswith(f"Found 1 duplicate.\nWrote 5 rows to out.{suffix}.\n")


@pytest.mark.parametrize(("option", "groups"), [("", "012045"), ("--threshold 1", "012345")])
def test_mark_keeps_every_row(option, groups, capsys):
    assert run(f"dedupe in.csv --mark {option}") == 0
    rows = [f"{row},{group}" for row, group in zip(CSV.splitlines(), ["group_2", *groups], strict=True)]
    assert capsys.readouterr().out.splitlines() == rows


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet", "xlsx"])
def test_whole_batches_of_copies(suffix):
    records = [{"text": "same"}] * 1500 + [{"text": "same", "extra": [1]}] + [{"text": "same"}] * 1500
    Path("in.json").write_text(json.dumps([*records, {"text": "other"}]))
    assert run(f"dedupe in.json -o out.{suffix}") == 0
    assert read(f"out.{suffix}", ReadOptions()).column("text") == ["same", "other"]


@pytest.mark.parametrize("dtype", [pa.string(), pa.string_view(), pa.dictionary(pa.int32(), pa.string())])
def test_parquet_keeps_its_types(dtype):
    table = pa.table({"text": pa.array(["a", "a", "b"], dtype), "size": pa.array([1, 2, 3], pa.int8())})
    pq.write_table(table, "in.parquet")
    assert run("dedupe in.parquet -o out.parquet") == 0
    assert pq.read_schema("out.parquet") == pq.read_schema("in.parquet")
    assert pq.read_table("out.parquet")["size"].to_pylist() == [1, 3]


@pytest.mark.parametrize(
    ("options", "message"), [("-o in.csv", "would be lost"), ("--threshold 80", "--threshold must be")]
)
def test_refusals(options, message, capsys):
    assert run(f"dedupe in.csv {options}") == 1
    assert message in capsys.readouterr().err
    assert Path("in.csv").read_text() == CSV
