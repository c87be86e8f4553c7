"""Near-duplicates by comparing every pair of sets of shingles."""

import re
import unicodedata

# Han and kana characters and the emoji, one at a time, or a run of other letters and digits.
_ALONE = "\u3040-\u30ff\u4e00-\u9fff\U0001f600-\U0001f64f$€"
_WORD = re.compile(rf"[{_ALONE}]|[^\W{_ALONE}]+")


def shingles(document):
    words = document or []
    if isinstance(words, str):
        words = _WORD.findall(unicodedata.normalize("NFKC", document).casefold()) or document.split()
    return set(zip(words, words[1:], words[2:], strict=False)) or set(words)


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
