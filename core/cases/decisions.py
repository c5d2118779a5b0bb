"""What every action of a moderator has in common: the version check, the trail and the undo.

Take back one's last decision, as long as its cases have had no news since.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from datetime import timedelta
from typing import Any

from core import clock
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.cases import transaction
from core.cases.rules import review
from core.cases.transaction import UNDONE, Desk, holder_of, signature
from core.cases.views import Seen
from core.errors import CaseChanged, CaseError
from core.store import Store
from db.cases.rows import account_name
from db.ingest.labels import refresh_after_rating, set_human_label
from db.reporting.counts import drop_first_closing, tally
from db.tables.cases import CaseRow, DecisionRow, PastSpellRow, State, UndoRow
from db.tables.reporting import SpotCheckRow

_DEEDS = {
    "case.claim": "claimed",
    "case.release": "released",
    "case.resolve": "resolved",
    "case.bulk_close": "closed",
    "case.label": "labelled",
    "case.snooze": "snoozed",
    "case.escalate": "escalated",
    "case.note": "added a note to",
    "case.reopen": "reopened",
}
# What one may do after a decision and still undo it, and the parts of a case that this changes.
_INCIDENTAL = ("claim", "release", "skip", "wake", "note", "escalate", "result")
_INCIDENTAL_PARTS = ("holder_id", "claimed_until", "first_claimed_at", "snoozed_until", "escalated")


@contextmanager
def at_desk(store: Store, actor: Actor) -> Iterator[Desk]:
    with store.write() as session:
        desk = Desk(session, actor)
        yield desk
        desk.settle()
        _keep_undo_in_reach(desk)


def act(
    store: Store,
    actor: Actor,
    seen: Seen,
    action: str,
    change: Callable[[Desk, CaseRow], None],
    *,
    undo_as: str | None = None,
    even_if_held: bool = False,
    logged_as: Callable[[Desk, CaseRow], str] | None = None,
    **details: Any,
) -> Seen:
    """Apply `change` to the case if it is as it was shown, and do nothing for a repeated press.

    `logged_as` names the action for the trail, where that depends on how the case stands.
    """
    with at_desk(store, actor) as desk:
        case = desk.case(seen.case_id)
        if not is_repeat(desk, case, seen, signature(action, details)):
            check_seen(desk, case, seen)
            if not even_if_held:
                check_free(desk, case)
            desk.sign(case, action, **details)
            desk.change(case, logged_as(desk, case) if logged_as else action, **details)
            change(desk, case)
            if undo_as:
                remember(desk, f"{undo_as} case {case.id}")
    return Seen(case.id, case.version)


def is_repeat(desk: Desk, case: CaseRow, seen: Seen, signed: str) -> bool:
    last = (case.version - 1, case.last_actor_id, case.last_action)
    return last == (seen.version, desk.actor.id, signed)


def check_seen(desk: Desk, case: CaseRow, seen: Seen) -> None:
    if case.version == seen.version and case.merged_into is None:
        return
    other = case.last_actor_id != desk.actor.id and account_name(desk.session, case.last_actor_id)
    if other:
        deed = _DEEDS.get((case.last_action or "").partition(" ")[0], "changed")
        raise CaseChanged(f"{other} {deed} case {case.id} first, so nothing was done.")
    raise CaseChanged(
        f"Case {case.id} has changed since it was shown, so nothing was done. Look at it again."
    )


def is_free(desk: Desk, case: CaseRow) -> bool:
    return holder_of(case, desk.now) in (None, desk.actor.id)


def check_free(desk: Desk, case: CaseRow) -> None:
    if not is_free(desk, case):
        holder = account_name(desk.session, case.holder_id)
        raise CaseChanged(f"{holder} holds case {case.id}. Take it over to act on it.")


def check_open(case: CaseRow) -> None:
    if case.state == State.CLOSED:
        raise CaseError(f"Case {case.id} is closed. Reopen it first.")


def account_of(actor: Actor) -> int:
    if actor.id is None:
        raise CaseError("Only someone with an account can do this.")
    return actor.id


def remember(desk: Desk, description: str, label: dict[str, Any] | None = None) -> None:
    """Make what this desk has done the actor's next undo."""
    if desk.actor.id is not None:
        before = {"cases": list(desk.before.values()), "label": label}
        desk.session.merge(
            UndoRow(account_id=desk.actor.id, at=desk.now, description=description, before=before)
        )


