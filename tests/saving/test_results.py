import numpy as np
import pytest

import docclust
from docclust._base.threads import Runner
from docclust._base.validation import as_counts
from docclust.clustering.model import Model
from docclust.clustering.redaction import shared_columns
from tests.data import planted_texts
from tests.saving.models import BUILDERS, FOOTER, TEXTS, answers, build, result

every_result = pytest.mark.parametrize("name", [name for name in BUILDERS if name.startswith("Clustering")])


@every_result
def test_a_loaded_result_is_whole(name, reloaded):
    original = build(name)
    loaded = reloaded(original)
    assert (loaded.clusters, loaded.removed) == (original.clusters, original.removed)
    np.testing.assert_equal(loaded.to_dict(), original.to_dict())
    assert str(reloaded(loaded.tree)) == str(original.tree)
    if len(original):
        assert loaded.scatter(2).clusters == original.scatter(2).clusters


def test_every_step_works_after_loading(reloaded):
    def steps(start):
        return start.add(TEXTS[:3], titles=list("abc")).split(0).join([1, 2]).rename({3: "x"}).gather([3, 4])

    assert reloaded(steps(reloaded(result()))).clusters == steps(result()).clusters


def test_a_loaded_result_predicts_without_fitting_again(path, monkeypatch):
    result().save(path)
    monkeypatch.delattr(Model, "fit")
    loaded = docclust.load(path)
    assert np.array_equal(loaded.predict(TEXTS), result().labels)
    assert str(loaded) == str(result())


@every_result
def test_without_documents_it_can_be_saved_again(name, reloaded):
    once = reloaded(build(name), documents=False)
    twice = reloaded(once, documents=False)
    assert answers(name, twice) == answers(name, once)
    assert all(cluster.name in str(twice) for cluster in twice)


def test_without_documents_nothing_of_theirs_is_in_the_file(path):
    titles = ["Confidential"] * len(TEXTS)
    full = docclust.cluster(TEXTS, 3, titles=titles, vectorizer=docclust.TermCounter())
    private = [b"Confidential", b"lonesome", FOOTER.encode(), TEXTS[0][:20].encode()]
    full.save(path)
    assert all(text in path.read_bytes() for text in private)
    full.save(path, documents=False)
    assert not any(text in path.read_bytes() for text in private)
    loaded = docclust.load(path)
    assert not any(c.title or c.phrases or c.central or len(c.indices) for c in loaded)
    assert np.array_equal(loaded.predict(TEXTS), full.labels)
    assert full[0].title == "Confidential"


def test_without_documents_it_can_be_renamed_and_started_from(reloaded):
    bare = reloaded(reloaded(result(), documents=False).rename({0: "Mine"}), documents=False)
    again = docclust.cluster(TEXTS, init=bare)
    assert again[0].name == "Mine"
    assert np.array_equal(again.labels, result().labels)
    with pytest.raises(ValueError, match="documents=False"):
        bare.gather(0)


VARIED = planted_texts(n_documents=150, n_themes=3, n_terms=90)[0]
TICKET = "Wilhelmina Quistgaard reports eczema policy zx81zx"
SECRETS = [b"wilhel", b"quistg", b"eczema", b"zx81zx"]
COPIES = {
    "alone": [TICKET],
    "resent": [TICKET, TICKET.upper()],
    "edited": [f"{TICKET} monday", f"urgent {TICKET}".replace("policy", "contract")],
    "numbered": [f"{TICKET} case{number}" for number in range(12)],
    "quoted": [f"{VARIED[0]} wrote {TICKET}", TICKET, f"{VARIED[1]} wrote {TICKET}"],
}
VECTORIZERS = {
    "default": lambda texts: None,
    "stemmed": lambda texts: docclust.TermCounter(stemmer="prefix"),
    "n-grams": lambda texts: docclust.Vectorizer(ngram_range=(1, 3)),
    "hashed": lambda texts: docclust.Vectorizer(n_features=1 << 16),
    "given": lambda texts: docclust.Vectorizer(vocabulary=docclust.TermCounter().fit(texts).vocabulary_),
}


