"""The installed package as a whole: its examples run, and it is light to import."""

import doctest
import importlib
import pkgutil
import subprocess
import sys

import docclust

MODULES = [
    module.name
    for module in pkgutil.walk_packages(docclust.__path__, "docclust.")
    if not module.name.endswith(("__main__", "_cyutility"))
]


def test_every_example_runs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("COLUMNS", "110")
    results = {name: doctest.testmod(importlib.import_module(name), verbose=False) for name in MODULES}
    assert [name for name, result in results.items() if result.failed] == []
    assert sum(result.attempted for result in results.values()) > 50


def test_import_loads_nothing_heavier_than_scipy_sparse():
    script = "import sys, scipy.sparse\nold = {*sys.modules}\nfrom docclust import *\n"
    script += "print(*{*sys.modules} - old)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    light = {"docclust", "cython_runtime", "_cyutility", *sys.stdlib_module_names}
    assert "docclust" in loaded.split()
    assert [
        name for name in loaded.split() if name.split(".")[0] not in light and not name.startswith("_cython")
    ] == []


def test_a_model_saves_before_anything_else_is_imported(tmp_path):
    script = "import docclust; docclust.TermCounter().fit(['cat']).save('model')"
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)
    assert docclust.load(tmp_path / "model").vocabulary_ == {"cat": 0}
