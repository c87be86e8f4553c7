"""Slow, obvious versions of the kernels that `cluster` reads words with."""

import re

from docclust._core.text import conflation
from docclust.text.listed_words import ENGLISH, listed_words


def kind(word):
    n_digits = len(re.findall("[0-9]", word))
    if word.startswith("#") or "-" in word:
        return conflation.COMPOUND
    if re.fullmatch("[a-z]+", word):
        return conflation.ASCII
    if re.fullmatch("[a-z\x80-\u1fff]+", word):
        return conflation.ACCENTED if re.search("[\xc0-\u027f\u1000-\u1fff]", word) else conflation.ALPHABETIC
    if re.fullmatch("[a-z\x80-\U0010ffff]*", word):
        return conflation.OTHER
    size = len(word.encode())
    if re.match("0x.", word):
        return conflation.IDENTIFIER if size > 10 else conflation.OTHER
    is_hash = re.fullmatch("[0-9a-f]+", word) or len(re.findall("[0-9]+|[^0-9]+", word)) > 4
    is_serial = n_digits >= 6 or n_digits == size == 1
    return conflation.IDENTIFIER if is_serial or (size >= 7 and is_hash) else conflation.OTHER


def learn_rules(pairs, max_ending):
    """`pairs` are (word, stem)."""
    rules = {}
    for word, stem in pairs:
        root = next(word[:size] for size in range(len(word), -1, -1) if stem.startswith(word[:size]))
        rule = word.removeprefix(root), stem.removeprefix(root)
        if root and len(rule[0]) <= max_ending:
            rules.setdefault(rule, []).append(len(root.encode()))
    return {rule: min(sizes) for rule, sizes in rules.items()}


def find_stem(word, rules, stems):
    """`rules` are (ending, replacement, least root in bytes)."""
    for ending, replacement, min_root in sorted(rules, key=lambda rule: len(rule[0].encode())):
        root = word.removesuffix(ending)
        if word.endswith(ending) and len(root.encode()) >= max(min_root, 1) and root + replacement in stems:
            return stems.index(root + replacement)
    return -1


def misspells(word, target):
    if min(len(word), len(target)) < 5 or word[0] != target[0]:
        return False
    shorter, longer = sorted([word, target], key=len)
    places = range(1, len(longer))
    if len(shorter) < len(longer):
        return any(longer[:at] + longer[at + 1 :] == shorter for at in places)
    n_wrong = sum(one != other for one, other in zip(word, target, strict=True))
    swapped = [word[: at - 1] + word[at] + word[at - 1] + word[at + 1 :] for at in places]
    return n_wrong == 0 or (n_wrong == 1 and len(word) >= 6) or target in swapped


def components(n_nodes, edges):
    roots = list(range(n_nodes))
    for _ in range(n_nodes):
        for left, right in edges:
            roots[left] = roots[right] = min(roots[left], roots[right])
    return roots


def identify(ids):
    """Return (the best languages, certain) for a document of these listed words; the last id is any other."""
    listed = listed_words()
    scores = [
        sum(int(listed.weights[word]) for word in ids if listed.evidence[word] >> bit & 1)
        for bit in range(32)
    ]
    best, second = sorted(scores, reverse=True)[:2]
    is_sparse = all(listed.weights[word] < 2 for word in ids) and 10 * best < len(ids)
    if best == 0 or (is_sparse and best > scores[0]):
        return 0, False
    winners = sum(1 << bit for bit, score in enumerate(scores) if score == best)
    return winners, winners == ENGLISH or (best >= scores[0] + 3 and best >= second + 2)


def to_terms(tokens, negations, language, stop_languages, negator_languages, term_of_word, negated, parts):
    """Return (terms, length). `negations` maps a negator's position to that of the word that it negates."""
    terms, length = [], 0
    for at, word in enumerate(tokens):
        term = term_of_word[word]
        is_stop_word = stop_languages[min(word, len(stop_languages) - 1)] & language
        length += not is_stop_word and term != -2
        if at in negations and negator_languages[word] & language:
            plain = term_of_word[tokens[negations[at]]]
            terms += [negated[plain]] if plain >= 0 and negated[plain] >= 0 else []
        elif term < -2:
            terms += parts[-3 - term]
        elif term >= 0 and not is_stop_word:
            terms.append(term)
    return terms, length


