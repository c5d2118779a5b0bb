from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from sqlalchemy import select

from core import clock
from core.accounts import people, sessions
from core.accounts.access import COMMAND_LINE, Permission, Role, require
from core.accounts.credentials import hash_new_password, password_matches
from core.accounts.links import accept_link
from core.accounts.sessions import change_password, session_end, sign_in, sign_out
from core.errors import InvalidInputError, SignedOutError, SignInError, TooManyAttemptsError
from db.tables import metadata
from tests.support.accounts import PASSWORD, actor_for, join, token_in

HOME = "192.0.2.1"


def refusal(store, username, password, address=HOME):
    with pytest.raises(SignInError) as caught:
        sign_in(store, username, password, address)
    return caught.value


def test_a_username_is_taken_as_people_type_it(store):
    kit = join(store, "Kit@Example.org")
    assert actor_for(store, sign_in(store, " KIT@example.org ", PASSWORD, HOME)).id == kit.id


def test_a_refusal_does_not_tell_whether_the_account_exists(store, actors):
    join(store, "kit")
    tries = [("kit", "wrong"), ("nobody", PASSWORD), ("moderator", ""), ("a\0b", "x"), ("", "")]
    assert len({str(refusal(store, *attempt)) for attempt in tries}) == 1


def test_the_store_keeps_no_password_token_or_mistyped_username(store):
    join(store, "kit")
    token = sign_in(store, "kit", PASSWORD, HOME)
    link = people.invite(store, COMMAND_LINE, "lee", "Lee", Role.ANALYST, "")
    refusal(store, PASSWORD, "")
    with store.read() as session:
        kept = str([session.execute(select(table)).all() for table in metadata.sorted_tables])
    assert "$argon2id$" in kept
    assert not any(secret in kept for secret in (PASSWORD, token, token_in(link)))


def test_a_session_lasts_longer_than_a_shift_and_then_ends(store, wait):
    kit = join(store, "kit")
    wait(hours=13)
    assert session_end(store, kit) - clock.now() < timedelta(hours=1)
    wait(hours=1)
    with pytest.raises(SignedOutError):
        require(store, kit, Permission.BROWSE)


def test_signing_out_ends_that_session_alone(store):
    laptop = join(store, "kit")
    phone = sign_in(store, "kit", PASSWORD, HOME)
    sign_out(store, laptop)
    assert actor_for(store, phone)
    with pytest.raises(SignedOutError):
        require(store, laptop, Permission.BROWSE)


def test_a_new_password_ends_the_other_sessions(store):
    kit = join(store, "kit")
    elsewhere = sign_in(store, "kit", PASSWORD, HOME)
    with pytest.raises(SignInError, match="current password"):
        change_password(store, kit, "wrong", "another fine phrase")
    change_password(store, kit, PASSWORD, "another fine phrase")
    require(store, kit, Permission.BROWSE)
    assert actor_for(store, elsewhere) is None
    refusal(store, "kit", PASSWORD)
    assert sign_in(store, "kit", "another fine phrase", HOME)


def test_five_wrong_guesses_pause_that_address_but_not_the_owner_elsewhere(store, wait):
    join(store, "kit")
    for _ in range(5):
        assert not isinstance(refusal(store, "kit", "wrong"), TooManyAttemptsError)
    assert isinstance(refusal(store, "kit", PASSWORD), TooManyAttemptsError)
    assert sign_in(store, "kit", PASSWORD, "192.0.2.2")


def test_the_pause_ends_by_itself_or_with_a_reset_link(sqlite_store, wait):
    kit = join(sqlite_store, "kit")
    for _ in range(6):
        refusal(sqlite_store, "kit", "wrong")
    wait(minutes=15)
    assert sign_in(sqlite_store, "kit", PASSWORD, HOME)
    for _ in range(6):
        refusal(sqlite_store, "kit", "wrong")
    link = people.reset_link(sqlite_store, COMMAND_LINE, kit.id, "")
    accept_link(sqlite_store, token_in(link), PASSWORD)
    assert sign_in(sqlite_store, "kit", PASSWORD, HOME)


@pytest.mark.parametrize(
    ("attempt", "limit"),
    [
        (lambda n: ("kit", "wrong", f"192.0.2.{n}"), sessions.PER_USERNAME),
        (lambda n: (f"user{n}", "wrong", HOME), sessions.PER_ADDRESS),
    ],
)
def test_spreading_guesses_meets_a_limit_too(sqlite_store, attempt, limit):
    paused = [
        isinstance(refusal(sqlite_store, *attempt(n)), TooManyAttemptsError)
        for n in range(limit + 1)
    ]
    assert paused == [False] * limit + [True]


def test_guesses_sent_together_all_count(store):
    with ThreadPoolExecutor(10) as pool:
        errors = list(pool.map(lambda _: refusal(store, "kit", "wrong"), range(10)))
    assert sum(isinstance(error, TooManyAttemptsError) for error in errors) == 5


@pytest.mark.parametrize(
    "weak",
    [
        "short",
        "a" * 20,
        "123456789012",
        "Password1234",
        "kit.harding2026",
        "qwertyuiopas",
        "ab" * 200,
    ],
)
def test_weak_passwords_are_refused(weak):
    with pytest.raises(InvalidInputError):
        hash_new_password(weak, "kit.harding")


def test_an_accent_matches_however_the_keyboard_encodes_it():
    assert password_matches("cafe\u0301 by the quay", hash_new_password("caf\xe9 by the quay", "k"))
