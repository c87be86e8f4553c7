"""Picks the few words whose presence best tells a cluster's members from the other documents.

Parts are added greedily, by the F1 of "holds a word of the name". Recall is counted on an even sample of
the members. False positives are estimated as if words fell independently among the other documents.
Searching further adds little F1, and does it by trading the plain word for a subject for rarer ones.
"""

from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memset

from docclust._core.labeling.glossary cimport (
    MAX_RUN,
    MAX_WORDS,
    N_CANDIDATES,
    Glossary,
    Spelling,
    is_feeble,
    spelling_of,
    spread,
)
from docclust._core.sparse.rows cimport Row, Rows, row_of

import numpy as np

cdef enum:
    MAX_SAMPLE = 1024
    LIMBS = MAX_SAMPLE // 64
    MAX_TRACKED = 3 * N_CANDIDATES + 1  # each candidate, two partners in its phrase, and 0 for the rest

# What a part earns beside F1: for describing the cluster on its own, and for being a phrase.
cdef double STRENGTH_BONUS = 0.25, PHRASE_BONUS = 0.3
# What it pays for each word after its first.
cdef double WORD_COST = 0.015
# The share of a word's uses in a phrase that makes the phrase an option, and the word a mere fragment.
cdef double PHRASE_SHARE = 0.3, BOUND_SHARE = 0.75
# From this share on, the word does not stand alone beside another piece of its phrase.
cdef double PIECE_SHARE = 0.5


cdef struct Option:
    int part  # a candidate's slot, plus N_CANDIDATES for its phrase
    int n_words, n_terms
    const int32_t* terms
    const int32_t* setting  # the phrase that a lone word mostly stands in, padded with -1; or NULL
    const uint64_t* own  # sampled members that hold the candidate
    uint64_t holders[LIMBS]  # and those that hold any of its words
    double spared  # the share of the other documents that hold none
    double bonus
    bint feeble


cdef struct Sample:
    int64_t size, n_sampled, n_others
    int n_limbs
    uint64_t holders[MAX_TRACKED][LIMBS]


def choose_names(Rows counts, Glossary glossary, const int64_t[::1] members, const int64_t[::1] bounds,
                 const int64_t[::1] clusters, const int32_t[:, ::1] listed, const int32_t[:, ::1] inside,
                 const int32_t[:, :, ::1] runs, const float[:, ::1] shares, uint64_t refused=0):
    """Return (parts, coverages), a row for each of `clusters`.

    A part is a candidate's slot, or that plus N_CANDIDATES for its phrase; -1 pads. Slots whose bits are
    set in `refused` are left out.
    """
    parts, coverages = np.full((clusters.shape[0], MAX_WORDS), -1, np.int32), np.zeros(clusters.shape[0])
    cdef int32_t[:, ::1] parts_out = parts
    cdef double[::1] coverages_out = coverages
    cdef uint8_t[::1] tracks = np.zeros(counts.n_columns, np.uint8)
    cdef Option options[2 * N_CANDIDATES]
    cdef Sample sample
    cdef Py_ssize_t at, slot, term, first
    cdef int n_options, n_tracked
    with nogil:
        for at in range(clusters.shape[0]):
            first, n_options, n_tracked = bounds[clusters[at]], 0, 1
            sample.size = bounds[clusters[at] + 1] - first
            for slot in range(N_CANDIDATES):
                if listed[at, slot] >= 0 and not refused >> slot & 1:
                    n_options += _propose(glossary, slot, &listed[at, slot], &runs[at, slot, 0],
                                          shares[at, slot], options + n_options)
            if n_options == 0:
                continue
            for slot in range(n_options):
                n_tracked = _track(options + slot, listed[at, options[slot].part % N_CANDIDATES], &tracks[0],
                                   n_tracked)
            _draw(counts, &members[first], &tracks[0], n_tracked, &sample)
            for slot in range(n_options):
                term = options[slot].part % N_CANDIDATES
                _measure(glossary, &sample, &tracks[0], listed[at, term], inside[at, term], shares[at, term],
                         options + slot)
            for slot in range(n_options):
                for term in range(options[slot].n_terms):
                    tracks[options[slot].terms[term]] = 0
            coverages_out[at] = _choose(glossary, &sample, options, n_options, &parts_out[at, 0])
    return parts, coverages


