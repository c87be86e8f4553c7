"""What is said about one cluster."""

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any

import numpy as np

from docclust._base.labels import cluster_sizes
from docclust._base.types import Labels, Positions
from docclust.persistence import Field, State

MIXED_BELOW = 0.25


@dataclass(frozen=True, eq=False, repr=False)
class Cluster:
    """A cluster's name, and the other ways to tell what it is about.

    Words are in the form in which the cluster's documents write them. `cluster` finds the name at
    once. The lists of terms, the central members and the other details are worked out when one is first read.

    Attributes
    ----------
    id : int or str
        The cluster's number in its result, or the label that `describe` was given.
    size : int
        The number of members.
    name : str
        At most four words and the function words between them, in parts joined by ", ". No other cluster of
        the clustering has it.
    terms : list of str
        Up to ten terms that best tell the members from the other documents, best first.
    indices : ndarray of int64
        The members' positions, ascending.
    central : list of int
        The positions of up to five members that are near the centre and not among the shortest, the medoid
        first. None is a near-copy of another.
    title : str
        The medoid's title, or else its first sentence that holds one of the terms.
    cohesion : float
        The members' mean similarity to their centre.
    coverage : float
        The share of the members that contain a word of the name.
    frequent_terms : list of str
        The terms used most often.
    topical_terms : list of str
        The centre's heaviest terms, without those that are heavy in another centre.
    phrases : list of str
        Runs of words that recur, commonest first.
    is_name_given : bool
        Whether the name is a user's. Such a name stays when the members change; any other is made again.

    Examples
    --------
    >>> from docclust.labeling import describe
    >>> cats = describe(["cat purr", "cat meow", "bond yield"], [0, 0, 1])[0]
    >>> cats
    Cluster(id=0, size=2, name='cat')
    >>> cats.medoid, cats.coverage, cats.is_mixed
    (0, 1.0, False)
    """

    id: Any
    size: int
    name: str
    terms: list[str]
    indices: Positions
    central: list[int]
    title: str
    cohesion: float
    coverage: float
    frequent_terms: list[str] = field(default_factory=list)
    topical_terms: list[str] = field(default_factory=list)
    phrases: list[str] = field(default_factory=list)
    is_name_given: bool = False

    if not TYPE_CHECKING:  # a type checker would then accept any attribute

        def __getattr__(self, name: str) -> Any:
            # Threads that come here together get equal details, so there is no need for a lock.
            known = vars(self)
            if name in self.__dataclass_fields__ and (details := known.get("_details")):
                known.update({key: value for key, value in details().items() if key not in known})
                known.pop("_details", None)
            return object.__getattribute__(self, name)

    def __getstate__(self) -> State:
        return {one.name: getattr(self, one.name) for one in fields(self)}

    @property
    def medoid(self) -> int:
        """The position of the most central member, the first on a tie; -1 without members."""
        return self.central[0] if self.central else -1

    @property
    def is_mixed(self) -> bool:
        """Whether the name describes less than a quarter of the members."""
        return self.coverage < MIXED_BELOW

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Cluster):
            return NotImplemented
        names = [one.name for one in fields(Cluster)]
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in names)

    def __hash__(self) -> int:
        return hash((self.id, self.size, self.name))

    def __repr__(self) -> str:
        return f"Cluster(id={self.id!r}, size={self.size}, name={self.name!r})"

    def to_state(self) -> State:
        """Return what is saved of the cluster.

        Returns
        -------
        dict
            All the fields but `indices`, which follow from the labels.
        """
        return {name: value for name, value in self.__getstate__().items() if name != "indices"}

    @classmethod
    def from_state(cls, saved: Field) -> "Cluster":
        """Restore a cluster from what `to_state` gave.

        Parameters
        ----------
        saved : Field
            The cluster's part of a saved file.

        Returns
        -------
        Cluster
            The cluster, with no `indices` yet.
        """
        return cls(
            id=saved["id"].size(),
            size=saved["size"].count(),
            name=saved["name"].text(),
            terms=saved["terms"].texts(),
            indices=np.zeros(0, np.int64),
            central=[position.count() for position in saved["central"].items()],
            title=saved["title"].text(),
            cohesion=saved["cohesion"].number(),
            coverage=saved["coverage"].number(),
            frequent_terms=saved["frequent_terms"].texts(),
            topical_terms=saved["topical_terms"].texts(),
            phrases=saved["phrases"].texts(),
            is_name_given=saved["is_name_given"].flag(),
        )


@dataclass(frozen=True, eq=False, repr=False)
class ClusterInContext(Cluster):
    """A `Cluster` as `Clustering.rename` hands it to a function. No result keeps or saves one.

    Attributes
    ----------
    samples : list of str
        The start of up to ten distinct members, each on one line and after its title: the central ones
        first, then others from all over the cluster. A result without its documents has none.
    siblings : list of str
        The names of up to three clusters with the nearest centres, nearest first.
    """

    samples: list[str] = field(default_factory=list)
    siblings: list[str] = field(default_factory=list)


def deferred_cluster(id: Any, name: str, indices: Positions, details: Callable[[], State]) -> Cluster:
    """Return a cluster that calls `details` for its other fields when one of them is first read."""
    cluster = Cluster.__new__(Cluster)
    vars(cluster).update(id=id, size=len(indices), name=name, indices=indices, _details=details)
    return cluster


def with_fields(cluster: Cluster, **changes: Any) -> Cluster:
    """As `dataclasses.replace`, except that details which have not been read yet stay deferred."""
    changed = Cluster.__new__(Cluster)
    vars(changed).update(vars(cluster) | changes)
    return changed


def restore_labels(saved: Field, clusters: list[Cluster], n_documents: int) -> Labels:
    """Read each document's index in `clusters`, and check it against their sizes."""
    labels = saved.labels(len(clusters), n_documents)
    sizes = cluster_sizes(labels, len(clusters))
    saved.require(
        sizes.all() and sizes.tolist() == [c.size for c in clusters], "gives clusters of the wrong size"
    )
    return labels
