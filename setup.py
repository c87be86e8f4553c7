"""Compiles the kernels; everything else is declared in pyproject.toml.

DOCCLUST_CHECKED=1 builds kernels that check every index into a memoryview.
"""

import os
import sys
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup

WINDOWS = sys.platform == "win32"
CHECKED = os.environ.get("DOCCLUST_CHECKED") == "1"
# A change of directives does not make Cython translate again, so the two builds share no files.
BUILD = "build/checked" if CHECKED else "build/release"
CORE = Path("src/docclust/_core")
HEADERS = CORE / "simd"
# Cython's memoryview support is compiled once, into this module, instead of into every kernel.
SHARED = "docclust._core._cyutility"
# The compiler may not fuse or reorder arithmetic: a result must not depend on the processor.
ARITHMETIC = ["-ffp-contract=off", "-fno-math-errno"]
OPTIMIZATION = ["-O1", "-g1"] if CHECKED else ["-O3", "-g0"]
FLAGS = ["/O2", "/fp:precise"] if WINDOWS else OPTIMIZATION + ARITHMETIC
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": CHECKED,
    "wraparound": False,
    "initializedcheck": CHECKED,
    "cdivision": True,
    "autotestdict": False,
    "auto_pickle": False,
}


def extension(name: str, source: Path) -> Extension:
    """Declare a module for the stable ABI of Python 3.11, the first that has the buffer protocol."""
    return Extension(
        name,
        [source.as_posix()],
        include_dirs=[HEADERS.as_posix()],
        depends=[header.as_posix() for header in sorted(HEADERS.glob("*.h"))],
        libraries=[] if WINDOWS else ["m"],
        define_macros=[("Py_LIMITED_API", "0x030B0000")],
        py_limited_api=True,
        extra_compile_args=FLAGS,
    )


kernels = [
    extension(f"docclust._core.{source.parent.name}.{source.stem}", source)
    for source in sorted(CORE.glob("*/*.pyx"))
]
setup(
    ext_modules=cythonize(
        [*kernels, extension(SHARED, CORE / "_cyutility.c")],
        build_dir=BUILD,
        include_path=["src"],
        compiler_directives=DIRECTIVES,
        shared_utility_qualified_name=SHARED,
    ),
    options={
        "build": {"build_base": BUILD},
        "build_ext": {"parallel": os.cpu_count()},
        "bdist_wheel": {"py_limited_api": "cp311"},
    },
)
