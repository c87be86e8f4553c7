"""Which words are forms of one term, as learned from a collection. No stemmer is needed to apply it."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from docclust._base.labels import map_labels
from docclust._base.matrix import offsets_of
from docclust._base.threads import Runner
from docclust._base.types import Array, Labels, Positions
from docclust._core.text import counting
from docclust._core.text.conflation import (
    ACCENTED,
    ALPHABETIC,
    ASCII,
    COMPOUND,
    IDENTIFIER,
    SpellingIndex,
    classify,
    find_stems,
)
from docclust._core.text.lexicon import Lexicon
from docclust._core.text.strings import Strings, pack
from docclust.persistence import Field, State
from docclust.text.compounds import Parts, split_compounds
from docclust.text.function_terms import resolve_capitals, stop_languages_without, words_to_resolve
from docclust.text.languages import rank_languages, stop_lists
from docclust.text.listed_words import language_bit, language_names, listed_words
from docclust.text.orthography import without_accents
from docclust.text.token_streams import TokenBlock, WordStatistics
from docclust.text.vocabulary import concatenate

# A task looks up this many words.
_BLOCK_WORDS = 1 << 14


@dataclass(frozen=True, eq=False)
class TermMap:
    """Distinct strings, each with a term or -1."""

    strings: Strings
    terms: Labels

    @cached_property
    def lexicon(self) -> Lexicon:
        lexicon = Lexicon(len(self.strings))
        lexicon.ids(self.strings, add=True)
        return lexicon

    @cached_property
    def spelling_index(self) -> SpellingIndex:
        return SpellingIndex(self.strings)

    def terms_of(self, strings: Strings) -> Labels:
        return self.terms_at(self.lexicon.ids(strings))

    def terms_at(self, positions: Labels) -> Labels:
        """The terms at these positions, where -1 gives -1. Unlike `map_labels`, it copies the table once."""
        return self._padded_terms.take(positions)

    @cached_property
    def _padded_terms(self) -> Labels:
        return np.concatenate([self.terms, [-1]], dtype=np.int32)

    def __reduce__(self) -> tuple[type, tuple[Strings, Labels]]:
        return TermMap, (self.strings, self.terms)

    def renumbered(self, new_terms: Labels) -> "TermMap":
        """With term t as `new_terms[t]`, and without the strings that are left with none."""
        terms = map_labels(self.terms, new_terms)
        return TermMap(self.strings, terms).only(terms >= 0)

    def updated(self, other: "TermMap") -> "TermMap":
        """With the other's strings too, and the other's terms where both have a string."""
        own = self.only(other.lexicon.ids(self.strings) < 0)
        return TermMap(concatenate(own.strings, other.strings), np.append(own.terms, other.terms))

    def only(self, kept: Array) -> "TermMap":
        return TermMap(self.strings.take(np.flatnonzero(kept)), self.terms[kept])

    def to_state(self) -> State:
        return {"strings": self.strings, "terms": self.terms}

    @classmethod
    def from_state(cls, saved: Field, n_terms: int) -> "TermMap":
        strings = saved["strings"].strings()
        return cls(strings, saved["terms"].labels(n_terms, len(strings)))


@dataclass(frozen=True, eq=False)
class SuffixRules:
    """Rule i replaces an ending after a root of at least `min_roots[i]` bytes. Sorted by ending."""

    endings: Strings
    replacements: Strings
    min_roots: Labels

    def find(self, words: Strings, stems: Lexicon) -> Labels:
        """For each word, the id of the first of the `stems` that a rule gives, or -1."""
        return find_stems(words, *self._index, self.replacements, self.min_roots, stems)

    @cached_property
    def _index(self) -> tuple[Lexicon, Positions]:
        """The distinct endings, and the first rule of each."""
        endings = Lexicon(8 * len(self.endings))  # sparse, since most lookups miss
        return endings, offsets_of(np.bincount(endings.ids(self.endings, add=True)))

    def __reduce__(self) -> tuple[type, tuple[Strings, Strings, Labels]]:
        return SuffixRules, (self.endings, self.replacements, self.min_roots)

    def to_state(self) -> State:
        return {"endings": self.endings, "replacements": self.replacements, "min_roots": self.min_roots}


class WordTable(NamedTuple):
    """The terms of one lexicon's words, as `counting.to_terms` takes them."""

    n_terms: int
    ranking: list[str]
    stop_languages: Array
    terms: Labels  # by word
    negated: Labels  # by term: the term of its negation, or -1
    part_offsets: Positions = np.zeros(1, np.int64)
    part_terms: Labels = np.zeros(0, np.int32)

    @classmethod
    def of_plain_words(cls, statistics: WordStatistics, stop_words: Strings) -> "WordTable":
        """The table in which each content word is a term of its own."""
        terms = np.arange(len(statistics.words), dtype=np.int32)
        stopped = statistics.words.ids(stop_words)
        terms[stopped[stopped >= 0]] = counting.NO_CONTENT
        stop_languages = listed_words().lists if statistics.tokenized else listed_words().stop_languages
        return cls(len(terms), rank_languages(statistics), stop_languages, terms, np.full_like(terms, -1))

    def for_reader(self, word_ids: Labels) -> "WordTable":
        """The table for a lexicon whose words have these ids in this one."""
        return self._replace(terms=self.terms.take(word_ids))

    def terms_of(self, block: TokenBlock) -> tuple[Labels, Positions, Array]:
        """Return (terms, offsets, lengths) of the block's documents. A negator has the term of its negation.

        A document's length is its number of content words, whether they have a term or not.
        """
        return self._to_terms(block, block.offsets, stop_lists(block, self.ranking))

    def term_of_each(self, block: TokenBlock) -> Labels:
        """The term of each token; -1 if it has none, or several."""
        languages = stop_lists(block, self.ranking).repeat(np.diff(block.offsets))
        # With each token as a document of its own, the offsets tell which have a term.
        terms, offsets, _ = self._to_terms(block, np.arange(len(languages) + 1), languages)
        return map_labels(np.where(np.diff(offsets) == 1, offsets[:-1], -1), terms)

    def _to_terms(
        self, block: TokenBlock, offsets: Positions, languages: Array
    ) -> tuple[Labels, Positions, Array]:
        return counting.to_terms(
            block.tokens,
            offsets,
            block.negations,
            languages,
            self.stop_languages,
            listed_words().negator_languages,
            self.terms,
            self.negated,
            self.part_offsets,
            self.part_terms,
        )


