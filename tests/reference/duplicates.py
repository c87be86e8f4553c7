"""Near-duplicates by comparing every pair of sets of shingles."""

import re
import unicodedata

# Han and kana characters and the emoji, one at a time, or a run of other letters and digits.
_ALONE = "\u3040-\u30ff\u4e00-\u9fff\U0001f600-\U0001f64f$€"
_WORD = re.compile(rf"[{_ALONE}]|[^\W{_ALONE}]+")
_NO_WORD = r"[\x00-\x2f:-@\[-`{-\x7f]"
_SIGNS = [
    r"[+<=>~%]",
    r"(?<=\d)[^\w\s\x00-\x1f\x7f](?=\d)",
    rf"(?<={_NO_WORD})(?<!-)-(?=[^\x00- -])",
    rf"(?<!{_NO_WORD})-(?={_NO_WORD})(?!-)",
    r"(?<=[^\x00-\x7f])-(?=\d)",
    rf"(?<={_NO_WORD})(?<!\.)\.(?=\d)",
    r"(?<=[:;-])[()]",
    r"!(?==)",
]
_WORD_OR_SIGN = re.compile("|".join([_WORD.pattern, *_SIGNS]))
_QUOTE_MARKS = re.compile(r"\n[ >]*>(?!\d)")


def words_of(text):
    folded = unicodedata.normalize("NFKC", text).casefold()
    if not _WORD.search(folded):
        return [text.strip()] if text.strip() else []
    return _WORD_OR_SIGN.findall(_QUOTE_MARKS.sub("\n|", f" {folded} "))


def shingles(document):
    words = words_of(document) if isinstance(document, str) else document or []
    if len(words) < 3:
        return {tuple(words)} if words else set()
    return set(zip(words, words[1:], words[2:], strict=False))


def jaccard(first, second):
    return len(first & second) / max(len(first | second), 1)


def find_duplicates(documents, threshold=0.8):
    sets = [shingles(document) for document in documents]
    leaders, originals = [], []
    for doc, own in enumerate(sets):
        originals.append(next((other for other in leaders if jaccard(own, sets[other]) >= threshold), doc))
        if originals[-1] == doc:
            leaders.append(doc)
    return originals
