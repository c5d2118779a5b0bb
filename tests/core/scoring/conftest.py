import pytest

from core.scoring import scorer


@pytest.fixture(autouse=True)
def brisk(monkeypatch):
    monkeypatch.setattr(scorer, "PAUSE_SECONDS", 0.002)
    monkeypatch.setattr(scorer, "RENEW_SECONDS", 0)
