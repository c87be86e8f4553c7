"""Tokens, shingles and passages, for text in Latin, Cyrillic, Han and kana."""

import re
from typing import NamedTuple

SPACED = "0-9A-Za-zÀ-ÿА-я"
TOKEN = re.compile(rf"([{SPACED}]+|[\u3040-\u9fff])|[\n\t|\[\]{{}}<>。！？]|[.!?](?=[\0- ])")


class Token(NamedTuple):
    form: str  # empty for a boundary
    start: int = 0
    end: int = 0
    width: int = 4
    is_lower: bool = False


def tokens(text):
    found = [Token("")]
    for match in TOKEN.finditer(text):
        if word := match[1]:
            form = (
                "0" if word[0].isdigit() else (word.lower()[:8] + str(len(word)) if word.isascii() else word)
            )
            width = 2 if word >= "\u3400" else 1 if word >= "\u3040" else 4
            found.append(Token(form, *match.span(), width, not word[0].isdigit() and not word[0].isupper()))
        elif found[-1].form:
            found.append(Token(""))
    return [*found, Token("")] if found[-1].form else found


def shingle(tokens):
    """The forms of the shingle at the first of these tokens, or ()."""
    for length in range(2, len(tokens) + 1):
        run = tokens[:length]
        is_sentence = not run[0].form and not run[-1].form
        if is_sentence or sum(token.width for token in run) >= 16:
            return tuple(token.form for token in run)
        if not run[-1].form:
            break
    return ()


def shingles(text):
    found = tokens(text)
    return [shingle(found[at:]) for at in range(len(found))]


def passages(text, known):
    """The (start, end) of each run of words that the known shingles cover, and that is to be erased."""
    found, covered = tokens(text), set()
    for at, forms in enumerate(shingles(text)):
        if forms in known:
            covered.update(range(at, at + len(forms)))
    marks = "".join("x" if at in covered and token.form else " " for at, token in enumerate(found))
    for run in re.finditer("x+", marks):
        before, *words, after = found[run.start() - 1 : run.end() + 1]
        gap = len(text[words[-1].end : after.start].encode())
        starts_word = not before.form or before.end < words[0].start
        ends_clause = not after.is_lower or gap > 1 or (gap == 1 and after.width < 4)
        if (starts_word and ends_clause) or sum(word.width for word in words) >= 28:
            yield words[0].start, words[-1].end


def erase(text, known):
    """The text without its passages and their closing punctuation, unless that leaves no word."""
    erased = text
    for start, end in passages(text, known):
        end = re.compile("[.,:;!?。！？]*").match(text, end).end()
        erased = erased[:start] + " " * (end - start) + erased[end:]
    return erased if len(tokens(erased)) > 1 else text
