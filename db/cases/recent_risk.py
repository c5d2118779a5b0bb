"""When people were in crisis, or had a case escalated."""

from collections.abc import Collection, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import BindParameter, bindparam, case, func, literal, select
from sqlalchemy.orm import Session

from db.tables.cases import CaseRow, DecisionRow, EscalationRow, FlagRow, Level, State
from db.tables.forum import WRITTEN_AT, MessageRow

_LEVELS = {level.label: level.value for level in Level}
_LABELLED = case(_LEVELS, value=MessageRow.triage)
_OF_OWN_WORDS = ("triage", "child_at_risk", "underage")  # causes
_FLAGGED = (  # unless a person gave the flagged words another label
    select(func.min(case(_LEVELS, value=DecisionRow.label, else_=FlagRow.level)))
    .outerjoin_from(
        FlagRow,
        DecisionRow,
        (DecisionRow.message_id == FlagRow.message_id)
        & (DecisionRow.task == "triage")
        & (DecisionRow.revision == FlagRow.revision),
    )
    .where(FlagRow.message_id == MessageRow.id, FlagRow.cause.in_(_OF_OWN_WORDS))
    .correlate(MessageRow)
    .scalar_subquery()
)
# In a query on messages: its level. Deleting or editing flagged words does not undo their writing.
LEVEL_AS_WRITTEN = case(
    (MessageRow.revision == 0, _LABELLED), else_=func.coalesce(_FLAGGED, _LABELLED)
)

_PEOPLE: BindParameter[list[int]] = bindparam("people", expanding=True)
_SINCE: BindParameter[datetime] = bindparam("since")
_RISKS = (
    select(MessageRow.person_id, literal("crisis"), WRITTEN_AT)
    .where(MessageRow.person_id.in_(_PEOPLE), WRITTEN_AT >= _SINCE)
    .where(LEVEL_AS_WRITTEN == Level.CRISIS)
    .union_all(
        select(CaseRow.person_id, literal("escalation"), EscalationRow.told_at)
        .join_from(CaseRow, EscalationRow)
        .where(CaseRow.person_id.in_(_PEOPLE), EscalationRow.told_at >= _SINCE)
    )
)


class Risk(NamedTuple):
    person_id: int
    kind: str  # "crisis" or "escalation"
    at: datetime


def risks_since(session: Session, person_ids: Collection[int], since: datetime) -> list[Risk]:
    values = {"people": list(person_ids), "since": since}
    return [Risk(*row) for row in session.connection().execute(_RISKS, values)]


def waiting_amber_cases(
    session: Session, person_ids: Collection[int], now: datetime
) -> Sequence[CaseRow]:
    return session.scalars(
        select(CaseRow).where(
            CaseRow.person_id.in_(person_ids),
            CaseRow.state == State.OPEN,
            CaseRow.level + 0 == Level.AMBER,  # adding 0 keeps the query off the queue's index
            CaseRow.queued_at > now,
        )
    ).all()
