"""Which documents of a corpus are near-copies of an earlier one."""

from typing import NamedTuple

import numpy as np

from docclust._base.equal_rows import first_equal_rows
from docclust._base.matrix import row_nnz
from docclust._base.threads import Runner
from docclust._base.types import Array, Floats, Positions
from docclust.similarity.duplicates import find_originals_by_counts
from docclust.text.corpus import Corpus
from docclust.text.documents import as_documents

# Copies of a text are only copies of the document if their embeddings also have this cosine.
_MIN_COSINE = 0.8


class Copies(NamedTuple):
    """Both arrays give, for each document, the position of one that stands for it.

    Documents with one of the `originals` are near-copies, and share a label. Those in one of the `groups`
    count as copies in the search. A group also joins documents that have the same words and nearly the same
    embedding: a template's embeddings differ by its serial numbers, and a search would split them.
    """

    originals: Positions
    groups: Positions


def find_copies(corpus: Corpus, runner: Runner) -> Copies:
    """The originals are those of `find_duplicates`, or for a matrix the first of each set of equal rows."""
    if corpus.texts is None:
        originals = _confirmed(first_equal_rows(corpus.counts, runner), corpus)
        return Copies(originals, originals)
    texts = as_documents(corpus.texts)
    originals = _confirmed(find_originals_by_counts(texts, corpus.counts, runner), corpus)
    if corpus.vectors is None:
        return Copies(originals, originals)
    same_words = _confirmed(first_equal_rows(corpus.counts, runner), corpus)
    return Copies(originals, originals[same_words[originals]])


def embeddings_differ(own: Floats, theirs: Floats) -> Array:
    """Whether each pair of rows is too unlike to be of one document. Two rows of zeros are alike."""
    return (np.einsum("ij,ij->i", own, theirs) < _MIN_COSINE) & (own != theirs).any(axis=1)


def _confirmed(originals: Positions, corpus: Corpus) -> Positions:
    """Make a copy its own original, in place, if either has no term or if their embeddings differ."""
    counts, vectors = corpus.counts, corpus.vectors
    copies = np.flatnonzero(originals != np.arange(len(originals)))
    # A document that shares no term with the others is placed by its embedding alone, or not at all.
    differs = (row_nnz(counts)[copies] == 0) | (row_nnz(counts)[originals[copies]] == 0)
    if vectors is not None:
        differs |= embeddings_differ(vectors[copies], vectors[originals[copies]])
    originals[copies[differs]] = copies[differs]
    return originals
