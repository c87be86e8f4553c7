"""Groups a page of search results for a sidebar."""

from dataclasses import dataclass

import numpy as np

from docclust._base.labels import cluster_sizes
from docclust._base.parameters import check_int
from docclust._base.threads import Runner
from docclust._base.types import Positions
from docclust.search.captions import name_groups
from docclust.search.grouping import Groups, find_groups
from docclust.search.page import read_page
from docclust.text.corpus import as_titles
from docclust.text.documents import Documents, as_documents

OTHER = "Other"
# Only this many characters of each result are read.
_MAX_CHARACTERS = 2_000


@dataclass(frozen=True)
class ResultGroup:
    """A group of search results, such as a sidebar lists.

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
    text. It is deterministic, and it runs on the calling thread.

    Parameters
    ----------
    texts : iterable of str
        The snippets, best first. The first 2,000 characters of each are read, without markup and links.
    query : str, optional
        Its words do not count toward similarity, and are in a name only as part of a phrase. Without it,
        the words that nearly every result contains are treated as the query.
    titles : iterable of str, optional
        One for each snippet, and read before it.
    max_groups : int
        The largest number of named groups.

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
    results = _with_titles(texts, titles)
    groups = _named_groups(results, query or "", max_groups)
    grouped = [group.indices for group in groups]
    others = set(range(len(results))).difference(*grouped)
    if others:
        groups.append(ResultGroup(OTHER, sorted(others), is_other=True))
    return groups


def _with_titles(texts: Documents, titles: Documents | None) -> list[str]:
    """Return each result as one text, with its title on the first line."""
    snippets, _, tokenized = as_documents(texts, "texts")
    if tokenized:
        snippets = [" ".join(tokens) for tokens in snippets]
    headings = as_titles(titles, len(snippets))
    if headings is not None:
        snippets = [f"{title}\n{text}" for title, text in zip(headings, snippets, strict=True)]
    return [text[:_MAX_CHARACTERS] for text in snippets]


def _named_groups(results: list[str], query: str, max_groups: int) -> list[ResultGroup]:
    if len(results) < 2:
        return []
    with Runner(1) as runner:
        page = read_page(results, query, runner)
        members = _ranked_members(find_groups(page.features, max_groups, runner))
        names = name_groups(page, members, runner) if members else []
    return [ResultGroup(name, indices.tolist()) for name, indices in zip(names, members, strict=True)]


def _ranked_members(groups: Groups) -> list[Positions]:
    """Return the members of each group that is the best one for at least two results.

    The groups are in falling order of discounted cumulative gain (Järvelin and Kekäläinen, "Cumulated
    gain-based evaluation of IR techniques", 2002), in which each of those results has a gain of 1.
    """
    labels, second_labels = groups
    ranks = np.arange(1, len(labels) + 1)
    dcg = cluster_sizes(labels, weights=1 / np.log2(ranks + 1))
    order = np.argsort(-dcg, kind="stable")
    kept = order[cluster_sizes(labels)[order] > 1]
    is_member = (labels == kept[:, None]) | (second_labels == kept[:, None])
    return [row.nonzero()[0] for row in is_member]
