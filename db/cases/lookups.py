"""Cases and their parts, as rows to be changed."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import exists, or_, select, update
from sqlalchemy.orm import Session, aliased

from db.accounts.tables import AccountRow
from db.cases.tables import CaseRow, FlagRow, KeptWordingRow, Level, State
from db.cases.team_tables import EscalationRow, NoteRow, NoticeRow
from db.forum.tables import MessageRow

IS_OPEN = CaseRow.state.in_([State.OPEN, State.ANSWERED])
IS_OPEN_AND_URGENT = (CaseRow.state == State.OPEN) & CaseRow.level.in_([Level.CRISIS, Level.RED])


def cases_by_id(session: Session, case_ids: Collection[int]) -> Sequence[CaseRow]:
    possible = [id_ for id_ in case_ids if 0 < id_ < 2**31]  # an id may come from a typed URL
    return session.scalars(select(CaseRow).where(CaseRow.id.in_(possible))).all()


def cases_at(session: Session, places: Collection[tuple[int, int]]) -> list[CaseRow]:
    """The cases, open or closed, of these (thread, person) pairs."""
    found = session.scalars(
        select(CaseRow).where(
            CaseRow.thread_id.in_({thread for thread, _ in places}),
            (CaseRow.person_id + 0).in_({person for _, person in places}),
        )
    )
    return [case for case in found if (case.thread_id, case.person_id) in places]


def flags_of_cases(session: Session, case_ids: Collection[int]) -> Sequence[FlagRow]:
    return session.scalars(select(FlagRow).where(FlagRow.case_id.in_(case_ids))).all()


def cases_touched_by(session: Session, message_ids: Collection[int]) -> list[tuple[CaseRow, int]]:
    """(case, message id) where the case flags the message or is its writer's."""
    wanted = select(CaseRow, MessageRow.id).where(MessageRow.id.in_(message_ids))
    writers = wanted.where(
        CaseRow.thread_id == MessageRow.thread_id, CaseRow.person_id == MessageRow.person_id
    )
    flagging = wanted.where(FlagRow.message_id == MessageRow.id, FlagRow.case_id == CaseRow.id)
    rows = [*session.execute(writers), *session.execute(flagging)]
    return list(dict.fromkeys((case, message_id) for case, message_id in rows))


def cases_left_behind(session: Session, moved_ids: Collection[int]) -> dict[CaseRow, int]:
    """Cases with no flagged message left in their thread, each with the thread that one went to."""
    stayed, stayed_flag = aliased(MessageRow), aliased(FlagRow)
    stays = exists().where(
        stayed_flag.case_id == CaseRow.id,
        stayed.id == stayed_flag.message_id,
        stayed.thread_id == CaseRow.thread_id,
    )
    wanted = select(CaseRow, MessageRow.thread_id).where(
        MessageRow.id.in_(moved_ids), MessageRow.thread_id != CaseRow.thread_id, ~stays
    )
    flagging = wanted.where(FlagRow.message_id == MessageRow.id, FlagRow.case_id == CaseRow.id)
    leading = wanted.where(CaseRow.message_id == MessageRow.id)
    return dict([*session.execute(flagging), *session.execute(leading)])


def cases_left_with(session: Session, account_id: int, now: datetime) -> Sequence[CaseRow]:
    """What a moderator passes on: their claims, urgent cases, snoozes and follow-ups."""
    return session.scalars(
        select(CaseRow).where(
            CaseRow.holder_id == account_id,
            or_(
                CaseRow.claimed_until > now,
                IS_OPEN_AND_URGENT,
                (CaseRow.state == State.OPEN) & (CaseRow.snoozed_until > now),
                CaseRow.follow_up_at.is_not(None),
            ),
        )
    ).all()


def account_name(session: Session, account_id: int | None) -> str | None:
    return session.scalar(select(AccountRow.name).where(AccountRow.id == account_id))


def move_attachments(session: Session, old_id: int, new_id: int) -> None:
    for table in (KeptWordingRow, NoteRow, EscalationRow, NoticeRow):
        session.execute(update(table).where(table.case_id == old_id).values(case_id=new_id))
