import pytest

import docclust
from docclust._base.format import models


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.docclust"


@pytest.fixture
def reloaded(path):
    def reloaded(model, **options):
        model.save(path, **options)
        return docclust.load(path)

    return reloaded


@pytest.fixture(params=["eager", "lazy"])
def laziness(request, monkeypatch):
    """Run the test as for a small file, and as for a large one."""
    if request.param == "lazy":
        monkeypatch.setattr(models, "LAZY_FROM", 0)
