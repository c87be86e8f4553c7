import copy
import pickle

import numpy as np
import pytest
import scipy.cluster.hierarchy
from matplotlib.figure import Figure

from docclust.hierarchy import Tree, linkage
from docclust.hierarchy.cluster_linkage import document_linkage
from docclust.hierarchy.merges import METHODS
from tests.data import same_partition
from tests.reference.linkage import members_of

PAIRS = [[0, 1, 0.2, 2], [2, 3, 0.4, 2], [4, 5, 1, 4]]
POINTS = np.random.default_rng(0).normal(size=(40, 4))


def spell(groups):
    assert len(np.unique(np.concatenate(groups))) == sum(map(len, groups))
    return ["+".join(map(str, docs)) for docs in groups]


def test_members_children_and_leaf_order():
    matrix = linkage(POINTS)
    tree, members = Tree(matrix), members_of(matrix)
    assert tree.leaf_order().tolist() == members[-1]
    assert [tree.members(node).tolist() for node in range(79)] == [sorted(docs) for docs in members]
    assert [tree.children(node) for node in range(79)] == [()] * 40 + [tuple(row) for row in matrix[:, :2]]


@pytest.mark.parametrize("method", ["ward", "centroid"])
def test_cuts_by_count_follow_the_merge_order(method):
    matrix = linkage(POINTS, method)
    tree, expected = Tree(matrix), np.arange(40)
    for k, docs in zip(range(39, 0, -1), members_of(matrix)[40:], strict=True):
        expected[docs] = docs[0]
        labels = tree.cut(n_clusters=k)
        assert same_partition(labels, expected)
        assert (np.diff(np.bincount(labels)) <= 0).all()
        assert [set(labels[tree.members(node)]) for node in tree.nodes(k)] == [{label} for label in range(k)]


@pytest.mark.parametrize("method", ["ward", "centroid"])
def test_cuts_by_height_match_scipy_even_where_heights_fall(method):
    matrix = scipy.cluster.hierarchy.linkage(POINTS, method)
    assert scipy.cluster.hierarchy.is_monotonic(matrix) == (method == "ward")
    for height in [0, *matrix[:, 2]]:
        expected = scipy.cluster.hierarchy.fcluster(matrix, height, "distance")
        assert same_partition(Tree(matrix).cut(height=height), expected)


@pytest.mark.parametrize("method", METHODS)
def test_unrelated_documents_are_cut_into_exactly_k(method):
    assert set(Tree(linkage(np.eye(4), method)).cut(n_clusters=2)) == {0, 1}


@pytest.mark.parametrize("seed", range(5))
def test_unassigned_documents_use_up_no_cluster_wherever_they_are(seed):
    unassigned = np.random.default_rng(seed).random(40) < 0.4
    tree = Tree(linkage(POINTS), spell, unassigned)
    for k in range(1, 41 - unassigned.sum()):
        labels = tree.cut(k)
        assert ((labels == -1) == unassigned).all()
        assert set(labels) == set(range(-1, k))
        expected = spell([np.flatnonzero(labels == label) for label in range(k)])
        assert tree.names(tree.nodes(k)) == expected
        assert len(tree.outline(k).splitlines()) == 2 * k


def test_a_tree_with_nothing_assigned_still_shows():
    tree = Tree(PAIRS, spell, np.ones(4, bool))
    assert tree.cut(height=0).tolist() == [-1] * 4
    assert str(tree) == "Tree of 4 documents, 4 unassigned"
    assert len(tree.plot(ax=Figure().subplots()).get_yticklabels()) == 1


def test_one_document():
    tree = Tree(np.empty((0, 4)))
    assert tree.cut(1).tolist() == [0]
    assert str(tree) == "Tree of 1 document\n1  document 0"


def test_nested_nodes_reach_the_namer_a_level_at_a_time():
    assert Tree(PAIRS, spell).names([0, 6, 4, 5, 4]) == ["0", "0+1+2+3", "0+1", "2+3", "0+1"]


def test_outline():
    assert Tree(PAIRS, spell).outline(3).splitlines() == [
        "Tree of 4 documents",
        "4 at height 1",
        "├─ 2  0+1",
        "└─ 2 at height 0.4",
        "   ├─ 1  2",
        "   └─ 1  3",
    ]


def test_names_from_a_matrix_leave_out_what_all_share():
    X = [[1, 1, 0], [1, 1, 0], [1, 0, 1], [1, 0, 1]]
    tree = pickle.loads(pickle.dumps(Tree(PAIRS).named(X, ["report", "cat", "bond"])))
    assert tree.names([4, 5]) == ["cat", "bond"]
    with pytest.raises(ValueError, match="1 names, but the matrix has 3 columns"):
        tree.named(X, ["report"])
    with pytest.raises(ValueError, match="X has 3 rows"):
        tree.named(X[1:], ["report", "cat", "bond"])


def test_a_chain_of_100_000_needs_no_recursion():
    n = 100_000
    steps = np.arange(n - 1)
    chain = np.column_stack([steps + 1, np.where(steps, n + steps - 1, 0), steps, steps + 2])
    tree = copy.deepcopy(pickle.loads(pickle.dumps(Tree(chain))))
    assert np.bincount(tree.cut(3)).tolist() == [n - 2, 1, 1]
    assert tree.cut(height=0).max() == n - 2
    assert (tree.leaf_order() == np.arange(n)[::-1]).all()
    assert len(tree.outline(1200).splitlines()) == 2400
    assert len(tree.plot(ax=Figure().subplots()).get_yticklabels()) == 20


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Tree([[0, 1, 1]]), "shape"),
        (lambda: Tree([[0, 1, np.nan, 2]]), "NaN"),
        (lambda: Tree([[0, 0, 1, 2]]), "no tree"),
        (lambda: Tree([[0, 3, 1, 2], [1, 2, 1, 3]]), "no tree"),
        (lambda: Tree([[0.5, 1, 1, 2]]), "no tree"),
        (lambda: Tree([[-1, 1, 1, 2]]), "no tree"),
        (lambda: Tree([[0, 1e300, 1, 2]]), "no tree"),
        (lambda: Tree(PAIRS, unassigned=[0, 1, 2, 3]), "True or False"),
        (lambda: Tree(PAIRS).cut(), "either"),
        (lambda: Tree(PAIRS).cut(2, 0.5), "either"),
        (lambda: Tree(PAIRS).cut(5), "at most 4"),
        (lambda: Tree(PAIRS).members(7), "between 0 and 6"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_bad_namers_are_refused():
    with pytest.raises(TypeError, match=r"named\(X, terms\)"):
        Tree(PAIRS, ["cat", "bond"])
    with pytest.raises(ValueError, match="1 names for 2 groups"):
        Tree(PAIRS, lambda groups: ["cat"]).names([4, 5])
    with pytest.raises(TypeError, match="in order"):
        Tree(PAIRS).named(np.eye(4), set("abcd"))


def test_merges_of_clusters_become_a_tree_of_documents_even_if_some_clusters_are_empty():
    labels = np.array([3, 1, -1, 3, 2, 1, 3])
    matrix = document_linkage(labels, np.array([[0, 1], [3, 4], [0, 2], [0, 3]]), np.array([0, 0, 6, 12]))
    tree = Tree(matrix, unassigned=labels < 0)
    assert scipy.cluster.hierarchy.is_valid_linkage(matrix)
    assert tree.cut(height=0).tolist() == [0, 1, -1, 0, 2, 1, 0]
    assert tree.cut(height=1).tolist() == [0, 1, -1, 0, 1, 1, 0]
