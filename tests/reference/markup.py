"""The markup kernel's rules as regular expressions on UTF-8 bytes, tried at every position of one text."""

import re
from collections import Counter
from html.entities import html5

ALNUM = rb"[A-Za-z0-9]"
TWO_BYTE_LETTER = rb"[\xc3-\xdf][\x80-\xbf]"
NAME = rb"[A-Za-z][A-Za-z0-9:_-]*"
LEFT_BRACKET = rb"(?:<|(?<![A-Za-z0-9])lt;)"
RIGHT_BRACKET = rb"(?:>|(?:&amp;|&)?gt;)"
UNCLOSED_TAGS = b"br p hr li dd dt tr td th wbr html body".split()
INLINE_TAGS = b"a b i u em strong span font code sub sup small big mark img wbr".split()
RAW_TEXT_TAGS = [b"script", b"style"]
DAMAGED_ENTITIES = b"quot amp lt gt nbsp apos".split()
# The blocks that are taken for symbols: no word is made of them.
SYMBOLS = "\x80-\xbf\u2000-\u303f\ud800-\udfff\uf000-\uffff\U0001f000-\U0001ffff"
WIDE_LETTER = f"[^\0-\x7f{SYMBOLS}]"


def has_word(text):
    """Whether the text holds two letters or digits in a row, or one letter outside ASCII."""
    return bool(re.search(f"[A-Za-z0-9]{{2}}|{WIDE_LETTER}", text))


def strip_markup(text):
    """Return (the text without markup, how many of each kind were removed)."""
    stripper = Stripper(text.encode("utf-8", "surrogatepass"))
    stripped = stripper.run().decode("utf-8", "surrogatepass")
    return (stripped, stripper.counts) if has_word(stripped) else (text, Counter())


def matches(pattern, text, at=0):
    return re.compile(pattern, re.IGNORECASE | re.DOTALL).match(text, at)


def suffix(pattern, text):
    """The longest end of the text that matches."""
    return re.search(b"(?:" + pattern + rb")?\Z", text, re.IGNORECASE)[0]


def referenced_character(name):
    """The character of `&name;`, or None."""
    if re.fullmatch(rb"#[0-9]+", name):
        number = int(name[1:])
    elif re.fullmatch(rb"#[xX][0-9a-fA-F]+", name):
        number = int(name[2:], 16)
    else:
        character = html5.get(name.decode() + ";", "")
        return character if len(character) == 1 else None
    if 128 <= number < 160:
        return bytes([number]).decode("cp1252", "replace")
    return " " if number < 32 or 0xD800 <= number < 0xE000 or number > 0x10FFFF else chr(number)


def is_damaged_entity(before, name, after, character):
    """Whether `name;`, with no ampersand, is an entity and not prose."""
    if name[:1].isupper():
        return False
    if character == "&":
        return after[:1].isalnum() or not before[-2:-1].isalnum()
    if not name.startswith(b"#"):
        return True
    if "\xc0" <= character < "\u0180":
        return after[:1].isalpha() or before[-1:].isalpha()
    return bool(re.match("[^ A-Za-z0-9\xc0-\U0010ffff]|[\u2010-\u2122]", character))