cdef int _propose(Glossary glossary, int slot, const int32_t* term, const int32_t* run, float share,
                  Option* options_out) noexcept nogil:
    """Write a candidate's word and its phrase, as far as each may be a part; return how many."""
    cdef int n_options = 0, length = 0, n_words = 1
    cdef Py_ssize_t at
    while length < MAX_RUN and run[length] >= 0:
        length += 1
    if share < BOUND_SHARE:
        # A count matrix may name a column with several words.
        for at in range(glossary.terms._offsets[term[0]], glossary.terms._offsets[term[0] + 1]):
            n_words += glossary.terms._data[at] == c" "
        options_out.part, options_out.n_words = slot, n_words
        options_out.terms = run if length and share == 0 else term
        options_out.n_terms = length if length and share == 0 else 1
        options_out.setting = run if share >= PIECE_SHARE else NULL
        n_options = 1
    if share >= PHRASE_SHARE:
        options_out += n_options
        options_out.part, options_out.n_words = N_CANDIDATES + slot, length
        options_out.terms, options_out.n_terms, options_out.setting = run, length, NULL
        n_options += 1
    return n_options


cdef int _track(const Option* option, int32_t candidate, uint8_t* tracks, int n_tracked) noexcept nogil:
    """Give each word of the option a line in the sample; return the number of lines."""
    cdef int at
    cdef int32_t term
    for at in range(option.n_terms):
        term = option.terms[at]
        if not tracks[term] and (term == candidate or option.part >= N_CANDIDATES):
            tracks[term] = n_tracked
            n_tracked += 1
    return n_tracked


cdef void _draw(Rows counts, const int64_t* members, const uint8_t* tracks, int n_tracked,
                Sample* sample) noexcept nogil:
    cdef Py_ssize_t at, entry
    cdef Row row
    sample.n_sampled, sample.n_others = min(sample.size, MAX_SAMPLE), counts.n_rows - sample.size
    sample.n_limbs = (sample.n_sampled + 63) // 64
    memset(sample.holders, 0, n_tracked * sizeof(sample.holders[0]))
    for at in range(sample.n_sampled):
        row = row_of(counts, members[spread(at, sample.n_sampled, sample.size)])
        for entry in range(row.size):
            if tracks[row.indices[entry]]:
                sample.holders[tracks[row.indices[entry]]][at >> 6] |= <uint64_t>1 << (at & 63)


cdef void _measure(Glossary glossary, const Sample* sample, const uint8_t* tracks, int32_t candidate,
                   int64_t inside, float share, Option* option) noexcept nogil:
    cdef int at, limb
    cdef int32_t term
    cdef const uint64_t* holders
    cdef double held, frequency = glossary._frequencies[candidate]
    option.spared = 1 - (frequency - inside) / max(sample.n_others, 1)
    option.bonus = STRENGTH_BONUS * inside / sample.size * inside / frequency
    option.feeble = is_feeble(glossary, candidate, inside, sample.size)
    option.own = sample.holders[tracks[candidate]]
    for limb in range(sample.n_limbs):
        option.holders[limb] = option.own[limb]
    if option.part < N_CANDIDATES:
        return
    option.bonus += PHRASE_BONUS * share * inside / sample.size - WORD_COST * (option.n_words - 1)
    for at in range(option.n_terms):
        term = option.terms[at]
        if term == candidate:
            continue
        holders = sample.holders[tracks[term]]
        for limb in range(sample.n_limbs):
            option.holders[limb] |= holders[limb]
        held = <double>_n_either(holders, holders, sample.n_limbs) * sample.size / sample.n_sampled
        # Nobody reads the "New" of "New York" alone, so a bound word's partner costs little.
        option.spared *= 1 - (0.25 if share >= BOUND_SHARE else 1) * min(
            max(glossary._frequencies[term] - held, 0) / max(sample.n_others, 1), 1)


