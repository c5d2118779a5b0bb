"""Cases and their parts as rows to be changed, with their notes, notices and hand-overs."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime

from sqlalchemy import delete, exists, or_, select, update
from sqlalchemy.orm import Session, aliased

from db.tables.accounts import AccountRow
from db.tables.cases import (
    CaseRow,
    EscalationRow,
    FlagRow,
    HandoverRow,
    KeptWordingRow,
    Level,
    NoteRow,
    NoticeRow,
    ReportRow,
    State,
)
from db.tables.forum import MessageRow

CaseKey = tuple[int, int]  # a thread and a person

IS_OPEN = CaseRow.state.in_([State.OPEN, State.ANSWERED])
IS_OPEN_AND_URGENT = (CaseRow.state == State.OPEN) & CaseRow.level.in_([Level.CRISIS, Level.RED])
_Taker = aliased(AccountRow)


def cases_by_id(session: Session, case_ids: Collection[int]) -> Sequence[CaseRow]:
    possible = [id_ for id_ in case_ids if 0 < id_ < 2**31]  # an id may come from a typed URL
    return session.scalars(select(CaseRow).where(CaseRow.id.in_(possible))).all()


def cases_at(session: Session, keys: Collection[CaseKey]) -> list[CaseRow]:
    """The cases, open or closed, of these people in these threads."""
    found = session.scalars(
        select(CaseRow).where(
            CaseRow.thread_id.in_({thread for thread, _ in keys}),
            (CaseRow.person_id + 0).in_({person for _, person in keys}),
        )
    )
    return [case for case in found if (case.thread_id, case.person_id) in keys]


def cases_of_moved(session: Session, message_ids: Collection[int]) -> Sequence[tuple[int, CaseRow]]:
    """(message id, case) where the case flags a message that has since left its thread."""
    return session.execute(
        select(MessageRow.id, CaseRow)
        .join_from(FlagRow, MessageRow, MessageRow.id == FlagRow.message_id)
        .join(CaseRow, CaseRow.id == FlagRow.case_id)
        .where(FlagRow.message_id.in_(message_ids), CaseRow.thread_id != MessageRow.thread_id)
    ).all()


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


def flagging_as_theirs(session: Session, writers: Mapping[int, int]) -> dict[CaseRow, int]:
    """Former `writers`' cases that are about nothing of theirs now, each with the new writer."""
    theirs, flag = aliased(MessageRow), aliased(FlagRow)
    still_theirs = exists().where(
        flag.case_id == CaseRow.id,
        theirs.id == flag.message_id,
        theirs.person_id == CaseRow.person_id,
    )
    rows = session.execute(
        select(CaseRow, MessageRow.id, MessageRow.person_id)
        .join(FlagRow, FlagRow.case_id == CaseRow.id)
        .join(MessageRow, MessageRow.id == FlagRow.message_id)
        .where(MessageRow.id.in_(writers), ~still_theirs)
    )
    return {case: new for case, message_id, new in rows if case.person_id == writers[message_id]}


def report_named(session: Session, message_id: int, key: str) -> ReportRow | None:
    return session.scalar(select(ReportRow).filter_by(message_id=message_id, external_id=key))


def reports_on(session: Session, case_id: int) -> Sequence[ReportRow]:
    """Of the person's own messages on the case."""
    flagged = select(FlagRow.message_id).join(CaseRow).where(CaseRow.id == case_id)
    theirs = flagged.join(MessageRow, MessageRow.id == FlagRow.message_id).where(
        MessageRow.person_id == CaseRow.person_id
    )
    query = select(ReportRow).where(ReportRow.message_id.in_(theirs))
    return session.scalars(query.order_by(ReportRow.id)).all()


def cases_of(session: Session, person_id: int) -> Sequence[CaseRow]:
    return session.scalars(select(CaseRow).where(CaseRow.person_id == person_id)).all()


