"""What a result keeps about its documents."""

from dataclasses import dataclass

from docclust._base.threads import Runner
from docclust._base.types import Floats, Labels
from docclust.clustering.collection import Collection
from docclust.clustering.rule import Rule
from docclust.clustering.space import Space
from docclust.kmeans.choosing import ChosenK
from docclust.kmeans.features import Features


@dataclass(frozen=True)
class Settings:
    """What later steps take over from the first call."""

    seed: int
    word_weight: float
    n_threads: int | None


@dataclass(frozen=True, eq=False)
class State:
    """`places` is each document's cluster, as a position in the list of clusters, or -1.

    `rule` is the one that a fresh fit ended with. An edit drops it, and the members then make a new one.
    """

    collection: Collection
    space: Space
    places: Labels
    similarities: Floats
    next_id: int
    settings: Settings
    rule: Rule | None = None
    choice: ChosenK | None = None

    def features(self, runner: Runner) -> Features:
        """Made again on demand: that is quick, and they are as large as the counts."""
        return self.space.features(self.collection.corpus.counts, self.collection.vectors, runner)
