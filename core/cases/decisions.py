"""What every decision of a moderator has in common: the version check, the trail and the undo.

One's last decision can be taken back as long as its cases have had no news since.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from datetime import timedelta
from typing import Any

from core import clock
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.cases.rules import review
from core.cases.transaction import (
    CaseSnapshot,
    CaseTransaction,
    LabelSnapshot,
    last_action,
    put_back,
    signature,
    values_of,
)
from core.cases.views import CaseVersion
from core.errors import CaseChanged, CaseError
from core.store import Store
from db.ingest.labels import refresh_after_rating, set_human_label
from db.reporting.counts import drop_first_closing, tally
from db.statements import Values
from db.tables.cases import UNDONE, CaseRow, DecisionRow, PastEpisodeRow, State, UndoRow
from db.tables.reporting import SpotCheckRow

UNDO_WITHIN = timedelta(hours=1)
_NEVER_RESTORED = ("version", "last_action", "last_actor_id", "thread_id")
# What one may do after a decision and still undo it, and the parts of a case that this changes.
_INCIDENTAL = ("claim", "release", "skip", "wake", "note", "escalate", "result")
_INCIDENTAL_PARTS = ("holder_id", "claimed_until", "first_claimed_at", "snoozed_until", "escalated")


@contextmanager
def case_transaction(store: Store, actor: Actor) -> Iterator[CaseTransaction]:
    with store.write() as session:
        tx = CaseTransaction(session, actor)
        yield tx
        tx.finish()
        _keep_undo_in_reach(tx)


def act(
    store: Store,
    actor: Actor,
    seen: CaseVersion,
    action: str,
    change: Callable[[CaseTransaction, CaseRow], None],
    *,
    undo_as: str | None = None,
    even_if_held: bool = False,
    logged_as: Callable[[CaseTransaction, CaseRow], str] | None = None,
    **details: Any,
) -> CaseVersion:
    """Apply `change` to the case if it is as it was shown, and do nothing for a repeated press.

    `logged_as` names the action for the trail, where that depends on how the case stands.
    """
    with case_transaction(store, actor) as tx:
        case = tx.case(seen.case_id)
        if begin_action(tx, case, seen, action, details, even_if_held, logged_as):
            change(tx, case)
            if undo_as:
                remember(tx, f"{undo_as} case {case.id}")
    return CaseVersion(case.id, case.version)


def begin_action(
    tx: CaseTransaction,
    case: CaseRow,
    seen: CaseVersion,
    action: str,
    details: dict[str, Any],
    even_if_held: bool = False,
    logged_as: Callable[[CaseTransaction, CaseRow], str] | None = None,
) -> bool:
    """Check that the case is as it was shown, and write the trail. False for a repeated press."""
    if tx.is_repeat(case, seen, signature(action, details)):
        return False
    tx.check_seen(case, seen)
    if not even_if_held:
        tx.check_free(case)
    tx.sign(case, action, **details)
    tx.change(case, logged_as(tx, case) if logged_as else action, **details)
    return True


def check_open(case: CaseRow) -> None:
    if case.state == State.CLOSED:
        raise CaseError(f"Case {case.id} is closed. Reopen it first.")


def account_of(actor: Actor) -> int:
    if actor.id is None:
        raise CaseError("Only someone with an account can do this.")
    return actor.id


def remember(tx: CaseTransaction, description: str, label: LabelSnapshot | None = None) -> None:
    """Make what this transaction has done the actor's next undo."""
    if tx.actor.id is not None:
        before = {"cases": list(tx.before.values()), "label": label}
        tx.session.merge(
            UndoRow(account_id=tx.actor.id, at=tx.now, description=description, before=before)
        )


def undoable(store: Store, actor: Actor) -> str | None:
    """What `undo` would take back."""
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        step = session.get(UndoRow, actor.id or 0)
        return step.description if step and step.at > clock.now() - UNDO_WITHIN else None


def undo(store: Store, actor: Actor, shown: str | None = None) -> int | None:
    """Returns the case that it was about, if there was one. `shown` is what `undoable` said."""
    require(store, actor, Permission.WORK_CASES)
    with case_transaction(store, actor) as tx:
        step = tx.session.get(UndoRow, actor.id or 0)
        if step is None or step.at <= tx.now - UNDO_WITHIN:
            raise CaseError("There is nothing to undo.")
        if shown not in (None, step.description):
            raise CaseChanged("You have decided something else since, so nothing was undone.")
        earlier = {before["case"]["id"]: before for before in step.before["cases"]}
        for case in tx.cases(earlier):
            _restore_case(tx, step, case, earlier[case.id])
        if label := step.before["label"]:
            _restore_label(tx, step, **label)
        tx.session.delete(step)
    return next(iter(earlier), None)


def _keep_undo_in_reach(tx: CaseTransaction) -> None:
    """Write one's own claim or note into what undo would restore, as if it had come first."""
    step = tx.session.get(UndoRow, tx.actor.id or 0) if tx.before else None
    if step is None:
        return
    before = deepcopy(step.before)
    for kept in (each["case"] for each in before["cases"] if each["case"]["id"] in tx.before):
        case, was = tx.case(kept["id"]), tx.before[kept["id"]]["case"]
        action = last_action(case).removeprefix("case.")
        if action in _INCIDENTAL and was["version"] == kept["version"] + 1:
            now = values_of(case)
            kept.update({part: now[part] for part in _INCIDENTAL_PARTS if now[part] != was[part]})
            kept["version"] += 1
    step.before = before


def _restore_case(tx: CaseTransaction, step: UndoRow, case: CaseRow, before: CaseSnapshot) -> None:
    if case.version != before["case"]["version"] + 1:
        raise CaseChanged(f"Case {case.id} has changed since, so this can no longer be undone.")
    tx.change(case, "case.undo", undone=step.description)
    drop_first_closing(tx.session, case.id, step.at)
    values = {name: value for name, value in before["case"].items() if name not in _NEVER_RESTORED}
    put_back(case, values)
    if past := tx.session.get(PastEpisodeRow, (case.id, case.episode)):
        tx.session.delete(past)
    earlier_flags = {values["message_id"]: values for values in before["flags"]}
    flags = tx.flags(case)
    for message_id in list(flags):
        if message_id in earlier_flags:
            put_back(flags[message_id], earlier_flags[message_id])
        else:
            tx.session.delete(flags.pop(message_id))
    if not flags:
        tx.close(case, UNDONE)
    elif case.state == State.CLOSED and case.follow_up_at is None:
        case.claimed_until = None
    tx.session.flush()


def _restore_label(
    tx: CaseTransaction, step: UndoRow, message_id: int, task: str, decision: Values | None
) -> None:
    session = tx.session
    current = session.get(DecisionRow, (message_id, task))
    if current is None or (current.account_id, current.decided_at) != (step.account_id, step.at):
        raise CaseChanged("The label has changed since, so this can no longer be undone.")
    if task == "triage" and (check := session.get(SpotCheckRow, message_id)) and check.verdict:
        check.verdict = decision["label"] if decision else None
    if decision:
        put_back(current, decision)
    else:
        session.delete(current)
    if task == "triage":
        set_human_label(session, message_id, decision["label"] if decision else None)
        tally(session, [message_id])
    else:
        session.flush()
        refresh_after_rating(session, [message_id])
    record(session, tx.actor, "label.undo", message_id=message_id, task=task)
    # The model may have changed its mind while the person's label stood in its way.
    review(tx, [message_id])
