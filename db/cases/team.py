"""Notes, escalations, notices, claims and hand-overs."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlalchemy import delete, or_, select, update
from sqlalchemy.orm import Session, aliased

from db.accounts.tables import AccountRow
from db.cases.tables import CaseRow
from db.cases.team_tables import EscalationRow, HandoverRow, NoteRow, NoticeRow

_Taker = aliased(AccountRow)


def notes_for(session: Session, person_id: int, case_id: int) -> list[tuple[NoteRow, str]]:
    """On the person or on this case, newest first, each with its writer's name."""
    rows = session.execute(
        select(NoteRow, AccountRow.name)
        .join(AccountRow)
        .where(
            NoteRow.person_id == person_id,
            or_(NoteRow.case_id.is_(None), NoteRow.case_id == case_id),
        )
        .order_by(NoteRow.id.desc())
    )
    return [(note, name) for note, name in rows]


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