def split_broken(compound, known, function_words):
    joined, halves = compound.replace("-", ""), compound.split("-")
    return halves if joined not in known and set(halves) <= known | function_words else [joined]


def filtered(text):
    """Return (words, negations) that the token filters leave of a text of ASCII letters, digits and signs."""
    tokens = list(re.finditer("[A-Za-z0-9]+", text))
    written = [token[0] for token in tokens]
    gaps = [text[one.end() : other.start()] for one, other in zip(tokens, tokens[1:], strict=False)]  # noqa: RUF007
    words = [word.lower() for word in written]
    listed = listed_words()
    ids = {word: at for at, word in enumerate(listed.words.tolist())}

    for chain in re.finditer("[A-Za-z0-9]+([-:][A-Za-z0-9]+){2,}", text):
        if len(re.findall("[0-9]", chain[0])) >= 5:
            for at, token in enumerate(tokens):
                if chain.start() <= token.start() < chain.end() and re.search("[0-9]|^[a-f]+$", words[at]):
                    words[at] = ""
    for at, token in enumerate(tokens):
        if (
            words[at]
            and at < len(gaps)
            and words[at + 1]
            and (sign := _joint(*written[at : at + 2], gaps[at]))
        ):
            words[at : at + 2] = words[at] + sign + words[at + 1], ""
            written[at] = text[token.start() : tokens[at + 1].end()]
        follows_hash = re.search(r"(^|\s)#\Z", text[: token.start()])
        if words[at] and follows_hash and len(written[at]) >= 6 and written[at][0].isalpha():
            words[at] = "#" + words[at]
        if re.fullmatch("[a-z]", words[at]):
            allowed = " ,/" if written[at].isupper() else " "
            if any(len(gap) == 1 and gap not in allowed for gap in gaps[max(at - 1, 0) : at + 1]):
                words[at] = ""
        if words[at] in ids and written[at][0].isupper() and listed.variants[ids[words[at]]].any():
            words[at] = _with_capitals(written, gaps, at)

    negations = []
    for at, word in enumerate(words if sum(word not in ids for word in words) <= 4 else []):
        languages = listed.negator_languages[ids.get(word, -1)]
        for step in (1, -1) if languages else ():
            for other in range(at + step, min(max(at + 5 * step, -1), len(words)), step):
                if gaps[min(other, other - step)] != " ":
                    break
                if not listed.stop_languages[ids.get(words[other], -1)] & languages:
                    if other == at + step or not written[other][0].isupper() or written[at].isupper():
                        negations.append([at, other])
                    break
            if negations and negations[-1][0] == at:
                break
    return words, negations


def _joint(left, right, gap):
    if gap == "&" and max(len(left), len(right)) <= 3:
        return "&"
    starts_sentence = right[0].isupper() and not left.isupper()
    is_broken = re.fullmatch(r"-\s+", gap) and len(left) > 1 and (left + right).isalpha()
    return "-" if is_broken and not starts_sentence else ""


def _with_capitals(written, gaps, at):
    word = written[at]
    if len(word) > 1 and word.isupper():
        nearby = "".join(written[max(at - 2, 0) : at] + written[at + 1 : at + 3])
        return word.lower() if nearby.isupper() else word
    continues = at > 0 and re.fullmatch(" |[,/].?", gaps[at - 1], re.DOTALL)
    in_headline = at < len(gaps) and len(gaps[at]) == 1 and written[at + 1][0].isupper()
    if len(written) == 1 or (continues and not in_headline):
        return word.capitalize()
    return "^" + word.lower() if len(word) > 1 else word.lower()
