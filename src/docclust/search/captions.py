"""Short names for the groups on a page."""

from docclust._base.threads import Runner
from docclust._base.types import Positions
from docclust.labeling.candidates import Candidates, track_members
from docclust.labeling.groups import Groups
from docclust.labeling.passages import as_passages
from docclust.labeling.selection import TakenNames, choose_names
from docclust.labeling.terms import TermTable
from docclust.search.page import Page

# A sidebar has room for this many parts in a name.
_MAX_PARTS = 2
# Spellings and phrases are read from this many of a group's results.
_N_READ = 16


def name_groups(page: Page, members: list[Positions], runner: Runner) -> list[str]:
    """Return a distinct name for each group of results."""
    groups = Groups.of(members)
    table = TermTable.of_groups(page.counts, groups, runner).shortlisted(page.terms)
    passages = as_passages(page.tokens, groups.sample(_N_READ), len(page.terms))
    tracked = track_members(page.counts, groups, table)
    candidates = Candidates(table, page.terms, tracked, passages, page.factors)
    return [name.text for name in choose_names(candidates, groups.sizes, TakenNames(), _MAX_PARTS)]
