"""How a cluster's texts write its listed terms, and the phrases that these stand in."""

cimport cython
from cpython.unicode cimport PyUnicode_DecodeUTF8
from libc.stdint cimport int32_t, int64_t, uint8_t, uint64_t
from libc.string cimport memcmp

from docclust._core.labeling.glossary cimport (
    AVOIDED_BIT,
    CAPITAL,
    FEEBLE_BIT,
    MAX_RUN,
    N_CANDIDATES,
    N_LISTED,
    Glossary,
    has_flag,
    read_traits,
)
from docclust._core.text.strings cimport Strings

import numpy as np

from docclust._core.labeling.spacing import with_plain_spacing

cdef enum:
    MAX_USES = 48  # of one term that are looked at
    USES_PER_TEXT = 3
    MAX_PHRASE = 3  # words; a longer run that recurs is a copied sentence
    CONTEXT = 4  # words on either side that tell a headline
    LONGEST_ACRONYM = 6
    ECHO = 6  # bytes on either side that tell a copied line
    NEARBY = 8  # and that tell encoded data
    TRUST = 8  # the votes of a use whose capitals are its own, against 1

cdef enum Letters:
    LOWER
    INITIAL  # Paris
    INNER  # iPhone, NASA


cdef struct Use:
    Py_ssize_t first, last  # tokens
    Py_ssize_t text


cdef struct Uses:
    int size
    Use each[MAX_USES]


cdef struct Form:
    int64_t start, end  # bytes; equal when the term was not seen
    bint lower  # its capitals may be due to its place alone


