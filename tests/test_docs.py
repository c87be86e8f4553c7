"""The manual's examples run and print what it shows, and its links lead somewhere.

Any output that a page shows is compared with the real one. A page shows it in a comment after a `print`, in a
text block just after the code, or in a doctest. So a remark about a `print` goes on the line above it.
"""

import doctest
import inspect
import io
import re
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pytest
import scipy

import docclust

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^(<!-- needs: [^\n]* -->\n)?"  # marks code that needs a large package or a download, and is not run
    r"```(?:python|pycon)\n(.*?)^```"
    r"(?:\n\n```text\n(.*?)^```)?",
    re.MULTILINE | re.DOTALL,
)
PRINT_COMMENT = re.compile(r"^ *print\(.*\)  # (.*)$")
# `datasets.docstrings()` reads the installed NumPy and SciPy. The manual shows its output under these.
DOCUMENTED_VERSIONS = ("2.4.6", "1.17.1")


def run_example(code, names):
    """Return (all that the code prints, and a pair of shown and real output for each commented print)."""
    comments = [PRINT_COMMENT.match(line) for line in code.splitlines()]
    printed = [""] * len(comments)

    def record(*values, **options):
        line = inspect.currentframe().f_back.f_lineno - 1
        with redirect_stdout(io.StringIO()) as output:
            print(*values, **options)
        printed[line] += output.getvalue()
        print(output.getvalue(), end="")

    with redirect_stdout(io.StringIO()) as whole:
        names["print"] = record
        exec(code, names)
        del names["print"]
    return whole.getvalue(), [
        (comment[1], text.strip()) for comment, text in zip(comments, printed, strict=True) if comment
    ]


def outputs(manual):
    """Run a page's examples in order, and return a (shown, real) pair for each output that it shows."""
    names = {"__name__": "example"}
    pairs = []
    for needs, code, shown in BLOCK.findall(manual):
        if code.startswith(">>>"):
            example = doctest.DocTestParser().get_doctest(code, names, "example", None, 0)
            assert doctest.DocTestRunner().run(example, clear_globs=False).failed == 0
            names = example.globs
        elif needs:
            compile(code, "example", "exec")
        else:
            real, commented = run_example(code, names)
            pairs += commented
            if shown:
                pairs.append((shown, real))
    return pairs


@pytest.mark.parametrize(
    "page", [page for page in PAGES if BLOCK.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_examples_run_and_print_what_is_shown(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    monkeypatch.setenv("COLUMNS", "110")
    manual = page.read_text("utf-8")
    pairs = outputs(manual)
    versions = (np.__version__, scipy.__version__)
    if pairs and "docstrings()" in manual and versions != DOCUMENTED_VERSIONS:
        pytest.skip(f"The examples ran, but their output is shown for NumPy and SciPy {DOCUMENTED_VERSIONS}.")
    for shown, real in pairs:
        assert shown == real


def test_shown_output_is_found_and_paired_with_the_real_one():
    manual = "```python\nprint(1)\nprint(1 + 1)  # 3\n```\n\n```text\n4\n```\n"
    assert outputs(manual) == [("3", "2"), ("4\n", "1\n2\n")]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", page.read_text("utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in docclust.__all__ if not re.search(rf"`{name}\b", page)] == []
