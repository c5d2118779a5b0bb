"""What a moderator does with a case: open, claim, skip, resolve, snooze, follow up and reopen.

A claim keeps others from acting on a case, never from seeing it.
"""

from collections.abc import Sequence
from datetime import datetime, timedelta

from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.cases.alerts.outbox import alert_for_case
from core.cases.decisions import (
    account_of,
    act,
    begin_action,
    case_transaction,
    check_open,
    remember,
)
from core.cases.flags import FlagRequest, flag_message, write_flag
from core.cases.labels import find_message, give_label
from core.cases.reasons import Cause
from core.cases.transaction import CaseTransaction, holder_of
from core.cases.views import CaseVersion
from core.errors import CaseError
from core.levels import check_label, is_graver, is_urgent, level_of
from core.phrasing import counted
from core.store import Store
from core.typed_input import check_future
from db.tables.accounts import AccountRow
from db.tables.cases import CaseRow, FlagRow, Level, SkipRow, State

SKIP_LASTS = timedelta(minutes=30)
LONGEST_CRISIS_SNOOZE = timedelta(hours=1)
LONGEST_SNOOZE = timedelta(days=7)
LATEST_FOLLOW_UP = timedelta(days=366)
LARGEST_BULK_CLOSE = 100


def open_case(store: Store, actor: Actor, message_id: int, level: str = "amber") -> CaseVersion:
    """Put any message on its writer's case, however old or green. It gives no label."""
    require(store, actor, Permission.WORK_CASES)
    check_label(level, ("amber", "red", "crisis"))
    with case_transaction(store, actor) as tx:
        message = find_message(tx, message_id)
        request = FlagRequest(message, message.person_id, level_of(level), Cause.MANUAL, tx.now)
        case = tx.case_for(message, message.person_id)
        flag = tx.flags(case).get(message_id) if case else None
        if not (case and flag and _is_queued_at(flag, request.level)):
            case = flag_message(tx, request)
            case.snoozed_until = None
    return CaseVersion(case.id, case.version)


def claim_case(
    store: Store, actor: Actor, seen: CaseVersion, take_over: bool = False
) -> CaseVersion:
    """Claim the case, or renew one's own claim."""
    require(store, actor, Permission.WORK_CASES)
    return claim_cases(store, actor, [seen], take_over)[0]


def claim_cases(
    store: Store, actor: Actor, shown: Sequence[CaseVersion], take_over: bool = False
) -> list[CaseVersion]:
    """Claim all of the cases, or none if any has changed or is held."""
    require(store, actor, Permission.WORK_CASES)
    with case_transaction(store, actor) as tx:
        cases = [tx.case(seen.case_id) for seen in shown]
        for case, seen in zip(cases, shown, strict=True):
            if begin_action(tx, case, seen, "case.claim", {}, take_over, _kind_of_claim):
                _claim(tx, case)
    return [CaseVersion(case.id, case.version) for case in cases]


def release_case(store: Store, actor: Actor, seen: CaseVersion) -> CaseVersion:
    require(store, actor, Permission.WORK_CASES)
    return act(store, actor, seen, "case.release", _release)


def skip_case(store: Store, actor: Actor, seen: CaseVersion) -> CaseVersion:
    """Leave the case to others for a while. It stays in every list, the actor's too."""
    require(store, actor, Permission.WORK_CASES)
    account_id = account_of(actor)
    with case_transaction(store, actor) as tx:
        case = tx.case(seen.case_id)
        if tx.is_repeat(case, seen, "case.skip"):
            return CaseVersion(case.id, case.version)
        # Skipping changes nothing for anyone else, so it needs no version. But what the actor has
        # not seen, they have not skipped.
        version = seen.version
        if case.version == version and holder_of(case, tx.now) == account_id:
            tx.change(case, "case.skip")
            _release(tx, case)
            version = case.version
        else:
            record(tx.session, actor, "case.skip", case_id=case.id)
        tx.session.merge(
            SkipRow(
                case_id=case.id, account_id=account_id, version=version, until=tx.now + SKIP_LASTS
            )
        )
    return CaseVersion(case.id, version)


