"""The counting kernels against their oracles."""

from itertools import pairwise, product

import numpy as np
import pytest

from docclust._base.matrix import dense_rows, offsets_of
from docclust._base.threads import Runner
from docclust._base.validation import as_counts
from docclust._core.labeling import counting, passages
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import pack
from docclust.labeling.groups import Groups
from docclust.text.corpus import read_corpus
from docclust.text.tokens import tokenize
from tests.reference import labeling as oracle

every_seed = pytest.mark.parametrize("seed", range(8))


def random_groups(seed):
    """Return (dense counts, the same as rows, groups that overlap). One group is empty."""
    rng = np.random.default_rng(seed)
    dense = (rng.integers(1, 4, (150, 12)) * (rng.random((150, 12)) < rng.random(12) ** 2)).astype(np.float32)
    rows = dense_rows(dense) if seed % 2 else as_counts(dense, Runner(1))
    return dense, rows, [rng.choice(150, size, replace=False) for size in (100, 0, 1, 30)]


@every_seed
def test_count_terms(seed):
    dense, rows, groups = random_groups(seed)
    sizes, terms, frequencies, totals = counting.count_terms(rows, *Groups.of(groups), 0.25)
    for docs, (start, stop) in zip(groups, pairwise(offsets_of(sizes)), strict=True):
        found = {terms[at]: (frequencies[at], totals[at]) for at in range(start, stop)}
        assert found == oracle.count_terms(dense[docs], 0.25)


@every_seed
def test_term_bitsets_and_find_terms(seed):
    dense, rows, groups = random_groups(seed)
    rng = np.random.default_rng(seed)
    lists = [rng.choice(12, size, replace=False).tolist() for size in (5, 2, 0, 7)]
    terms, indptr = np.array(sum(lists, []), np.int32), np.array([0, 5, 7, 7, 14])  # noqa: RUF017
    bitsets = counting.term_bitsets(rows, *Groups.of(groups), terms, indptr, 2).tolist()
    expected = [
        oracle.bitset(dense[docs, term]) for docs, own in zip(groups, lists, strict=True) for term in own
    ]
    assert [low | high << 64 for low, high in bitsets] == expected

    wanted = rng.integers(-1, 12, (4, 9), np.int32)
    found = counting.find_terms(wanted.ravel(), np.arange(5) * 9, terms, indptr, 12).reshape(4, 9)
    for positions, row, own, start in zip(found.tolist(), wanted, lists, indptr, strict=False):
        assert positions == [start + own.index(term) if term in own else -1 for term in row]


@every_seed
def test_top_positions_and_weighted_modes(seed):
    rng = np.random.default_rng(seed)
    indptr, scores = np.array([0, 1, 4, 40]), rng.integers(-1, 5, 40).astype(float)
    for top, (start, stop) in zip(counting.top_positions(scores, indptr, 5), pairwise(indptr), strict=True):
        assert (top[top >= 0] - start).tolist() == oracle.top_positions(scores[start:stop], 5)

    values, weights = rng.integers(0, 4, 40, np.int32), scores + 2
    modes = counting.weighted_modes(values, weights, indptr, 4)
    for mode, (start, stop) in zip(modes, pairwise(indptr), strict=True):
        own = weights[start:stop][values[start:stop] == values[mode]]
        assert start <= mode < stop
        assert (own.sum(), own.max()) == (
            oracle.mode_weight(values[start:stop], weights[start:stop]),
            weights[mode],
        )


@every_seed
def test_frequent_phrases_and_successions(seed):
    rng = np.random.default_rng(seed)
    symbols, docs = rng.integers(0, 3, 120, np.int32), np.arange(120, dtype=np.int32) // 10
    joins = rng.choice(3, 120, p=[0.1, 0.5, 0.4]).astype(np.uint8)
    joins[::10] = counting.BREAK
    bounds, min_documents = np.array([0, 80, 80, 110, 120]), np.array([3, 1, 2, 1])
    indptr, lengths, frequencies, extensions, offsets, occurrences = counting.frequent_phrases(
        symbols, joins, docs, bounds, min_documents, 4, 3
    )
    starts = [occurrences[start:stop].tolist() for start, stop in pairwise(offsets)]
    for group in range(4):
        found = {
            tuple(symbols[starts[at][0] :][: lengths[at]]): (starts[at], frequencies[at], extensions[at])
            for at in range(indptr[group], indptr[group + 1])
        }
        tokens = range(bounds[group], bounds[group + 1])
        assert found == oracle.frequent_phrases(symbols, joins, docs, tokens, min_documents[group], 4)

    pairs = np.array(list(product(range(6), repeat=2)))
    clauses = np.cumsum(joins == counting.BREAK, dtype=np.int64)
    indptr, gaps = counting.find_successions(pairs, lengths, offsets, occurrences, clauses, 2)
    for (first, second), (start, stop) in zip(pairs, pairwise(indptr), strict=True):
        stops = np.add(starts[first], lengths[first])
        assert gaps[start:stop].tolist() == oracle.successions(stops, starts[second], joins, 2)


def read_gap(gap):
    """Any function of the gap will do."""
    joins = {"": counting.BOUND, "-": counting.BOUND, " ": counting.FREE}
    return joins.get(gap, counting.BREAK), "." in gap, gap.count("!"), gap.count("@")


@every_seed
def test_symbols_match_the_oracle(seed):
    rng = np.random.default_rng(seed)
    classes = {
        "the": passages.OMITTED,
        "of": passages.CONNECTIVE,
        "too": passages.MODIFIER,
        "not": passages.NEGATOR,
        "up": passages.PARTICLE,
    }
    words = [*classes, "The", "Not", "late", "Late", "поздно", "Поздно", "42", "東京都"]
    gaps = [" ", " ", " ", " ", "-", ". ", "! ", " @"]
    texts = [
        "".join(rng.choice(words) + rng.choice(gaps) for _ in range(size)) for size in rng.integers(0, 9, 40)
    ]
    texts += ["not late", "Late not"] * 2
    with Runner(1) as runner:
        corpus = read_corpus(texts, runner, clean=False)
    tokens, n_terms = tokenize(texts, corpus.featurizer), corpus.counts.n_columns
    tokens.terms[rng.random(len(tokens.terms)) < 0.2] = 0  # as if a listed word had a term
    members = rng.integers(0, len(texts), 80)
    listed = Lexicon()
    listed.ids(pack(list(classes)), add=True)
    listed_classes = np.array([*classes.values(), passages.OTHER], np.uint8)
    stopped_share, columns = passages.symbolize(tokens, members, n_terms, listed, listed_classes, read_gap)

    spellings = tokens.spellings.take(tokens.words).tolist()
    token_classes = [classes.get(spelling, passages.OTHER) for spelling in spellings]
    flat = list(zip(*tokens.spans.T, tokens.terms, tokens.words, spellings, token_classes, strict=True))
    expected, terms = [], []
    for doc, text in enumerate(members):
        own, text_range = (
            flat[tokens.offsets[text] : tokens.offsets[text + 1]],
            tokens.texts.offsets[text : text + 2],
        )
        rows, own_terms = oracle.symbolize(tokens.texts.data.tobytes(), text_range, own, n_terms, read_gap)
        expected += [(doc, *row) for row in rows]
        terms += own_terms
    assert list(zip(*columns, strict=True)) == expected
    assert stopped_share == np.mean(np.array(terms) < 0)
