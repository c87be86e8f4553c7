"""Near-duplicate documents: MinHash with banding proposes pairs, and their shingles verify them."""

import functools
import threading
from collections import defaultdict

import numpy as np

from docclust._base.matrix import offsets_of, row_nnz
from docclust._base.parameters import check_number
from docclust._base.threads import Runner
from docclust._base.types import Array, Positions
from docclust._core.similarity.minhash import (
    N_BITMAP_WORDS,
    N_HASHES,
    LeaderClustering,
    has_candidate,
    link_equal_keys,
    sketch,
)
from docclust._core.sparse.rows import Rows
from docclust.text.documents import Batch, Documents, as_documents
from docclust.text.shingles import Shingler

DEFAULT_THRESHOLD = 0.8
# The chance that the bands miss a pair which is just at the threshold.
_MISS_RATE = 1e-3
# The Jaccard similarity that the terms of near-copies are expected to have. It is above that of their
# shingles, since a changed word changes one term but three shingles.
_TERM_THRESHOLD = 0.9
# Texts of up to this many characters on average cost less to read again than to screen by their terms.
_SHORT_TEXT = 100
# A block's text, tokens and hashes stay in the processor's cache from one step to the next.
_BLOCK_CHARACTERS = 1 << 19
# The fixed work for each document, in characters.
_DOCUMENT_COST = 32
# Ctrl-C is heard after this many documents have been verified.
_BLOCK_DOCUMENTS = 1 << 12


def find_duplicates(
    documents: Documents, threshold: float = DEFAULT_THRESHOLD, *, n_threads: int | None = None
) -> Positions:
    """Find the documents that are copies or near-copies of an earlier one.

    Two documents are near-copies if their sets of shingles, which are runs of three words, have a Jaccard
    similarity of at least `threshold`. Case and punctuation are ignored. Every word counts, with stop words,
    lone letters, digits and emoji, and so do signs, as in ``-5``, ``x > 3`` and ``A+``. In a script without
    spaces each character is a word, and a text of one or two words is one shingle.

    Parameters
    ----------
    documents : iterable of str, or of lists of str
        Texts, or ready tokens, which are compared as they are.
    threshold : float, default 0.8
        Above 0 and at most 1. One changed word in a text of 30 leaves a similarity of about 0.8.
    n_threads : int, optional
        By default, every CPU that the process may use. The result does not depend on it.

    Returns
    -------
    originals : ndarray of int64, shape (n_documents,)
        For each document, the position of the first original of which it is a near-copy. If there is none,
        it is an original itself, and has its own position. So has every blank or missing document.

    Notes
    -----
    Chains are not followed. If B resembles A, and C resembles only B, then C is an original.

    MinHash [1]_ proposes pairs, and each is verified on its hashed shingles. About one pair in a thousand is
    missed just at the threshold, and far fewer above it. Time is linear in the length of the texts, and
    memory is 4 bytes for each word and about 300 for each document.

    References
    ----------
    .. [1] A. Broder, "On the resemblance and containment of documents", 1997.

    Examples
    --------
    >>> from docclust import find_duplicates
    >>> find_duplicates(["Go with plan A.", "Go with plan B.", "go with plan a!"]).tolist()
    [0, 1, 0]
    """
    if check_number("threshold", threshold, 0, 1) == 0:
        raise ValueError("threshold must be above 0, at which all documents would be copies; try 0.8.")
    with Runner(n_threads) as runner:
        return find_originals(as_documents(documents), runner, float(threshold))


def find_originals(batch: Batch, runner: Runner, threshold: float = DEFAULT_THRESHOLD) -> Positions:
    """`find_duplicates` of validated documents."""
    n_documents = len(batch.documents)
    sketches = _Sketches(n_documents, threshold)
    shinglers = defaultdict[int, Shingler](Shingler)

    def read_block(start: int, stop: int) -> tuple[Array, Positions]:
        shingles = shinglers[threading.get_ident()].shingles(batch.documents[start:stop], batch.tokenized)
        # One half of each hash proposes and the other verifies, so a false pair must collide in both.
        sketches.write(start, shingles.high, shingles.indptr)
        return shingles.low, shingles.indptr

    blocks = runner.over(offsets_of(batch.lengths + _DOCUMENT_COST), read_block, _BLOCK_CHARACTERS)
    links = sketches.into_links(runner)
    clustering = LeaderClustering(blocks, sketches.bitmaps, links, threshold)
    for start in range(0, n_documents, _BLOCK_DOCUMENTS):
        clustering.assign(start, min(start + _BLOCK_DOCUMENTS, n_documents))
    return clustering.leaders


def find_originals_by_counts(batch: Batch, counts: Rows, runner: Runner) -> Positions:
    """`find_originals`, reading only the documents whose terms in `counts` resemble those of another.

    Near-copies share most of their terms, so few are missed, and most long texts are not read again.
    """
    if batch.lengths.sum() <= _SHORT_TEXT * counts.n_rows:
        return find_originals(batch, runner)
    sketches = _Sketches(counts.n_rows, _TERM_THRESHOLD)
    runner.over(
        counts.indptr,
        lambda start, stop: sketches.write(start, counts.indices, counts.indptr[start : stop + 1]),
    )
    links = sketches.into_links(runner)
    docs = np.flatnonzero(has_candidate(row_nnz(counts), sketches.bitmaps, links, DEFAULT_THRESHOLD))
    candidates = Batch([batch.documents[doc] for doc in docs.tolist()], batch.lengths[docs], batch.tokenized)
    originals = np.arange(counts.n_rows)
    originals[docs] = docs[find_originals(candidates, runner)]
    return originals


class _Sketches:
    """The bitmaps of a collection of sets, and their keys in each band of their MinHash signatures."""

    def __init__(self, n_sets: int, threshold: float) -> None:
        self._band_size = _band_size(threshold)
        self.bitmaps = np.empty((n_sets, N_BITMAP_WORDS), np.uint64)
        self._keys = np.empty((1 + N_HASHES // self._band_size, n_sets), np.int32)

    def write(self, start: int, items: Array, indptr: Positions) -> None:
        """Sketch the sets from number `start` on."""
        sketch(items, indptr, self._band_size, self.bitmaps[start:], self._keys[:, start:])

    def into_links(self, runner: Runner) -> Array:
        """Replace each key by the last earlier set that has the same key in that band, or by -1."""

        def link(start: int, stop: int) -> None:
            for keys in self._keys[start:stop]:
                keys[:] = link_equal_keys(keys)

        n_bands, n_sets = self._keys.shape
        runner.over(np.arange(n_bands + 1) * n_sets, link)
        return self._keys


@functools.cache
def _band_size(threshold: float) -> int:
    """The most hashes in a band with which a pair at the threshold is still likely to share some band."""
    sizes = range(1, N_HASHES + 1)
    return max(
        (size for size in sizes if (1 - threshold**size) ** (N_HASHES // size) <= _MISS_RATE), default=1
    )