@dataclass(frozen=True, eq=False)
class WordForms:
    """Gives any word its term.

    A word is looked up among the `forms`. Any other goes to the term of a stem that the suffix rules give it,
    or else to that of a common word that it misspells. The fit treats its own rarest words in that way too,
    so they need not be kept.
    """

    ranking: list[str]  # the collection's languages
    function_terms: Strings  # the English function words that are no stop words here
    forms: TermMap
    stems: TermMap  # each ends in a byte for its language; also the spellings of words without their accents
    rules: SuffixRules
    common_words: TermMap  # the commonest first
    negated: Labels  # by term: the term of its negation, or -1

    def renumbered(self, new_terms: Labels) -> "WordForms":
        """With term t as `new_terms[t]`. The order of the terms must not change; -1 drops one."""
        return replace(
            self,
            forms=replace(self.forms, terms=map_labels(self.forms.terms, new_terms)),
            stems=self.stems.renumbered(new_terms),
            common_words=self.common_words.renumbered(new_terms),
            negated=map_labels(self.negated[new_terms >= 0], new_terms),
        )

    def extended(self, other: "WordForms", tokenized: bool) -> tuple["WordForms", Labels]:
        """Append the other's terms of which no form has a term here. Also return which those are."""
        forms = other.forms.only(other.forms.terms >= 0)
        if tokenized:
            known = self.forms.terms_of(forms.strings)
        else:
            # A word that several documents now use is not taken for a misspelling.
            exact = replace(self, common_words=TermMap(pack([]), np.zeros(0, np.int32)))
            known = exact._terms_of(forms.strings, classify(forms.strings))
        new_terms = np.setdiff1d(forms.terms, forms.terms[known >= 0])
        numbers = np.full(len(other.negated), -1, np.int32)
        numbers[new_terms] = len(self.negated) + np.arange(len(new_terms))
        extended = replace(
            self,
            forms=self.forms.updated(forms.renumbered(numbers)),
            stems=other.stems.renumbered(numbers).updated(self.stems),
            negated=np.pad(self.negated, (0, len(new_terms)), constant_values=-1),
        )
        return extended, new_terms

    def limited_to(self, words: Lexicon, is_kept: Array) -> "WordForms":
        """With only the terms that are kept, and nothing spelt but these words and what follows from them."""
        kept_terms = np.where(is_kept, np.arange(len(is_kept)), -1)
        forms, stems, common_words = (
            table.renumbered(kept_terms) for table in (self.forms, self.stems, self.common_words)
        )
        forms = forms.only(words.ids(forms.strings) >= 0)
        plain = pack(list(map(without_accents, forms.strings.tolist())))
        used = np.concatenate([self.rules.find(forms.strings, stems.lexicon), stems.lexicon.ids(plain)])
        return replace(
            self,
            forms=forms,
            stems=stems.only(np.isin(np.arange(len(stems.terms)), used)),
            common_words=common_words.only(words.ids(common_words.strings) >= 0),
            negated=map_labels(self.negated, kept_terms),
        )

    def to_state(self) -> State:
        return {
            "ranking": self.ranking,
            "function_terms": self.function_terms,
            "forms": self.forms.to_state(),
            "stems": self.stems.to_state(),
            "rules": self.rules.to_state(),
            "common_words": self.common_words.to_state(),
            "negated": self.negated,
        }

    @classmethod
    def from_state(cls, saved: Field, n_terms: int) -> "WordForms":
        ranking = [name.choice(language_names()) for name in saved["ranking"].items()]
        saved.require(ranking, "has no language")
        forms, stems, common_words = (
            TermMap.from_state(saved[name], n_terms) for name in ("forms", "stems", "common_words")
        )
        endings = saved["rules"]["endings"].strings()
        rules = SuffixRules(
            endings,
            saved["rules"]["replacements"].strings(len(endings)),
            saved["rules"]["min_roots"].array("int32", (len(endings),), 0),
        )
        negated = saved["negated"].labels(n_terms, n_terms)
        return cls(ranking, saved["function_terms"].strings(), forms, stems, rules, common_words, negated)

    def split(self, compounds: Strings) -> Parts:
        return split_compounds(compounds, lambda words: self.forms.lexicon.ids(words) >= 0)

    def table(
        self, statistics: WordStatistics, stop_words: Strings, runner: Runner | None = None
    ) -> WordTable:
        """The terms of the words that occur in a collection. The user's `stop_words` have none."""
        listed = listed_words()
        words = statistics.words.strings()
        if statistics.tokenized:
            terms = self.forms.terms_of(words)
            return WordTable(len(self.negated), self.ranking, listed.lists, terms, self.negated)

        n_listed = len(listed.words)
        used = words_to_resolve(statistics.frequencies)
        kinds = statistics.kinds[used]
        terms = np.full(len(words), -1, np.int32)

        def look_up(start: int) -> None:
            block = slice(start, start + _BLOCK_WORDS)
            terms[used[block]] = self._terms_of(words.take(used[block]), kinds[block])

        (runner or Runner(1)).map(look_up, range(0, len(used), _BLOCK_WORDS))
        stopped = statistics.words.ids(stop_words)
        stopped = stopped[stopped >= 0]
        terms[stopped] = -1
        kept = statistics.words.ids(self.function_terms)
        stop_languages = stop_languages_without(kept[(kept >= 0) & (kept < n_listed)])
        resolve_capitals(stopped, terms, stop_languages)
        not_content = np.concatenate([used[kinds == IDENTIFIER], stopped])
        terms[not_content[terms[not_content] < 0]] = counting.NO_CONTENT
        table = WordTable(len(self.negated), self.ranking, stop_languages, terms, self.negated)

        compounds = used[(kinds == COMPOUND) & (used >= n_listed)]
        if not len(compounds):
            return table
        terms[compounds] = counting.FIRST_COMPOUND - np.arange(len(compounds))
        part_offsets, part_terms = self._parts_of(words.take(compounds), statistics.words, stopped)
        return table._replace(part_offsets=part_offsets, part_terms=part_terms)

    def _terms_of(self, words: Strings, kinds: Array) -> Labels:
        found = self.forms.lexicon.ids(words)
        terms = self.forms.terms_at(found)
        unknown = np.flatnonzero((found < 0) & is_alphabetic(kinds))
        if not len(unknown):
            return terms
        terms[unknown] = self.stems.terms_at(self.rules.find(words.take(unknown), self.stems.lexicon))

        accented = unknown[(terms[unknown] < 0) & (kinds[unknown] == ACCENTED)]
        if len(accented):
            plain = pack(list(map(without_accents, words.take(accented).tolist())))
            terms[accented] = self.forms.terms_of(plain)

        unknown = unknown[terms[unknown] < 0]
        misspelt = self.common_words.spelling_index.find(words.take(unknown))
        terms[unknown] = self.common_words.terms_at(misspelt)
        return terms

    def _parts_of(self, compounds: Strings, words: Lexicon, stopped: Labels) -> tuple[Positions, Labels]:
        """Return the terms of each compound, as (offsets, terms)."""
        parts = self.split(compounds)
        terms = self._terms_of(parts.words, classify(parts.words))
        ids = words.ids(parts.words)
        # The last entry answers for the words that are not listed, and for the id -1.
        stop_languages = listed_words().stop_languages[np.minimum(ids, len(listed_words().words))]
        is_stop_word = stop_languages & language_bit(self.ranking[0]) != 0
        kept = (terms >= 0) & ~is_stop_word
        if len(stopped):
            kept &= ~np.isin(ids, stopped)
        return offsets_of(kept)[parts.offsets], terms[kept]


def is_alphabetic(kinds: Array) -> Array:
    return (kinds == ASCII) | (kinds == ACCENTED) | (kinds == ALPHABETIC)
