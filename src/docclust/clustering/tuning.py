"""The numbers of the engine that were chosen by experiment. benchmarks/field_suite.py ablates each."""

from dataclasses import dataclass


@dataclass
class Tuning:
    # k-means weighs words by this further power of the IDF, so that a theme's own outweigh common ones.
    extra_idf_power: float = 1.0
    # k-means reads this many principal components of the embeddings.
    n_components: int = 64
    # With k given, there are k leaves and this many times the square root of k more.
    extra_leaves: float = 7.0
    # There are never fewer leaves than this, so that a theme of a few per cent can have one.
    min_leaves: int = 28
    # With k given, k-means reads this many nonzeros for each leaf.
    nnz_per_leaf: int = 4_000
    # Without k, there are this many times the square root of the number of documents.
    leaves_per_root: float = 3.0
    # The leaves are then doubled for as long as that multiplies their cohesion by this.
    cohesion_growth: float = 1.75
    # The passes of EM before the leaves are merged, and again after.
    n_passes: int = 4
    # EM is tempered so that a typical document's log2 odds between its two best clusters are this.
    margin: float = 14.0
    # In EM, the collection's word distribution weighs this many times a cluster's own,
    background_weight: float = 0.6
    # and in it every term counts as if it were in this many more documents.
    pseudo_documents: float = 10.0
    # A cluster whose log2 odds against a document's best are worse than this is no candidate for it.
    max_gap: float = 16.0
    # The power of the clusters' sizes in the cost of a merge: 0 ignores them, and 1 is Ward's method.
    size_power: float = 0.4
    # A dominant theme has this share of the documents,
    dominant_share: float = 0.75
    # this fraction of the median cohesion of the other clusters,
    dominant_cohesion: float = 0.85
    # and at most this median relative similarity to them.
    dominant_likeness: float = 0.65
    # The weight of cohesion against modularity, in choosing which merges to keep.
    cohesion_weight: float = 2.0
    # Embeddings get no say below the first agreement with the words, and their whole share from the second.
    agreement: tuple[float, float] = (0.4, 0.6)
    # Between these mean numbers of terms in a document, the words' least share grows from 0.5 to 0.8.
    long_text: tuple[float, float] = (50, 100)
    # An outlier fits its cluster worse than this quantile of the members do, each left out in turn,
    outlier_quantile: float = 0.0205
    # and also worse than this fraction of their median fit.
    outlier_fraction: float = 0.5


TUNING = Tuning()
