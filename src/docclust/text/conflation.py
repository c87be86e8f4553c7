"""Term conflation: learns from a collection which of its words are forms of one word.

Words are the nodes of a graph. Edges join those that share a Snowball stem (Porter, 2001) in a language whose
documents hold them, a spelling without accents to the accented word, and a rare misspelling to a common word.
Each connected component is a term, which is spelt as its commonest word.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from docclust._base.types import Array, Labels, Positions
from docclust._core.text.conflation import (
    ACCENTED,
    COMPOUND,
    IDENTIFIER,
    OTHER,
    SpellingIndex,
    classify,
    components,
    learn_rules,
)
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings, in_order, pack
from docclust.text.compounds import split_compounds
from docclust.text.function_terms import light_words_of, linked_words, stop_languages_without, truecase
from docclust.text.languages import mask_of, rank_languages
from docclust.text.listed_words import (
    for_words,
    language_bit,
    language_names,
    listed_words,
)
from docclust.text.orthography import with_dots, without_accents
from docclust.text.token_streams import WordStatistics
from docclust.text.vocabulary import concatenate
from docclust.text.word_forms import SuffixRules, TermMap, WordForms, is_alphabetic

# Up to this many distinct words, those that one document holds are stemmed too, so that two can make a term.
# Beyond it such terms are too rare to matter, and the suffix rules serve.
_FEW_WORDS = 20_000
# Suffix rules are learned from, and misspellings sought for, at most this many of the commonest words.
_N_COMMON_WORDS = 2_000
# A suffix rule replaces at most this many letters.
_MAX_ENDING = 6
# A word in n documents is a misspelling only of one in this many times n ** 3: the more people write it, the
# likelier it is a word of its own.
_MISSPELLING_RATIO = 3
# Only a common word has misspellings: one in this share of the documents,
_COMMON_SHARE = 0.005
# or in this many.
_COMMON_FREQUENCY = 50
# Words of more letters than this are one word if they differ only in their accents.
_MAX_MINIMAL_PAIR = 5


class Terms(NamedTuple):
    """A collection's terms before they are counted. Term `len(words) + t` is the negation of term t."""

    forms: WordForms
    words: Strings  # the commonest form of each
    languages: Array

    def keep(self, kept: Array) -> tuple[WordForms, Strings, Labels]:
        """Return (the forms, the spellings, each term's new number or -1) with only the `kept` terms."""
        new_terms = np.where(kept, np.cumsum(kept) - 1, -1).astype(np.int32)
        plain, negated = (np.flatnonzero(half) for half in kept.reshape(2, -1))
        negators = np.full(len(negated), "not", object)
        for name in reversed(self.forms.ranking):
            in_language = self.languages[negated] & language_bit(name) != 0
            negators[in_language] = listed_words().negators.get(name, "not")
        negations = pack(list(map(" ".join, zip(negators, self.words.take(negated).tolist(), strict=True))))
        return self.forms.renumbered(new_terms), concatenate(self.words.take(plain), negations), new_terms


class _Words(NamedTuple):
    """The content words, in code-point order."""

    strings: Strings
    frequencies: Array
    kinds: Array
    languages: Array
    ids: Positions  # in the collection's lexicon

    def commonest(self, among: Positions, limit: int | None = None) -> Positions:
        """The commonest of these words first, and equally common ones in order."""
        if limit is not None and len(among) > limit:
            among = among[self.frequencies[among] >= np.partition(self.frequencies[among], -limit)[-limit]]
        return among[np.argsort(-self.frequencies[among], kind="stable")[:limit]]


def learn_terms(statistics: WordStatistics, stop_words: Strings, min_df: int) -> Terms:
    """Find the terms that may be in `min_df` documents. Ready tokens are terms as they are."""
    ranking = rank_languages(statistics)
    words, light_words, names = _content_words(statistics, ranking, stop_words, min_df)
    n_words = len(words.strings)

    # The graph's other nodes are keys, such as stems. A word has an edge to each of its keys.
    keys = Lexicon(n_words)
    stemmed = list(_stem(words))
    links = [(members, stems) for members, stems, _ in stemmed]
    links.append(_plain_spellings(words))
    members = np.concatenate([own for own, _ in links])
    key_ids = np.concatenate([keys.ids(own_keys, add=True) for _, own_keys in links]).astype(np.int64)
    edges = [(members, n_words + key_ids)]
    if not statistics.tokenized:
        edges.append(_listed_edges(words, *linked_words(light_words, names)))
    left, right = map(np.concatenate, zip(*edges, strict=True))
    roots = components(n_words + len(keys), left, right)
    common, roots = _join_misspellings(words, roots, statistics.n_by_languages.total(), min_df)

    heads = _heads(words, roots, min_df)
    term_of_root = np.full(len(roots), -1, np.int32)
    term_of_root[roots[heads]] = np.arange(len(heads))
    terms = term_of_root[roots]
    # No rule would lead from "R" back to "r", so listed words are kept however rare.
    is_listed = words.ids < len(listed_words().words)
    kept_words = np.flatnonzero((words.frequencies >= min_df) | is_listed)
    kept_keys = np.flatnonzero(np.bincount(key_ids, words.frequencies[members], len(keys)) >= min_df)
    forms = WordForms(
        ranking,
        listed_words().words.take(np.concatenate([light_words, names])),
        TermMap(words.strings.take(kept_words), terms[kept_words]),
        TermMap(keys.strings().take(kept_keys), terms[n_words + kept_keys]),
        _suffix_rules(words, stemmed, ranking),
        TermMap(words.strings.take(common), terms[common]),
        np.concatenate([len(heads) + np.arange(len(heads)), np.full(len(heads), -1)]).astype(np.int32),
    )
    return Terms(forms, words.strings.take(heads), words.languages[heads])


