"""A record of who was told about a case, when, and what came of it."""

from datetime import datetime, timedelta

from core.accounts.access import require
from core.accounts.actors import Actor
from core.accounts.permissions import Permission
from core.cases.acting import account_of, at_desk
from core.cases.errors import CaseError
from core.cases.typed import typed_text
from core.cases.views import Seen
from core.errors import NotFoundError
from core.store import Store
from db.cases.team import escalations_of
from db.cases.team_tables import EscalationRow

_CLOCK_SLACK = timedelta(minutes=2)


def escalate_case(
    store: Store,
    actor: Actor,
    seen: Seen,
    told: str,
    result: str = "",
    told_at: datetime | None = None,
) -> Seen:
    """Record that someone was told. That has happened whatever else has, so it is never refused."""
    require(store, actor, Permission.WORK_CASES)
    told = typed_text(told, "Who was told")
    result = typed_text(result, "What happened", required=False)
    with at_desk(store, actor) as desk:
        case = desk.surviving(seen.case_id)
        if told_at and told_at > desk.now + _CLOCK_SLACK:
            raise CaseError("The time when they were told is in the future.")
        is_current = case.version == seen.version
        latest = escalations_of(desk.session, case.id)[:1]
        same = [(row.account_id, row.told, row.result) for row, _ in latest]
        if is_current or same != [(actor.id, told, result)]:
            desk.change(case, "case.escalate")
            desk.session.add(
                EscalationRow(
                    case_id=case.id,
                    account_id=account_of(actor),
                    told=told,
                    told_at=told_at or desk.now,
                    result=result,
                )
            )
            case.escalated = True
            case.first_claimed_at = case.first_claimed_at or desk.now
    # If more has changed than this, the actor has yet to see it.
    return Seen(
        seen.case_id, seen.version + 1 if case.version == seen.version + 1 else seen.version
    )


def record_result(store: Store, actor: Actor, escalation_id: int, result: str) -> Seen:
    """Add what happened. Earlier words stay."""
    require(store, actor, Permission.WORK_CASES)
    result = typed_text(result, "What happened")
    with at_desk(store, actor) as desk:
        escalation = desk.session.get(EscalationRow, escalation_id)
        if escalation is None:
            raise NotFoundError(f"There is no escalation {escalation_id}.")
        case = desk.case(escalation.case_id)
        if escalation.result != result and not escalation.result.endswith(f"\n{result}"):
            desk.change(case, "case.result", escalation=escalation_id)
            continues = result.startswith(escalation.result)
            escalation.result = result if continues else f"{escalation.result}\n{result}"
    return Seen(case.id, case.version)
