"""Real text that needs no download."""

import importlib
import inspect
import re
import warnings
from typing import NamedTuple

_MODULES = (
    "numpy",
    "numpy.fft",
    "numpy.linalg",
    "numpy.polynomial.chebyshev",
    "numpy.polynomial.hermite",
    "numpy.polynomial.legendre",
    "numpy.polynomial.polynomial",
    "numpy.strings",
    "scipy.cluster.hierarchy",
    "scipy.fft",
    "scipy.integrate",
    "scipy.interpolate",
    "scipy.linalg",
    "scipy.ndimage",
    "scipy.optimize",
    "scipy.signal",
    "scipy.signal.windows",
    "scipy.sparse",
    "scipy.sparse.csgraph",
    "scipy.sparse.linalg",
    "scipy.spatial.distance",
    "scipy.special",
    "scipy.stats",
)
_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,} *$", re.MULTILINE)
# A directive or an example runs to the end of its paragraph; the rest are formulas, code and citations.
_MARKUP = re.compile(r"^ *(?:\.\. |>>>).*(?:\n.+)*|:\w+:`[^`]*`|``[^`]*``|\[\w+\]_", re.MULTILINE)
_FEWEST_WORDS = 8


class Docstrings(NamedTuple):
    """Texts, and the full name of the function that each describes."""

    texts: list[str]
    titles: list[str]


def docstrings() -> Docstrings:
    """Return what the installed NumPy and SciPy say about their public functions.

    Each text is the opening prose of a docstring, without parameters, formulas or examples. No text is empty
    or repeated. There are about a thousand; which ones depends on the installed versions.

    Examples
    --------
    >>> texts, titles = docstrings()
    >>> "inverse of a matrix" in texts[titles.index("numpy.linalg.inv")]
    True
    """
    titles: dict[str, str] = {}
    # Deprecated names warn when they are looked up.
    with warnings.catch_warnings(action="ignore"):
        for module in map(importlib.import_module, _MODULES):
            for name in sorted(module.__all__):
                function = getattr(module, name)
                if inspect.isroutine(function) or type(function).__name__ == "ufunc":
                    text = _prose(inspect.cleandoc(function.__doc__ or ""))
                    if len(text.split()) >= _FEWEST_WORDS:
                        titles.setdefault(text, f"{module.__name__}.{name}")
    return Docstrings(list(titles), list(titles.values()))


def _prose(docstring: str) -> str:
    opening = _MARKUP.sub("", _HEADING.split(docstring)[0])
    # Compiled functions begin with their signature, and indented paragraphs are formulas or code.
    paragraphs = [part for part in opening.split("\n\n") if not re.match(r"\n* |[\w.]+\(", part)]
    return " ".join(" ".join(paragraphs).replace("`", "").split())