def _content_words(
    statistics: WordStatistics, ranking: list[str], stop_words: Strings, min_df: int
) -> tuple[_Words, Labels, Positions]:
    """Return (the content words, and the ids of the light words and of the names among them)."""
    lexicon = statistics.words
    languages = statistics.certain | statistics.possible & mask_of(ranking)
    if statistics.tokenized:
        frequencies = statistics.frequencies.copy()
        kinds = np.full(len(frequencies), OTHER, np.uint8)
        light_words, names = np.zeros(0, np.int32), np.zeros(0, np.int64)
        stop_languages = listed_words().lists
    else:
        frequencies, languages, kinds = _credit_compounds(statistics, languages)
        frequencies[(kinds == IDENTIFIER) | (kinds == COMPOUND)] = 0
        light_words, names = light_words_of(statistics), truecase(frequencies)
        stop_languages = stop_languages_without(np.concatenate([light_words, names]))
    stopped = lexicon.ids(stop_words)
    frequencies[stopped[stopped >= 0]] = 0

    # A word belongs to the languages in which it is no stop word; if it was met in none, to the first.
    allowed = ~for_words(stop_languages, len(frequencies))
    languages &= allowed
    languages = np.where(languages != 0, languages, language_bit(ranking[0]) & allowed)
    frequencies[(languages == 0) & (allowed & mask_of(ranking) == 0)] = 0
    ids = np.flatnonzero(frequencies)
    if len(ids) > _FEW_WORDS:
        ids = ids[(frequencies[ids] >= min_df) | (ids < len(listed_words().words))]
    ids = in_order(lexicon.strings(), ids)
    words = _Words(lexicon.strings().take(ids), frequencies[ids], kinds[ids], languages[ids], ids)
    return words, light_words, names


def _credit_compounds(statistics: WordStatistics, languages: Array) -> tuple[Array, Array, Array]:
    """Count each compound toward its parts. Return (frequencies, languages, kinds) of the grown lexicon."""
    lexicon, frequencies = statistics.words, statistics.frequencies
    kinds = statistics.kinds
    compounds = np.flatnonzero((kinds == COMPOUND) & (frequencies > 0))
    is_met = np.zeros(len(lexicon) + 1, bool)
    is_met[: len(frequencies)] = frequencies > 0
    parts = split_compounds(lexicon.strings().take(compounds), lambda words: is_met[lexicon.ids(words)])
    part_ids = lexicon.ids(parts.words, add=True)
    sources = compounds.repeat(np.diff(parts.offsets))
    n_new = len(lexicon) - len(frequencies)
    frequencies = np.concatenate([frequencies, np.zeros(n_new, frequencies.dtype)])
    languages = np.concatenate([languages, np.zeros(n_new, languages.dtype)])
    np.add.at(frequencies, part_ids, frequencies[sources])
    np.bitwise_or.at(languages, part_ids, languages[sources])
    return frequencies, languages, np.concatenate([kinds, classify(lexicon.strings(len(kinds)))])


def _listed_edges(words: _Words, left: Array, right: Array) -> tuple[Positions, Positions]:
    """The edges between these pairs of listed words, where both are content words."""
    positions = np.full(len(listed_words().words), -1)
    listed = np.flatnonzero(words.ids < len(positions))
    positions[words.ids[listed]] = listed
    both = (positions[left] >= 0) & (positions[right] >= 0)
    return positions[left[both]], positions[right[both]]


def _stem(words: _Words) -> Iterator[tuple[Positions, Strings, str]]:
    """For each language with a stemmer, yield (its words, their stems, its name)."""
    languages = np.where(is_alphabetic(words.kinds), words.languages, 0)
    present = int(np.bitwise_or.reduce(languages))
    for name in language_names():
        if present & language_bit(name) and name in _stemmed_languages():
            members = np.flatnonzero(languages & language_bit(name))
            yield members, _tagged_stems(words.strings.take(members), name), name