def secrets_in(path):
    return [word for word in SECRETS if word in path.read_bytes().lower()]


def with_spare_cluster(documents, **options):
    """There is a cluster to spare, so that the ticket's words can get into a name."""
    return docclust.cluster(documents, 4, clean=False, **options)


@pytest.mark.parametrize("copies", COPIES.values(), ids=COPIES)
@pytest.mark.parametrize("vectorizer", VECTORIZERS.values(), ids=VECTORIZERS)
def test_without_documents_no_word_of_one_document_and_its_copies_is_kept(copies, vectorizer, path):
    texts = VARIED + copies
    full = with_spare_cluster(texts, vectorizer=vectorizer(texts))
    with pytest.warns(UserWarning, match="is saved as 'others'"):
        full.rename({0: "Quistgaard, others"}).save(path, documents=False)
    assert not secrets_in(path)
    loaded = docclust.load(path)
    assert loaded.predict(["Quistgaard eczema", VARIED[5]]).tolist() == [-1, full.labels[5]]


@pytest.mark.parametrize("form", ["tokens", "matrix", "dask"])
def test_without_documents_no_private_word_is_kept_from_any_input(form, path):
    copies = COPIES["edited"]
    texts, counter = VARIED + copies, docclust.TermCounter()
    if form == "tokens":
        full = with_spare_cluster([text.split() for text in texts])
    elif form == "matrix":
        full = with_spare_cluster(counter.fit_transform(texts), terms=counter.get_feature_names_out())
    else:
        bag = pytest.importorskip("dask.bag").from_sequence(texts, npartitions=4)
        full = docclust.distributed.cluster(bag, 4).model
    assert form == "dask" or any("eczema" in cluster.terms for cluster in full)
    full.save(path, documents=False)
    assert not secrets_in(path)


def test_without_documents_names_lose_only_their_private_parts(reloaded):
    names = {0: "Quistgaard, Other matters", 1: "Other matters", 2: "eczema"}
    full = docclust.cluster([*VARIED, TICKET], 3).rename(names)
    with pytest.warns(UserWarning, match="a word that only one document holds"):
        kept = [cluster.name for cluster in reloaded(full, documents=False)]
    assert kept == ["Other matters (2)", "Other matters", full[2].terms[0]]


@pytest.mark.parametrize("footer", ["", " ".join(f"legal{number}" for number in range(60))])
def test_without_documents_texts_with_no_private_word_are_answered_alike(footer, reloaded):
    full = docclust.cluster([f"{text} {footer}" for text in VARIED + COPIES["resent"]], 3, clean=False)
    loaded = reloaded(full, documents=False)
    np.testing.assert_equal(loaded.assign(VARIED), full.assign(VARIED))
    np.testing.assert_equal(loaded.memberships(VARIED), full.memberships(VARIED))


@pytest.mark.parametrize("seed", range(20))
def test_shared_columns_follow_their_definition(seed):
    rng = np.random.default_rng(seed)
    held = rng.random((6, 25)) < rng.uniform(0.05, 0.7, 25)
    held = held[rng.integers(6, size=20)] ^ (rng.random((20, 25)) < 0.03)

    def is_held_apart(column, compared):
        holders = [set(np.flatnonzero(row & compared)) for row in held if row[column]]
        holders = sorted((words for words in holders if len(words) > 1), key=len)
        return any(len(holders[0] & words) - 1 <= (len(holders[0]) - 1) / 2 for words in holders[1:])

    is_rarer = held.mean(axis=0) <= 0.5
    expected = [is_held_apart(at, True) or (is_rarer[at] and is_held_apart(at, is_rarer)) for at in range(25)]
    with Runner(1) as runner:
        counts = as_counts(held, runner)
        assert shared_columns(counts, counts, runner).tolist() == expected
