"""`load`, with the classes that a saved file may name."""

from typing import Any

from docclust.clustering import Clustering, DocumentClusterer
from docclust.hierarchy import AgglomerativeClustering, Tree
from docclust.kmeans import BisectingKMeans, KMeans, SphericalKMeans
from docclust.persistence import FilePath, load_model
from docclust.search import Ranker
from docclust.text import TermCounter, TermWeighter, Vectorizer
from docclust.topics import CTM, LDA, LSA, PLSI, NaiveBayes, Unigram, UnigramMixture

__all__ = ["load"]

# A file holds its class's name, so none of these can be renamed without a migration.
CLASSES = (
    *(TermCounter, TermWeighter, Vectorizer),
    *(SphericalKMeans, KMeans, BisectingKMeans, AgglomerativeClustering, Tree),
    *(LSA, Unigram, UnigramMixture, PLSI, LDA, CTM, NaiveBayes),
    *(Clustering, DocumentClusterer, Ranker),
)


def load(path: FilePath) -> Any:
    """Return the model that `save` wrote to `path`, in this release or an earlier one.

    No code in the file is run, and it is not needed afterwards. Time and memory are linear in its size.

    Parameters
    ----------
    path : str or path
        A file written by the `save` method of any docclust model.

    Returns
    -------
    model
        An object of the class that was saved.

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
    return load_model(path, CLASSES)
