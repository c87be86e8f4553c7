"""A binary tree over documents: cuts, members, names and pictures."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np

from docclust._base.labels import select_clusters
from docclust._base.matrix import unit_rows
from docclust._base.parameters import check_int, check_n_clusters, check_number
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Matrix, Positions
from docclust._base.validation import as_rows
from docclust._core.hierarchy import forest
from docclust.hierarchy.naming import CorpusNamer, TermNamer
from docclust.persistence import Field, FilePath, State, named_state, restore_named, save_model
from docclust.views.dendrogram import Branch, draw_dendrogram, outline
from docclust.views.overview import counted

# Takes the members of disjoint groups, and returns a name for each group.
Namer: TypeAlias = Callable[[list[Positions]], Sequence[str]]


class Tree:
    """A hierarchy of documents.

    Nodes are numbered as in SciPy: 0 to n - 1 are the documents, and row i of the linkage matrix makes node
    n + i. Nothing here recurses, so a tree may be as deep as it has documents.

    Parameters
    ----------
    linkage_matrix : array of shape (n - 1, 4)
        A row for each merge, in order, with its two children, its height and its size.
    namer : callable, optional
        A function that takes a list of disjoint arrays of documents, and returns a name for each.
        It is pickled with the tree.
    unassigned : boolean array of shape (n,), optional
        Documents that belong to no cluster, such as empty ones. They are leaves, but cuts label them -1, and
        they count in no cluster, name or picture.

    Attributes
    ----------
    linkage_matrix : float64 array of shape (n - 1, 4)
        The merges, in the form that `scipy.cluster.hierarchy` reads.
    n_leaves : int
        The number of documents.
    root : int
        The node that holds all documents.
    unassigned : boolean array of shape (n,)
        Whether each document belongs to no cluster.

    Examples
    --------
    >>> tree = Tree([[0, 1, 0.2, 2], [2, 3, 0.4, 2], [4, 5, 1.0, 4]])
    >>> tree.cut(n_clusters=2).tolist(), tree.cut(height=0.3).tolist()
    ([0, 0, 1, 1], [0, 0, 1, 2])
    >>> tree.children(tree.root), tree.members(5).tolist()
    ((4, 5), [2, 3])
    """

    def __init__(self, linkage_matrix: Any, namer: Namer | None = None, unassigned: Any = None) -> None:
        self.linkage_matrix: Array = np.array(linkage_matrix, np.float64)
        self._children = _checked_children(self.linkage_matrix)
        self.n_leaves = n = len(self._children) + 1
        self.root = 2 * n - 2
        if not (namer is None or callable(namer)):
            raise TypeError("namer must be a function; to name nodes by their terms, call named(X, terms).")
        self.namer = namer
        self.unassigned: Array = np.zeros(n, bool) if unassigned is None else np.array(unassigned)
        if self.unassigned.shape != (n,) or self.unassigned.dtype != bool:
            raise ValueError(f"unassigned must hold True or False for each of the {n} documents.")
        # A node's leaves are `_order[_firsts[node]:][:_sizes[node]]`.
        self._sizes = self._subtree_sums(1)
        self._firsts = np.empty_like(self._sizes)
        forest.first_leaves(self._children, self._sizes, self._firsts)
        self._order = np.empty(n, np.int64)
        self._order[self._firsts[:n]] = np.arange(n)
        self._n_assigned = self._subtree_sums(~self.unassigned)
        # The merges that have assigned documents on both sides; undoing any other makes no new cluster.
        left, right = self._n_assigned[self._children.T]
        self._forks = np.minimum(left, right).nonzero()[0]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.linkage_matrix, self.namer, self.unassigned)

    def leaf_order(self) -> Positions:
        """Return the documents from left to right.

        Returns
        -------
        int64 array of shape (n,)
            An order in which the members of every node are side by side.
        """
        return self._order.copy()

    def members(self, node: int) -> Positions:
        """Return the documents under a node.

        Parameters
        ----------
        node : int
            A node, from 0 to `root`.

        Returns
        -------
        int64 array
            Their positions, in ascending order.
        """
        node = check_int("node", node, 0, self.root)
        return np.sort(self._order[self._firsts[node] :][: self._sizes[node]])

    def children(self, node: int) -> tuple[int, ...]:
        """Return the children of a node.

        Parameters
        ----------
        node : int
            A node, from 0 to `root`.

        Returns
        -------
        tuple of int
            The two nodes that were merged, or an empty tuple if the node is a document.
        """
        merge = check_int("node", node, 0, self.root) - self.n_leaves
        return tuple(self._children[merge].tolist()) if merge >= 0 else ()

    def cut(self, n_clusters: int | None = None, height: float | None = None) -> Labels:
        """Return a flat clustering, in O(n log n) time. Give one of the two parameters.

        Parameters
        ----------
        n_clusters : int, optional
            Undo the last merges until there are exactly this many clusters, even where heights tie or invert.
        height : float, optional
            Keep the largest nodes that hold no merge above this height, as SciPy's `fcluster` does.

        Returns
        -------
        int32 array of shape (n,)
            Clusters are numbered by falling size, then by their first document. Unassigned documents get -1.
        """
        return self._cut(n_clusters, height)[1]

    def nodes(self, n_clusters: int | None = None, height: float | None = None) -> Positions:
        """Return the node of each cluster that `cut` makes. Give one of the two parameters.

        Parameters
        ----------
        n_clusters : int, optional
            The number of clusters, as in `cut`.
        height : float, optional
            The height of the cut, as in `cut`.

        Returns
        -------
        int64 array of shape (n_clusters,)
            The nodes, in the order of their labels.
        """
        return self._cut(n_clusters, height)[0]

    def named(self, X: Matrix, terms: Any) -> "Tree":
        """Return the same tree, with nodes that are named by their terms.

        Parameters
        ----------
        X : matrix of shape (n, n_terms)
            The counts or weights of the terms in each document.
        terms : sequence of n_terms strings
            The names of the columns.

        Returns
        -------
        Tree
            A new tree. This one is not changed.
        """
        with Runner() as runner:
            rows = unit_rows(as_rows(X, runner), runner)
        if rows.n_rows != self.n_leaves:
            raise ValueError(f"X has {rows.n_rows} rows, but the tree has {self.n_leaves} documents.")
        return Tree(self.linkage_matrix, TermNamer.of(rows, terms), self.unassigned)

    def names(self, nodes: Iterable[int]) -> list[str]:
        """Return a name for each node.

        Nodes are named in contrast to each other. If some lie inside others, each level is named on its own.

        Parameters
        ----------
        nodes : iterable of int
            The nodes to name, such as those that `nodes` returns.

        Returns
        -------
        list of str
            The names. A tree without a namer gives names such as "node 7" and "document 3".
        """
        wanted = [check_int("node", node, 0, self.root) for node in nodes]
        names = {node: f"{'node' if node >= self.n_leaves else 'document'} {node}" for node in wanted}
        if self.namer is not None:
            for level in self._levels([node for node in names if self._n_assigned[node]]):
                groups = [docs[~self.unassigned[docs]] for docs in map(self.members, level)]
                if len(given := list(self.namer(groups))) != len(groups):
                    raise ValueError(f"namer gave {len(given)} names for {len(groups)} groups.")
                names.update(zip(level, given, strict=True))
        return [names[node] for node in wanted]

    def outline(self, n_clusters: int = 12) -> str:
        """Return the top of the tree as indented text. This is what `print` shows.

        Parameters
        ----------
        n_clusters : int, default 12
            The most branches to show.

        Returns
        -------
        str
            A line for each merge, with its size and height, and for each branch, with its size and name.
        """
        return "\n".join([repr(self), *outline(self._top(n_clusters))])

    def plot(self, n_clusters: int = 20, *, ax: Any = None) -> Any:
        """Draw the top of the tree as a dendrogram. This needs the `plot` extra.

        Parameters
        ----------
        n_clusters : int, default 20
            The most branches to show and name.
        ax : matplotlib.axes.Axes, optional
            The axes to draw on. By default a new figure is made.

        Returns
        -------
        matplotlib.axes.Axes
            The axes that were drawn on.
        """
        if self.unassigned.all():
            return draw_dendrogram([Branch("no clusters", 0, 0, ())], ax)
        return draw_dendrogram(self._top(n_clusters), ax)

    def save(self, path: FilePath) -> None:
        """Write the tree to one file, which `docclust.load` opens.

        The file of a named tree also holds what its names come from: the documents, or their weights.

        Parameters
        ----------
        path : str or path
            The file to write. An existing file is replaced only once the new one is complete.

        Raises
        ------
        TypeError
            If the namer is a function of your own. Use pickle for such a tree.
        """
        save_model(self, path)

    def to_state(self) -> State:
        """Return the tree as plain data. `save` calls this.

        Returns
        -------
        dict
            JSON values and arrays, by the name of each field.
        """
        namer = None if self.namer is None else named_state(self.namer, "namer")
        return {"linkage_matrix": self.linkage_matrix, "unassigned": self.unassigned, "namer": namer}

    @classmethod
    def from_state(cls, saved: Field) -> "Tree":
        """Return the tree that `to_state` described. `load` calls this.

        Parameters
        ----------
        saved : Field
            The fields of a saved file, which are checked as they are read.

        Returns
        -------
        Tree
            The restored tree.
        """
        unassigned = saved["unassigned"].array("bool")
        namer = None
        if saved.optional("namer"):
            namer = restore_named(saved["namer"], [TermNamer, CorpusNamer])
            saved.require(namer.matches(unassigned), "has names for other documents")
        # The constructor checks that the merges form a tree.
        return cls(saved["linkage_matrix"].array("float64", (None, 4)), namer, unassigned)

    def __repr__(self) -> str:
        unassigned = int(self.unassigned.sum())
        note = f", {unassigned:,} unassigned" if unassigned else ""
        return f"Tree of {counted(self.n_leaves, 'document')}{note}"

    def __str__(self) -> str:
        return self.outline()

    def _subtree_sums(self, leaf_values: Array | int) -> Positions:
        sums = np.empty(self.root + 1, np.int64)
        sums[: self.n_leaves] = leaf_values
        forest.subtree_sums(self._children, sums)
        return sums

    def _cut(self, n_clusters: int | None, height: float | None) -> tuple[Positions, Labels]:
        if (n_clusters is None) == (height is None):
            raise ValueError("Give either n_clusters or height.")
        if height is None:
            undone = self._last_forks(check_n_clusters(n_clusters, int(self._n_assigned[self.root])))
        else:
            undone = self._forks[self.linkage_matrix[self._forks, 2] > check_number("height", height)]
        nodes, labels = self._undo(undone)
        by_size = (-self._n_assigned[nodes]).argsort(kind="stable")
        return nodes[by_size], select_clusters(labels, by_size, len(nodes))

    def _last_forks(self, n_clusters: int) -> Positions:
        """Return the merges to undo for this many clusters, or for as many as there can be."""
        return self._forks[max(len(self._forks) - (n_clusters - 1), 0) :]

    def _undo(self, merges: Positions) -> tuple[Positions, Labels]:
        """Return the node of each cluster that is left, and the labels. Their order is by first document."""
        labels, nodes = np.empty(self.n_leaves, np.int32), np.empty(self.n_leaves, np.int64)
        n_clusters = forest.cut(self._children, merges, self.unassigned.view(np.uint8), labels, nodes)
        return nodes[:n_clusters], labels

    def _levels(self, nodes: list[int]) -> list[list[int]]:
        """Group nodes by how many of the others they lie in."""
        levels: dict[int, list[int]] = {}
        ends: list[int] = []
        for node in sorted(nodes, key=lambda node: (self._firsts[node], -node)):
            while ends and ends[-1] <= self._firsts[node]:
                ends.pop()
            levels.setdefault(len(ends), []).append(node)
            ends.append(self._firsts[node] + self._sizes[node])
        return list(levels.values())

    def _top(self, n_clusters: int) -> list[Branch]:
        """Return the clusters of a cut, which are its tips, and the merges above them, children first."""
        undone = self._last_forks(check_int("n_clusters", n_clusters, 1))
        tips, _ = self._undo(undone)
        tips = tips[np.argsort(self._firsts[tips])]
        branches = [
            Branch(name, int(self._n_assigned[tip]), 0, ())
            for tip, name in zip(tips, self.names(tips), strict=True)
        ]
        # The highest branch so far over each tip; a merge's two sides are found by their first tips.
        highest = np.arange(len(tips))
        for merge in undone:
            left, right = np.searchsorted(self._firsts[tips], self._firsts[self._children[merge]])
            size = self._n_assigned[self.n_leaves + merge]
            sides = int(highest[left]), int(highest[right])
            highest[left] = len(branches)
            branches.append(Branch("", int(size), float(self.linkage_matrix[merge, 2]), sides))
        return branches


def _checked_children(matrix: Array) -> Positions:
    if matrix.ndim != 2 or matrix.shape[1] != 4:
        raise ValueError(f"A linkage matrix has shape (n - 1, 4); got {matrix.shape}.")
    if not np.isfinite(matrix).all():
        raise ValueError("The linkage matrix contains NaN or infinity.")
    if not forest.is_tree(matrix):
        raise ValueError("The linkage matrix is no tree: each node must be merged once, after it is made.")
    return np.ascontiguousarray(matrix[:, :2], np.int64)
