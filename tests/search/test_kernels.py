import numpy as np
import pytest

from docclust._base.matrix import to_matrix, top_entries
from docclust._base.threads import Runner
from docclust._base.validation import as_counts
from docclust._core.search.page_features import CONTENT, QUERY, extract_features, stem_ids
from docclust._core.search.page_groups import assign_groups, group_similarities
from docclust._core.search.ranking import ScoreAccumulator
from docclust._core.text.strings import pack
from docclust.search.expansion import top_k_product
from tests.reference import search as reference

RUNNER = Runner(1)


def whole_numbers(seed, shape, density):
    """Small ones, so that sums are exact and ties are common."""
    rng = np.random.default_rng(seed)
    dense = rng.integers(1, 4, shape) * (rng.random(shape) < density)
    return dense, as_counts(dense, RUNNER)


@pytest.mark.parametrize("density", [0.01, 0.4])  # collected by posting lists, and by a scan
@pytest.mark.parametrize("n", [1, 2, 7, 400])
def test_accumulator_finds_the_best_documents_in_order(density, n):
    (postings, rows), (queries, query_rows) = (
        whole_numbers(0, (12, 333), density),
        whole_numbers(1, (40, 12), 0.2),
    )
    biases = -np.random.default_rng(2).integers(0, 2, 333).astype(np.float32)
    scores, columns = np.empty((40, n), np.float32), np.empty((40, n), np.int32)
    term_ids = np.array([-1, *range(1, 12)], np.int32)
    ScoreAccumulator(rows, biases).top_k(query_rows, term_ids, 0, 40, scores, columns, sort=True)
    for query, found, values in zip(queries * (term_ids >= 0), columns, scores, strict=True):
        wanted, wanted_values = reference.top_k(query, postings, biases, n)
        assert found.tolist() == wanted + [-1] * (n - len(wanted))
        assert values.tolist() == wanted_values.tolist() + [-np.inf] * (n - len(wanted))


def test_top_k_of_rows_and_of_products():
    (left, left_rows), (right, right_rows) = whole_numbers(3, (30, 20), 0.2), whole_numbers(4, (20, 90), 0.1)
    for whole, cut in [
        (left, top_entries(left_rows, 4, RUNNER)),
        (left @ right, top_k_product(left_rows, right_rows, 4, RUNNER)),
    ]:
        kept = np.argsort(np.argsort(-whole, axis=1, kind="stable"), axis=1) < 4
        assert (to_matrix(cut).toarray() == whole * kept).all()


def test_group_similarities_and_assignment(vector_path):
    dense, rows = whole_numbers(5, (60, 25), 0.15)
    labels = np.random.default_rng(6).integers(-1, 11, 60).astype(np.int32)
    found = group_similarities(rows, labels, 11)
    assert (found == reference.group_similarities(dense, labels, 11)).all()
    group_scores = reference.group_scores(found, labels, 2.5)
    for chosen, wanted in zip(
        assign_groups(found, labels, 2.5, 0, 0), np.sort(group_scores).T[::-1], strict=False
    ):
        np.testing.assert_allclose(
            np.where(chosen < 0, 0, group_scores[np.arange(60), chosen]), wanted.clip(0)
        )
    assert (assign_groups(found, labels, 2.5, 100, 0)[1] == -1).all()
    assert (assign_groups(found, labels, 2.5, 0, 1.01)[1] == -1).all()


def test_stems():
    words = [
        "car",
        "cars",
        "glass",
        "glas",
        "musical",
        "music",
        "книгами",
        "книга",
        "книги",
        "err0r1",
        "err0r2",
    ]
    stems = list(map(reference.stem, words))
    assert stem_ids(pack(words)).tolist() == [list(dict.fromkeys(stems)).index(stem) for stem in stems]


def test_features_mark_the_neighbours_of_the_query():
    lines = np.random.default_rng(7).integers(0, 3, (20, 4)).tolist()
    texts = pack(["\n".join(" ".join(map(str, line)) for line in lines)])
    spans, roles = 2 * np.arange(80)[:, None] + [0, 1], np.array([QUERY, CONTENT, CONTENT], np.uint8)
    words, stems = np.array(lines, np.int32).ravel(), np.array([0, 2, 1], np.int32)
    found, _ = extract_features(texts, words, np.array([0, 80]), spans, stems, roles)
    assert found.tolist() == reference.features(lines, 0, stems)
