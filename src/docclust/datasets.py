"""Real text that needs no download."""

import importlib
import inspect
import re
import warnings
from collections import Counter
from typing import NamedTuple

import numpy as np

# The modules that have a subject. The top level of NumPy and the special functions are miscellanies.
_MODULES = (
    "numpy.fft",
    "numpy.linalg",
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
    "scipy.sparse.csgraph",
    "scipy.sparse.linalg",
    "scipy.spatial.distance",
    "scipy.stats",
)
_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,} *$", re.MULTILINE)
# A directive or an example runs to the end of its paragraph; the rest are formulas, code and citations.
_MARKUP = re.compile(r"^ *(?:\.\. |>>>).*(?:\n.+)*|:\w+:`[^`]*`|``[^`]*``|\[\w+\]_", re.MULTILINE)
_CODE = re.compile(r"[`_=*]|[a-z]\d|\w[(\[]")
_FEWEST_WORDS = 5
# A paragraph in this many docstrings is a stock notice.
_STOCK_USES = 3


class Docstrings(NamedTuple):
    """Texts, and the full name of the function that each describes."""

    texts: list[str]
    titles: list[str]


def docstrings() -> Docstrings:
    """Return what the installed NumPy and SciPy say about their public functions.

    Each text is the opening prose of a docstring, without parameters, formulas or examples. No text is empty
    or repeated. There are several hundred; which ones depends on the installed versions.

    Examples
    --------
    >>> texts, titles = docstrings()
    >>> "inverse of a matrix" in texts[titles.index("numpy.linalg.inv")]
    True
    """
    described: dict[tuple[str, ...], str] = {}
    # Deprecated names warn when they are looked up.
    with warnings.catch_warnings(action="ignore"):
        for module in map(importlib.import_module, _MODULES):
            for name in sorted(module.__all__):
                function = getattr(module, name)
                if inspect.isroutine(function) or isinstance(function, np.ufunc):
                    described.setdefault(_prose(function.__doc__ or ""), f"{module.__name__}.{name}")
    uses = Counter(paragraph for paragraphs in described for paragraph in paragraphs)
    titles: dict[str, str] = {}
    for paragraphs, title in described.items():
        text = " ".join(paragraph for paragraph in paragraphs if uses[paragraph] < _STOCK_USES)
        if len(text.split()) >= _FEWEST_WORDS:
            titles.setdefault(text, title)
    return Docstrings(list(titles), list(titles.values()))


def _prose(docstring: str) -> tuple[str, ...]:
    """The paragraphs before the first heading."""
    opening = _MARKUP.sub("", _HEADING.split(inspect.cleandoc(docstring))[0])
    # Compiled functions begin with their signature, and indented paragraphs are formulas or code.
    paragraphs = [part for part in opening.split("\n\n") if not re.match(r"\n* |[\w.]+\(", part)]
    return tuple(" ".join(word for word in part.split() if not _CODE.search(word)) for part in paragraphs)
