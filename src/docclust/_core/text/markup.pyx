"""Removes tags, URLs and addresses from text, and decodes its entities.

A vector scan finds the trigger bytes, of which every piece of markup holds one, and a rule then matches
around each. Time is linear: no rule starts_with past its document or behind the last replacement, and no
search runs past the trigger of the next one. No replacement is longer than its match, so the output fits in
a buffer of the input's size.
"""

cimport cython
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from docclust._core.simd cimport cpu
from docclust._core.simd.cpu cimport lowest_bit
from docclust._core.text.lexicon cimport Lexicon, find, key_of
from docclust._core.text.spelling cimport (
    encode_utf8, find_byte, first_bits, has_word, is_digit, is_letter, is_plain,
)
from docclust._core.text.strings cimport PADDING, Strings

import numpy as np


cdef extern from "text_simd.h" nogil:
    uint64_t dc_markup_triggers(bint avx2, const uint8_t* text)

KINDS = ("tags", "entities", "urls", "addresses")
cdef enum:
    TAGS, ENTITIES, URLS, ADDRESSES

cdef enum:
    MAX_ENTITY = 32  # bytes in an entity's name
    MAX_SCHEME = 16  # bytes in a URL's scheme
    NAME_BITS = 12  # bits in the hash of a tag's name

# Tags that count without a closing tag. In each of these lists, a space follows every name.
cdef const char* UNCLOSED_TAGS = "br p hr li dd dt tr td th wbr html body "
# Tags that do not end a line.
cdef const char* INLINE_TAGS = "a b i u em strong span font code sub sup small big mark img wbr "
# HTML's raw text elements, whose content is removed with their tags.
cdef const char* RAW_TEXT_TAGS = "script style "
# Entities that are decoded even without their ampersand.
cdef const char* DAMAGED_ENTITIES = "quot amp lt gt nbsp apos "


