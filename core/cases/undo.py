"""Take back one's last decision, as long as its cases have had no news since."""

from datetime import timedelta
from typing import Any

from core import clock
from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.audit.trail import record
from core.cases import snapshots
from core.cases.acting import at_desk
from core.cases.desk import UNDONE, Desk
from core.cases.errors import CaseChanged, CaseError
from core.cases.review import review
from core.store import Store
from db.cases.tables import CaseRow, DecisionRow, PastSpellRow, State
from db.cases.team_tables import UndoRow
from db.forum.labels import refresh_after_rating, set_human_label
from db.overview.counts import tally
from db.overview.tables import SpotCheckRow
from db.reports.firsts import drop_first_closing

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
    snapshots.put_back(case, values)
    if past := desk.session.get(PastSpellRow, (case.id, case.spell)):
        desk.session.delete(past)
    earlier_flags = {values["message_id"]: values for values in before["flags"]}
    flags = desk.flags(case)
    for message_id in list(flags):
        if message_id in earlier_flags:
            snapshots.put_back(flags[message_id], earlier_flags[message_id])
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
        snapshots.put_back(current, decision)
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
