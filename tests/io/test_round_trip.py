"""Every row and cell that is read comes out again, in every format. Other libraries read the output."""

import csv
import json
import re

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from python_calamine import CalamineWorkbook

from docclust.io.options import OUTPUT_SUFFIXES, ReadOptions
from docclust.io.reading import read
from docclust.io.source import NewColumns, Source
from docclust.io.writing import write

NUMERALS = st.sampled_from(["", "1", "-7", "2.5", "1.10", "007", "1.000", "-0", "0.00001", "1e3", "9" * 17])
PIECES = ["a", " ", ",", ";", "\t", '"', "\n", "\r", "é", "😀", "=", "-", "1", "<r>", "</r>", "&", "_x0041_"]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join)
INTEGERS = st.integers(-(2**63), 2**63 - 1)
REALS = st.integers(-(10**6), 10**6).map(lambda n: n / 8 + 0.1).map(lambda x: round(x, 3))
MIXED = st.one_of(st.none(), st.booleans(), TEXTS, st.integers(), REALS)
NESTED = st.one_of(MIXED, st.lists(MIXED, max_size=2), st.dictionaries(TEXTS, MIXED, max_size=2))
# The kinds of column that each input format can hold.
KINDS = {
    ".csv": [NUMERALS, TEXTS, st.sampled_from(["", "1", "-7", "2.5"])],
    ".tsv": [NUMERALS, TEXTS],
    ".jsonl": [NUMERALS, INTEGERS, MIXED, NESTED, st.none() | st.integers(-9, 9) | REALS],
    ".parquet": [st.none() | kind for kind in (TEXTS, INTEGERS, REALS, st.booleans(), st.lists(INTEGERS))],
    ".xlsx": [NUMERALS, st.one_of(st.none(), st.booleans(), TEXTS, st.integers(-999, 999), REALS)],
}


@st.composite
def tables(draw, suffix):
    n_rows = draw(st.integers(1, 5))
    table = {"text": [f"row {row}{draw(TEXTS)}" for row in range(n_rows)]}
    for name in draw(st.lists(st.sampled_from(["Label", "a b", 'é,"x', "Text"]), min_size=1, unique=True)):
        table[name] = draw(st.lists(draw(st.sampled_from(KINDS[suffix])), min_size=n_rows, max_size=n_rows))
    return table


def save(table, path):
    rows = [list(table), *zip(*table.values(), strict=True)]
    if path.suffix == ".parquet":
        pq.write_table(pa.table(table), path)
    elif path.suffix == ".jsonl":
        path.write_text("\n".join(json.dumps(dict(zip(table, row, strict=True))) for row in rows[1:]))
    elif path.suffix == ".xlsx":
        with xlsxwriter.Workbook(path, {"strings_to_formulas": False}) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    else:
        with open(path, "w", encoding="utf-8", newline="") as file:
            csv.writer(file, delimiter="," if path.suffix == ".csv" else "\t").writerows(rows)


def load(path):
    if path.suffix == ".parquet":
        return pq.read_table(path).to_pydict()
    if path.suffix in (".json", ".jsonl"):
        data = path.read_bytes()
        records = json.loads(data) if path.suffix == ".json" else list(map(json.loads, data.splitlines()))
        return {name: [record[name] for record in records] for name in records[0]}
    if path.suffix == ".xlsx":
        with CalamineWorkbook.from_path(path) as book:
            rows = book.get_sheet_by_index(0, load_merged_cells=False).to_python()
    else:
        with open(path, encoding="utf-8-sig", newline="") as file:
            rows = list(csv.reader(file, delimiter="," if path.suffix == ".csv" else "\t"))
        rows = [[re.sub(r"^'(?=\s*[-=])", "", cell) for cell in row] for row in rows]
    return {name: cells for name, *cells in zip(*rows, strict=True)}


def printed(cell):
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False)
    return "" if cell is None else str(cell)


def is_same(before, after):
    """Whether the cell prints as it did. A workbook, or a column of reals, gives 1 back as 1.0."""
    if isinstance(after, float) and after.is_integer() and printed(before) == str(int(after)):
        return True
    if isinstance(before, float) and before.is_integer() and printed(after) == str(int(before)):
        return True
    return printed(before) == printed(after)


@pytest.mark.parametrize("suffix", KINDS)
@settings(derandomize=True, max_examples=40, deadline=None)
@given(data=st.data())
def test_every_cell_comes_out_in_every_format(tmp_path_factory, suffix, data):
    table, folder = data.draw(tables(suffix)), tmp_path_factory.mktemp("round-trip")
    save(table, folder / f"in{suffix}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("docclust.io.source.BATCH_ROWS", 2)
        patch.setattr("docclust.io.content.BLOCK_BYTES", 16)
        source = read(str(folder / f"in{suffix}"), ReadOptions(quoting="csv"))
    labels = list(range(len(table["text"])))
    expected = table | {"label": labels}
    for output in OUTPUT_SUFFIXES:
        write(source, str(folder / f"out{output}"), NewColumns.of(source, {"label": pa.array(labels)}))
        found = load(folder / f"out{output}")
        assert list(found) == list(expected)
        for name in expected:
            pairs = zip(expected[name], found[name], strict=True)
            assert [pair for pair in pairs if not is_same(*pair)] == [], output


def test_parquet_keeps_the_index_and_types_of_pandas(tmp_path):
    frame = pd.DataFrame(
        {"text": ["a", "b"], "n": pd.array([2**53 + 1, None], "Int64"), "team": pd.Categorical(["x", "y"])},
        index=pd.Index([7, 3], name="case"),
    )
    frame.to_parquet(tmp_path / "in.parquet")
    source = read(str(tmp_path / "in.parquet"), ReadOptions())
    write(source, str(tmp_path / "out.parquet"), NewColumns.of(source, {"label": pa.array([0, 1])}))
    pd.testing.assert_frame_equal(pd.read_parquet(tmp_path / "out.parquet"), frame.assign(label=[0, 1]))


def test_a_workbook_cell_is_measured_in_utf_16(tmp_path):
    longest = "😀" * 16_383 + "a"
    write(Source.from_records([{"text": longest}]), str(tmp_path / "out.xlsx"))
    assert load(tmp_path / "out.xlsx") == {"text": [longest]}
    with pytest.raises(ValueError, match="32,767"):
        write(Source.from_records([{"text": longest + "a"}]), str(tmp_path / "out.xlsx"))
