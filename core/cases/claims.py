"""Claim, release and skip. A claim keeps others from acting on a case, never from seeing it."""

from collections.abc import Sequence
from datetime import timedelta

from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.audit.trail import record
from core.cases.acting import (
    account_of,
    act,
    at_desk,
    check_free,
    check_open,
    check_seen,
    is_free,
    is_repeat,
)
from core.cases.desk import Desk, holder_of
from core.cases.views import Seen
from core.store import Store
from db.accounts.tables import AccountRow
from db.cases.tables import CaseRow
from db.cases.team_tables import SkipRow

SKIP = timedelta(minutes=30)


def claim_case(store: Store, actor: Actor, seen: Seen, take_over: bool = False) -> Seen:
    """Claim the case, or renew one's own claim."""
    require(store, actor, Permission.WORK_CASES)
    return act(
        store, actor, seen, "case.claim", _claim, even_if_held=take_over, logged_as=_kind_of_claim
    )


def claim_cases(store: Store, actor: Actor, shown: Sequence[Seen]) -> list[Seen]:
    """Claim all of the cases, or none if any has changed or is held."""
    require(store, actor, Permission.WORK_CASES)
    with at_desk(store, actor) as desk:
        cases = [desk.case(seen.case_id) for seen in shown]
        for case, seen in zip(cases, shown, strict=True):
            if not is_repeat(desk, case, seen, "case.claim"):
                check_seen(desk, case, seen)
                check_free(desk, case)
                desk.change(case, "case.claim")
                _claim(desk, case)
    return [Seen(case.id, case.version) for case in cases]


def release_case(store: Store, actor: Actor, seen: Seen) -> Seen:
    require(store, actor, Permission.WORK_CASES)
    return act(store, actor, seen, "case.release", _release)


def skip_case(store: Store, actor: Actor, seen: Seen) -> Seen:
    """Leave the case to others for a while. It stays in every list, the actor's too."""
    require(store, actor, Permission.WORK_CASES)
    account_id = account_of(actor)
    with at_desk(store, actor) as desk:
        case = desk.case(seen.case_id)
        if is_repeat(desk, case, seen, "case.skip"):
            return Seen(case.id, case.version)
        # Skipping changes nothing for anyone else, so it needs no version. But what the actor has
        # not seen, they have not skipped.
        version = seen.version
        if case.version == version and holder_of(case, desk.now) == account_id:
            desk.change(case, "case.skip")
            _release(desk, case)
            version = case.version
        else:
            record(desk.session, actor, "case.skip", case_id=case.id)
        desk.session.merge(
            SkipRow(case_id=case.id, account_id=account_id, version=version, until=desk.now + SKIP)
        )
    return Seen(case.id, version)


def hold(desk: Desk, case: CaseRow) -> None:
    access_ends = desk.session.get_one(AccountRow, account_of(desk.actor)).expires_at
    until = desk.now + timedelta(minutes=desk.settings.claim_minutes)
    desk.attend(case)
    case.claimed_until = min(until, access_ends or until)


def _kind_of_claim(desk: Desk, case: CaseRow) -> str:
    return "case.claim" if is_free(desk, case) else "case.take_over"


def _claim(desk: Desk, case: CaseRow) -> None:
    if case.follow_up_at is None:
        check_open(case)
    if holder_of(case, desk.now):
        desk.tell_holder(case, "taken")
    hold(desk, case)


def _release(_: Desk, case: CaseRow) -> None:
    case.holder_id = case.claimed_until = None
