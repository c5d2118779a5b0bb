"""What the monthly report needs in order to say how the team responded."""

from collections.abc import Collection, Iterator
from datetime import datetime
from typing import Any, NamedTuple

from sqlalchemy import CompoundSelect, func, select, union
from sqlalchemy.orm import Session

from db.reporting.definitions import counted_cases, opened_between
from db.scoring.helpfulness import HELPFUL_KINDS
from db.tables.accounts import AuditRow
from db.tables.cases import CaseRow, DecisionRow
from db.tables.forum import WRITTEN_AT, MessageRow
from db.tables.reporting import FirstEpisodeRow, FirstLabelRow, SpotCheckRow


class CaseStep(NamedTuple):
    """An entry of the audit trail, with its case."""

    case_id: int
    person_id: int
    opened_at: datetime  # the case's first opening, counted from its message's arrival
    at: datetime
    actor_id: int | None
    action: str
    details: dict[str, Any]


def busy_cases(actions: Collection[str], start: datetime, end: datetime) -> CompoundSelect[int]:
    """Those that first opened in the period, or had one of these actions in it."""
    acted_on = select(AuditRow.case_id).where(
        AuditRow.topic == "case",
        AuditRow.action.in_(actions),
        AuditRow.at >= start,
        AuditRow.at < end,
    )
    return union(select(FirstEpisodeRow.case_id).where(opened_between(start, end)), acted_on)


def steps_of(session: Session, cases: CompoundSelect[int]) -> Iterator[CaseStep]:
    """Case by case, each in the order in which it happened."""
    query = (
        counted_cases(CaseRow.id, CaseRow.person_id, FirstEpisodeRow.opened_at)
        .add_columns(AuditRow.at, AuditRow.actor_id, AuditRow.action, AuditRow.details)
        .join(AuditRow, AuditRow.case_id == CaseRow.id)
        .where(CaseRow.id.in_(cases), AuditRow.action.startswith("case."))
        .order_by(CaseRow.id, AuditRow.id)
    )
    return map(CaseStep._make, session.connection().execute(query))


def helpful_replies(session: Session, cases: CompoundSelect[int]) -> Iterator[tuple[int, datetime]]:
    """A case, and when someone else wrote one in its thread: as the report's table counts them."""
    rated = (DecisionRow.message_id == MessageRow.id) & (DecisionRow.task == "reply")
    query = (
        select(CaseRow.id, WRITTEN_AT)
        .join(MessageRow, MessageRow.thread_id == CaseRow.thread_id)
        .join(FirstLabelRow, FirstLabelRow.message_id == MessageRow.id)
        .outerjoin(DecisionRow, rated)
        .where(CaseRow.id.in_(cases), MessageRow.person_id != CaseRow.person_id)
        .where(func.coalesce(DecisionRow.label, FirstLabelRow.reply).in_(HELPFUL_KINDS))
    )
    return iter(session.execute(query))


def first_concerns(
    session: Session, start: datetime, end: datetime
) -> list[tuple[str | None, int]]:
    """Each with its person."""
    cases = counted_cases(FirstEpisodeRow.concern, CaseRow.person_id)
    return [
        (concern, id_) for concern, id_ in session.execute(cases.where(opened_between(start, end)))
    ]


def spot_checks(session: Session, start: datetime, end: datetime) -> list[tuple[str | None, int]]:
    """The verdict on each message that was drawn in the period and checked, with its writer."""
    rows = session.execute(
        select(SpotCheckRow.verdict, MessageRow.person_id)
        .join_from(SpotCheckRow, MessageRow)
        .where(SpotCheckRow.sampled_at >= start, SpotCheckRow.sampled_at < end)
        .where(SpotCheckRow.verdict.is_not(None))
    )
    return [(verdict, person_id) for verdict, person_id in rows]
