"""The words and names that go with a page of cases: a few queries, however many rows."""

from collections.abc import Collection, Sequence
from typing import Any

from sqlalchemy import Row, and_, bindparam, case, exists, func, or_, select
from sqlalchemy.orm import Session, aliased

from db.accounts.tables import AccountRow
from db.cases.tables import CaseRow, Cause, FlagRow, Level
from db.forum.tables import ERASED, WRITTEN_AT, MessageRow, PersonRow, TextRow, ThreadRow
from db.scoring.tables import KINDS, ScoreRow

AnyRow = Row[*tuple[Any, ...]]
_Opening = aliased(TextRow)
_SCORE = (
    *(ScoreRow.highlights, ScoreRow.reasons, ScoreRow.unread_reason),
    *(getattr(ScoreRow, name) for name in KINDS),
    *(MessageRow.triage_model, MessageRow.triage_human),
)
_Counted = aliased(FlagRow)
_FLAGS = select(func.count()).where(_Counted.case_id == CaseRow.id, _Counted.spell == CaseRow.spell)
_Own = aliased(MessageRow)
_HAS_ERASED = exists().where(_Own.person_id == PersonRow.id, _Own.forgotten_as == ERASED)
# Built once: every open queue runs it every second or two, and making it takes longer.
_HEADLINES = (
    select(
        CaseRow.id,
        PersonRow.name.label("person"),
        case((PersonRow.name.is_(None), _HAS_ERASED)).label("erased"),
        AccountRow.name.label("holder"),
        _Opening.title.label("thread_title"),
        case((_Opening.title == "", _Opening.body)).label("thread_body"),
        TextRow.title,
        TextRow.body,
        MessageRow.deleted,
        FlagRow.cause,
        FlagRow.change,
        *_SCORE,
        _FLAGS.scalar_subquery().label("flags"),
        _FLAGS.where(_Counted.cause == Cause.HARMED).scalar_subquery().label("harmed"),
    )
    .select_from(CaseRow)
    .join(PersonRow, PersonRow.id == CaseRow.person_id)
    .join(ThreadRow, ThreadRow.id == CaseRow.thread_id)
    .join(MessageRow, MessageRow.id == CaseRow.message_id)
    .outerjoin(AccountRow, AccountRow.id == CaseRow.holder_id)
    .outerjoin(_Opening, _Opening.message_id == ThreadRow.first_message_id)
    .outerjoin(TextRow, TextRow.message_id == CaseRow.message_id)
    .outerjoin(ScoreRow, ScoreRow.message_id == CaseRow.message_id)
    .outerjoin(
        FlagRow, and_(FlagRow.case_id == CaseRow.id, FlagRow.message_id == CaseRow.message_id)
    )
    .where(CaseRow.id.in_(bindparam("cases", expanding=True)))
)


def headlines(session: Session, case_ids: Collection[int]) -> dict[int, AnyRow]:
    """By case: its person, holder and thread title, and its lead message."""
    rows = session.connection().execute(_HEADLINES, {"cases": list(case_ids)})
    return {row.id: row for row in rows}


def crowded_threads(
    session: Session, thread_ids: Collection[int | None], people: int, mistaken: Collection[str]
) -> set[int | None]:
    """Threads in which that many people have been red or above, leaving out `mistaken` outcomes."""
    return set(
        session.scalars(
            select(CaseRow.thread_id)
            .where(
                CaseRow.thread_id.in_(thread_ids),
                CaseRow.level <= Level.RED,
                or_(CaseRow.outcome.is_(None), CaseRow.outcome.not_in(mistaken)),
            )
            .group_by(CaseRow.thread_id)
            .having(func.count() >= people)
        )
    )


def flagged_messages(session: Session, case_id: int) -> Sequence[AnyRow]:
    return session.execute(
        select(
            FlagRow,
            PersonRow.name,
            TextRow.title,
            TextRow.body,
            WRITTEN_AT.label("written_at"),
            MessageRow.url,
            MessageRow.held,
            MessageRow.deleted,
            *_SCORE,
        )
        .select_from(FlagRow)
        .join(MessageRow, MessageRow.id == FlagRow.message_id)
        .join(PersonRow, PersonRow.id == MessageRow.person_id)
        .outerjoin(TextRow, TextRow.message_id == FlagRow.message_id)
        .outerjoin(ScoreRow, ScoreRow.message_id == FlagRow.message_id)
        .where(FlagRow.case_id == case_id)
        .order_by(MessageRow.position)
    ).all()
