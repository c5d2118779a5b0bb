"""Accounts for tests, without the cost of hashing a password."""

from types import SimpleNamespace

import pytest

from core.accounts.links import add_account
from core.accounts.permissions import Role
from core.accounts.sessions import actor_of, start_session
from db.accounts.queries import account_named

TEAM = {
    "admin": ("Ada", Role.ADMIN),
    "moderator": ("Mo", Role.MODERATOR),
    "second_moderator": ("Sam", Role.MODERATOR),
    "researcher": ("Rae", Role.RESEARCHER),
    "analyst": ("Ana", Role.ANALYST),
}


def add_team(store):
    """An Actor for each key of TEAM, which is also its username."""
    with store.write() as session:
        return SimpleNamespace(
            **{
                username: actor_of(add_account(session, username, name, role))
                for username, (name, role) in TEAM.items()
            }
        )


def session_token(store, username):
    with store.write() as session:
        return start_session(session, account_named(session, username), "password")


@pytest.fixture
def actors(store):
    return add_team(store)