def resolve_case(
    store: Store,
    actor: Actor,
    seen: CaseVersion,
    outcome: str,
    label: str | None = None,
    follow_up_at: datetime | None = None,
) -> CaseVersion:
    """Close the case, and finish its follow-up if that is due. `label` is for its lead message.

    A closed case keeps its outcome. That of its follow-up goes in its trail.
    """
    require(store, actor, Permission.WORK_CASES)

    def name_in_trail(_: CaseTransaction, case: CaseRow) -> str:
        return "case.follow_up_done" if case.state == State.CLOSED else "case.resolve"

    def resolve(tx: CaseTransaction, case: CaseRow) -> None:
        _check_outcome(tx, outcome)
        is_open = case.state != State.CLOSED
        _prepare_to_resolve(tx, case)
        earlier = give_label(tx, case.message_id, label, case, closing=True) if label else None
        tx.attend(case)
        if is_open:
            tx.close(case, outcome)
        if follow_up_at:
            _follow_up(tx, case, follow_up_at)
        done = "Resolved" if is_open else "Finished the follow-up on"
        remember(tx, f"{done} case {case.id}", earlier)

    return act(
        store,
        actor,
        seen,
        "case.resolve",
        resolve,
        logged_as=name_in_trail,
        outcome=outcome,
        label=label,
        follow_up_at=follow_up_at and follow_up_at.isoformat(timespec="minutes"),
    )


def resolve_cases(store: Store, actor: Actor, shown: Sequence[CaseVersion], outcome: str) -> None:
    """Close these open cases of one member, or none if any has changed or is held."""
    require(store, actor, Permission.WORK_CASES)
    with case_transaction(store, actor) as tx:
        _check_outcome(tx, outcome)
        cases = [tx.case(seen.case_id) for seen in shown]
        if len({case.person_id for case in cases}) > 1:
            raise CaseError("Only one member's cases can be resolved together.")
        for case, seen in zip(cases, shown, strict=True):
            if begin_action(tx, case, seen, "case.resolve", {"outcome": outcome}):
                check_open(case)
                _prepare_to_resolve(tx, case)
                tx.attend(case)
                tx.close(case, outcome)
        if tx.before:
            remember(tx, f"Resolved {counted(len(tx.before), 'case')} together")


def close_amber_cases(
    store: Store, actor: Actor, shown: Sequence[CaseVersion], outcome: str
) -> int:
    """Close those that are unchanged, amber and not held by another. Returns how many."""
    require(store, actor, Permission.WORK_CASES)
    if len(shown) > LARGEST_BULK_CLOSE:
        raise CaseError(f"Close at most {LARGEST_BULK_CLOSE} cases at a time.")
    with case_transaction(store, actor) as tx:
        _check_outcome(tx, outcome)
        versions = {seen.case_id: seen.version for seen in shown}
        for case in tx.cases(versions):
            if case.version != versions[case.id] or case.state == State.CLOSED:
                continue
            if case.level != Level.AMBER:
                raise CaseError(f"Only amber cases can be closed in bulk, and {case.id} is not.")
            if tx.is_free(case):
                tx.change(case, "case.bulk_close", outcome=outcome)
                case.holder_id = actor.id
                tx.close(case, outcome)
        if closed := len(tx.before):
            remember(tx, f"Closed {counted(closed, 'amber case')}")
    return closed


def snooze_case(store: Store, actor: Actor, seen: CaseVersion, until: datetime) -> CaseVersion:
    """Take the case out of the queue for a while. Its deadline keeps running."""
    require(store, actor, Permission.WORK_CASES)

    def snooze(tx: CaseTransaction, case: CaseRow) -> None:
        check_open(case)
        if case.level == Level.CRISIS:
            check_future(until, tx.now, LONGEST_CRISIS_SNOOZE, "A crisis's snooze")
        check_future(until, tx.now, LONGEST_SNOOZE, "A snooze")
        tx.attend(case)
        case.snoozed_until, case.claimed_until = until, None

    code = until.isoformat(timespec="minutes")
    return act(store, actor, seen, "case.snooze", snooze, undo_as="Snoozed", until=code)


