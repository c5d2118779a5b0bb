"""After a crisis or an escalation, a member's amber cases go straight into the queue."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime, timedelta

from sqlalchemy.orm import Session

from db.cases.recent_risk import Risk, risks_since, waiting_amber_cases
from db.tables.cases import CaseRow, Level, State

RECENT = timedelta(days=30)
# By the stored code. Where both apply, the first is given.
RISK_WORDS: dict[str | None, str] = {
    "escalation": f"Escalated in the last {RECENT.days} days",
    "crisis": f"In crisis in the last {RECENT.days} days",
}


def cases_to_hurry(
    session: Session, cases: Collection[CaseRow], now: datetime
) -> Sequence[CaseRow]:
    """The amber cases that are still waiting, of those whom `cases` show to be at risk."""
    at_risk = {
        case.person_id
        for case in cases
        if case.escalated or (case.level == Level.CRISIS and case.state == State.OPEN)
    }
    return waiting_amber_cases(session, at_risk, now) if at_risk else ()


def note_recent_risk(session: Session, cases: Collection[CaseRow]) -> None:
    """Counted back from when each case became amber, so that its reason does not lapse."""
    amber = [case for case in cases if case.level == Level.AMBER and case.state != State.CLOSED]
    risks: defaultdict[int, list[Risk]] = defaultdict(list)
    if amber:
        earliest = min(case.since for case in amber) - RECENT
        for risk in risks_since(session, {case.person_id for case in amber}, earliest):
            risks[risk.person_id].append(risk)
    for case in cases:
        theirs = risks[case.person_id] if case.level == Level.AMBER else ()
        kinds = {risk.kind for risk in theirs if risk.at >= case.since - RECENT}
        case.recent_risk = next((kind for kind in RISK_WORDS if kind in kinds), None)
