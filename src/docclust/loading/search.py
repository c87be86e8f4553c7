"""The schema of the ranker."""

from docclust._base.format.arrays import Matrix, Numbers
from docclust._base.format.kinds import size_of
from docclust._base.format.records import Fitted
from docclust.loading.text import COUNTERS
from docclust.search.ranker import Ranker

RANKER = Fitted(
    Ranker,
    {
        "n_documents_": size_of("n_documents", 1),
        "_counter": COUNTERS["TermCounter"],
        "_postings": Matrix("n_terms", "n_documents", positive=True),
        "_biases": Numbers("float32", ("n_documents",)),
    },
)
