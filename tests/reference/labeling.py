"""What the labeling kernels compute, on dense arrays and plain lists."""

from collections import Counter, defaultdict
from functools import reduce
from operator import or_

import numpy as np

from docclust._core.labeling import passages

BREAK, FREE, BOUND = range(3)


def informativeness(counts, inside):
    """Per term: its part in the KL divergence of the members, whom `inside` marks, from all documents."""
    shares, base_rates = (counts[inside] > 0).mean(axis=0), np.maximum((counts > 0).mean(axis=0), 1e-9)
    return shares * np.log(np.maximum(shares / base_rates, 1))


def heaviness(counts, inside):
    frequencies = np.maximum((counts > 0).sum(axis=0), 1)
    return (counts[inside] > 0).mean(axis=0) * np.log(1 + len(counts) / frequencies)


def center_similarities(unit_rows):
    center = unit_rows.sum(axis=0)
    length = np.linalg.norm(center)
    return unit_rows @ center / length if length > 1e-6 else np.zeros(len(unit_rows))


def centralities(counts, similarities):
    """Of the members of one cluster."""
    n_terms = (counts > 0).sum(axis=1)
    return similarities * np.minimum(n_terms / max(n_terms.sum() / max(len(counts), 1), 1), 1)


def count_terms(counts, min_fraction):
    """Each kept term's (document frequency, total) in the rows of one group."""
    frequencies, totals = (counts > 0).sum(axis=0), counts.sum(axis=0)
    kept = (frequencies > 0) & (np.maximum(frequencies, totals) >= min_fraction * frequencies.max())
    return {term: (frequencies[term], totals[term]) for term in np.flatnonzero(kept)}


def bitset(column):
    return sum(1 << int(member) for member in np.flatnonzero(column))


def top_positions(scores, n):
    return sorted(np.flatnonzero(scores > 0), key=lambda at: -scores[at])[:n]


MAX_TOKENS, MAX_VOTERS = 10, 16
VOTES = {passages.LOWER_CASE: 1, passages.CAPITAL: 0.45, passages.SENTENCE_START: 0.01}


def frequent_phrases(read, group):
    """For each phrase of a group of `Passages`: (starts, length, texts, words, whether a fragment)."""
    symbols, joins, n_texts = read.symbols, read.joins, read.n_texts[group]
    starts = defaultdict(list)
    for start in range(read.bounds[group], read.bounds[group + 1]):
        for stop in range(start + 1, min(start + MAX_TOKENS, len(symbols)) + 1):
            if BREAK in joins[start + 1 : stop]:
                break
            starts[tuple(symbols[start:stop])].append(start)
    found = []
    for phrase, own in starts.items():
        n_documents = len({read.docs[start] for start in own})
        stops = [start + len(phrase) for start in own if len(phrase) < MAX_TOKENS]
        before = Counter(symbols[start - 1] for start in own if joins[start] == BOUND)
        after = Counter(symbols[stop] for stop in stops if stop < len(symbols) and joins[stop] == BOUND)
        is_fragment = max([0, *before.values(), *after.values()]) > 0.55 * len(own)
        n_words = 1 + read.starts_word[own[0] + 1 : own[0] + len(phrase)].sum()
        if len(phrase) == 1 or n_documents >= max(0.08 * n_texts, min(n_texts, 2)):
            found.append((own, len(phrase), n_documents, n_words, is_fragment))
    return found


def _text(read, start, stop):
    return read.texts.data[start:stop].tobytes().decode()


def quote(read, starts, length):
    totals, voters = defaultdict(float), defaultdict(list)
    for start in starts[:MAX_VOTERS]:
        form = _text(read, read.starts[start], read.stops[start + length - 1])
        totals[form] += VOTES[read.cases[start]]
        voters[form].append(read.cases[start])
    form = max(totals, key=totals.get)
    is_ever_lower = passages.LOWER_CASE in read.cases[read.symbols == read.symbols[starts[0]]]
    return form, set(voters[form]) == {passages.SENTENCE_START} and is_ever_lower


def _commonest(read, tokens):
    """The positions of the tokens with the commonest symbol. None is a symbol of its own."""
    symbols = [None if token is None else read.symbols[token] for token in tokens]
    commonest = Counter(symbols).most_common(1)[0][0]
    return [at for at, symbol in enumerate(symbols) if symbol == commonest]


def successions(read, left_starts, left_length, right_starts, right_length, min_strength):
    def is_boundary(token):
        return read.starts_word[token] or read.starts[token] <= read.stops[token - 1]

    gaps = []
    for stop in np.add(left_starts, left_length):
        start = min((start for start in right_starts if start >= stop), default=stop + 99)
        is_near = start - stop <= 2 and BREAK not in read.joins[stop : start + 1]
        if is_near and is_boundary(stop) and is_boundary(start):
            gaps.append((stop, start))
    strength = (len(gaps) - 1) / min(len(left_starts), len(right_starts))
    if strength < min_strength:
        return None
    gaps = gaps[:MAX_VOTERS]
    alike = _commonest(read, [start - 1 if start > stop else None for stop, start in gaps])
    stop, start = gaps[alike[0]]
    has_term = start > stop and read.terms[start - 1] >= 0
    return (
        strength,
        quote(read, [stop - left_length for stop, _ in gaps], left_length),
        quote(read, [start for _, start in gaps], right_length),
        _text(read, read.stops[stop - 1], read.starts[start]),
        _text(read, read.starts[start - 1], read.stops[start - 1]) if start > stop and not has_term else "",
        len(alike) / len(gaps) if has_term else 0,
    )


