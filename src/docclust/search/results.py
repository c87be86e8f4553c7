"""Groups a page of search results for a sidebar."""

from dataclasses import dataclass

import numpy as np

from docclust._base.parameters import check_int
from docclust._base.threads import Runner
from docclust._base.types import Labels, Positions
from docclust.search.captions import name_groups
from docclust.search.grouping import find_groups
from docclust.search.page import read_page
from docclust.text.corpus import as_titles
from docclust.text.documents import Documents, as_documents

OTHER = "Other"
_CHARACTERS = 2_000


@dataclass(frozen=True)
class ResultGroup:
    """One entry of a sidebar.

    Attributes
    ----------
    name : str
        At most two short phrases, joined by ", ".
    indices : list of int
        The positions of its results, in rank order.
    is_other : bool
        Whether it holds the results that fit no group.
    """

    name: str
    indices: list[int]
    is_other: bool = False


def cluster_results(
    texts: Documents, *, query: str | None = None, titles: Documents | None = None, max_groups: int = 10
) -> list[ResultGroup]:
    """Group search results by sense, and name the groups.

    The number of groups and the language are found from the results. Time and memory are linear in the
    text. Nothing depends on chance, and it runs on the calling thread.

    Parameters
    ----------
    texts : iterable of str
        The snippets, best first. The first 2,000 characters of each are read, without markup and links.
    query : str, optional
        Its words tie no results together, and are in a name only as part of a phrase. Without it, words
        that nearly every result holds are treated so.
    titles : iterable of str, optional
    max_groups : int
        The most named groups.

    Returns
    -------
    list of ResultGroup
        Best first: a group is better for having more results, and higher ones. A named group has at least
        two results, and a result is in at most two. The results in none, empty ones among them, form a last
        group marked `is_other`. No results give no groups.

    Examples
    --------
    >>> texts = ["jaguar cars", "jaguar, a big cat", "used jaguar cars", "the big cat", "jaguar os"]
    >>> [(group.name, group.indices) for group in cluster_results(texts, query="jaguar")]
    [('jaguar cars', [0, 2]), ('big cat', [1, 3]), ('Other', [4])]
    """
    max_groups = check_int("max_groups", max_groups, 1)
    if not isinstance(query, str | None):
        raise TypeError(f"query must be a str or None; got {query!r:.40}.")
    results = _join(texts, titles)
    groups: list[Positions] = []
    names: list[str] = []
    if len(results) > 1:
        with Runner(1) as runner:
            page = read_page(results, query or "", runner)
            groups = _best_first(*find_groups(page.features, max_groups, runner))
        names = name_groups(page, groups) if groups else []
    found = [ResultGroup(name, group.tolist()) for name, group in zip(names, groups, strict=True)]
    others = sorted(set(range(len(results))).difference(*(group.indices for group in found)))
    return [*found, ResultGroup(OTHER, others, is_other=True)] if others else found


def _join(texts: Documents, titles: Documents | None) -> list[str]:
    snippets, _, tokenized = as_documents(texts, "texts")
    if tokenized:
        snippets = [" ".join(tokens) for tokens in snippets]
    if (headings := as_titles(titles, len(snippets))) is not None:
        snippets = [f"{title}\n{text}" for title, text in zip(headings, snippets, strict=True)]
    return [text[:_CHARACTERS] for text in snippets]


def _best_first(labels: Labels, seconds: Labels) -> list[Positions]:
    """The members of the groups that at least two results chose first, by falling discounted gain."""
    sizes = np.bincount(labels + 1)[1:]
    gains = np.bincount(labels + 1, 1 / np.log2(np.arange(2, len(labels) + 2)))[1:]
    order = np.argsort(-gains, kind="stable")
    order = order[sizes[order] > 1, None]
    return [row.nonzero()[0] for row in (labels == order) | (seconds == order)]
