from datetime import timedelta

import pytest
from typer.testing import CliRunner

from core import clock
from core.accounts import people
from core.accounts.access import Permission, Role, require
from core.accounts.audit import read_trail
from core.accounts.links import accept_link
from core.accounts.sessions import PER_USERNAME_AND_ADDRESS, change_password, sign_in
from core.cli.app import app
from core.errors import ConflictError, InvalidInputError, SignedOutError, SignInError
from tests.support.accounts import PASSWORD, actor_for, join, token_in


def assert_signed_out(store, actor):
    with pytest.raises(SignedOutError):
        require(store, actor, Permission.BROWSE)


def test_disabling_closes_every_way_in_and_enabling_revives_only_the_password(store, actors):
    kit = join(store, "kit")
    link = people.reset_link(store, actors.admin, kit.id, "")
    people.disable_account(store, actors.admin, kit.id)
    assert_signed_out(store, kit)
    assert "Kit" not in [colleague.name for colleague in people.colleagues(store, actors.admin)]
    with pytest.raises(SignInError, match="disabled"):
        sign_in(store, "kit", PASSWORD, "")
    people.enable_account(store, actors.admin, kit.id)
    assert_signed_out(store, kit)
    with pytest.raises(SignInError):
        accept_link(store, token_in(link), PASSWORD)
    assert sign_in(store, "kit", PASSWORD, "")
    assert [
        entry.action for entry in read_trail(store, actors.admin, actor_id=actors.admin.id)
    ] == [
        "account.enable",
        "account.disable",
        "account.reset",
    ]


def test_an_account_expires_in_the_middle_of_a_session(store, actors, wait):
    kit = join(store, "kit", expires_at=clock.now() + timedelta(hours=1))
    wait(hours=1)
    assert_signed_out(store, kit)
    with pytest.raises(SignInError, match="expired"):
        sign_in(store, "kit", PASSWORD, "")
    people.update_account(store, actors.admin, kit.id, "Kit", Role.MODERATOR, None)
    assert_signed_out(store, kit)
    assert sign_in(store, "kit", PASSWORD, "")


def test_a_new_role_ends_the_session_and_a_new_name_does_not(store, actors):
    kit = join(store, "kit")
    people.update_account(store, actors.admin, kit.id, "Kit H.", Role.MODERATOR, None)
    require(store, kit, Permission.WORK_CASES)
    people.update_account(store, actors.admin, kit.id, "Kit H.", Role.ANALYST, None)
    assert_signed_out(store, kit)
    assert actor_for(store, sign_in(store, "kit", PASSWORD, "")).role is Role.ANALYST


def test_an_admin_cannot_lock_themselves_out(store, actors):
    admin, tomorrow = actors.admin, clock.now() + timedelta(days=1)
    with pytest.raises(InvalidInputError):
        people.disable_account(store, admin, admin.id)
    for terms in ((Role.MODERATOR, None), (Role.ADMIN, tomorrow)):
        with pytest.raises(InvalidInputError):
            people.update_account(store, admin, admin.id, "Ada", *terms)


def test_a_username_is_taken_in_any_case(store, actors):
    with pytest.raises(ConflictError):
        people.invite(store, actors.admin, "Moderator", "Other", Role.ANALYST, "")


def test_colleagues_are_those_who_work_cases(store, actors):
    assert [c.name for c in people.colleagues(store, actors.moderator)] == ["Ada", "Mo", "Sam"]


def test_the_command_line_lets_a_locked_out_admin_back_in(store, actors, monkeypatch):
    monkeypatch.setenv("LIGHTKEEPER_DB", store.url)
    monkeypatch.setenv("LIGHTKEEPER_PUBLIC_URL", "https://keeper.example")
    people.disable_account(store, join(store, "kit", Role.ADMIN), actors.admin.id)

    def recover(*arguments):
        link = CliRunner().invoke(app, ["recover", *arguments]).output.split()[-1]
        assert link.startswith("https://keeper.example/welcome?")
        return actor_for(store, accept_link(store, token_in(link), PASSWORD))

    assert recover("Admin").id == actors.admin.id
    assert "admins: admin, kit" in str(CliRunner().invoke(app, ["recover", "moderator"]).exception)
    assert recover("lee", "--make-admin").role is Role.ADMIN
    assert read_trail(store, actors.admin, topic="account")[1].actor_name == "command line"


def test_only_what_is_given_changes_and_a_past_last_day_is_refused(store, actors):
    end = (clock.now() + timedelta(days=9)).replace(microsecond=0)
    kit = join(store, "kit", expires_at=end)
    people.update_account(store, actors.admin, kit.id, role=Role.ANALYST)
    people.update_account(store, actors.admin, kit.id, name="Kit H.")
    with pytest.raises(InvalidInputError, match="passed"):
        people.update_account(store, actors.admin, kit.id, "Gone", expires_at=clock.now())
    [now] = [each for each in people.list_accounts(store, actors.admin) if each.id == kit.id]
    assert (now.name, now.role, now.expires_at) == ("Kit H.", Role.ANALYST, end)


def test_the_trail_keeps_the_name_that_someone_had_at_the_time(store, actors):
    kit = join(store, "kit")
    for name in ("Kit H.", "Mo"):
        people.update_account(store, actors.admin, kit.id, name)
        sign_in(store, "kit", PASSWORD, "")
    theirs = read_trail(store, actors.admin, actor_id=kit.id, topic="session")
    assert [entry.actor_name for entry in theirs] == ["Mo", "Kit H.", "Kit"]
    assert {entry.actor_name_now for entry in theirs} == {"Mo"}
    about = [e for e in read_trail(store, actors.admin) if e.details.get("account") == kit.id]
    assert [entry.account_name for entry in about] == ["Kit H.", "Kit", "Kit"]


def test_new_passwords_that_are_refused_lock_no_one_out(store):
    kit = join(store, "kit")
    for _ in range(PER_USERNAME_AND_ADDRESS + 1):
        with pytest.raises(InvalidInputError, match="characters"):
            change_password(store, kit, PASSWORD, "short")
    change_password(store, kit, PASSWORD, "quite another phrase")
    assert sign_in(store, "kit", "quite another phrase", "")
