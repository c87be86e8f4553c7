from docclust._base.threads import Runner
from docclust.text.corpus import read_corpus
from docclust.text.tokens import tokenize


def read(documents, **options):
    with Runner(1) as runner:
        featurizer = read_corpus(documents, runner, **options).featurizer
    return tokenize(documents, featurizer), featurizer.terms


def described(tokens, terms):
    names = [*terms.tolist(), None]
    written = tokens.texts.slices(*tokens.spans.T).tolist()
    return list(zip(written, [names[term] for term in tokens.terms], strict=True))


def test_each_token_has_its_term_and_its_span():
    tokens, terms = read(["<b>The</b> Café of Paris", "the café"])
    assert tokens.offsets.tolist() == [0, 4, 6]
    assert described(tokens, terms) == [
        *[("The", None), ("Café", "café"), ("of", None), ("Paris", None)],
        *[("the", None), ("café", "café")],
    ]
    assert tokens.spellings.take(tokens.words).tolist() == ["the", "café", "of", "paris", "the", "café"]


def test_ready_tokens_are_joined_into_texts():
    tokens, terms = read([["New York", "bus"], [], ["New York"]])
    assert tokens.texts.tolist() == ["New York bus ", "", "New York "]
    assert described(tokens, terms) == [("New York", "New York"), ("bus", None), ("New York", "New York")]
