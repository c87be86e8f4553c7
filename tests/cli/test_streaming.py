"""A file that is larger than the sample."""

import csv
import gzip
import io
import os
import re
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

import docclust
from docclust.cli import main, streaming
from docclust.clustering import presenting
from docclust.clustering.analysis import read_columns
from docclust.io.options import OUTPUT_SUFFIXES, ReadOptions
from docclust.io.reading import read
from docclust.views.findings import by_value
from tests.data import planted_texts, same_partition

_texts, _themes = planted_texts(n_documents=1500, n_themes=3, n_terms=300)
# The file is sorted by theme, as exports often are, and the last theme comes late in the year.
THEMES = np.sort(_themes)
TEXTS = [_texts[doc] for doc in np.argsort(_themes, kind="stable")] + ["", "n/a", "n/a"] * 20
SHOPS = [f"shop {theme}" for theme in THEMES] + ["web"] * 60
DATES = [f"2024-{1 + 12 * doc // len(TEXTS):02}-15T10:{doc % 60:02}:00" for doc in range(len(TEXTS))]


@pytest.fixture(autouse=True)
def _small_sample(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "140")
    monkeypatch.setattr("docclust.clustering.reservoir.SAMPLE_BYTES", 0)
    monkeypatch.setattr("docclust.kmeans.sampling._MIN_DOCUMENTS", 300)
    monkeypatch.setattr("docclust.io.content.BLOCK_BYTES", 1 << 15)
    with open("in.csv", "w", encoding="utf-8", newline="") as file:
        rows = zip(range(len(TEXTS)), TEXTS, SHOPS, DATES, strict=True)
        csv.writer(file).writerows([("id", "text", "shop", "when"), *rows])


def run(line):
    return main(line.split())


def column(path, name):
    return read(path, ReadOptions()).column(name)


def labels_in(path):
    return np.array(column(path, "label"), int)


def printed_sizes(table):
    return {
        int(id): int(size.replace(",", ""))
        for id, size in re.findall(r"^ *(\d+) +([\d,]+) +<?\d+%", table, re.M)
    }


@pytest.mark.parametrize("suffix", OUTPUT_SUFFIXES)
def test_every_row_is_labelled_and_counted(capsys, suffix):
    assert run(f"cluster in.csv -k 3 -o out{suffix}") == 0
    out, err = capsys.readouterr()
    labels = labels_in(f"out{suffix}")
    assert "in a sample of" in err
    assert list(map(int, column(f"out{suffix}", "id"))) == list(range(len(TEXTS)))
    assert same_partition(labels[:1500], THEMES)
    assert out.startswith("1,560 documents in 3 clusters")
    assert printed_sizes(out) == {0: 500, 1: 500, 2: 500}
    assert "Label -1: 40 non-answers, 20 blank documents." in out
    assert "Removed 40 non-answers." in err


def test_threads_blocks_and_compressed_standard_input_change_nothing(monkeypatch):
    assert run("cluster in.csv -k 7 --threads 3 -o first.csv") == 0
    monkeypatch.setattr("docclust.io.content.BLOCK_BYTES", 1 << 20)
    monkeypatch.setattr(
        sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(Path("in.csv").read_bytes())))
    )
    assert run("cluster - -k 7 --threads 1 -o second.csv") == 0
    assert Path("first.csv").read_bytes() == Path("second.csv").read_bytes()


@pytest.mark.parametrize("k", [3, 32])
def test_the_report_counts_all_rows(monkeypatch, k):
    shown = []
    monkeypatch.setattr("docclust.cli.grouping.report_page", lambda summary, _: shown.append(summary) or "")
    assert run(f"cluster in.csv -k {k} --by shop --time when --title id --html page.html -o out.csv") == 0
    [summary], labels = shown, labels_in("out.csv")
    given = docclust.Clustering.from_labels(TEXTS, labels)
    expected = presenting.flat_summary(given, read_columns(given, {"shop": SHOPS}, DATES, None, None))
    assert {one.id: (one.size, one.profile) for one in summary.clusters} == {
        one.id: (one.size, one.profile) for one in expected.clusters
    }
    assert (summary.n_documents, summary.has_themes) == (1560, k > 30)
    assert by_value(summary.cards, "shop")
    for card in summary.cards:
        assert sum(card.profile.trend.counts) == card.size
        assert sum(part.size for part in card.parts or card.subtopics) == card.size
    for card in summary.clusters:
        assert all(int(excerpt.title) == excerpt.position for excerpt in card.documents)


def test_a_model_without_documents_has_the_sizes_and_gives_the_labels():
    assert run("cluster in.csv -k 3 --save model --no-documents -o out.csv") == 0
    assert run("predict model in.csv --threads 2 -o again.csv") == 0
    assert [one.size for one in docclust.load("model")] == [500] * 3
    assert np.array_equal(labels_in("again.csv"), labels_in("out.csv"))


def test_a_model_with_documents_has_them_all():
    assert run("cluster in.csv -k 5 --save model -o out.csv") == 0
    assert np.array_equal(docclust.load("model").labels, docclust.cluster(TEXTS, 5).labels)
    assert np.array_equal(docclust.load("model").labels, labels_in("out.csv"))


