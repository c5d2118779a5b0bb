"""Accounts for tests."""

from types import SimpleNamespace

import pytest

from core.accounts.access import COMMAND_LINE, Role
from core.accounts.credentials import hash_token
from core.accounts.links import accept_link, add_account
from core.accounts.people import invite
from core.accounts.sessions import actor_of, find_actor, start_session
from db.accounts import account_named

PASSWORD = "harbour lantern thistle"
TEAM = {
    "admin": ("Ada", Role.ADMIN),
    "moderator": ("Mo", Role.MODERATOR),
    "second_moderator": ("Sam", Role.MODERATOR),
    "researcher": ("Rae", Role.RESEARCHER),
    "analyst": ("Ana", Role.ANALYST),
}


def add_team(store):
    """An Actor for each key of TEAM, which is also its username. They have no passwords."""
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


def token_in(link):
    return link.partition("token=")[2]


def actor_for(store, token):
    return find_actor(store, hash_token(token))


def join(store, username, role=Role.MODERATOR, **terms):
    """Invite someone, who then chooses PASSWORD. Returns them, signed in."""
    link = invite(store, COMMAND_LINE, username, username.title(), role, "", **terms)
    return actor_for(store, accept_link(store, token_in(link), PASSWORD))


@pytest.fixture
def actors(store):
    return add_team(store)