def follower(read, starts, length):
    def continues(token):
        return token < len(read.joins) and read.joins[token] != BREAK

    nexts = [start + length for start in starts[:MAX_VOTERS]]
    nexts = [token if continues(token) and read.terms[token] < 0 else None for token in nexts]
    alike = [nexts[at] for at in _commonest(read, nexts)]
    if alike[0] is None:
        return "", 0, 0
    n_final = sum(not continues(token + 1) for token in alike)
    text = _text(read, read.starts[alike[0]], read.stops[alike[0]])
    return text, len(alike) / len(nexts), n_final / len(nexts)


def term_uses(read, phrases, term):
    """Return (word, is_piece, frequency, aside share). `phrases` is as from `PhraseIndex.phrases_of`."""
    holders = [one for one in phrases if term in read.terms[one[1][0] :][: one[2]]]
    if not holders:
        return -1, False, 0, 0
    _, starts, _, frequency, _, is_piece = holders[0]
    words = [one for one in holders if one[4] == 1 and not one[5]]
    word = max(words, key=lambda one: one[3])[0] if words else -1
    return word, is_piece, frequency, read.is_aside[starts].mean()


def phrase_score(read, phrase, weights, frequencies):
    """`weights` and `frequencies` are by term."""
    _, (start, *_), length, frequency, n_words, is_fragment = phrase
    terms = read.terms[start : start + length]
    own = [weights[term] * (frequency / frequencies[term]) ** 0.6 if term in weights else 0 for term in terms]
    if length == 1 or is_fragment or n_words > 4:
        return 0
    if (not own[0] and read.joins[start + 1] != BOUND) or (
        not own[-1] and read.joins[start + length - 1] != BOUND
    ):
        return 0
    return (max(own) + sum(own)) / 2 * 0.9 ** (n_words - 1) * (n_words / length) ** 0.5


def marginal_relevance(options, size):
    """The positions of the options that make a name. Each is (score, share, precision, members, entries)."""
    shared = [at for at, option in enumerate(options) if option[1] * size > 1.5]
    chosen = [at for at in shared if options[at][0] >= 0.01 * options[0][0]][:1] or [0][: len(options)]
    left = shared if set(chosen) <= set(shared) else range(len(options))
    left = [at for at in left if options[at][1] >= 0.08]
    while chosen:
        covered, entries = (reduce(or_, (options[at][field] for at in chosen)) for field in (3, 4))
        recall = covered.bit_count() / min(size, 64)
        min_gain = 0.12 + (0.35 - 0.12) * max(options[at][2] for at in chosen) * recall
        gains = {}
        for at in left:
            score, _, _, members, own_entries = options[at]
            overlap = (members & covered).bit_count() / max(members.bit_count(), 1)
            if not own_entries & entries and at not in chosen:
                gains[at] = score * (1 - overlap * (1 - recall))
        if max(gains.values(), default=0) <= min_gain * options[chosen[0]][0]:
            break
        chosen.append(max(gains, key=gains.get))
    return chosen


def symbolize(data, text_range, tokens, n_terms, read_gap):
    """Return (the rows of one text's shown tokens, the terms of all that were read).

    A token is (start, stop, term, word, spelling, class), and a row is (term, symbol, join, starts_word,
    start, stop, case).
    """
    spans = [token[:2] for token in tokens]
    tokens = [
        token
        for token, (start, stop) in zip(tokens, spans, strict=True)
        if not any(left <= start and stop <= right for left, right in set(spans) - {(start, stop)})
    ]
    edges = [text_range[0], *(edge for token in tokens for edge in token[:2]), text_range[1]]
    gaps = [read_gap(data[start:stop].decode()) for start, stop in zip(edges[::2], edges[1::2], strict=True)]
    rows, terms, joins_since_shown, previous_class, follows_binder = [], [], [], None, False
    for at, (start, stop, term, word, spelling, word_class) in enumerate(tokens):
        join, ends_sentence, _, prefix = gaps[at] if at else (BREAK, True, *gaps[0][2:])
        written = data[start:stop].decode()
        shown_start = start - prefix
        if word_class == passages.NEGATOR and at and tokens[at - 1][5] == passages.MODAL and join == FREE:
            shown_start = tokens[at - 1][0]
        if word_class == passages.MODAL:
            word_class = passages.OMITTED
        if stop - start > len(spelling.encode()) + 2 or (term >= 0 and word_class == passages.OMITTED):
            word_class = passages.OTHER
        terms.append(term if word_class == passages.OTHER else -1)
        joins_since_shown.append(join)
        if word_class == passages.OMITTED and join != BOUND:
            continue
        is_number = written[0].isdigit() and written[-1].isdigit()
        is_complex = (previous_class, word_class) == (passages.PARTICLE, passages.GENITIVE)
        is_bound = word_class == passages.PARTICLE or is_complex or follows_binder
        follows_binder = is_complex or word_class in (passages.NEGATOR, passages.MODIFIER)
        shown_join = BREAK if BREAK in joins_since_shown else BOUND if is_bound or is_number else join
        symbol = terms[-1] if terms[-1] >= 0 else n_terms + (word_class != passages.NEGATOR) * (1 + word)
        case = 0 if written[0] == spelling[0] else 2 if ends_sentence else 1
        rows.append((terms[-1], symbol, shown_join, join != BOUND, shown_start, stop + gaps[at + 1][2], case))
        joins_since_shown, previous_class = [], word_class
    return rows, terms
