"""The manual's examples print what it shows, its links lead somewhere, and its reference is complete."""

import inspect
import pkgutil
import platform
import re
import sys

import pytest

import docclust
import docclust.datasets
from tests.manual import ENVIRONMENT, EXAMPLE, PAGES, ROOT, with_real_output

# These only put the README and the changelog on the site.
SITE_PAGES = ("index.md", "changelog.md")


@pytest.mark.parametrize(
    "path", [path for path in PAGES if EXAMPLE.search(path.read_text("utf-8"))], ids=lambda path: path.name
)
def test_examples_run_and_print_what_is_shown(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    shown = path.read_text("utf-8")
    real = with_real_output(shown)
    if (sys.platform, platform.machine()) != ("linux", "x86_64"):
        pytest.skip("The examples ran, but their output is shown for Linux on x86-64.")
    assert shown == real, "If the new output is right, run: python -m tests.manual"


def test_shown_output_is_replaced_by_the_real_one():
    page = "```python\nprint(1)\nprint(1 + 1)  # {}\n```\n\n```text\n{}\n```\n"
    assert with_real_output(page.format("3", "4")) == page.format("2", "1\n2")


def test_a_console_block_gets_the_real_output(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "in.csv").write_text("text\ncat purr\ncat meow\n")
    real = with_real_output("```console\n$ docclust cluster in.csv -k 1\nstale\n```\n")
    assert "2 documents in 1 cluster" in real
    assert "stale" not in real


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_to_files(path):
    targets = re.findall(r"\]\((?!https?:|#)([^)#\s]+)", path.read_text("utf-8"))
    assert [target for target in targets if not (path.parent / target).exists()] == []


def test_no_page_has_a_doctest_which_would_go_unchecked():
    assert [path.name for path in PAGES if "\n>>> " in path.read_text("utf-8")] == []


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text("utf-8")
    names = [path.name for path in PAGES[1:] if path.name not in SITE_PAGES]
    assert [name for name in names if f"(docs/{name})" not in readme] == []


def test_the_api_page_lists_every_public_name():
    page = (ROOT / "docs" / "api.md").read_text("utf-8")
    assert [name for name in docclust.__all__ if not re.search(rf"`{name}\b", page)] == []


def documented_objects():
    names = re.findall(r"^   ([\w.]+)$", (ROOT / "docs" / "reference.rst").read_text("utf-8"), re.MULTILINE)
    return [pkgutil.resolve_name(f"docclust.{name}") for name in names]


def test_the_reference_has_every_public_name():
    modules = (docclust, docclust.metrics, docclust.distributed, docclust.datasets)
    public = {getattr(module, name) for module in modules for name in module.__all__}
    assert public - {*modules, *documented_objects()} == set()


def test_the_reference_has_every_class_that_a_public_call_returns():
    documented = documented_objects()
    functions = [one for one in documented if inspect.isfunction(one)]
    for cls in filter(inspect.isclass, documented):
        members = [member for name, member in inspect.getmembers(cls) if not name.startswith("_")]
        functions += [getattr(member, "fget", member) for member in members]
    annotations = " ".join(str(getattr(one, "__annotations__", {}).get("return")) for one in functions)
    returned = set(re.findall(r"docclust\.[\w.]+", annotations))
    assert len(returned) > 5
    assert [name for name in returned if pkgutil.resolve_name(name) not in documented] == []
