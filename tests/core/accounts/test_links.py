from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from core.accounts import links, people
from core.accounts.access import COMMAND_LINE, Role
from core.accounts.sessions import sign_in
from core.demo_marker import DemoMarker
from core.errors import ForbiddenError, InvalidInputError, SignInError
from tests.support.accounts import PASSWORD, actor_for, join, token_in


def invitation(store):
    return token_in(people.invite(store, COMMAND_LINE, "kit", "Kit", Role.RESEARCHER, ""))


def test_the_first_link_creates_one_admin(store):
    earlier = token_in(links.setup_link(store, ""))
    link = links.setup_link(store, "https://keeper.example/")
    assert link.startswith("https://keeper.example/welcome?token=")
    with pytest.raises(SignInError):
        links.describe_link(store, earlier)
    admin = actor_for(store, links.accept_link(store, token_in(link), PASSWORD, "kit", "Kit"))
    assert (admin.name, admin.role) == ("Kit", Role.ADMIN)
    assert links.setup_link(store, "") is None
    with pytest.raises(SignInError):
        links.accept_link(store, token_in(link), PASSWORD, "lee", "Lee")


def test_the_first_link_dies_once_there_is_an_admin_by_other_means(sqlite_store):
    token = token_in(links.setup_link(sqlite_store, ""))
    join(sqlite_store, "kit", Role.ADMIN)
    with pytest.raises(SignInError):
        links.accept_link(sqlite_store, token, PASSWORD, "lee", "Lee")


@pytest.mark.parametrize(
    "typed", [("short", "kit", "Kit"), (PASSWORD, "two words", "Kit"), (PASSWORD, "kit", " ")]
)
def test_a_mistake_in_the_form_does_not_use_the_link_up(sqlite_store, typed):
    token = token_in(links.setup_link(sqlite_store, ""))
    with pytest.raises(InvalidInputError):
        links.accept_link(sqlite_store, token, *typed)
    assert links.accept_link(sqlite_store, token, PASSWORD, "kit", "Kit")


def test_an_invitation_gives_the_invited_account_whatever_is_typed(store):
    kit = actor_for(store, links.accept_link(store, invitation(store), PASSWORD, "boss", "Boss"))
    assert (kit.name, kit.role) == ("Kit", Role.RESEARCHER)


def test_of_several_uses_at_once_one_succeeds(store):
    token = invitation(store)

    def accept(_):
        with suppress(SignInError):
            return links.accept_link(store, token, PASSWORD)

    with ThreadPoolExecutor(4) as pool:
        assert sum(map(bool, pool.map(accept, range(4)))) == 1


def test_an_invitation_expires(sqlite_store, wait):
    token = invitation(sqlite_store)
    wait(days=6)
    assert links.describe_link(sqlite_store, token).name == "Kit"
    wait(days=1)
    with pytest.raises(SignInError):
        links.accept_link(sqlite_store, token, PASSWORD)


def test_a_reset_replaces_the_password_and_ends_earlier_sessions(store):
    kit = join(store, "kit")
    token = token_in(people.reset_link(store, COMMAND_LINE, kit.id, ""))
    earlier = sign_in(store, "kit", PASSWORD, "")
    links.accept_link(store, token, "another fine phrase")
    assert actor_for(store, earlier) is None
    with pytest.raises(SignInError):
        sign_in(store, "kit", PASSWORD, "")


def test_only_the_fictional_forum_opens_without_a_password(sqlite_store):
    with pytest.raises(ForbiddenError):
        links.demo_link(sqlite_store, "")
    with pytest.raises(SignInError):
        links.enter_demo(sqlite_store, invitation(sqlite_store))
    with sqlite_store.write() as session:
        DemoMarker(fictional=True).save(session)
    token = token_in(links.demo_link(sqlite_store, ""))
    for _ in range(2):
        assert actor_for(sqlite_store, links.enter_demo(sqlite_store, token)).role is Role.ADMIN
