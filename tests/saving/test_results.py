import numpy as np
import pytest

import docclust
from docclust.clustering.model import Model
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
def test_without_documents_it_answers_alike(name, reloaded):
    loaded = reloaded(reloaded(build(name), documents=False))
    assert answers(name, loaded) == answers(name, build(name))
    assert all(cluster.name in str(loaded) for cluster in loaded)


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
