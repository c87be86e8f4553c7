"""From counts to each cluster's best terms, and to the members in whose texts they are looked up.

Cluster c is the documents members[bounds[c]:bounds[c + 1]].
"""

from libc.math cimport log
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t

from docclust._core.simd.cpu cimport lowest_bit
from docclust._core.labeling.glossary cimport (
    BARRED_BIT,
    N_CANDIDATES,
    N_FREQUENT,
    N_HEAVY,
    N_LANGUAGES,
    N_LISTED,
    Glossary,
    has_flag,
    is_feeble,
    spelling_of,
    spread,
)
from docclust._core.sparse.rows cimport Row, Rows, row_of

import numpy as np

cdef enum:
    MAX_RANKED = N_CANDIDATES + 8  # twins leave gaps
    N_FEEBLE = 10  # feeble terms fill the candidates up to this many
    # Texts are read until they hold ENOUGH_ENTRIES, then only for terms met in fewer than SIGHTINGS.
    ENOUGH_ENTRIES = 1200
    ENTRIES_PER_TEXT = 120  # only the start of a long text is read
    SIGHTINGS = 3
    MAX_VISITS = 1024
    STRIDE = 1657  # a prime above MAX_VISITS, so stepping by it visits every one once
    MAX_READINGS = 256


cdef struct Tally:
    int32_t inside  # members that hold the term
    float uses


cdef struct Ranking:
    int size, room
    double scores[MAX_RANKED]
    int32_t terms[MAX_RANKED]


def shortlist(Rows counts, Glossary glossary, const int64_t[::1] members, const int64_t[::1] bounds,
              const int64_t[::1] clusters, int32_t[:, ::1] listed_out, int32_t[:, ::1] inside_out,
              uint64_t[::1] barred_out):
    """Write, for each of `clusters`, in its own row of the outputs:

    its shortlist, each part best first and padded with -1; how many members hold each candidate; and the
    flags that bar a term from it, which include the languages that its members are written in.
    """
    cdef int32_t[:, ::1] tally_memory = np.zeros((counts.n_columns + 1, 2), np.int32)
    cdef int32_t[::1] met = np.empty(counts.n_columns + 1, np.int32)
    cdef Tally* tallies = <Tally*>&tally_memory[0, 0]
    cdef Py_ssize_t cluster, at, entry, n_met
    cdef int32_t term
    cdef Row row
    with nogil:
        for at in range(clusters.shape[0]):
            cluster, n_met = clusters[at], 0
            for entry in range(bounds[cluster], bounds[cluster + 1]):
                row = row_of(counts, members[entry])
                n_met = _add(row, tallies, &met[0], n_met)
            barred_out[at] = _languages(glossary, tallies, &met[0], n_met) | <uint64_t>1 << BARRED_BIT
            _rank(glossary, tallies, &met[0], n_met, bounds[cluster + 1] - bounds[cluster], barred_out[at],
                  &listed_out[at, 0])
            for entry in range(N_CANDIDATES):
                term = listed_out[at, entry]
                inside_out[at, entry] = tallies[term].inside if term >= 0 else 0
            for entry in range(n_met):
                tallies[met[entry]] = Tally(0, 0)


cdef inline Py_ssize_t _add(Row row, Tally* tallies, int32_t* met, Py_ssize_t n_met) noexcept nogil:
    cdef Py_ssize_t entry
    cdef Tally* tally
    for entry in range(row.size):
        tally, met[n_met] = tallies + row.indices[entry], row.indices[entry]
        n_met += tally.inside == 0
        tally.inside += 1
        tally.uses += row.data[entry]
    return n_met


cdef uint64_t _languages(Glossary glossary, const Tally* tallies, const int32_t* met,
                         Py_ssize_t n_met) noexcept nogil:
    """The languages whose function words are both varied and plentiful here.

    The commonest one is no evidence: it may be the cluster's subject, as "war" is in English.
    """
    cdef double uses[N_LANGUAGES]
    cdef double most[N_LANGUAGES]
    cdef int distinct[N_LANGUAGES]
    cdef double evidence, total = 0
    cdef uint64_t bits, found = 0
    cdef Py_ssize_t at, language
    for language in range(N_LANGUAGES):
        uses[language], most[language], distinct[language] = 0, 0, 0
    for at in range(n_met):
        if has_flag(glossary, met[at], BARRED_BIT):
            continue
        total += tallies[met[at]].uses
        bits = glossary._flags[met[at]] & (<uint64_t>1 << N_LANGUAGES) - 1
        while bits:
            language = lowest_bit(bits)
            bits &= bits - 1
            uses[language] += tallies[met[at]].uses
            most[language] = max(most[language], tallies[met[at]].uses)
            distinct[language] += 1
    for language in range(N_LANGUAGES):
        evidence = (uses[language] - most[language]) * min(distinct[language], 10)
        if distinct[language] > 2 and evidence > total / 3:
            found |= <uint64_t>1 << language
    return found


