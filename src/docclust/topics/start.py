"""The first topics of every model: more than were asked for, briefly fitted, then joined.

With exactly enough topics, a fit often ends with two themes in one topic and another theme in two, and no
small step mends that. With some to spare, every theme gets a topic, and the doubles are easy to find.
"""

import math

import numpy as np

from docclust._base.matrix import transposed
from docclust._base.memory import require_memory
from docclust._base.padded import padded, padded_width
from docclust._base.progress import Report
from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._core.sparse.rows import Rows
from docclust.topics.collapsed import PRIOR_RANGE, Priors, infer
from docclust.topics.products import product
from docclust.topics.sides import Side

ITERATIONS = 24
LEAST_SPARE = 4
# Priors that start generous keep words moving between topics while those take shape.
DOC_PRIOR = 0.5
TERM_PRIOR = 0.1
TERM_PRIOR_SHARE = 0.05
OVERLAP_LINES = 4096
# What `_hosts` holds at once for each ordered pair of topics.
BYTES_PER_PAIR = 40


def start(
    rows: Rows,
    n_topics: int,
    rng: "np.random.Generator",
    runner: Runner,
    report: Report,
    iterations: int = ITERATIONS,
) -> tuple[Side, Side, Priors]:
    """Return the documents and the terms with their counts, and the priors to go on with."""
    # Lanes up to a whole vector cost nothing.
    with_spare = min(padded_width(n_topics + max(LEAST_SPARE, math.isqrt(n_topics))), 2 * n_topics)
    require_memory(
        BYTES_PER_PAIR * with_spare**2, f"Comparing {n_topics:,} topics in pairs", "Ask for fewer."
    )
    docs, terms = _random_sides(rows, with_spare, rng, runner)
    # A prior that outweighed the documents would keep all topics alike, and one that outweighed the
    # topics would starve the smaller ones.
    topic_words = docs.lengths.sum() / with_spare
    doc_prior = np.clip(topic_words / np.count_nonzero(docs.lengths), PRIOR_RANGE[0], DOC_PRIOR)
    term_prior = float(np.clip(TERM_PRIOR_SHARE * topic_words / rows.n_columns, PRIOR_RANGE[0], TERM_PRIOR))
    priors = Priors(np.full(with_spare, doc_prior), term_prior, learn_doc=False, learn_term=False)
    infer(docs, terms, priors, iterations, 0, rng, report, stage="start")
    hosts = _hosts(docs, terms, n_topics)
    docs.join(hosts)
    terms.join(hosts)
    return docs, terms, Priors(priors.doc[:n_topics], term_prior)


def _random_sides(rows: Rows, n_topics: int, rng: "np.random.Generator", runner: Runner) -> tuple[Side, Side]:
    """Topics that are almost alike.

    The differences that then grow fastest are the broad themes of the collection, which gives better
    topics than a start from single documents.
    """
    docs, terms = Side(rows, n_topics, runner), Side(transposed(rows), n_topics, runner)
    even = padded(np.full(n_topics, 1 / n_topics))
    rng.random(dtype=np.float32, out=docs.counts)
    docs.counts *= 2 * even
    product(terms.rows, docs.counts, runner, out=terms.counts)
    np.multiply.outer(docs.lengths.astype(np.float32), even, out=docs.counts)
    return docs, terms


def _hosts(docs: Side, terms: Side, n_topics: int) -> Array:
    """For each topic, which of `n_topics` it becomes part of.

    Joining two loses the information in which of them a word came from, but only so far as they differ
    both in their terms and in their documents.
    """
    sizes = np.maximum(terms.topic_sizes(), 1e-30)
    information = sizes[:, None] * np.log1p(sizes / sizes[:, None])
    losses = (information + information.T) * (1 - _overlaps(docs)) * (1 - _overlaps(terms))
    np.fill_diagonal(losses, np.inf)
    hosts = np.arange(len(sizes))
    for _ in range(len(sizes) - n_topics):
        host, guest = sorted(np.unravel_index(losses.argmin(), losses.shape))
        hosts[hosts == guest] = host
        losses[host] = losses[:, host] = np.maximum(losses[host], losses[guest])
        losses[guest] = losses[:, guest] = np.inf
    return np.unique(hosts, return_inverse=True)[1]


def _overlaps(side: Side) -> Array:
    """The Bhattacharyya coefficient of each pair of topics over the side's rows."""
    parts = (
        np.sqrt(side.counts[at : at + OVERLAP_LINES]) for at in range(0, len(side.counts), OVERLAP_LINES)
    )
    products = np.asarray(sum(part.T @ part for part in parts), np.float64)[: side.n_topics, : side.n_topics]
    lengths = np.sqrt(products.diagonal()) + 1e-30
    return np.minimum(products / np.outer(lengths, lengths), 1)