class Stripper:
    """Moves the text from `rest` to `done`, one replacement at a time. The rules see only `rest`."""

    def __init__(self, text):
        self.done, self.rest, self.counts = b"", text, Counter()
        self.after_ampersand = False
        self.closed_names = None

    def run(self):
        at = 0
        while at < len(self.rest):
            before, after = self.rest[:at], self.rest[at:]
            rules = [self.address, self.url, self.entity, self.plain_tag]
            found = next(filter(None, (rule(before, after) for rule in rules)), None)
            if found is None:
                at += 1
                continue
            start, end, character, kind = found
            # A start of -1 takes back the ampersand that the last replacement wrote.
            self.done = self.done[:-1] if start < 0 else self.done + self.rest[:start]
            self.done += character.encode()
            self.rest, at = self.rest[end:], 0
            self.after_ampersand = character == "&"
            self.counts[kind] += 1
        return self.done + self.rest

    def address(self, before, after):
        host = matches(rb"@((?:[A-Za-z0-9_-]|%b|\.(?=%b))+)" % (TWO_BYTE_LETTER, ALNUM), after)
        local = host and suffix(rb"(?:[A-Za-z0-9._+%!$#=~-]|" + TWO_BYTE_LETTER + b")+", before)
        if not local:
            return None
        outside = before.removesuffix(local)
        in_brackets = outside.endswith(b"<") and after[host.end() :].startswith(b">")
        if not in_brackets and not re.search(rb".\.[A-Za-z]{2}[^.]*\Z", host[1]):
            return None
        return len(outside) - len(suffix(b"mailto:", outside)), len(before) + host.end(), " ", "addresses"

    def url(self, before, after):
        if after.startswith(b"://"):
            opening, body = suffix(ALNUM + b"{2,16}", before), after[3:]
        elif matches(rb"w\." + ALNUM, after):
            opening, body = suffix(rb"(?<![A-Za-z0-9@])ww", before), after[2:]
        else:
            return None
        path = matches(rb'(?:(?!&lt;|&gt;|&quot;|&nbsp;)[^\0- <>"\xc2\xe2-\xff])*', body)[0]
        path = path.rstrip(b".,;:!?)]'")
        if not opening or not path:
            return None
        return len(before) - len(opening), len(self.rest) - len(body) + len(path), " ", "urls"

    def entity(self, before, after):
        name = after.startswith(b";") and suffix(rb"#%b{1,32}|%b{2,32}" % (ALNUM, ALNUM), before)
        character = name and referenced_character(name)
        if not character:
            return None
        outside, after, end = before.removesuffix(name), after[1:], len(before) + 1
        start = len(outside)
        if outside.endswith(b"&") or (self.after_ampersand and not outside):
            start -= 1
        elif not name.startswith(b"#") and name.lower() not in DAMAGED_ENTITIES:  # noqa: SIM114
            return None
        elif not is_damaged_entity(outside, name, after, character):
            return None
        elif outside.endswith(b" ") and after[:1].isalpha() and (character == "'" or character >= "\xc0"):
            start -= 1
        return (character == "<" and self.tag(start, end)) or (start, end, character, "entities")

    def plain_tag(self, before, after):
        return after.startswith(b"<") and self.tag(len(before), len(before) + 1)

    def tag(self, start, inside):
        text = self.rest
        tag = matches(rb"(/?)(%b)[\x01- ]*" % NAME, text, inside)
        if not tag:
            end = self.end_of_declaration(inside)
            return end and (start, end, " ", "tags")
        closing, name = tag[1], tag[2].lower()
        end = None
        if bare := matches(b"(/?)" + RIGHT_BRACKET, text, tag.end()):
            if closing or bare[1] or name in UNCLOSED_TAGS or self.is_closed(name, tag.end(2)):
                end = bare.end()
        elif not closing and (attribute := matches(NAME + b"(=?)", text, tag.end())):  # noqa: SIM102
            if attribute[1] or self.is_closed(name, tag.end(2)):
                end = self.end_of_tag(tag.end())
        if not end:
            return None
        if name in RAW_TEXT_TAGS and not closing and text[end - 2 : end - 1] != b"/":
            ending = rb".*?%b/(?:script|style)(?![A-Za-z0-9:_-])%b?" % (LEFT_BRACKET, RIGHT_BRACKET)
            if raw_text := matches(ending, text, end):
                end = raw_text.end()
        return start, end, " " if name in INLINE_TAGS else "\n", "tags"

    def end_of_declaration(self, inside):
        if found := matches(rb"!--.*?--%b|!\[cdata\[" % RIGHT_BRACKET, self.rest, inside):
            return found.end()
        return matches(rb"!doctype|\?xml", self.rest, inside) and self.end_of_tag(inside)

    def end_of_tag(self, at):
        """The end of the first right bracket that is outside quoted values and before any left bracket."""
        left = re.compile(LEFT_BRACKET, re.IGNORECASE).search(self.rest, at)
        text = self.rest[: left.start()] if left else self.rest
        while at < len(text):
            # Among attributes, "GT;" with no ampersand is prose.
            if bracket := matches(rb"(?-i:(?!G))" + RIGHT_BRACKET, text, at):
                return bracket.end()
            at = matches(rb"""(?<==)"[^"]*"?|(?<==)'[^']*'?|.""", text, at).end()
        return None

    def is_closed(self, name, at):
        """The closing tags are listed once, from the first tag that asks to the end of the text."""
        if self.closed_names is None:
            names = re.compile(rb"%b/(%b)" % (LEFT_BRACKET, NAME), re.IGNORECASE).findall(self.rest, at)
            self.closed_names = {name.lower() for name in names}
        return name in self.closed_names