cdef void _rank(Glossary glossary, const Tally* tallies, const int32_t* met, Py_ssize_t n_met, int64_t size,
                uint64_t barred, int32_t* listed_out) noexcept nogil:
    cdef Ranking distinguishing, feeble, frequent, heavy
    cdef Py_ssize_t at
    cdef int32_t term
    cdef double inside, frequency, score, n = glossary.n_documents
    cdef double most_rarity = log(1 + n)
    distinguishing.size, distinguishing.room = 0, MAX_RANKED
    feeble.size, feeble.room = 0, N_FEEBLE + 2
    frequent.size, frequent.room = 0, N_FREQUENT + 4
    heavy.size, heavy.room = 0, N_HEAVY + 4
    for at in range(n_met):
        term = met[at]
        if glossary._flags[term] & barred:
            continue
        inside, frequency = tallies[term].inside, glossary._frequencies[term]
        _offer(&frequent, term, tallies[term].uses)
        if _admits(&heavy, inside * most_rarity):
            _offer(&heavy, term, inside * log(1 + n / frequency))
        # Recall times what precision gains over chance. The small parts order ties by use.
        score = inside * (max(inside / frequency - size / n, 0) + 1e-6) + 1e-9 * min(tallies[term].uses, 1e3)
        if _admits(&distinguishing, score):
            if is_feeble(glossary, term, tallies[term].inside, size):
                _offer(&feeble, term, score)
            else:
                _offer(&distinguishing, term, score)
    for at in range(N_LISTED):
        listed_out[at] = -1
    _append(glossary, &distinguishing, N_CANDIDATES, listed_out)
    _append(glossary, &feeble, N_FEEBLE, listed_out)
    _append(glossary, &frequent, N_FREQUENT, listed_out + N_CANDIDATES)
    _append(glossary, &heavy, N_HEAVY, listed_out + N_CANDIDATES + N_FREQUENT)


cdef inline bint _admits(const Ranking* ranking, double score) noexcept nogil:
    return ranking.size < ranking.room or score > ranking.scores[ranking.room - 1]


cdef inline void _offer(Ranking* ranking, int32_t term, double score) noexcept nogil:
    """On a tie, the term met first stays ahead."""
    if not _admits(ranking, score):
        return
    ranking.size = min(ranking.size + 1, ranking.room)
    cdef int at = ranking.size - 1
    while at and ranking.scores[at - 1] < score:
        ranking.scores[at], ranking.terms[at] = ranking.scores[at - 1], ranking.terms[at - 1]
        at -= 1
    ranking.scores[at], ranking.terms[at] = score, term


cdef void _append(Glossary glossary, const Ranking* ranking, int room, int32_t* terms) noexcept nogil:
    """Fill up the first `room` of `terms` with the best that are no twin of one already there."""
    cdef uint8_t initials[N_CANDIDATES]  # twins share theirs
    cdef int at, earlier, size = 0
    while size < room and terms[size] >= 0:
        initials[size] = spelling_of(glossary, terms[size]).text[0]
        size += 1
    for at in range(ranking.size):
        if size == room:
            break
        initials[size] = spelling_of(glossary, ranking.terms[at]).text[0]
        for earlier in range(size):
            if initials[earlier] == initials[size] and glossary.twins(terms[earlier], ranking.terms[at]):
                break
        else:
            terms[size] = ranking.terms[at]
            size += 1


def choose_readings(Rows counts, const int64_t[::1] members, const int64_t[::1] bounds,
                    const int64_t[::1] clusters, const int32_t[:, ::1] listed):
    """Return (docs, offsets): for each of `clusters`, members from all over it that show its listed terms."""
    cdef Py_ssize_t at, slot, step, entry, first, size, n_visits, n_entries, n_wanted, end = 0, room = 0
    for at in range(clusters.shape[0]):
        room += min(bounds[clusters[at] + 1] - bounds[clusters[at]], MAX_READINGS)
    docs, offsets = np.empty(room, np.int64), np.zeros(clusters.shape[0] + 1, np.int64)
    cdef int64_t[::1] docs_out = docs, ends = offsets
    cdef uint8_t[::1] wanted_memory = np.zeros(counts.n_columns + 1, np.uint8)
    cdef uint8_t* wanted = &wanted_memory[0] + 1  # sightings still to make; padding writes to -1
    cdef uint8_t useful
    cdef int64_t doc
    cdef Row row
    with nogil:
        for at in range(clusters.shape[0]):
            first, size = bounds[clusters[at]], bounds[clusters[at] + 1] - bounds[clusters[at]]
            n_visits, n_entries, n_wanted = min(size, MAX_VISITS), 0, 0
            for slot in range(N_LISTED):
                n_wanted += SIGHTINGS * (listed[at, slot] >= 0 and not wanted[listed[at, slot]])
                wanted[listed[at, slot]] = SIGHTINGS
            for step in range(n_visits):
                if end - ends[at] == MAX_READINGS or (n_entries >= ENOUGH_ENTRIES and n_wanted == 0):
                    break
                doc = members[first + spread(step * STRIDE % n_visits, n_visits, size)]
                row, useful = row_of(counts, doc), n_entries < ENOUGH_ENTRIES
                if not useful:
                    for entry in range(row.size):
                        useful |= wanted[row.indices[entry]]
                if not useful or row.size == 0:
                    continue
                docs_out[end] = doc
                end += 1
                n_entries += min(row.size, ENTRIES_PER_TEXT)
                for entry in range(row.size):
                    if wanted[row.indices[entry]]:
                        wanted[row.indices[entry]] -= 1
                        n_wanted -= 1
            ends[at + 1] = end
            for slot in range(N_LISTED):
                wanted[listed[at, slot]] = 0
    return docs[:end], offsets