def wake_case(store: Store, actor: Actor, seen: CaseVersion) -> CaseVersion:
    require(store, actor, Permission.WORK_CASES)

    def wake(_: CaseTransaction, case: CaseRow) -> None:
        case.snoozed_until = None

    return act(store, actor, seen, "case.wake", wake, even_if_held=True)


def follow_up_case(
    store: Store, actor: Actor, seen: CaseVersion, due_at: datetime | None
) -> CaseVersion:
    """Set a reminder that outlasts the case's close, or with `None` clear it."""
    require(store, actor, Permission.WORK_CASES)
    return act(
        store,
        actor,
        seen,
        "case.follow_up",
        lambda tx, case: _follow_up(tx, case, due_at),
        undo_as="Set a follow-up on" if due_at else "Cleared the follow-up on",
        due_at=due_at and due_at.isoformat(timespec="minutes"),
    )


def reopen_case(store: Store, actor: Actor, seen: CaseVersion) -> CaseVersion:
    """Reopen a closed case at the level that it had, with a new deadline."""
    require(store, actor, Permission.WORK_CASES)

    def reopen(tx: CaseTransaction, case: CaseRow) -> None:
        if case.state != State.CLOSED:
            raise CaseError(f"Case {case.id} is open already.")
        message = find_message(tx, case.message_id)
        level = Level(case.level)
        tx.start_episode(case)
        write_flag(tx, case, FlagRequest(message, case.person_id, level, Cause.MANUAL, tx.now))
        tx.update_level(case)
        case.batch = None
        if is_urgent(level):
            alert_for_case(tx.session, case, "reopen", None, tx.now)

    return act(store, actor, seen, "case.reopen", reopen, undo_as="Reopened")


def hold(tx: CaseTransaction, case: CaseRow) -> None:
    """Give the actor a claim, which ends no later than their access."""
    access_ends = tx.session.get_one(AccountRow, account_of(tx.actor)).expires_at
    until = tx.now + timedelta(minutes=tx.settings.claim_minutes)
    tx.attend(case)
    case.claimed_until = min(until, access_ends or until)


def _kind_of_claim(tx: CaseTransaction, case: CaseRow) -> str:
    return "case.claim" if tx.is_free(case) else "case.take_over"


def _claim(tx: CaseTransaction, case: CaseRow) -> None:
    if case.follow_up_at is None:
        check_open(case)
    if holder_of(case, tx.now):
        tx.tell_holder(case, "taken")
    hold(tx, case)


def _release(_: CaseTransaction, case: CaseRow) -> None:
    case.holder_id = case.claimed_until = None


def _follow_up(tx: CaseTransaction, case: CaseRow, due_at: datetime | None) -> None:
    if due_at:
        check_future(due_at, tx.now, LATEST_FOLLOW_UP, "A follow-up")
        tx.attend(case)
    case.follow_up_at = due_at


def _prepare_to_resolve(tx: CaseTransaction, case: CaseRow) -> None:
    """Finish its follow-up if that is due, which is all that a closed case can be resolved for."""
    is_open = case.state != State.CLOSED
    if case.follow_up_at and case.follow_up_at <= tx.now:
        case.follow_up_at = case.claimed_until = None
        if is_open:
            tx.change(case, "case.follow_up_done")
    elif case.follow_up_at and not is_open:
        raise CaseError(
            f"Case {case.id} is closed, and its follow-up is not due. "
            "Reopen it, or clear the follow-up."
        )
    else:
        check_open(case)


def _check_outcome(tx: CaseTransaction, outcome: str) -> None:
    if outcome not in tx.settings.outcomes:
        raise CaseError(f"The outcome must be one of: {', '.join(tx.settings.outcomes)}.")


def _is_queued_at(flag: FlagRow, level: Level) -> bool:
    """Whether opening it again would add nothing. Amber may still be awaiting replies."""
    is_queued = flag.cause == Cause.MANUAL or is_graver(flag.level, Level.AMBER)
    return is_queued and not flag.handled and not is_graver(level, flag.level)
