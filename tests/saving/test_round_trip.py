import copy
import json
import pickle
import zipfile

import numpy as np
import pytest

import docclust
from docclust.loading import CLASSES
from docclust.persistence.archive import VERSION
from tests.saving.models import BUILDERS, COUNTS, FIXTURES, TEXTS, THEMES, answers, build

every_model = pytest.mark.parametrize("name", BUILDERS)


@every_model
def test_a_loaded_model_answers_alike_and_saves_the_same_bytes(name, reloaded, path):
    model = build(name)
    loaded = reloaded(model)
    saved = path.read_bytes()
    path.write_bytes(b"")
    assert type(loaded) is type(model)
    assert answers(name, loaded) == answers(name, model)
    assert str(loaded) == str(model)
    loaded.save(path)
    assert path.read_bytes() == saved


@every_model
def test_pickle_and_deepcopy_after_use_and_after_loading(name, reloaded):
    expected = answers(name, build(name))
    for model in (build(name), reloaded(build(name))):
        assert answers(name, pickle.loads(pickle.dumps(model))) == expected
        assert answers(name, copy.deepcopy(model)) == expected


@every_model
def test_every_attribute_is_restored(name, reloaded):
    def attributes(model):
        return {key for key in model.__getstate__() if key != "_derived"}

    fresh = BUILDERS[name]()
    assert attributes(reloaded(fresh)) == attributes(fresh)


def test_every_class_with_save_can_be_loaded_and_has_a_model_here_and_a_fixture():
    public = {name for name in docclust.__all__ if hasattr(getattr(docclust, name), "save")}
    loadable = {cls.__name__ for cls in CLASSES}
    assert public <= loadable <= BUILDERS.keys() <= {file.stem for file in FIXTURES.glob(f"v{VERSION}/*")}


@pytest.mark.parametrize("file", sorted(FIXTURES.glob("v1/*.docclust")), ids=lambda file: file.stem)
def test_a_migrated_model_is_whole_and_can_be_saved_again(file, reloaded):
    model = docclust.load(file)
    again = reloaded(model)
    assert answers(file.stem, again) == answers(file.stem, model)
    assert str(again) == str(model)
    if isinstance(model, docclust.Clustering) and "without" not in file.stem:
        assert [len(cluster.indices) for cluster in again] == [cluster.size for cluster in model]
        assert str(again.tree) == str(model.tree)


@pytest.mark.parametrize("file", sorted(FIXTURES.glob("*/*.docclust")), ids=lambda file: file.stem)
def test_files_of_every_version_open_and_answer_as_they_did(file):
    expected = json.loads(file.with_suffix(".json").read_text())
    found = answers(file.stem, docclust.load(file), expected["probes"])
    for now, then in zip(found, expected["answers"], strict=True):
        if np.asarray(then).dtype.kind == "f":
            np.testing.assert_allclose(now, then, atol=2e-3 if file.stem in ("PLSI", "LDA", "CTM") else 1e-4)
        else:
            assert now == then


def test_numpy_reads_the_file_without_pickle(path):
    build("LDA").save(path)
    with np.load(path, allow_pickle=False) as file:
        assert json.loads(file["docclust.json"])["version"] == 2
        assert np.array_equal(file["fit/components"], build("LDA").components_)
    with zipfile.ZipFile(path) as file:
        assert {entry.compress_type for entry in file.infolist()} == {zipfile.ZIP_STORED}


@pytest.mark.parametrize("name", ["TermCounter", "Vectorizer", "TermWeighter", "SphericalKMeans", "LDA"])
def test_learning_goes_on_after_loading(name, reloaded):
    more = TEXTS[:9] if name in ("TermCounter", "Vectorizer") else COUNTS[:9]
    loaded, original = reloaded(build(name)).partial_fit(more), copy.deepcopy(build(name)).partial_fit(more)
    assert answers(name, loaded) == answers(name, original) != answers(name, build(name))


@pytest.mark.parametrize(
    "classes", [[3, 5, 9], [True, False, True], [("a", 1), ("a", 2), ("b", 1)], np.array(list("xyz"), object)]
)
def test_classes_keep_their_type(classes, reloaded):
    model = docclust.NaiveBayes(priors="uniform").fit(COUNTS[:24], [classes[theme] for theme in THEMES])
    loaded = reloaded(model).classes_
    assert (loaded.dtype, loaded.tolist()) == (model.classes_.dtype, model.classes_.tolist())


def test_parameters_keep_their_type(reloaded):
    counter = docclust.TermCounter({"b", "a"}, min_df=np.int64(1), max_df=1.0, ngram_range=(1, 2)).fit(TEXTS)
    loaded = reloaded(counter)
    assert loaded.get_params() == counter.get_params()
    assert (type(loaded.min_df), type(loaded.max_df)) == (int, float)
    tree = docclust.AgglomerativeClustering(distance_threshold=np.inf).fit(COUNTS)
    assert reloaded(tree).distance_threshold == np.inf


@pytest.mark.parametrize("make", [np.random.default_rng, np.random.RandomState])
def test_how_a_model_runs_is_not_saved(make, reloaded):
    model = docclust.KMeans(3, random_state=make(1), n_threads=1, progress=lambda *_: None).fit(COUNTS)
    before = pickle.dumps(model.random_state)
    loaded = reloaded(model)
    assert (type(loaded.random_state), loaded.n_threads, loaded.progress) == (int, None, False)
    assert pickle.dumps(model.random_state) == before


def test_a_long_chain_needs_no_recursion(reloaded):
    n = 100_000
    merges = np.arange(n - 1)
    matrix = np.column_stack([np.where(merges, n + merges - 1, 0), merges + 1, merges, merges + 2])
    assert np.array_equal(reloaded(docclust.Tree(matrix)).linkage_matrix, matrix)


def spoiled():
    model = docclust.LSA(2).fit(COUNTS)
    model.components_ = model.components_ * np.nan
    return model


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: docclust.TermCounter(tokenizer=str.split).fit(TEXTS), TypeError, "tokenizer=.*callable"),
        (
            lambda: docclust.cluster(TEXTS, 2, vectorizer=docclust.Vectorizer(stemmer=str.lower)),
            TypeError,
            "stemmer=.*callable",
        ),
        (lambda: docclust.Tree([[0, 1, 1, 2]], lambda groups: []), TypeError, "namer=.*callable"),
        (lambda: type("Mine", (docclust.KMeans,), {})(2).fit(COUNTS), TypeError, "own classes"),
        (docclust.KMeans, ValueError, "not fitted"),
        (spoiled, ValueError, "cannot be saved.*components.*NaN"),
    ],
)
def test_what_cannot_be_saved_is_refused_before_any_file_is_touched(make, error, message, tmp_path):
    model = make()
    with pytest.raises(error, match=message):
        model.save(tmp_path / "no such folder" / "model")