def test_a_file_that_fits_in_the_sample_gets_the_result_of_the_library(monkeypatch, capsys):
    monkeypatch.setattr("docclust.clustering.reservoir.SAMPLE_BYTES", 1 << 22)
    assert run("cluster in.csv --seed 4 -o out.csv") == 0
    expected = docclust.cluster(TEXTS, random_state=4)
    assert np.array_equal(labels_in("out.csv"), expected.labels)
    assert capsys.readouterr().out == f"{expected!r}\n"


def test_long_texts_are_labelled_whole_even_if_the_sample_has_an_excerpt_of_each(monkeypatch, capsys):
    monkeypatch.setattr("docclust.clustering.reservoir._EXCERPT_BYTES", 1000)
    wrapped = " ".join([*TEXTS[:3], *TEXTS[1300:1400], *TEXTS[3:6]])
    Path("long.csv").write_text("\n".join(["text", *TEXTS[:1500:10], wrapped]))
    assert run("cluster long.csv -k 3 -o out.csv") == 0
    assert same_partition(labels_in("out.csv"), [*THEMES[::10], THEMES[1300]])
    assert "the starts and ends of long documents" in capsys.readouterr().err


def test_an_encoder_is_learned_on_the_sample_and_labels_every_row(monkeypatch):
    encoded, theme_of = [], dict(zip(TEXTS, THEMES, strict=False))

    def encode(texts):
        encoded.extend(texts)
        return np.eye(3)[[theme_of[text] for text in texts]]

    monkeypatch.setattr("docclust.clustering.job.as_encoder", lambda _: encode)
    assert run("cluster in.csv -k 3 -o out.csv --encoder") == 0
    assert same_partition(labels_in("out.csv")[:1500], THEMES)
    assert set(encoded) == set(TEXTS[:1500])


def test_seeds_and_no_outliers_keep_their_meaning():
    Path("seeds.csv").write_text(f"name,example\nLast,{TEXTS[1499]}\n")
    with open("in.csv", "a") as file:
        file.write(f"9,{TEXTS[0].split()[0]} {' '.join(f'odd{chr(97 + n)}x' for n in range(26))},web,\n")
    assert run("cluster in.csv -k 3 --seeds seeds.csv -o out.csv") == 0
    assert Counter(column("out.csv", "name")[1000:1500]) == {"Last": 500}
    assert run("cluster in.csv -k 3 --no-outliers -o all.csv") == 0
    assert labels_in("out.csv")[-1] == -1 < labels_in("all.csv")[-1]


@pytest.mark.parametrize("command", ["cluster in.csv -k 3", "predict model in.csv"])
@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (MemoryError, 1)])
def test_a_failure_midway_leaves_the_files_as_they_were(monkeypatch, command, error, status):
    docclust.cluster(TEXTS, 3).save("model")
    Path("out.csv").write_text("earlier")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assign, calls = streaming.assign_batch, iter(range(3))

    def fail_late(*arguments):
        if next(calls, None) is None:
            raise error
        return assign(*arguments)

    monkeypatch.setattr(streaming, "assign_batch", fail_late)
    assert run(f"{command} -o out.csv") == status
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_a_late_ragged_row_stops_predict_before_it_prints(capsys):
    docclust.cluster(TEXTS, 3).save("model")
    with open("in.csv", "a") as file:
        file.write("1,2,3,4,5\n")
    assert run("predict model in.csv") == 1
    out, err = capsys.readouterr()
    assert (out, "row 1,562 has 5 cells" in err) == ("", True)


def test_a_closed_pipe_does_not_cost_the_model(monkeypatch):
    def close_early(source, *_):
        next(iter(source.batches))
        raise BrokenPipeError

    monkeypatch.setattr("docclust.cli.outputs.write_delimited", close_early)
    assert run("cluster in.csv -k 3 -o - --save model --no-documents") == 141
    assert [one.size for one in docclust.load("model")] == [500] * 3


def test_rows_on_a_terminal_hold_nothing_that_it_would_obey(capsys, monkeypatch):
    Path("few.tsv").write_bytes('text§n\n"=cat \x1b[2J\npurr"§1\ncat, purr§2\n'.encode("cp1252"))
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert run("dedupe few.tsv --encoding cp1252 --delimiter § --quoting csv --threshold 1") == 0
    assert capsys.readouterr().out == 'text,n\n\'=cat [2J purr,1\n"cat, purr",2\n'


@pytest.mark.skipif(os.name != "posix", reason="needs signals")
def test_a_terminated_process_removes_its_draft():
    script = (
        "import os, signal, sys; from docclust.cli import main; "
        "os.fsync = lambda _: signal.raise_signal(signal.SIGTERM); sys.exit(main())"
    )
    done = subprocess.run([sys.executable, "-c", script, "cluster", "in.csv", "-o", "out.csv"], check=False)
    assert (done.returncode, os.listdir()) == (128 + signal.SIGTERM, ["in.csv"])


def test_the_start_imports_only_what_it_needs():
    script = (
        "import sys; from docclust.cli import main; main([]); assert 'numpy' not in sys.modules; "
        "assert main('cluster in.csv -k 3 --by shop -o out.csv'.split()) == 0; "
        "assert not {'pandas', 'chardet', 'flask'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
