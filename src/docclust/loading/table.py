"""The fixed table from saved names to classes. A file can name nothing else, and no name ever changes."""

from typing import Any

from docclust._base.format.archive import FilePath
from docclust._base.format.models import load_model
from docclust._base.format.records import OneOf
from docclust.loading import clusterers, results, search, text, topics

MODELS = OneOf(
    {
        **text.COUNTERS,
        "TermWeighter": text.weighter("n_terms"),
        "SphericalKMeans": clusterers.SPHERICAL_KMEANS,
        "KMeans": clusterers.KMEANS,
        "BisectingKMeans": clusterers.BISECTING_KMEANS,
        "AgglomerativeClustering": clusterers.AGGLOMERATIVE,
        "Tree": clusterers.TREE,
        **topics.TOPIC_MODELS,
        "Clustering": results.CLUSTERING,
        "Ranker": search.RANKER,
    }
)


def load(path: FilePath) -> Any:
    """Return the model that `save` wrote to `path`, in this release or an earlier one.

    No code in the file is run, and it is not needed afterwards. Time and memory are linear in its size. In a
    file over 1 MB, what `predict` does not read, such as the documents, is checked and decoded on first use.

    Raises
    ------
    ValueError
        If the file is cut off, damaged, not docclust's, or of a newer format.

    Examples
    --------
    >>> import tempfile
    >>> from docclust import cluster
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     cluster(["cat purr", "cat meow", "bond yield", "bond price"], 2).save(f"{folder}/pets.docclust")
    ...     result = load(f"{folder}/pets.docclust")
    >>> result.predict(["bond rally"]).tolist()
    [1]
    """
    return load_model(path, MODELS)
