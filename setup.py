"""Compiles the kernels; everything else is declared in pyproject.toml."""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

CORE = Path("src/docclust/_core")
# Cython's memoryview support is compiled once, into this module, instead of into every kernel.
SHARED = "docclust._core._cyutility"
# The compiler may not fuse or reorder arithmetic: a result must not depend on how a loop was inlined.
FLAGS = ["/O2"] if sys.platform == "win32" else ["-O3", "-g0", "-ffp-contract=off", "-fno-math-errno"]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "initializedcheck": False,
    "cdivision": True,
    "autotestdict": False,
}

kernels = [
    Extension(
        f"docclust._core.{source.stem}",
        [source.as_posix()],
        include_dirs=[CORE.as_posix()],
        depends=[header.as_posix() for header in sorted(CORE.glob("*.h"))],
        extra_compile_args=FLAGS,
    )
    for source in sorted(CORE.glob("*.pyx"))
]
setup(
    ext_modules=cythonize(
        [*kernels, Extension(SHARED, [(CORE / "_cyutility.c").as_posix()])],
        include_path=["src"],
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=SHARED,
    ),
    options={"build_ext": {"parallel": os.cpu_count()}},
)