def follow_communities(session: Session, message_ids: Collection[int]) -> None:
    """Cases go with the messages that lead them."""
    community = select(MessageRow.community).where(MessageRow.id == CaseRow.message_id)
    session.connection().execute(
        update(CaseRow)
        .where(CaseRow.message_id.in_(message_ids))
        .values(community=community.scalar_subquery())
    )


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


def notes_for(session: Session, person_id: int, case_id: int) -> list[tuple[NoteRow, str]]:
    """On the person or on this case, newest first, each with its writer's name."""
    rows = session.execute(
        select(NoteRow, AccountRow.name)
        .join(AccountRow)
        .where(
            NoteRow.person_id == person_id,
            ~NoteRow.is_plan,
            or_(NoteRow.case_id.is_(None), NoteRow.case_id == case_id),
        )
        .order_by(NoteRow.id.desc())
    )
    return [(note, name) for note, name in rows]


def latest_plan(session: Session, person_id: int) -> tuple[NoteRow, str] | None:
    """With its writer's name."""
    plans = select(NoteRow, AccountRow.name).join(AccountRow).where(NoteRow.is_plan)
    theirs = plans.where(NoteRow.person_id == person_id).order_by(NoteRow.id.desc())
    return session.execute(theirs.limit(1)).first()


def escalations_of(session: Session, case_id: int) -> list[tuple[EscalationRow, str]]:
    rows = session.execute(
        select(EscalationRow, AccountRow.name)
        .join(AccountRow)
        .where(EscalationRow.case_id == case_id)
        .order_by(EscalationRow.id.desc())
    )
    return [(escalation, name) for escalation, name in rows]


def leave_notice(session: Session, notice: NoticeRow) -> None:
    """It replaces an earlier one that says the same."""
    session.execute(
        delete(NoticeRow).filter_by(
            account_id=notice.account_id, case_id=notice.case_id, kind=notice.kind
        )
    )
    session.add(notice)


def notices_for(session: Session, account_id: int | None) -> Sequence[NoticeRow]:
    query = select(NoticeRow).filter_by(account_id=account_id).order_by(NoticeRow.id.desc())
    return session.scalars(query.limit(20)).all()


def drop_notices(session: Session, account_id: int | None, notice_ids: Collection[int]) -> None:
    session.execute(
        delete(NoticeRow).filter_by(account_id=account_id).where(NoticeRow.id.in_(notice_ids))
    )


def pass_notices(session: Session, giver_id: int, taker_id: int) -> None:
    session.execute(update(NoticeRow).filter_by(account_id=giver_id).values(account_id=taker_id))


def release_claims(session: Session, account_id: int, now: datetime) -> list[int]:
    """Returns the cases that were held."""
    held = select(CaseRow).where(CaseRow.holder_id == account_id, CaseRow.claimed_until > now)
    cases = session.scalars(held).all()
    for case in cases:
        case.version += 1
        case.holder_id = case.claimed_until = case.last_action = case.last_actor_id = None
    return [case.id for case in cases]


def waiting_handover(session: Session, giver_id: int) -> HandoverRow | None:
    return session.scalar(select(HandoverRow).filter_by(giver_id=giver_id, accepted_at=None))


def handovers(
    session: Session, accepted_since: datetime
) -> list[tuple[HandoverRow, str, str | None]]:
    """Those that wait or were lately accepted, newest first, with giver's and taker's names."""
    rows = session.execute(
        select(HandoverRow, AccountRow.name, _Taker.name)
        .join(AccountRow, AccountRow.id == HandoverRow.giver_id)
        .outerjoin(_Taker, _Taker.id == HandoverRow.taker_id)
        .where(or_(HandoverRow.accepted_at.is_(None), HandoverRow.accepted_at >= accepted_since))
        .order_by(HandoverRow.id.desc())
    )
    return [(handover, giver, taker_name) for handover, giver, taker_name in rows]