def _keep_undo_in_reach(desk: Desk) -> None:
    """Write one's own claim or note into what undo would restore, as if it had come first."""
    step = desk.session.get(UndoRow, desk.actor.id or 0) if desk.before else None
    if step is None:
        return
    before = deepcopy(step.before)
    for kept in (each["case"] for each in before["cases"] if each["case"]["id"] in desk.before):
        case, was = desk.case(kept["id"]), desk.before[kept["id"]]["case"]
        deed = (case.last_action or "").partition(" ")[0].removeprefix("case.")
        if deed in _INCIDENTAL and was["version"] == kept["version"] + 1:
            now = transaction.values_of(case)
            kept.update({part: now[part] for part in _INCIDENTAL_PARTS if now[part] != was[part]})
            kept["version"] += 1
    step.before = before


UNDO_WITHIN = timedelta(hours=1)
_NEVER_RESTORED = ("version", "last_action", "last_actor_id", "thread_id")


def undoable(store: Store, actor: Actor) -> str | None:
    """What `undo` would take back."""
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        step = session.get(UndoRow, actor.id or 0)
        return step.description if step and step.at > clock.now() - UNDO_WITHIN else None


def undo(store: Store, actor: Actor, shown: str | None = None) -> int | None:
    """Returns the case that it was about, if there was one. `shown` is what `undoable` said."""
    require(store, actor, Permission.WORK_CASES)
    with at_desk(store, actor) as desk:
        step = desk.session.get(UndoRow, actor.id or 0)
        if step is None or step.at <= desk.now - UNDO_WITHIN:
            raise CaseError("There is nothing to undo.")
        if shown not in (None, step.description):
            raise CaseChanged("You have decided something else since, so nothing was undone.")
        earlier = {before["case"]["id"]: before for before in step.before["cases"]}
        for case in desk.cases(earlier):
            _restore_case(desk, step, case, earlier[case.id])
        if label := step.before["label"]:
            _restore_label(desk, step, **label)
        desk.session.delete(step)
    return next(iter(earlier), None)


def _restore_case(desk: Desk, step: UndoRow, case: CaseRow, before: dict[str, Any]) -> None:
    if case.version != before["case"]["version"] + 1:
        raise CaseChanged(f"Case {case.id} has changed since, so this can no longer be undone.")
    desk.change(case, "case.undo", undone=step.description)
    drop_first_closing(desk.session, case.id, step.at)
    values = {name: value for name, value in before["case"].items() if name not in _NEVER_RESTORED}
    transaction.put_back(case, values)
    if past := desk.session.get(PastSpellRow, (case.id, case.spell)):
        desk.session.delete(past)
    earlier_flags = {values["message_id"]: values for values in before["flags"]}
    flags = desk.flags(case)
    for message_id in list(flags):
        if message_id in earlier_flags:
            transaction.put_back(flags[message_id], earlier_flags[message_id])
        else:
            desk.session.delete(flags.pop(message_id))
    if not flags:
        desk.close(case, UNDONE)
    elif case.state == State.CLOSED and case.follow_up_at is None:
        case.claimed_until = None
    desk.session.flush()


def _restore_label(
    desk: Desk, step: UndoRow, message_id: int, task: str, decision: dict[str, Any] | None
) -> None:
    session = desk.session
    current = session.get(DecisionRow, (message_id, task))
    if current is None or (current.account_id, current.decided_at) != (step.account_id, step.at):
        raise CaseChanged("The label has changed since, so this can no longer be undone.")
    if task == "triage" and (check := session.get(SpotCheckRow, message_id)) and check.verdict:
        check.verdict = decision["label"] if decision else None
    if decision:
        transaction.put_back(current, decision)
    else:
        session.delete(current)
    if task == "triage":
        set_human_label(session, message_id, decision["label"] if decision else None)
        tally(session, [message_id])
    else:
        session.flush()
        refresh_after_rating(session, [message_id])
    record(session, desk.actor, "label.undo", message_id=message_id, task=task)
    # The model may have changed its mind while the person's label stood in its way.
    review(desk, [message_id])
