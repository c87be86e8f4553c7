"""Removes tags, URLs and addresses from text, and decodes its entities.

Vector loads find the few bytes that can belong to one; a rule then looks around each. No rule looks past
its document, or behind the last edit, and no search passes the sign that would start the next, so time is
linear. No replacement is longer than what it replaces.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from docclust._core.simd cimport cpu
from docclust._core.simd.cpu cimport lowest_bit
from docclust._core.text.lexicon cimport Lexicon, find, key_of
from docclust._core.text.spelling cimport find_byte, first_bits, has_word, is_digit, is_letter, is_plain
from docclust._core.text.strings cimport PADDING, Strings

import numpy as np


cdef extern from "cleaning_simd.h" nogil:
    uint64_t dc_markup_signs(bint avx2, const uint8_t* text)

KINDS = ("tags", "entities", "urls", "addresses")
cdef enum:
    TAGS, ENTITIES, URLS, ADDRESSES

cdef enum:
    MAX_ENTITY = 32
    MAX_SCHEME = 16
    NAME_BITS = 12

# Lists of names, each followed by a space.
cdef const char* UNCLOSED_TAGS = "br p hr li dd dt tr td th wbr html body "
cdef const char* INLINE_TAGS = "a b i u em strong span font code sub sup small big mark img wbr "
cdef const char* OPAQUE_TAGS = "script style "
cdef const char* DAMAGED_ENTITIES = "quot amp lt gt nbsp apos "


def strip_markup(Strings texts, Lexicon entities, const int32_t[::1] code_points):
    """Return (texts, how many of each of KINDS went); the texts are the input itself if none did.

    Entity i of `entities` is the character code_points[i]; after those come the 32 that stand for the
    numbers from 128. A text that would be left with no word stays as it is.
    """
    cdef _Stripper stripper = _Stripper()
    cdef Py_ssize_t doc, size = texts._offsets[texts.count] - texts._offsets[0]
    data, offsets = np.empty(size + PADDING, np.uint8), np.zeros(texts.count + 1, np.int64)
    cdef uint8_t[::1] out = data
    cdef int64_t[::1] ends = offsets
    stripper.entities, stripper.code_points = entities, &code_points[0]
    stripper.text, stripper.out, stripper.copied = texts._data, &out[0], texts._offsets[0]
    with nogil:
        for doc in range(texts.count):
            stripper.strip(texts._offsets[doc], texts._offsets[doc + 1])
            ends[doc + 1] = stripper.size + stripper.stop - stripper.copied
        if stripper.changed:
            stripper.copy_to(stripper.stop)
            memset(stripper.out + stripper.size, 0, PADDING)
    return Strings(data, offsets) if stripper.changed else texts, stripper.counts


@cython.final
cdef class _Stripper:
    cdef Lexicon entities
    cdef const int32_t* code_points
    cdef const uint8_t* text
    cdef uint8_t* out
    cdef Py_ssize_t copied, size  # text[:copied] has become out[:size]
    cdef Py_ssize_t floor, stop  # what the rules may still look at
    cdef Py_ssize_t ampersand  # the end of the last &amp;
    cdef int64_t counts[4]
    cdef bint changed
    cdef bint no_comment_end, no_opaque_end  # a search that failed once is not repeated
    cdef bint knows_closed
    cdef uint8_t closed[1 << NAME_BITS - 3]  # hashes of the names in the document's closing tags

    cdef inline void strip(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        cdef Py_ssize_t at = start, first_out = self.size + start - self.copied
        cdef int64_t[4] counts = self.counts
        cdef uint64_t signs
        self.floor, self.stop, self.ampersand = start, stop, -1
        self.no_comment_end = self.no_opaque_end = self.knows_closed = False
        while at < stop:
            signs = dc_markup_signs(cpu.avx2, self.text + at)
            if signs:
                signs &= first_bits(stop - at)
                while signs:
                    self.examine(at + lowest_bit(signs))
                    signs &= signs - 1
            at = max(at + 64, self.floor)
        if self.floor == start:
            return
        self.copy_to(stop)
        if has_word(self.out, first_out, self.size):
            self.changed = True
        else:
            self.copied, self.size, self.counts = start, first_out, counts

    cdef void examine(self, Py_ssize_t at) noexcept nogil:
        cdef uint8_t sign = self.text[at]
        if at < self.floor:
            return
        if sign == c"@":
            self.address(at)
        elif sign == c"<":
            self.tag(at, at + 1)
        elif sign == c";":
            self.entity(at)
        elif sign == c":":
            self.url_with_scheme(at)
        elif at - 2 >= self.floor and self.reads(at - 2, "www.") and is_plain(self.byte(at + 2)):
            if not is_plain(self.byte(at - 3)) and self.byte(at - 3) != c"@":
                self.url(at - 2, at + 2)

    cdef inline uint8_t byte(self, Py_ssize_t at) noexcept nogil:
        return self.text[at] if self.floor <= at < self.stop else 0

    cdef inline bint reads(self, Py_ssize_t at, const char* lower_case) noexcept nogil:
        cdef Py_ssize_t i = 0
        while lower_case[i] and self.byte(at + i) | 32 * is_letter(lower_case[i]) == lower_case[i]:
            i += 1
        return lower_case[i] == 0

    cdef bint is_among(self, Py_ssize_t start, Py_ssize_t end, const char* names) noexcept nogil:
        cdef Py_ssize_t at
        while names[0]:
            at = start
            while at < end and names[0] == self.text[at] | 32:
                at, names = at + 1, names + 1
            if at == end and names[0] == c" ":
                return True
            while names[0] != c" ":
                names += 1
            names += 1
        return False

    cdef inline void copy_to(self, Py_ssize_t end) noexcept nogil:
        memcpy(self.out + self.size, self.text + self.copied, end - self.copied)
        self.size, self.copied = self.size + end - self.copied, end

    cdef void replace(self, Py_ssize_t start, Py_ssize_t end, uint32_t code_point, int kind) noexcept nogil:
        self.copy_to(start)
        self.size += _encode(code_point, self.out + self.size)
        self.copied = self.floor = end
        self.counts[kind] += 1

    cdef void address(self, Py_ssize_t sign) noexcept nogil:
        """An e-mail address or message id: its host ends in a dot and letters, or it is in angle brackets."""
        cdef Py_ssize_t start = sign, end = sign + 1, label = sign
        while True:
            while start > self.floor and is_plain(self.text[start - 1]):
                start -= 1
            if _is_address_mark(self.byte(start - 1)):
                start -= 1
            elif _starts_narrow_letter(self.byte(start - 2)):
                start -= 2
            else:
                break
        while True:
            while end < self.stop and is_plain(self.text[end]):
                end += 1
            if self.byte(end) in b"-_":
                end += 1
            elif _starts_narrow_letter(self.byte(end)):
                end += 2
            elif self.byte(end) == c"." and is_plain(self.byte(end + 1)):
                label, end = end + 1, end + 1
            else:
                break
        if start == sign or end == sign + 1:
            return
        if (label > sign + 2 and is_letter(self.byte(label)) and is_letter(self.byte(label + 1))
                or self.byte(start - 1) == c"<" and self.byte(end) == c">"):
            self.replace(start - 7 if self.reads(start - 7, "mailto:") else start, end, c" ", ADDRESSES)

    cdef void url_with_scheme(self, Py_ssize_t colon) noexcept nogil:
        cdef Py_ssize_t start = colon
        while colon - start < MAX_SCHEME and is_plain(self.byte(start - 1)):
            start -= 1
        if colon - start >= 2 and self.reads(colon, "://"):
            self.url(start, colon + 3)

    cdef void url(self, Py_ssize_t start, Py_ssize_t body) noexcept nogil:
        # From U+2000 on come typographic marks and the scripts that leave no space after a URL.
        cdef Py_ssize_t end = body
        while 32 < self.byte(end) < 0xE2 and self.byte(end) != 0xC2 and self.byte(end) not in b'<>"':
            if self.text[end] == c"&" and (self.reads(end, "&lt;") or self.reads(end, "&gt;")
                                           or self.reads(end, "&quot;") or self.reads(end, "&nbsp;")):
                break
            end += 1
        while end > body and self.text[end - 1] in b".,;:!?)]'":
            end -= 1
        if end > body:
            self.replace(start, end, c" ", URLS)

    cdef void entity(self, Py_ssize_t semicolon) noexcept nogil:
        """Also those escaped twice, and the common ones whose & was lost or became a space."""
        cdef Py_ssize_t name = semicolon, start, size
        cdef int32_t found, code_point = -1
        cdef bint numeric, whole
        while semicolon - name < MAX_ENTITY and is_plain(self.byte(name - 1)):
            name -= 1
        size, numeric = semicolon - name, self.byte(name - 1) == c"#"
        start = name - numeric
        whole = self.byte(start - 1) == c"&" or start == self.ampersand
        if size < 2 - numeric:
            return
        if numeric:
            code_point = self.number(name, semicolon)
        elif whole or self.is_among(name, semicolon, DAMAGED_ENTITIES):
            found = find(self.entities, key_of(self.entities, self.text + name, size), self.text + name, size)
            code_point = self.code_points[found] if found >= 0 else -1
        if code_point < 0 or not (whole or self.is_damaged_entity(start, semicolon + 1, code_point)):
            return
        if start == self.ampersand:
            self.size -= 1
        elif whole or self.byte(start - 1) == c" " and is_letter(self.byte(semicolon + 1)) and (
                code_point == c"'" or code_point >= 0xC0):
            start -= 1
        if code_point == c"<" and self.tag(start, semicolon + 1):
            return
        self.replace(start, semicolon + 1, code_point, ENTITIES)
        if code_point == c"&":
            self.ampersand = semicolon + 1

    cdef bint is_damaged_entity(self, Py_ssize_t start, Py_ssize_t end, int32_t code_point) noexcept nogil:
        """Tell them from prose, such as "a tube amp; it", "a Mustang GT; it" and "see #101; it"."""
        if c"A" <= self.text[start] <= c"Z":
            return False
        if code_point == c"&":
            return is_plain(self.byte(end)) or not is_plain(self.byte(start - 2))
        if self.text[start] != c"#":
            return True
        if 0xC0 <= code_point < 0x180:
            return is_letter(self.byte(end)) or is_letter(self.byte(start - 1))
        return (code_point < 0xC0 and code_point != c" " and not is_plain(code_point)
                or 0x2010 <= code_point <= 0x2122)

    cdef int32_t number(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        """The character that a numeric entity stands for: a space if it is none, -1 if this is no number."""
        cdef Py_ssize_t at
        cdef bint hexadecimal = self.text[start] | 32 == c"x" and end - start > 1
        cdef int32_t digit, value = 0, base = 16 if hexadecimal else 10
        for at in range(start + hexadecimal, end):
            digit = self.text[at] - c"0" if is_digit(self.text[at]) else (self.text[at] | 32) - c"a" + 10
            if digit >= base:
                return -1
            value = min(value * base + digit, 0x110000)
        if 128 <= value < 160:
            return self.code_points[self.entities.count + value - 128]
        return c" " if value < 32 or 0xD800 <= value < 0xE000 or value == 0x110000 else value

    cdef bint tag(self, Py_ssize_t start, Py_ssize_t inside) noexcept nogil:
        """Remove the tag whose opening bracket, plain or escaped, is [start, inside), if it is one.

        A name in brackets may be code or prose. It is a tag if it closes, is closed, or has attributes.
        """
        cdef bint closing = self.byte(inside) == c"/"
        cdef Py_ssize_t name = inside + closing, name_end = self.end_of_name(name), at = name_end, end
        if name_end == name:
            return self.declaration(start, inside)
        while 0 < self.byte(at) <= 32:
            at += 1
        end = self.after_bracket(at + (self.byte(at) == c"/"))
        if end:
            if not (closing or self.text[at] == c"/" or self.is_among(name, name_end, UNCLOSED_TAGS)
                    or self.is_closed(name, name_end)):
                return False
        elif at > name_end and is_letter(self.byte(at)) and not closing:
            if self.byte(self.end_of_name(at)) == c"=" or self.is_closed(name, name_end):
                end = self.end_of_tag(at)
        if not end:
            return False
        if not closing and self.text[end - 2] != c"/" and self.is_among(name, name_end, OPAQUE_TAGS):
            end = self.end_of_opaque(end)
        # Other tags end a line, which lets a page's footer be seen as one.
        self.replace(start, end, c" " if self.is_among(name, name_end, INLINE_TAGS) else c"\n", TAGS)
        return True

    cdef bint declaration(self, Py_ssize_t start, Py_ssize_t inside) noexcept nogil:
        cdef Py_ssize_t at = inside + 3, end = 0
        if self.reads(inside, "!--") and not self.no_comment_end:
            while at < self.stop and not end:
                at = find_byte(self.text, at, self.stop, c"-") + 1
                end = self.after_bracket(at + 1) if self.byte(at) == c"-" else 0
            self.no_comment_end = not end
        elif self.reads(inside, "![cdata["):
            end = inside + 8
        elif self.reads(inside, "!doctype") or self.reads(inside, "?xml"):
            end = self.end_of_tag(inside)
        if end:
            self.replace(start, end, c" ", TAGS)
        return end != 0

    cdef inline Py_ssize_t end_of_name(self, Py_ssize_t at) noexcept nogil:
        if is_letter(self.byte(at)):
            while is_plain(self.byte(at)) or self.byte(at) in b":-_":
                at += 1
        return at

    cdef inline Py_ssize_t after_bracket(self, Py_ssize_t at) noexcept nogil:
        """The end of the closing bracket at `at`, plain or escaped, or 0."""
        if self.byte(at) == c">":
            return at + 1
        if self.reads(at, "&amp;"):
            at += 5
        elif self.byte(at) == c"&":
            at += 1
        return at + 3 if self.reads(at, "gt;") else 0

    cdef Py_ssize_t end_of_tag(self, Py_ssize_t at) noexcept nogil:
        """Just past the first closing bracket outside a quoted value; 0 if an opening one comes first."""
        cdef uint8_t byte, quote = 0
        while at < self.stop:
            byte = self.text[at]
            if byte == c"<" or byte == c";" and self.ends_opening(at):
                break
            if quote:
                quote = 0 if byte == quote else quote
            elif byte in b"\"'" and self.text[at - 1] == c"=":
                quote = byte
            elif byte in b">&g" and self.after_bracket(at):
                return self.after_bracket(at)
            at += 1
        return 0

    cdef inline bint ends_opening(self, Py_ssize_t at) noexcept nogil:
        """Whether an opening bracket, plain or escaped, has its last byte here."""
        return self.byte(at) == c"<" or self.reads(at - 2, "lt;") and not is_plain(self.byte(at - 3))

    cdef Py_ssize_t next_closing_name(self, Py_ssize_t at) noexcept nogil:
        while True:
            at = find_byte(self.text, at, self.stop, c"/") + 1
            if at >= self.stop or self.ends_opening(at - 2):
                return at

    cdef Py_ssize_t end_of_opaque(self, Py_ssize_t body) noexcept nogil:
        """The end of the tag that closes a script or a style; `body` if there is none."""
        cdef Py_ssize_t at = body, name_end
        while not self.no_opaque_end:
            at = self.next_closing_name(at)
            name_end = self.end_of_name(at)
            if self.is_among(at, name_end, OPAQUE_TAGS):
                return self.after_bracket(name_end) or name_end
            self.no_opaque_end = at >= self.stop
        return body

    cdef bint is_closed(self, Py_ssize_t name, Py_ssize_t name_end) noexcept nogil:
        cdef Py_ssize_t at = name_end
        cdef uint32_t bit
        if not self.knows_closed:
            self.knows_closed = True
            memset(self.closed, 0, sizeof(self.closed))
            while at < self.stop:
                at = self.next_closing_name(at)
                bit = _hash_name(self.text, at, self.end_of_name(at))
                self.closed[bit >> 3] |= (at < self.stop) << (bit & 7)
        bit = _hash_name(self.text, name, name_end)
        return self.closed[bit >> 3] >> (bit & 7) & 1


cdef inline bint _is_address_mark(uint8_t byte) noexcept nogil:
    return byte in b"._-+%!$#=~"


cdef inline bint _starts_narrow_letter(uint8_t byte) noexcept nogil:
    """Whether a two-byte letter starts with this: accented Latin, Greek, Cyrillic, Hebrew or Arabic."""
    return 0xC3 <= byte < 0xE0


cdef inline uint32_t _hash_name(const uint8_t* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t at
    cdef uint32_t state = 0
    for at in range(start, end):
        state = (state + (text[at] | 32)) * 0x9E3779B1U
    return state >> 32 - NAME_BITS


cdef inline Py_ssize_t _encode(uint32_t code_point, uint8_t* out) noexcept nogil:
    """Write the character as UTF-8, and return its size."""
    cdef Py_ssize_t at, size = 1 + (code_point >= 0x80) + (code_point >= 0x800) + (code_point >= 0x10000)
    for at in range(size - 1, 0, -1):
        out[at] = 0x80 | code_point & 63
        code_point >>= 6
    out[0] = <uint8_t>(code_point if size == 1 else 0xF00 >> size | code_point)
    return size
