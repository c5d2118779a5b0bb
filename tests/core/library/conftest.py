import pytest

from core.scoring import models as loading
from tests.support.scoring import remembering


@pytest.fixture(scope="session")
def quick_models(models):
    return remembering(models)


@pytest.fixture(autouse=True)
def use_models(monkeypatch, quick_models):
    """Every interface gets the models that the tests have loaded, or those given to this."""

    def use(models):
        monkeypatch.setattr(loading, "_load", lambda *_: models)

    use(quick_models)
    return use