@functools.cache
def _stemmed_languages() -> frozenset[str]:
    import Stemmer

    return frozenset(Stemmer.algorithms())


def _tagged_stems(words: Strings, language: str) -> Strings:
    import Stemmer

    tag = _tag(language)
    stems = Stemmer.Stemmer(language, 0).stemWords(words.tolist())
    data = np.frombuffer((tag.join(stems) + tag).encode(), np.uint8)
    return Strings(data, np.append(0, np.flatnonzero(data == ord(tag)) + 1))


def _tag(language: str) -> str:
    """The last character of the language's stems. It keeps "cart" apart from the Spanish "carta"."""
    return chr(1 + language_names().index(language))


def _plain_spellings(words: _Words) -> tuple[Positions, Strings]:
    """Return (words, keys) that join words to their spellings without accents, or with the ı dotted.

    Of short words that differ only in their accents, as "élève" and "élevé" do, the plain spelling joins only
    the commonest. Vietnamese is left as it is, since its marks are tones.
    """
    has_tones = words.languages & language_bit("vietnamese") != 0
    accented = words.commonest(np.flatnonzero((words.kinds == ACCENTED) & ~has_tones))
    taken: set[str] = set()
    links = []
    for at, word in zip(accented.tolist(), words.strings.take(accented).tolist(), strict=True):
        plain = without_accents(word)
        if plain not in taken or len(word) > _MAX_MINIMAL_PAIR:
            taken.add(plain)
            links.append((plain, at))
        if "ı" in word:
            links.append((with_dots(word), at))
    keys = pack([key for key, _ in links])
    lexicon = Lexicon(8 * len(keys))  # sparse, since most lookups miss
    lexicon.ids(keys, add=True)
    spelt_so = np.flatnonzero(lexicon.ids(words.strings) >= 0)
    members = np.concatenate([np.array([at for _, at in links], np.int64), spelt_so])
    return members, concatenate(keys, words.strings.take(spelt_so))


def _join_misspellings(
    words: _Words, roots: Positions, n_documents: int, min_df: int
) -> tuple[Positions, Positions]:
    """Return (the common words, each node's component once the rare components have joined them)."""
    is_word = is_alphabetic(words.kinds) & (words.ids >= len(listed_words().words))
    min_frequency = np.clip(_COMMON_SHARE * n_documents, _MISSPELLING_RATIO, _COMMON_FREQUENCY)
    common = np.flatnonzero(is_word & (words.frequencies >= min_frequency))
    common = words.commonest(common, _N_COMMON_WORDS)
    word_roots = roots[: len(words.ids)]
    totals = np.bincount(word_roots, words.frequencies)[word_roots]
    needed = _MISSPELLING_RATIO * totals**3
    rare = np.flatnonzero(is_word & (totals >= min_df) & (needed <= words.frequencies[common].max(initial=0)))
    found = SpellingIndex(words.strings.take(common)).find(words.strings.take(rare))
    rare, targets = rare[found >= 0], common[found[found >= 0]]
    joins = needed[rare] <= words.frequencies[targets]
    # A component follows only its commonest target, or it would join two common words to each other.
    order = np.argsort(-words.frequencies[targets[joins]], kind="stable")
    sources, first = np.unique(roots[rare[joins][order]], return_index=True)
    return common, components(len(roots), sources, roots[targets[joins][order][first]])[roots]


def _heads(words: _Words, roots: Positions, min_df: int) -> Positions:
    """The commonest word of each component that may be in `min_df` documents; the first on a tie."""
    n_words = len(words.ids)
    roots = roots[:n_words]
    ranks = words.frequencies * n_words + np.arange(n_words)[::-1]
    best = np.zeros(n_words, np.int64)
    np.maximum.at(best, roots, ranks)
    totals = np.bincount(roots, words.frequencies, n_words)
    return np.flatnonzero((ranks == best[roots]) & (totals[roots] >= min_df))


def _suffix_rules(
    words: _Words, stemmed: list[tuple[Positions, Strings, str]], ranking: list[str]
) -> SuffixRules:
    """What the stemmers did to the commonest words, as rules that can be saved and applied to other words."""
    min_roots = {("", ""): 0}
    for members, stems, name in stemmed:
        if name not in ranking:
            continue
        min_roots["", _tag(name)] = 0
        common = words.commonest(members, _N_COMMON_WORDS)
        own_stems = stems.take(members.searchsorted(common))
        # Each replacement ends in the tag, so no two languages share a rule.
        min_roots = learn_rules(words.strings.take(common), own_stems, _MAX_ENDING) | min_roots
    # The rule that keeps more of a word is tried first: "caring" is "care" rather than "car".
    rules = sorted(min_roots, key=lambda rule: (rule[0], -len(rule[1]), rule[1]))
    endings, replacements = (pack(list(column)) for column in zip(*rules, strict=True))
    return SuffixRules(endings, replacements, np.array([min_roots[rule] for rule in rules], np.int32))
