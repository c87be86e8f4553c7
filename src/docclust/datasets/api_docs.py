"""Real text: the docstrings of the installed NumPy and SciPy."""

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
# A numpydoc section heading, such as "Parameters" over a row of hyphens.
_HEADING = re.compile(r"^(\w[\w ]*)\n-{3,} *$", re.MULTILINE)
_MARKUP = re.compile(
    r"^ *(?:\.\. |>>>).*(?:\n.+)*"  # a directive or an example, to the end of its paragraph
    r"|:\w+:`[^`]*`"  # a role, such as a formula
    r"|``[^`]*``"  # inline code
    r"|\[\w+\]_",  # a citation
    re.MULTILINE,
)
# The start of a paragraph that is indented, as formulas and code are, or is a compiled function's signature.
_CODE_PARAGRAPH = re.compile(r"\n* |[\w.]+\(")
# A part of a word that shows it to be an identifier or an expression.
_CODE_WORD = re.compile(r"[`_=*]|[a-z]\d|\w[(\[]")
# A text with fewer words than this is left out.
_MIN_WORDS = 5
# A paragraph that occurs this many times is boilerplate.
_BOILERPLATE_COUNT = 3


class Docstrings(NamedTuple):
    """What `docstrings` returns.

    Attributes
    ----------
    texts : list of str
        The opening prose of each docstring.
    titles : list of str
        The full name of the function that each text describes.
    """

    texts: list[str]
    titles: list[str]


def docstrings() -> Docstrings:
    """Return what the installed NumPy and SciPy say about their public functions.

    Each text is the opening prose of a docstring, without parameters, formulas or examples. No text is empty
    or repeated. There are several hundred; which ones depends on the installed versions.

    Returns
    -------
    Docstrings
        A named tuple of the texts and their titles.

    Examples
    --------
    >>> texts, titles = docstrings()
    >>> "inverse of a matrix" in texts[titles.index("numpy.linalg.inv")]
    True
    """
    titles_by_prose = _titles_by_prose()
    counts = Counter(paragraph for paragraphs in titles_by_prose for paragraph in paragraphs)
    titles_by_text: dict[str, str] = {}
    for paragraphs, title in titles_by_prose.items():
        text = " ".join(paragraph for paragraph in paragraphs if counts[paragraph] < _BOILERPLATE_COUNT)
        if len(text.split()) >= _MIN_WORDS:
            titles_by_text.setdefault(text, title)
    return Docstrings(texts=list(titles_by_text), titles=list(titles_by_text.values()))


def _titles_by_prose() -> dict[tuple[str, ...], str]:
    """Map the opening paragraphs of each docstring to the name of the first function that has them."""
    titles: dict[tuple[str, ...], str] = {}
    # Deprecated names warn when they are looked up.
    with warnings.catch_warnings(action="ignore"):
        for module in map(importlib.import_module, _MODULES):
            for name in sorted(module.__all__):
                function = getattr(module, name)
                if inspect.isroutine(function) or isinstance(function, np.ufunc):
                    titles.setdefault(_prose(function.__doc__ or ""), f"{module.__name__}.{name}")
    return titles


def _prose(docstring: str) -> tuple[str, ...]:
    """Return the paragraphs before the first heading, without markup and code."""
    opening = _HEADING.split(inspect.cleandoc(docstring))[0]
    paragraphs = []
    for paragraph in _MARKUP.sub("", opening).split("\n\n"):
        if not _CODE_PARAGRAPH.match(paragraph):
            words = [word for word in paragraph.split() if not _CODE_WORD.search(word)]
            paragraphs.append(" ".join(words))
    return tuple(paragraphs)
