"""What the labeling kernels compute, on dense arrays and plain lists."""

from collections import Counter, defaultdict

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


def mode_weight(values, weights):
    """The total weight of the heaviest value."""
    return max(weights[values == value].sum() for value in values)


def frequent_phrases(symbols, joins, docs, tokens, min_documents, max_length):
    """For each phrase of one group's `tokens`: (its starts, its document frequency, its extensions)."""
    starts = defaultdict(list)
    for start in tokens:
        for stop in range(start + 1, min(start + max_length, len(symbols)) + 1):
            if BREAK in joins[start + 1 : stop]:
                break
            starts[tuple(symbols[start:stop])].append(start)
    found = {}
    for phrase, own in starts.items():
        n_documents = len({docs[start] for start in own})
        stops = [start + len(phrase) for start in own if len(phrase) < max_length]
        before = Counter(symbols[start - 1] for start in own if joins[start] == BOUND)
        after = Counter(symbols[stop] for stop in stops if stop < len(symbols) and joins[stop] == BOUND)
        if len(phrase) == 1 or n_documents >= min_documents:
            found[phrase] = (own, n_documents, max([0, *before.values(), *after.values()]))
    return found


def successions(first_stops, second_starts, joins, max_gap):
    """The gaps between each use of one phrase and the next use of another, where no break parts them."""
    nexts = [
        (stop, min((start for start in second_starts if start >= stop), default=None)) for stop in first_stops
    ]
    return [
        [stop, start]
        for stop, start in nexts
        if start is not None and start - stop <= max_gap and BREAK not in joins[stop : start + 1]
    ]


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
    rows, terms, joins_since_shown, previous_class = [], [], [], None
    for at, (start, stop, term, word, spelling, word_class) in enumerate(tokens):
        join, ends_sentence, _, prefix = gaps[at] if at else (BREAK, True, *gaps[0][2:])
        written = data[start:stop].decode()
        if stop - start > len(spelling.encode()) + 2 or (term >= 0 and word_class == passages.OMITTED):
            word_class = passages.OTHER
        terms.append(term if word_class == passages.OTHER else -1)
        joins_since_shown.append(join)
        if word_class == passages.OMITTED and join != BOUND:
            continue
        is_number = written[0].isdigit() and written[-1].isdigit()
        is_bound = word_class == passages.PARTICLE or previous_class in (passages.NEGATOR, passages.MODIFIER)
        shown_join = BREAK if BREAK in joins_since_shown else BOUND if is_bound or is_number else join
        symbol = terms[-1] if terms[-1] >= 0 else n_terms + (word_class != passages.NEGATOR) * (1 + word)
        case = 0 if written[0] == spelling[0] else 2 if ends_sentence else 1
        rows.append(
            (terms[-1], symbol, shown_join, join != BOUND, start - prefix, stop + gaps[at + 1][2], case)
        )
        joins_since_shown, previous_class = [], word_class
    return rows, terms