@cython.final
cdef class Passages:
    """Text i has tokens offsets[i]:offsets[i + 1]. Each has a byte span, and a term or -1."""

    cdef Strings texts
    cdef Glossary glossary
    cdef const int32_t[::1] terms
    cdef const int64_t[::1] offsets
    cdef const int64_t[:, ::1] spans
    cdef uint64_t barred  # these two are of the cluster in hand
    cdef int64_t size

    def __init__(self, Strings texts, const int32_t[::1] terms, const int64_t[::1] offsets, spans,
                 Glossary glossary):
        self.texts, self.spans = with_plain_spacing(texts, spans)
        self.terms, self.offsets, self.glossary = terms, offsets, glossary

    def study(self, const int64_t[::1] bounds, const int64_t[::1] sizes, const int32_t[:, ::1] listed,
              const uint64_t[::1] barred, Strings spellings, uint8_t[:, ::1] incidental_out=None):
        """Return (forms, phrases, runs, shares) for clusters whose texts are bounds[c]:bounds[c + 1].

        forms[c] has the written form of each listed term ("" for padding); one that was not seen has its
        entry in `spellings`. phrases[c] has each candidate's commonest phrase, or "". `runs` holds the terms
        of that phrase, or of the stitched word, padded with -1, and `shares` the share of the candidate's
        uses that are in a phrase. `incidental_out` marks the candidates that are cryptic, or were met mostly
        in encoded data or in copies of one line, or were not met at all.
        """
        cdef Py_ssize_t cluster, slot, n_clusters = listed.shape[0]
        runs = np.full((n_clusters, N_CANDIDATES, MAX_RUN), -1, np.int32)
        shares = np.zeros((n_clusters, N_CANDIDATES), np.float32)
        cdef int32_t[:, :, ::1] runs_out = runs
        cdef float[:, ::1] shares_out = shares
        cdef uint8_t[::1] slots = np.zeros(self.glossary.terms.count + 1, np.uint8)
        # A row holds the forms of the listed terms, then those of the candidates' phrases.
        cdef Py_ssize_t row_bytes = (N_LISTED + N_CANDIDATES) * sizeof(Form)
        cdef uint8_t[:, ::1] memory = np.zeros((n_clusters, row_bytes), np.uint8)
        cdef Form* found
        cdef bint marking = incidental_out is not None
        with nogil:
            for cluster in range(n_clusters):
                self.barred, self.size = barred[cluster], sizes[cluster]
                self._study(bounds[cluster], bounds[cluster + 1], &listed[cluster, 0], &slots[0] + 1,
                            <Form*>&memory[cluster, 0], &runs_out[cluster, 0, 0], &shares_out[cluster, 0],
                            &incidental_out[cluster, 0] if marking else NULL)
        forms, phrases = [], []
        for cluster in range(n_clusters):
            found = <Form*>&memory[cluster, 0]
            forms.append([self._text(found[slot]) or _spelling(spellings, listed[cluster, slot])
                          for slot in range(N_LISTED)])
            phrases.append([self._text(found[N_LISTED + slot]) for slot in range(N_CANDIDATES)])
        return forms, phrases, runs, shares

    cdef str _text(self, Form form):
        text = _decode(self.texts, form.start, form.end)
        # Python lowers İ to two characters.
        return text.replace("İ", "I").lower() if form.lower else text

    cdef void _study(self, Py_ssize_t first_text, Py_ssize_t last_text, const int32_t* listed, uint8_t* slots,
                     Form* forms_out, int32_t* runs_out, float* shares_out,
                     uint8_t* incidental_out) noexcept nogil:
        """slots[term] is 0 before and after; in between, 1 more than the term's first place in `listed`."""
        cdef Uses uses[N_LISTED]
        cdef Uses* own
        cdef Py_ssize_t slot, text, token
        cdef int n_uses
        cdef bint stitched
        for slot in reversed(range(N_LISTED)):
            slots[listed[slot]], uses[slot].size = slot + 1 if listed[slot] >= 0 else 0, 0
        for text in range(first_text, last_text):
            for token in range(self.offsets[text], self.offsets[text + 1]):
                if slots[self.terms[token]]:
                    own = &uses[slots[self.terms[token]] - 1]
                    if own.size < USES_PER_TEXT or (
                        own.size < MAX_USES and own.each[own.size - USES_PER_TEXT].text != text
                    ):
                        own.each[own.size] = Use(token, token, text)
                        own.size += 1
        for slot in range(N_LISTED):
            own, n_uses = &uses[slot], uses[slot].size
            if n_uses == 0:
                if listed[slot] >= 0:
                    forms_out[slot] = forms_out[slots[listed[slot]] - 1]
                    if slot < N_CANDIDATES and incidental_out:
                        incidental_out[slot] = last_text > first_text
                continue
            stitched = self._stitch(own)
            forms_out[slot] = self._form(own)
            if slot < N_CANDIDATES and incidental_out:
                incidental_out[slot] = (self._is_cryptic(forms_out[slot]) or self._is_debris(own)
                                        or self._is_echoed(own))
            if slot < N_CANDIDATES and (stitched or self._find_phrase(own)):
                for token in range(own.each[0].first, own.each[0].last + 1):
                    runs_out[slot * MAX_RUN + token - own.each[0].first] = self.terms[token]
                if not stitched:
                    forms_out[N_LISTED + slot] = self._form(own)
                    shares_out[slot] = <float>(own.size / (n_uses + 1.0))
            if stitched and self._follows_number(own):
                for token in range(own.size):
                    own.each[token].first += 1
                forms_out[slot] = self._form(own)
        for slot in range(N_LISTED):
            slots[listed[slot]] = 0

    cdef bint _is_cryptic(self, Form form) noexcept nogil:
        """Whether it is one or two small Latin letters: a unit or a particle, but no acronym."""
        cdef Py_ssize_t at
        for at in range(form.start, form.end):
            if not c"a" <= self.texts._data[at] | 32 * form.lower <= c"z":
                return False
        return form.end - form.start <= 2

    cdef bint _is_debris(self, const Uses* uses) noexcept nogil:
        """Whether it is short, and most of its first uses have signs and no small letter around them."""
        cdef int64_t at, start, end, limit = self.texts._offsets[self.texts.count]
        cdef int use, n_signs, n_noisy = 0, n_uses = min(uses.size, 5)
        for use in range(n_uses):
            start, end, n_signs = self.spans[uses.each[use].first, 0], self.spans[uses.each[use].last, 1], 0
            if end - start > 4:
                return False
            for at in range(max(start - NEARBY, 0), min(end + NEARBY, limit)):
                if self.texts._data[at] >= c"a":
                    break
                n_signs += self.texts._data[at] > c" " and not c"A" <= self.texts._data[at] <= c"Z"
            else:
                n_noisy += n_signs >= NEARBY // 2
        return 2 * n_noisy > n_uses

    cdef bint _is_echoed(self, const Uses* uses) noexcept nogil:
        """Whether two in three uses have the same surroundings, as in a signature or a quotation."""
        cdef Use middle = uses.each[uses.size // 2]
        cdef int64_t start, first = self.spans[middle.first, 0] - ECHO
        cdef int64_t size = self.spans[middle.last, 1] + ECHO - first
        cdef int64_t limit = self.texts._offsets[self.texts.count] - size
        cdef int at, n_others = 0
        if uses.size < 3 or not 0 <= first <= limit:
            return False
        for at in range(uses.size):
            start = self.spans[uses.each[at].first, 0] - ECHO
            if not 0 <= start <= limit or memcmp(self.texts._data + start, self.texts._data + first, size):
                n_others += 1
                if 3 * n_others > uses.size:
                    return False
        return True

    cdef bint _stitch(self, Uses* uses) noexcept nogil:
        """Widen overlapping pairs of characters for as long as most uses agree. Return whether any did."""
        cdef int length = 1
        while length < MAX_RUN and self._widen(uses, True, 0.6, 1):
            length += 1
        return length > 1

    cdef bint _follows_number(self, const Uses* uses) noexcept nogil:
        """Whether most uses do, which makes their first character a unit and no part of the word."""
        cdef int at, count = 0
        cdef int64_t start
        for at in range(uses.size):
            start = self.spans[uses.each[at].first, 0]
            count += start > 0 and c"0" <= self.texts._data[start - 1] <= c"9"
        return 2 * count > uses.size

    cdef bint _find_phrase(self, Uses* uses) noexcept nogil:
        """Keep the uses in the commonest phrase, widened to it. Return whether there is one."""
        cdef int n_texts = 2 if uses.size < 12 else 3
        cdef Py_ssize_t token, other
        if not self._widen(uses, False, 0, n_texts):
            return False
        while self._widen(uses, False, 0.65, n_texts):
            if uses.each[0].last - uses.each[0].first == MAX_PHRASE:
                return False
        for token in range(uses.each[0].first, uses.each[0].last):
            for other in range(token + 1, uses.each[0].last + 1):
                if self.glossary.twins(self.terms[token], self.terms[other]):
                    return False
        return True

    cdef bint _widen(self, Uses* uses, bint overlapping, double share, int n_texts) noexcept nogil:
        """Take in the commonest neighbour, if `share` of the uses and `n_texts` texts have it.

        Only those uses are kept. A few uses agree by chance, so one more is asked for.
        """
        cdef int32_t neighbors[2][MAX_USES]
        cdef int side, at, other, count, texts, best_side = 0, best = 0, kept = 0
        cdef int32_t term, best_term = -1
        cdef Py_ssize_t text
        if uses.size < n_texts:
            return False
        for side in range(2):
            for at in range(uses.size):
                neighbors[side][at] = self._neighbor(uses.each[at], side == 0, overlapping)
            for at in range(uses.size):
                term, count, texts, text = neighbors[side][at], 0, 0, -1
                if term < 0 or uses.size - at <= best:
                    continue
                for other in range(at, uses.size):
                    if neighbors[side][other] == term:
                        count += 1
                        texts += uses.each[other].text != text
                        text = uses.each[other].text
                if count > best and texts >= n_texts:
                    best, best_side, best_term = count, side, term
        if best == 0 or best < min(share * uses.size + 1, uses.size):
            return False
        for at in range(uses.size):
            if neighbors[best_side][at] == best_term:
                uses.each[kept] = uses.each[at]
                uses.each[kept].first -= best_side
                uses.each[kept].last += 1 - best_side
                kept += 1
        uses.size = kept
        return True

    cdef inline int32_t _neighbor(self, Use use, bint after, bint overlapping) noexcept nogil:
        """The term next to a use if the two can be read as one, else -1."""
        cdef Py_ssize_t left = use.last if after else use.first - 1
        if left < self.offsets[use.text] or left + 1 >= self.offsets[use.text + 1]:
            return -1
        cdef int32_t term = self.terms[left + after]
        cdef int64_t gap = self.spans[left + 1, 0] - self.spans[left, 1]
        if term < 0 or (gap >= 0 if overlapping else gap != 1):
            return -1
        if self.glossary._flags[term] & self.barred or has_flag(self.glossary, term, FEEBLE_BIT):
            return -1
        if overlapping:
            return term
        if self.texts._data[self.spans[left, 1]] not in b" -.":
            return -1
        if self._is_pair(left) or self._is_pair(left + 1):
            return -1
        # A word that most other documents hold too is part of their template, not of a phrase.
        if 2 * (self.glossary._frequencies[term] - self.size) > self.glossary.n_documents - self.size > 0:
            return term if has_flag(self.glossary, term, AVOIDED_BIT) else -1
        return term

    cdef inline bint _is_pair(self, Py_ssize_t token) noexcept nogil:
        """Whether the token is Chinese or Japanese, or overlaps another: either may be a fragment."""
        return (0xE3 <= self.texts._data[self.spans[token, 0]] <= 0xE9
                or (token > 0 and self.spans[token, 0] < self.spans[token - 1, 1])
                or (token + 1 < self.spans.shape[0] and self.spans[token + 1, 0] < self.spans[token, 1]))

    cdef Form _form(self, const Uses* uses) noexcept nogil:
        """The spelling with the most votes; the first of them on a tie."""
        cdef Form forms[MAX_USES]
        cdef int votes[MAX_USES]
        cdef int at, same, best = 0, n_forms = 0
        cdef Form form
        forms[0] = Form(0, 0, False)
        for at in range(uses.size):
            form = Form(self.spans[uses.each[at].first, 0], self.spans[uses.each[at].last, 1], False)
            form.lower = not self._owns_capitals(uses.each[at])
            for same in range(n_forms):
                if forms[same].end - forms[same].start == form.end - form.start and 0 == memcmp(
                    self.texts._data + forms[same].start, self.texts._data + form.start, form.end - form.start
                ):
                    break
            else:
                same = n_forms
                forms[same], votes[same] = form, 0
                n_forms += 1
            forms[same].lower &= form.lower
            votes[same] += 1 if form.lower or self._shouts(form) else TRUST
        for at in range(n_forms):
            if _outvotes(forms[at], votes[at], forms[best], votes[best]):
                best = at
        return forms[best]

    cdef bint _shouts(self, Form form) noexcept nogil:
        """Whether it is all in capitals, and too long for that to be likely its proper form."""
        cdef Py_ssize_t at
        for at in range(form.start, form.end):
            if self.texts._data[at] >= c"a":
                return False
        return form.end - form.start > LONGEST_ACRONYM

    cdef bint _owns_capitals(self, Use use) noexcept nogil:
        """False if a use's capitals may come from opening a sentence, or from a headline."""
        cdef Letters letters = LOWER, other
        cdef Py_ssize_t token, limit, first = use.first, last = use.last, n_capitalized = 0, n_small = 0
        cdef bint later_capital = False
        for token in range(use.first, use.last + 1):
            other = self._letters(token)
            letters = max(letters, other)
            later_capital |= token > use.first and other != LOWER
        if letters == LOWER:
            return True
        limit = max(self.offsets[use.text], use.first - CONTEXT)
        while first > limit and not self._ends_sentence(first - 1):
            first -= 1
        if first == use.first and letters == INITIAL and not later_capital:
            return False
        limit = min(self.offsets[use.text + 1] - 1, use.last + CONTEXT)
        while last < limit and not self._ends_sentence(last):
            last += 1
        for token in range(first, last + 1):
            if use.first <= token <= use.last:
                continue
            other = self._letters(token)
            if other >= letters:
                n_capitalized += 1
            elif self.texts._data[self.spans[token, 0]] > c"9":
                # A headline leaves small only a few short words and function words, and a shouted one none.
                if letters == INNER:
                    return True
                if self.terms[token] >= 0 and self.spans[token, 1] - self.spans[token, 0] > 3:
                    return True
                n_small += 1
        return 2 * n_capitalized <= n_small if letters == INITIAL else n_capitalized < 2

    cdef Letters _letters(self, Py_ssize_t token) noexcept nogil:
        cdef Py_ssize_t at = self.spans[token, 0]
        cdef bint initial = read_traits(self.glossary, self.texts._data, &at) & CAPITAL
        while at < self.spans[token, 1]:
            if read_traits(self.glossary, self.texts._data, &at) & CAPITAL:
                return INNER
        return INITIAL if initial else LOWER

    cdef bint _ends_sentence(self, Py_ssize_t token) noexcept nogil:
        cdef Py_ssize_t at
        for at in range(self.spans[token, 1], self.spans[token + 1, 0]):
            if self.texts._data[at] in b".!?:|\n\r\t":
                return True
        return False


cdef inline bint _outvotes(Form form, int votes, Form best, int best_votes) noexcept nogil:
    """A spelling that was never trusted loses to any that was."""
    return votes > best_votes if form.lower == best.lower else best.lower


cdef inline str _decode(Strings strings, int64_t start, int64_t end):
    if start == end:
        return ""
    return PyUnicode_DecodeUTF8(<const char*>strings._data + start, end - start, "surrogatepass")


cdef inline str _spelling(Strings spellings, int32_t term):
    return _decode(spellings, spellings._offsets[term], spellings._offsets[term + 1]) if term >= 0 else ""
