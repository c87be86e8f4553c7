"""The labeling kernels against their oracles."""

from itertools import pairwise, permutations

import numpy as np
import pytest

from docclust._base.matrix import dense_rows, offsets_of
from docclust._base.threads import Runner
from docclust._base.validation import as_counts
from docclust._core.labeling import counting, passages
from docclust._core.labeling.phrases import PhraseIndex
from docclust._core.labeling.ranking import Ranking, Selection, TermUses
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import pack
from docclust.labeling.candidates import Candidates, track_members
from docclust.labeling.groups import Groups
from docclust.labeling.passages import read_passages
from docclust.labeling.terms import TermTable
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
def test_term_bitsets(seed):
    dense, rows, groups = random_groups(seed)
    rng = np.random.default_rng(seed)
    lists = [rng.choice(12, size, replace=False).tolist() for size in (5, 2, 0, 7)]
    terms, indptr = np.array(sum(lists, []), np.int32), np.array([0, 5, 7, 7, 14])  # noqa: RUF017
    bitsets = counting.term_bitsets(rows, *Groups.of(groups), terms, indptr, 2).tolist()
    expected = [
        oracle.bitset(dense[docs, term]) for docs, own in zip(groups, lists, strict=True) for term in own
    ]
    assert [low | high << 64 for low, high in bitsets] == expected


@every_seed
def test_top_positions_and_their_union(seed):
    indptr = np.array([0, 1, 1, 4, 40])
    scores, others = np.random.default_rng(seed).integers(-1, 5, (2, 40)).astype(float)
    tops = counting.top_positions(scores, indptr, 5)
    union, offsets = counting.top_union(indptr, [(scores, 5), (others, 2)])
    for row, (start, stop) in enumerate(pairwise(indptr)):
        best = oracle.top_positions(scores[start:stop], 5)
        assert (tops[row][tops[row] >= 0] - start).tolist() == best
        expected = sorted({*best, *oracle.top_positions(others[start:stop], 2)})
        assert (union[offsets[row] : offsets[row + 1]] - start).tolist() == expected


def random_passages(seed):
    """Return (a corpus, groups of its texts, their passages). One group is empty."""
    rng = np.random.default_rng(seed)
    words = ["cat", "Cat", "cats", "fish", "bond", "Paris", "for", "with", "the", "not", "up", "東京都"]
    shares = rng.dirichlet(np.ones(len(words)))
    gaps = [" "] * 6 + ["-", ".", ". "]
    texts = [
        "".join(rng.choice(words, p=shares) + rng.choice(gaps) for _ in range(size))
        for size in rng.integers(0, 16, 60)
    ]
    with Runner(1) as runner:
        corpus = read_corpus([*texts, "cat fish bond", "cat fish bond"], runner, clean=False)
    groups = Groups.of([np.arange(40), np.arange(0), np.arange(40, 41), np.arange(41, 60)])
    return corpus, groups, read_passages(corpus, groups)


@every_seed
def test_the_phrase_index(seed):
    _, _, read = random_passages(seed)
    index = PhraseIndex(read)
    for group in range(4):
        phrases = index.phrases_of(group)
        assert sorted(phrase[1:] for phrase in phrases) == sorted(oracle.frequent_phrases(read, group))
        for number, starts, length, *_ in phrases:
            assert index.quote(number) == oracle.quote(read, starts, length)
            assert index.follower(number) == oracle.follower(read, starts, length)
        for left, right in permutations(phrases[:14], 2):
            expected = oracle.successions(read, *left[1:3], *right[1:3], 0.05)
            assert index.successions(left[0], right[0], 0.05) == expected


@every_seed
def test_ranking_and_selection(seed):
    corpus, groups, read = random_passages(seed)
    table = TermTable.of_groups(corpus.counts, groups, Runner(1))
    members, index = track_members(corpus.counts, groups, table), PhraseIndex(read)
    uses = TermUses(index, table.terms, table.indptr, corpus.counts.n_columns)
    scores, weights = np.maximum(np.random.default_rng(seed).random((2, len(table.terms))) - 0.2, 0)
    ranking = Ranking(uses, table, members, scores, weights)
    for group, (start, stop) in enumerate(pairwise(table.indptr)):
        phrases, terms = index.phrases_of(group), table.terms[start:stop].tolist()
        for entry, term in enumerate(terms, start):
            found = uses.words[entry], uses.is_piece[entry], uses.frequencies[entry], uses.aside_shares[entry]
            assert found == oracle.term_uses(read, phrases, term)

        by_term = [dict(zip(terms, own[start:stop], strict=True)) for own in (weights, uses.frequencies)]
        phrase_scores = [oracle.phrase_score(read, phrase, *by_term) for phrase in phrases]
        best = [*sorted(phrase_scores)[-8:], *sorted(scores[start:stop])[-8:]]
        numbers = ranking.of(group)
        options = [ranking.candidate(number) for number in numbers]
        assert [option[0] for option in options] == pytest.approx(sorted(filter(None, best), reverse=True))
        for _, share, precision, holders, _, phrase, entry in options:
            own, shares = [entry], []
            if entry < 0:
                _, starts, length, frequency, *_ = phrases[phrase - phrases[0][0]]
                own = [
                    start + terms.index(term) for term in read.terms[starts[0] :][:length] if term in terms
                ]
                shares = [frequency / read.n_texts[group]]
            assert (share, precision) == (min([*shares, *table.shares[own]]), table.precisions[own].max())
            assert holders == np.bitwise_and.reduce(members[own])

        selection, taken = Selection(ranking, group, groups.sizes[group]), []
        while (number := selection.offer()) >= 0:
            selection.take(number)
            taken.append(numbers.index(number))
        assert taken == oracle.marginal_relevance([option[:5] for option in options], groups.sizes[group])


def test_a_ranking_refuses_more_entries_than_it_has_bits_for():
    with pytest.raises(ValueError, match="at most 64 entries"):
        Candidates(TermTable.of_topics(np.ones((1, 65))), pack(["cat"] * 65), np.zeros(65, np.uint64))


def read_gap(gap):
    """Any function of the gap will do."""
    joins = {"": passages.BOUND, "-": passages.BOUND, " ": passages.FREE}
    return joins.get(gap, passages.BREAK), "." in gap, gap.count("!"), gap.count("@")


@every_seed
def test_symbols_match_the_oracle(seed):
    rng = np.random.default_rng(seed)
    classes = {
        "the": passages.OMITTED,
        "for": passages.CONNECTIVE,
        "of": passages.GENITIVE,
        "could": passages.MODAL,
        "too": passages.MODIFIER,
        "not": passages.NEGATOR,
        "up": passages.PARTICLE,
    }
    words = [*classes, "The", "Not", "late", "Late", "поздно", "Поздно", "42", "東京都"]
    gaps = [" ", " ", " ", " ", "-", ". ", "! ", " @"]
    texts = [
        "".join(rng.choice(words) + rng.choice(gaps) for _ in range(size)) for size in rng.integers(0, 9, 40)
    ]
    texts += ["not late", "Late not", "could not, up of late"] * 2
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
