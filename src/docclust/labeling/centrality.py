"""The members that best stand for each group."""

import numpy as np

from docclust._base.matrix import offsets_of, row_hashes, row_nnz, take_rows
from docclust._base.threads import Runner
from docclust._base.types import Array, Positions
from docclust._core.labeling.counting import top_positions
from docclust.labeling.groups import Groups
from docclust.similarity.duplicates import find_originals
from docclust.text.corpus import Corpus
from docclust.text.documents import as_documents

_N_CENTRAL = 5
# So many of a group's best members are compared. The next number is tried only if too many were copies.
_N_COMPARED = (7, 64, 512)
# Texts with this Jaccard similarity are too alike for both to be shown.
_COPY_SIMILARITY = 0.6
# Texts are compared by this many characters or tokens from their start.
_HEAD = 2_000


def central_members(corpus: Corpus, groups: Groups, similarities: Array, runner: Runner) -> list[list[int]]:
    """Return each group's members that are most similar to its centre, without near-copies of a better one.

    A text that holds only its group's keywords is near the centre, and tells nothing beyond the name. So a
    member with fewer terms than the group's mean has its similarity scaled down in proportion.
    """
    n_terms = row_nnz(corpus.counts)[groups.members]
    means = np.diff(offsets_of(n_terms)[groups.bounds]) / np.maximum(groups.sizes, 1)
    scales = np.minimum(n_terms / np.maximum(means, 1).repeat(groups.sizes), 1)
    # Scores must be positive to be ranked, and a cosine is at least -1.
    scores = 2 + similarities[groups.members] * scales

    central: list[list[int]] = [[] for _ in groups.sizes]
    waiting = np.flatnonzero(groups.sizes)
    for n_compared in _N_COMPARED:
        if not len(waiting):
            break
        top = top_positions(scores, groups.bounds, n_compared)[waiting]
        docs = groups.members[top[top >= 0]]
        bounds = offsets_of((top >= 0).sum(axis=1)).tolist()
        pairs = list(zip(_copy_keys(corpus, docs, runner).tolist(), docs.tolist(), strict=True))
        for at, group in enumerate(waiting.tolist()):
            firsts: dict[int, int] = {}
            for key, doc in pairs[bounds[at] : bounds[at + 1]]:
                firsts.setdefault(key, doc)
            central[group] = list(firsts.values())[:_N_CENTRAL]
        is_short = np.array([len(central[group]) < _N_CENTRAL for group in waiting.tolist()])
        waiting = waiting[is_short & (groups.sizes[waiting] > n_compared)]
    return central


def _copy_keys(corpus: Corpus, docs: Positions, runner: Runner) -> Array:
    """A number for each document, equal for near-copies; without texts, for equal rows."""
    if corpus.texts is None:
        return row_hashes(take_rows(corpus.counts, docs, runner), runner)
    return find_originals(
        as_documents([corpus.texts[doc][:_HEAD] for doc in docs.tolist()]), runner, _COPY_SIMILARITY
    )
