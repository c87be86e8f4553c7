import pytest

import docclust


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.docclust"


@pytest.fixture
def reloaded(path):
    def reloaded(model, **options):
        model.save(path, **options)
        return docclust.load(path)

    return reloaded
