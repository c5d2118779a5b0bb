"""Threads, and the cases in them."""

from sqlalchemy import case, func, select
from sqlalchemy.orm import Session, aliased

from db.cases.tables import CaseRow
from db.export.plans import AnySelect, Plan, thread_order
from db.forum.filters import PENDING, Selection, level_word
from db.forum.tables import MessageRow, PersonRow, SourceRow, TextRow, ThreadRow
from db.reports.tables import FirstSpellRow
from db.scoring.tables import ScoreRow

_THREAD = (SourceRow.name.label("source"), ThreadRow.external_id.label("thread_id"))


def threads(session: Session, selection: Selection, with_text: bool) -> Plan:
    held = aliased(MessageRow)
    inside = held.thread_id == ThreadRow.id
    counts = {
        "people": select(func.count(held.person_id.distinct())).where(inside),
        "author_messages": select(
            func.count(case((held.person_id == ThreadRow.author_id, 1)))
        ).where(inside),
        "cases": select(func.count()).where(CaseRow.thread_id == ThreadRow.id),
    }
    rows: AnySelect = (
        select(
            ThreadRow.id.label("thread_key"),
            *_THREAD,
            *(ThreadRow.community, PersonRow.name.label("author")),
            *(ThreadRow.started_at, ThreadRow.last_at, ThreadRow.message_count.label("messages")),
            *(count.scalar_subquery().label(name) for name, count in counts.items()),
            func.coalesce(ThreadRow.triage, PENDING).label("triage"),
            MessageRow.triage.label("first_triage"),
            ScoreRow.tone.label("first_tone"),
            *(ThreadRow.tone_shift, ThreadRow.helpfulness, ThreadRow.harmful_replies),
            ScoreRow.model_version,
        )
        .join_from(ThreadRow, SourceRow)
        .join(MessageRow, MessageRow.id == ThreadRow.first_message_id)
        .outerjoin(PersonRow, PersonRow.id == ThreadRow.author_id)
        .outerjoin(ScoreRow, ScoreRow.message_id == MessageRow.id)
    )
    if with_text:
        rows = rows.add_columns(MessageRow.url, TextRow.title, TextRow.body)
        rows = rows.outerjoin(TextRow, TextRow.message_id == MessageRow.id)
    keys = select(ThreadRow.id).where(*selection.of_threads(session))
    return Plan(rows, ThreadRow.id, keys.order_by(*thread_order(session)))


def cases(session: Session, selection: Selection, with_text: bool) -> Plan:
    rows = (
        select(
            CaseRow.id.label("case_id"),
            *_THREAD,
            *(MessageRow.kind, MessageRow.external_id.label("message_id")),
            *(CaseRow.community, PersonRow.name.label("person")),
            level_word(FirstSpellRow.level).label("first_level"),
            level_word(CaseRow.level).label("level"),
            *(CaseRow.state, CaseRow.outcome, FirstSpellRow.opened_at, CaseRow.since),
            *(CaseRow.first_claimed_at, CaseRow.deadline, CaseRow.closed_at),
            (CaseRow.staff_reply_seconds / 60).label("minutes_to_staff_reply"),
            CaseRow.spell.label("openings"),
            case((CaseRow.answered, 1), else_=0).label("answered"),
            case((CaseRow.escalated, 1), else_=0).label("escalated"),
        )
        .join_from(CaseRow, ThreadRow)
        .join(SourceRow, SourceRow.id == ThreadRow.source_id)
        .join(MessageRow, MessageRow.id == CaseRow.message_id)
        .join(PersonRow, PersonRow.id == CaseRow.person_id)
        .outerjoin(FirstSpellRow, FirstSpellRow.case_id == CaseRow.id)
    )
    keys = select(CaseRow.id).join(ThreadRow).where(*selection.of_cases(session))
    return Plan(rows, CaseRow.id, keys.order_by(CaseRow.id))