def strip_markup(Strings texts, Lexicon entities, const int32_t[::1] code_points):
    """Return (texts, the number removed of each of KINDS). If nothing changes, the input itself is returned.

    Entity i of `entities` is the character code_points[i]. The last 32 code points are those of the numeric
    entities 128 to 159. A text that would be left with no word stays as it is.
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
    cdef Py_ssize_t copied, size  # text[:copied] has been rewritten as out[:size]
    cdef Py_ssize_t floor, stop  # the rules read only text[floor:stop], the document after its last match
    cdef Py_ssize_t ampersand_end  # the end of the last decoded &amp;
    cdef int64_t counts[4]
    cdef bint changed
    cdef bint no_comment_end, no_raw_text_end  # set when a search fails, so that it is not repeated
    cdef bint has_closed_names  # whether `closed_names` has been filled for this document
    cdef uint8_t closed_names[1 << (NAME_BITS - 3)]  # a bit set of the hashed names of closing tags

    cdef inline void strip(self, Py_ssize_t start, Py_ssize_t stop) noexcept nogil:
        """Rewrite one document, or undo its replacements if they leave no word."""
        cdef Py_ssize_t at = start, out_start = self.size + start - self.copied
        cdef int64_t[4] counts = self.counts
        cdef uint64_t triggers
        self.floor, self.stop, self.ampersand_end = start, stop, -1
        self.no_comment_end = self.no_raw_text_end = self.has_closed_names = False
        while at < stop:
            triggers = dc_markup_triggers(cpu.avx2, self.text + at)
            if triggers:
                triggers &= first_bits(stop - at)
                while triggers:
                    self.dispatch(at + lowest_bit(triggers))
                    triggers &= triggers - 1
            at = max(at + 64, self.floor)
        if self.floor == start:
            return
        self.copy_to(stop)
        if has_word(self.out, out_start, self.size):
            self.changed = True
        else:
            self.copied, self.size, self.counts = start, out_start, counts

    cdef void dispatch(self, Py_ssize_t at) noexcept nogil:
        """Try the rule of the trigger byte at `at`, unless an earlier match has covered it."""
        cdef uint8_t trigger = self.text[at]
        if at < self.floor:
            return
        if trigger == c"@":
            self.remove_address(at)
        elif trigger == c"<":
            self.remove_tag(at, at + 1)
        elif trigger == c";":
            self.decode_entity(at)
        elif trigger == c":":
            self.remove_url_with_scheme(at)
        elif self.starts_with(at - 2, "www.") and is_plain(self.byte(at + 2)):
            if not is_plain(self.byte(at - 3)) and self.byte(at - 3) != c"@":
                self.remove_url(at - 2, at + 2)

    cdef inline uint8_t byte(self, Py_ssize_t at) noexcept nogil:
        """The byte at `at`, or 0 where the rules may not read."""
        return self.text[at] if self.floor <= at < self.stop else 0

    cdef inline bint starts_with(self, Py_ssize_t at, const char* prefix) noexcept nogil:
        """Whether the text from `at` starts with the lower-case `prefix`, in either case."""
        cdef Py_ssize_t i = 0
        while prefix[i] and _lower(self.byte(at + i)) == prefix[i]:
            i += 1
        return prefix[i] == 0

    cdef bint is_among(self, Py_ssize_t start, Py_ssize_t end, const char* names) noexcept nogil:
        """Whether text[start:end], in either case, is one of the listed names."""
        cdef Py_ssize_t at
        while names[0]:
            at = start
            while at < end and names[0] == _lower(self.text[at]):
                at, names = at + 1, names + 1
            if at == end and names[0] == c" ":
                return True
            while names[0] != c" ":
                names += 1
            names += 1
        return False

    cdef inline void copy_to(self, Py_ssize_t end) noexcept nogil:
        memcpy(self.out + self.size, self.text + self.copied, end - self.copied)
        self.size += end - self.copied
        self.copied = end

    cdef void replace(self, Py_ssize_t start, Py_ssize_t end, uint32_t code_point, int kind) noexcept nogil:
        self.copy_to(start)
        self.size += encode_utf8(code_point, self.out + self.size)
        self.copied = self.floor = end
        self.counts[kind] += 1

    cdef void remove_address(self, Py_ssize_t at_sign) noexcept nogil:
        """Remove an e-mail address or a message id: it has a top-level domain, or is in angle brackets."""
        cdef Py_ssize_t start = at_sign, end = at_sign + 1, last_dot = at_sign
        while True:
            while start > self.floor and is_plain(self.text[start - 1]):
                start -= 1
            if _is_local_part_symbol(self.byte(start - 1)):
                start -= 1
            elif _starts_two_byte_letter(self.byte(start - 2)):
                start -= 2
            else:
                break
        while True:
            while end < self.stop and is_plain(self.text[end]):
                end += 1
            if self.byte(end) in b"-_":
                end += 1
            elif _starts_two_byte_letter(self.byte(end)):
                end += 2
            elif self.byte(end) == c"." and is_plain(self.byte(end + 1)):
                last_dot = end
                end += 1
            else:
                break
        if start == at_sign or end == at_sign + 1:
            return
        cdef bint has_domain = (last_dot > at_sign + 1 and is_letter(self.byte(last_dot + 1))
                                and is_letter(self.byte(last_dot + 2)))
        if has_domain or self.byte(start - 1) == c"<" and self.byte(end) == c">":
            if self.starts_with(start - 7, "mailto:"):
                start -= 7
            self.replace(start, end, c" ", ADDRESSES)

    cdef void remove_url_with_scheme(self, Py_ssize_t colon) noexcept nogil:
        cdef Py_ssize_t start = colon
        while colon - start < MAX_SCHEME and is_plain(self.byte(start - 1)):
            start -= 1
        if colon - start >= 2 and self.starts_with(colon, "://"):
            self.remove_url(start, colon + 3)

    cdef void remove_url(self, Py_ssize_t start, Py_ssize_t body) noexcept nogil:
        """Remove the URL whose scheme or "www." is text[start:body], but not the punctuation after it."""
        cdef Py_ssize_t end = body
        while _is_url_byte(self.byte(end)):
            if self.text[end] == c"&" and (
                self.starts_with(end, "&lt;") or self.starts_with(end, "&gt;")
                or self.starts_with(end, "&quot;") or self.starts_with(end, "&nbsp;")
            ):
                break
            end += 1
        while end > body and self.text[end - 1] in b".,;:!?)]'":
            end -= 1
        if end > body:
            self.replace(start, end, c" ", URLS)

    cdef void decode_entity(self, Py_ssize_t semicolon) noexcept nogil:
        """Decode the entity that ends here. It may be escaped twice, or damaged: without its ampersand."""
        cdef Py_ssize_t name = semicolon, start, size
        cdef int32_t found, code_point = -1
        cdef bint numeric, has_ampersand
        while semicolon - name < MAX_ENTITY and is_plain(self.byte(name - 1)):
            name -= 1
        size = semicolon - name
        numeric = self.byte(name - 1) == c"#"
        if size < (1 if numeric else 2):
            return
        start = name - 1 if numeric else name
        has_ampersand = self.byte(start - 1) == c"&" or start == self.ampersand_end
        if numeric:
            code_point = self.parse_numeric_entity(name, semicolon)
        elif has_ampersand or self.is_among(name, semicolon, DAMAGED_ENTITIES):
            found = find(self.entities, key_of(self.entities, self.text + name, size), self.text + name, size)
            code_point = self.code_points[found] if found >= 0 else -1
        if code_point < 0 or not (has_ampersand or self.is_damaged_entity(start, semicolon + 1, code_point)):
            return
        if start == self.ampersand_end:
            # The entity is escaped twice, and its ampersand is already in the output.
            self.size -= 1
        elif has_ampersand:
            start -= 1
        elif self.byte(start - 1) == c" " and is_letter(self.byte(semicolon + 1)):
            # The ampersand became a space, which would split a word such as "Spain's".
            if code_point == c"'" or code_point >= 0xC0:
                start -= 1
        if code_point == c"<" and self.remove_tag(start, semicolon + 1):
            return
        self.replace(start, semicolon + 1, code_point, ENTITIES)
        if code_point == c"&":
            self.ampersand_end = semicolon + 1

    cdef bint is_damaged_entity(self, Py_ssize_t start, Py_ssize_t end, int32_t code_point) noexcept nogil:
        """Whether text[start:end], which has no ampersand, is an entity.

        It may be prose instead, as in "a tube amp; it", "a Mustang GT; it" and "see #101; it".
        """
        if c"A" <= self.text[start] <= c"Z":
            return False
        if code_point == c"&":
            return is_plain(self.byte(end)) or not is_plain(self.byte(start - 2))
        if self.text[start] != c"#":
            return True
        # A number counts if it is an accented Latin letter in a word, or a punctuation mark or symbol.
        if 0xC0 <= code_point < 0x180:
            return is_letter(self.byte(end)) or is_letter(self.byte(start - 1))
        return (code_point < 0xC0 and code_point != c" " and not is_plain(code_point)
                or 0x2010 <= code_point <= 0x2122)

    cdef int32_t parse_numeric_entity(self, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
        """The character that a numeric entity stands for: a space if invalid, and -1 if not a number."""
        cdef Py_ssize_t at
        cdef int32_t digit, value = 0, base = 10
        if _lower(self.text[start]) == c"x" and end - start > 1:
            base = 16
            start += 1
        for at in range(start, end):
            digit = self.text[at] - c"0" if is_digit(self.text[at]) else _lower(self.text[at]) - c"a" + 10
            if digit >= base:
                return -1
            value = min(value * base + digit, 0x110000)
        if 128 <= value < 160:
            return self.code_points[self.entities.count + value - 128]
        return c" " if value < 32 or 0xD800 <= value < 0xE000 or value == 0x110000 else value

    cdef bint remove_tag(self, Py_ssize_t start, Py_ssize_t inside) noexcept nogil:
        """Remove the tag whose left bracket, plain or escaped, is text[start:inside]. False if it is no tag.

        A name in brackets may be code or prose. It is a tag if it is a closing or self-closing tag, has a
        closing tag, or has an attribute with a value.
        """
        cdef bint closing = self.byte(inside) == c"/"
        cdef Py_ssize_t name = inside + 1 if closing else inside
        cdef Py_ssize_t name_end = self.end_of_name(name)
        cdef Py_ssize_t at = name_end, end
        if name_end == name:
            return self.remove_declaration(start, inside)
        while 0 < self.byte(at) <= 32:
            at += 1
        end = self.end_of_right_bracket(at + 1 if self.byte(at) == c"/" else at)
        if end:
            if not (closing or self.text[at] == c"/" or self.is_among(name, name_end, UNCLOSED_TAGS)
                    or self.is_closed(name, name_end)):
                return False
        elif at > name_end and is_letter(self.byte(at)) and not closing:
            if self.byte(self.end_of_name(at)) == c"=" or self.is_closed(name, name_end):
                end = self.end_of_tag(at)
        if not end:
            return False
        if not closing and self.text[end - 2] != c"/" and self.is_among(name, name_end, RAW_TEXT_TAGS):
            end = self.end_of_raw_text(end)
        # A block-level tag becomes a line break, so that a page's footer is a line of its own.
        self.replace(start, end, c" " if self.is_among(name, name_end, INLINE_TAGS) else c"\n", TAGS)
        return True

    cdef bint remove_declaration(self, Py_ssize_t start, Py_ssize_t inside) noexcept nogil:
        """Remove a comment, a doctype, an XML declaration or the opening of a CDATA section."""
        cdef Py_ssize_t at = inside + 3, end = 0
        if self.starts_with(inside, "!--") and not self.no_comment_end:
            while at < self.stop and not end:
                at = find_byte(self.text, at, self.stop, c"-") + 1
                end = self.end_of_right_bracket(at + 1) if self.byte(at) == c"-" else 0
            self.no_comment_end = not end
        elif self.starts_with(inside, "![cdata["):
            end = inside + 8
        elif self.starts_with(inside, "!doctype") or self.starts_with(inside, "?xml"):
            end = self.end_of_tag(inside)
        if end:
            self.replace(start, end, c" ", TAGS)
        return end != 0

    cdef inline Py_ssize_t end_of_name(self, Py_ssize_t at) noexcept nogil:
        if is_letter(self.byte(at)):
            while is_plain(self.byte(at)) or self.byte(at) in b":-_":
                at += 1
        return at

    cdef inline Py_ssize_t end_of_right_bracket(self, Py_ssize_t at) noexcept nogil:
        """The end of the right bracket, plain or escaped, that starts at `at`; 0 if there is none."""
        if self.byte(at) == c">":
            return at + 1
        if self.starts_with(at, "&amp;"):
            at += 5
        elif self.byte(at) == c"&":
            at += 1
        return at + 3 if self.starts_with(at, "gt;") else 0

    cdef Py_ssize_t end_of_tag(self, Py_ssize_t at) noexcept nogil:
        """The end of the first right bracket outside a quoted value; 0 if a left bracket comes first."""
        cdef uint8_t byte, quote = 0
        while at < self.stop:
            byte = self.text[at]
            if byte == c"<" or byte == c";" and self.ends_left_bracket(at):
                break
            if quote:
                quote = 0 if byte == quote else quote
            elif byte in b"\"'" and self.text[at - 1] == c"=":
                quote = byte
            elif byte in b">&g" and self.end_of_right_bracket(at):
                return self.end_of_right_bracket(at)
            at += 1
        return 0

    cdef inline bint ends_left_bracket(self, Py_ssize_t at) noexcept nogil:
        """Whether a left bracket, plain or escaped, has its last byte here."""
        return self.byte(at) == c"<" or self.starts_with(at - 2, "lt;") and not is_plain(self.byte(at - 3))

    cdef Py_ssize_t next_closing_name(self, Py_ssize_t at) noexcept nogil:
        """The start of the next closing tag's name; `stop` or more if there is none."""
        while True:
            at = find_byte(self.text, at, self.stop, c"/") + 1
            if at >= self.stop or self.ends_left_bracket(at - 2):
                return at

    cdef Py_ssize_t end_of_raw_text(self, Py_ssize_t body) noexcept nogil:
        """The end of the tag that closes a script or a style; `body` if there is none."""
        cdef Py_ssize_t at = body, name_end
        while not self.no_raw_text_end:
            at = self.next_closing_name(at)
            name_end = self.end_of_name(at)
            if self.is_among(at, name_end, RAW_TEXT_TAGS):
                return self.end_of_right_bracket(name_end) or name_end
            self.no_raw_text_end = at >= self.stop
        return body

    cdef bint is_closed(self, Py_ssize_t name, Py_ssize_t name_end) noexcept nogil:
        """Whether a closing tag has this name. The first call lists those that follow it in the document.

        The list is a Bloom filter with one hash, so a rare collision takes a name for a tag.
        """
        cdef Py_ssize_t at = name_end
        cdef uint32_t bit
        if not self.has_closed_names:
            self.has_closed_names = True
            memset(self.closed_names, 0, sizeof(self.closed_names))
            while at < self.stop:
                at = self.next_closing_name(at)
                if at < self.stop:
                    bit = _hash_name(self.text, at, self.end_of_name(at))
                    self.closed_names[bit >> 3] |= 1 << (bit & 7)
        bit = _hash_name(self.text, name, name_end)
        return self.closed_names[bit >> 3] >> (bit & 7) & 1


cdef inline uint8_t _lower(uint8_t byte) noexcept nogil:
    return byte | 32 if is_letter(byte) else byte


cdef inline bint _is_url_byte(uint8_t byte) noexcept nogil:
    """A URL ends at U+2000 and above: typographic marks, and the scripts that leave no space after it."""
    # 0xC2 starts the no-break space and the other symbols of Latin-1.
    return 32 < byte < 0xE2 and byte != 0xC2 and byte not in b'<>"'


cdef inline bint _is_local_part_symbol(uint8_t byte) noexcept nogil:
    return byte in b"._-+%!$#=~"


cdef inline bint _starts_two_byte_letter(uint8_t byte) noexcept nogil:
    """Whether a two-byte letter starts with this: accented Latin, Greek, Cyrillic, Hebrew or Arabic."""
    return 0xC3 <= byte < 0xE0


cdef inline uint32_t _hash_name(const uint8_t* text, Py_ssize_t start, Py_ssize_t end) noexcept nogil:
    cdef Py_ssize_t at
    cdef uint32_t state = 0
    for at in range(start, end):
        state = (state + (text[at] | 32)) * 0x9E3779B1U
    return state >> (32 - NAME_BITS)
