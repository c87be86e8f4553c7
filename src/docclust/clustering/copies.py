"""Which documents of a corpus are near-copies of an earlier one."""

import numpy as np

from docclust._base.equal_rows import first_equal_rows
from docclust._base.matrix import row_nnz
from docclust._base.threads import Runner
from docclust._base.types import Positions
from docclust.similarity.duplicates import find_originals_by_counts
from docclust.text.corpus import Corpus
from docclust.text.documents import as_documents

# Copies of a text are only copies of the document if their embeddings also have this cosine.
_MIN_COSINE = 0.8


def corpus_originals(corpus: Corpus, runner: Runner) -> Positions:
    """Return `find_duplicates` of the texts, or for a matrix the first of each set of equal rows."""
    if corpus.texts is None:
        originals = first_equal_rows(corpus.counts, runner)
    else:
        originals = find_originals_by_counts(as_documents(corpus.texts), corpus.counts, runner)
    copies = np.flatnonzero(originals != np.arange(len(originals)))
    # A document that shares no term with the others is placed by its embedding alone, or not at all.
    differs = (row_nnz(corpus.counts)[copies] == 0) | (row_nnz(corpus.counts)[originals[copies]] == 0)
    if corpus.vectors is not None:
        own, theirs = corpus.vectors[copies], corpus.vectors[originals[copies]]
        differs |= (np.einsum("ij,ij->i", own, theirs) < _MIN_COSINE) & (own != theirs).any(axis=1)
    originals[copies[differs]] = copies[differs]
    return originals
