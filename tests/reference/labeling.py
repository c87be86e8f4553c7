"""What the labeling kernels compute, on dense arrays and plain lists."""

from collections import Counter, defaultdict

import numpy as np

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
