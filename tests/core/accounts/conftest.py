from datetime import timedelta

import pytest
from argon2 import PasswordHasher

from core import clock
from core.accounts import credentials


@pytest.fixture(autouse=True)
def quick_hashing(monkeypatch):
    monkeypatch.setattr(credentials, "_HASHER", PasswordHasher(1, 8, 1))
    credentials._decoy_hash.cache_clear()


@pytest.fixture
def wait(monkeypatch):
    """`wait(hours=2)` moves the product's clock on."""

    def move(**length):
        later = clock.now() + timedelta(**length)
        monkeypatch.setattr(clock, "now", lambda: later)

    return move
