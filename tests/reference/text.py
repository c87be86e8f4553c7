"""Slow, obvious versions of the text kernels."""

import re
from collections import Counter

import numpy as np

from docclust.text import characters, orthography

_CODES = {
    characters.SEPARATOR: " ",
    characters.IGNORED: "i",
    characters.APOSTROPHE: "'",
    characters.EMOJI: "E",
    characters.UNSPACED: "U",
    characters.LETTER: "L",
    characters.MARK: "m",
}


def _classified(text):
    """Each character's folded form, and a string with a code for each one's kind."""
    forms, kinds = [], ""
    for character in text:
        form = characters.fold(character)
        kind = _CODES[characters._kind(character, form)]
        forms.append("" if kind == "i" else form)
        kinds += form if form in ("_", "+", "#") else kind
    return forms, kinds


def _joins(word, forms, kinds, at):
    if kinds[at + 1 : at + 2] != "L":
        return False
    if kinds[at] != "'":
        return kinds[at] == "_"
    following = forms[at + 1][0]
    if following == "t" and word.endswith("n"):
        return kinds[at + 2 : at + 3] not in ("L", "m")
    return (word == "o" and following != "s") or "\u0400" <= following <= "\u04ff"


def words(text):
    """The terms of a text in which no word is over-long."""
    return [word for word in map(orthography.normal_term, scanned_words(text)) if characters.is_word(word)]


def scanned_words(text, symbols=False, ideographs=False):
    """The scanner's words, before they are normalised."""
    forms, kinds = _classified(text)
    found, at, ending_start = [], 0, None
    while at < len(text):
        if kinds[at] == "U":
            run = re.compile("(U[mi]*)+").match(kinds, at)
            units = [
                "".join(forms[slice(*unit.span())])
                for unit in re.compile("U[mi]*").finditer(kinds, *run.span())
            ]
            for i, unit in enumerate(units):
                if len(units) == 1 or (ideographs and "\u4000" <= unit[0] <= "\u9fff"):
                    found.append(unit)
                if i:
                    found.append(units[i - 1] + unit)
            at = run.end()
        elif kinds[at] == "L":
            word, start = "", at
            while at < len(text) and (kinds[at] in "Lmi" or _joins(word, forms, kinds, at)):
                word, at = word + forms[at], at + 1
            if suffix := re.match(r"[a-z]#|.*[a-z]\+\+", word + kinds[at : at + 2]):
                word, at = suffix[0], at + len(suffix[0]) - len(word)
            is_ending, before_apostrophe = start == ending_start, kinds[at : at + 1] == "'"
            if len(word) > 1 or word >= "\u3000":
                found.append("'" + word if is_ending else word)
            elif symbols and word.isascii() and not (is_ending or before_apostrophe):
                found.append(word)
            if before_apostrophe and not re.fullmatch("[A-Za-z]", text[start:at]):
                ending_start = at + 1
        elif kinds[at] == "E" and symbols:
            found.append(re.compile("[\U0001f1e6-\U0001f1ff]{2}|.").match(text, at)[0])
            at += len(found[-1])
        else:
            at += 1
    return found


def count(documents, shortest=1, longest=1):
    """A Counter of the n-grams of each list of words."""
    return [
        Counter(
            " ".join(tokens[at : at + size])
            for size in range(shortest, longest + 1)
            for at in range(len(tokens) - size + 1)
        )
        for tokens in documents
    ]


def weigh(counts, scheme="tfidf", tf="log", idf_power=1, norm="l2", k1=1.2, b=0.75, mu=None):
    counts = np.asarray(counts, np.float64)
    lengths, df = counts.sum(axis=1, keepdims=True), (counts > 0).sum(axis=0)
    n = np.count_nonzero(lengths)
    mean_length = counts.sum() / n
    if scheme == "tfidf":
        logs = np.where(counts < 1, counts, 1 + np.log(np.maximum(counts, 1)))
        curve = {"log": logs, "raw": counts, "sqrt": np.sqrt(counts), "binary": counts > 0}[tf]
        weights = curve * (1 + np.log((1 + n) / (1 + df))) ** idf_power
    elif scheme == "bm25":
        curve = counts * (k1 + 1) / (counts + k1 * (1 - b + b * lengths / mean_length))
        weights = curve * np.log(1 + (n - df + 0.5) / (df + 0.5)) ** idf_power
    else:
        shares = np.maximum(counts.sum(axis=0), 1e-9) / counts.sum()
        weights = np.log(1 + counts / ((mu or mean_length) * shares))
    if norm is None:
        return weights
    sizes = np.linalg.norm(weights, int(norm[1]), axis=1, keepdims=True)
    return weights / np.where(sizes > 0, sizes, 1)


def line_form(line):
    """What decides whether two lines are the same; empty for a line with no letter."""
    letter = r"[A-Za-z\x80-\U0010ffff]"
    found = re.search(f"{letter}(.*{letter})?", line)
    return re.sub("[0-9]+", "0", found[0]) if found else ""


def erase_lines(text, forms):
    """The text's words without its later lines that have these forms, unless that leaves no word."""
    lines = text.split("\n")
    first = next((at for at, line in enumerate(lines) if line_form(line)), 0)
    kept = "\n".join(line for at, line in enumerate(lines) if at <= first or line_form(line) not in forms)
    return (kept if re.search("[A-Za-z0-9]{2}|é", kept) else text).split()