cdef double _choose(Glossary glossary, const Sample* sample, const Option* options, int n_options,
                    int32_t* parts_out) noexcept nogil:
    """Add the part that gains most, while one gains and fits. Return the share of the sample covered."""
    cdef uint64_t covered[LIMBS]
    cdef uint64_t earned[LIMBS]  # a phrase earns nothing for members that hold only its other words
    cdef const Option* chosen[MAX_WORDS]
    cdef const Option* option
    cdef const Option* best
    cdef int at, n_parts = 0, n_words = 0
    cdef double worth, to_beat = -1, spared = 1
    cdef bint feeble = True  # such parts serve only when there is no other
    for at in range(n_options):
        feeble &= options[at].feeble
    for at in range(sample.n_limbs):
        covered[at], earned[at] = 0, 0
    while n_words < MAX_WORDS:
        best = NULL
        for at in range(n_options):
            option = options + at
            if option.feeble == feeble and n_words + option.n_words <= MAX_WORDS:
                worth = _f1(sample, _n_either(earned, option.own, sample.n_limbs), spared * option.spared)
                if worth + option.bonus > to_beat and not _repeats(glossary, option, chosen, n_parts):
                    best, to_beat = option, worth + option.bonus
        if best == NULL:
            break
        for at in range(sample.n_limbs):
            covered[at] |= best.holders[at]
            earned[at] |= best.own[at]
        chosen[n_parts], parts_out[n_parts] = best, best.part
        spared, to_beat = spared * best.spared, to_beat - best.bonus
        n_parts += 1
        n_words += best.n_words
    return <double>_n_either(covered, covered, sample.n_limbs) / sample.n_sampled


cdef inline double _f1(const Sample* sample, int n_covered, double spared) noexcept nogil:
    cdef double hits = <double>n_covered * sample.size / sample.n_sampled
    return 2 * hits / (sample.size + hits + (1 - spared) * sample.n_others)


cdef bint _repeats(Glossary glossary, const Option* option, const Option** chosen,
                   int n_chosen) noexcept nogil:
    cdef int part, own, other
    for part in range(n_chosen):
        if _is_piece(option, chosen[part]) or _is_piece(chosen[part], option):
            return True
        for own in range(option.n_terms):
            for other in range(chosen[part].n_terms):
                if glossary.twins(option.terms[own], chosen[part].terms[other]) or _is_compound(
                    spelling_of(glossary, option.terms[own]), spelling_of(glossary, chosen[part].terms[other])
                ):
                    return True
    return False


cdef bint _is_piece(const Option* word, const Option* other) noexcept nogil:
    """Whether the word's usual phrase overlaps the other, a phrase: "Fast" beside "Fourier Transform"."""
    cdef int own, at
    for own in range(MAX_RUN if word.setting and other.part >= N_CANDIDATES else 0):
        for at in range(other.n_terms):
            if word.setting[own] == other.terms[at]:
                return True
    return False


cdef bint _is_compound(Spelling shorter, Spelling longer) noexcept nogil:
    """Whether one word starts or ends the other: mail, email. Short words do so by chance."""
    if shorter.size > longer.size:
        shorter, longer = longer, shorter
    if shorter.size < 4 or c"0" <= shorter.text[shorter.size - 1] <= c"9":
        return False
    return (memcmp(shorter.text, longer.text, shorter.size) == 0
            or memcmp(shorter.text, longer.text + longer.size - shorter.size, shorter.size) == 0)


cdef inline int _n_either(const uint64_t* first, const uint64_t* second, int n_limbs) noexcept nogil:
    """The number of bits set in either."""
    cdef int limb, total = 0
    cdef uint64_t bits
    for limb in range(n_limbs):
        bits = first[limb] | second[limb]
        bits -= bits >> 1 & 0x5555555555555555ULL
        bits = (bits & 0x3333333333333333ULL) + (bits >> 2 & 0x3333333333333333ULL)
        total += (bits + (bits >> 4) & 0x0F0F0F0F0F0F0F0FULL) * 0x0101010101010101ULL >> 56
    return total
