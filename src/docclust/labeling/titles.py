"""A line that stands for a document."""

import re
from itertools import islice

from docclust._core.text.strings import pack
from docclust.text.corpus import Corpus

_MAX_CHARACTERS = 80
# A sentence of fewer characters runs on into the next.
_MIN_SENTENCE = 20
# Only this many characters of a text are searched; markup may fill most of them.
_HEAD = 2_000
# Only this many sentences are searched.
_MAX_SENTENCES = 6
# A line starts at its first word, with any opening mark. A space may follow a bracket or a guillemet.
_LINE = re.compile(r"""(?:[(\[«] |["'(\[“‘«„¿¡$#.《【])?\w[^\n\r]*""")
# Not the full stop of an initial or of a short abbreviation: "J. Smith", "U.S. troops", "Mr. Lee".
_SENTENCE = re.compile(rf"(?=\S)(?:.{{{_MIN_SENTENCE},}}?(?:(?<=\w{{4}})\.(?= )|[!?](?= )|[。！？])|.+)")


def titles_of(corpus: Corpus, docs: list[int], terms: list[list[str]]) -> list[str]:
    """Each document's given title, or else its first sentence that holds one of its cluster's `terms`.

    That passes over a greeting in any language. -1 and the rows of a matrix have no title.
    """
    titles = [" ".join(corpus.titles[doc].split()) if corpus.titles and doc >= 0 else "" for doc in docs]
    untitled = [at for at, doc in enumerate(docs) if doc >= 0 and not titles[at]]
    if corpus.texts and untitled:
        heads = [corpus.texts[docs[at]][:_HEAD] for at in untitled]
        if not isinstance(heads[0], str):
            heads = [" ".join(tokens) for tokens in heads]
        elif corpus.featurizer.cleaner is not None:
            heads = corpus.featurizer.cleaner(pack(heads)).tolist()
        for at, head in zip(untitled, heads, strict=True):
            titles[at] = _topic_sentence(head, terms[at])
    return [_shortened(title) for title in titles]


def _topic_sentence(text: str, terms: list[str]) -> str:
    """The first sentence with one of the terms, or else the first that does not end like a salutation."""
    found = (sentence for line in _LINE.finditer(text) for sentence in _SENTENCE.findall(line[0]))
    sentences = [" ".join(sentence.split()) for sentence in islice(found, _MAX_SENTENCES)]
    if len(sentences) > 1:
        words = [term.casefold() for term in terms]
        for sentence in sentences:
            if any(map(sentence.casefold().__contains__, words)):
                return sentence
    return min(sentences, key=lambda sentence: sentence.endswith((",", "!")), default="")


def _shortened(title: str) -> str:
    if len(title) <= _MAX_CHARACTERS:
        return title
    space = title.rfind(" ", _MAX_CHARACTERS // 2, _MAX_CHARACTERS)
    return title[: space if space > 0 else _MAX_CHARACTERS - 1].rstrip(" ,;:-") + "…"
