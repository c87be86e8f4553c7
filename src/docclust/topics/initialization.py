"""The initial topics of every iterative model: a short LDA fit with extra topics, which are then merged.

With exactly enough topics, a fit often ends with two themes in one topic and another theme in two, and no
small step mends that. With extra ones, every theme gets a topic, and the duplicates are easy to find.
"""

import math

import numpy as np

from docclust._base.labels import select_clusters
from docclust._base.matrix import transposed
from docclust._base.memory import require_memory
from docclust._base.padded import sparse_product
from docclust._base.progress import Report
from docclust._base.threads import Runner
from docclust._base.types import Array
from docclust._core.sparse.rows import Rows
from docclust.hierarchy import Tree, linkage
from docclust.topics.cvb0 import MIN_PRIOR, Priors, fit_cvb0
from docclust.topics.factors import Factor

N_ITER = 24
MIN_EXTRA_TOPICS = 4
# The number of topics is rounded up to a multiple of this, since the few more take no longer to fit.
TOPICS_MULTIPLE = 8
# The largest initial priors. Large ones keep words moving between topics while those take shape.
MAX_DOC_PRIOR, MAX_TERM_PRIOR = 0.5, 0.1
# The sum of the initial topic-word prior, as a fraction of the words in a mean topic.
TERM_PRIOR_FRACTION = 0.05
# The peak memory of merging, for each ordered pair of topics.
BYTES_PER_PAIR = 40


def initialize(
    rows: Rows,
    n_topics: int,
    rng: "np.random.Generator",
    runner: Runner,
    report: Report,
    n_iter: int = N_ITER,
) -> tuple[Factor, Factor, Priors]:
    """Return the document-topic and term-topic factors with their counts, and the priors to go on with."""
    n_extra = max(MIN_EXTRA_TOPICS, math.isqrt(n_topics))
    rounded_up = math.ceil((n_topics + n_extra) / TOPICS_MULTIPLE) * TOPICS_MULTIPLE
    n_initial = min(rounded_up, 2 * n_topics)
    require_memory(BYTES_PER_PAIR * n_initial**2, f"Comparing {n_topics:,} topics in pairs", "Ask for fewer.")
    docs, terms = _random_factors(rows, n_initial, rng, runner)

    # A prior that outweighed the documents would keep all topics alike, and one that outweighed the
    # topics would starve the smaller ones.
    topic_size = docs.lengths.sum() / n_initial
    doc_prior = np.clip(topic_size / np.count_nonzero(docs.lengths), MIN_PRIOR, MAX_DOC_PRIOR)
    term_prior = float(np.clip(TERM_PRIOR_FRACTION * topic_size / rows.n_columns, MIN_PRIOR, MAX_TERM_PRIOR))
    priors = Priors(np.full(n_initial, doc_prior), term_prior, learn_doc=False, learn_term=False)
    fit_cvb0(docs, terms, priors, n_iter, 0, rng, report, stage="start")

    merged_into = _complete_linkage(_merge_costs(docs, terms), n_topics)
    docs.merge_topics(merged_into)
    terms.merge_topics(merged_into)
    return docs, terms, Priors(np.full(n_topics, doc_prior), term_prior)


def _random_factors(
    rows: Rows, n_topics: int, rng: "np.random.Generator", runner: Runner
) -> tuple[Factor, Factor]:
    """Return factors whose topics are almost alike.

    The differences that then grow fastest are the broad themes of the collection, which gives better
    topics than seeding each with a single document.
    """
    docs = Factor(rows, n_topics, runner)
    terms = Factor(transposed(rows), n_topics, runner)
    uniform = np.float32(1 / n_topics)
    # The terms' counts come from random topic proportions, and the documents' counts from uniform ones.
    docs.counts.fill_uniform(rng)
    docs.counts.values *= 2 * uniform
    sparse_product(terms.rows, docs.counts, runner, out=terms.counts)
    docs.counts.values[:] = docs.lengths.astype(np.float32)[:, None] * uniform
    return docs, terms


def _merge_costs(docs: Factor, terms: Factor) -> Array:
    """Return the cost of merging each pair of topics.

    A merge loses the information of which of the two a word came from. That counts only so far as they
    differ both in their documents and in their terms.
    """
    sizes = np.maximum(terms.counts.column_sums(), 1e-30)
    information = sizes[:, None] * np.log1p(sizes / sizes[:, None])
    doc_distances = 1 - docs.bhattacharyya_coefficients()
    term_distances = 1 - terms.bhattacharyya_coefficients()
    return (information + information.T) * doc_distances * term_distances


def _complete_linkage(costs: Array, n_clusters: int) -> Array:
    """Return each topic's cluster. The clusters are numbered in the order of their first topics."""
    condensed = costs[np.triu_indices(len(costs), 1)]
    labels = Tree(linkage(condensed, "complete", precomputed=True, n_threads=1)).cut(n_clusters)
    first_topics = np.unique(labels, return_index=True)[1]
    return select_clusters(labels, np.argsort(first_topics), n_clusters)
