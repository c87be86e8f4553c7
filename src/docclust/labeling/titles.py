"""A line that stands for a document."""

import re

from docclust._core.text.strings import pack
from docclust.text.corpus import Corpus

_LONGEST, _SHORTEST_SENTENCE = 80, 20
# How much of a text is searched for its first line; markup may fill most of it.
_HEAD = 2_000
_LINE = re.compile(r"""["'(\[“‘«„¿¡$#.《【]?\w[^\n\r]*""")
# Not the full stop of an initial or of a short abbreviation: "J. Smith", "U.S. troops", "Mr. Lee".
_SENTENCE_END = re.compile(r"(?<=\w{4})\.(?= )|[!?](?= )|[。！？]")


def titles_of(corpus: Corpus, docs: list[int]) -> list[str]:
    """Each document's given title, or else its first line or sentence. -1 and rows of a matrix have none."""
    titles = [" ".join(corpus.titles[doc].split()) if corpus.titles and doc >= 0 else "" for doc in docs]
    untitled = [at for at, doc in enumerate(docs) if doc >= 0 and not titles[at]]
    if corpus.texts and untitled:
        heads = [corpus.texts[docs[at]][:_HEAD] for at in untitled]
        if not isinstance(heads[0], str):
            heads = [" ".join(tokens) for tokens in heads]
        elif corpus.featurizer.cleaner is not None:
            heads = corpus.featurizer.cleaner(pack(heads)).tolist()
        for at, head in zip(untitled, heads, strict=True):
            titles[at] = _opening(head)
    return [_shortened(title) for title in titles]


def _opening(text: str) -> str:
    if not (found := _LINE.search(text)):
        return ""
    line = " ".join(found[0].split())
    end = _SENTENCE_END.search(line, _SHORTEST_SENTENCE, _LONGEST + 1)
    return line[: end.end()] if end else line


def _shortened(title: str) -> str:
    if len(title) <= _LONGEST:
        return title
    space = title.rfind(" ", _LONGEST // 2, _LONGEST)
    return title[: space if space > 0 else _LONGEST - 1].rstrip(" ,;:-") + "…"
