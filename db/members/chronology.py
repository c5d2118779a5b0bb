"""What a member's incident record is made from, besides the audit trail."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from sqlalchemy import select, union
from sqlalchemy.orm import Session, aliased

from db.tables.accounts import AccountRow
from db.tables.alerts import AlertRow, CaseAlertRow, ChannelRow, DeliveryRow
from db.tables.cases import CaseRow, EscalationRow, FlagRow, NoteRow, ReportRow
from db.tables.forum import FORGOTTEN, WRITTEN_AT, MessageRow, PersonRow, TextRow
from db.tables.reporting import FirstLabelRow

_Reply = aliased(MessageRow)


class RecordedMessage(NamedTuple):
    id: int
    external_id: str
    person_id: int
    author: str | None
    role: str | None
    written_at: datetime
    created_at: datetime | None
    arrived_at: datetime
    edited_at: datetime | None
    community: str | None
    opens: bool
    url: str | None
    deleted: bool
    revision: int
    forgotten: str | None
    first_label: str | None
    triage_human: str | None
    title: str | None
    body: str | None

    def __repr__(self) -> str:
        return f"RecordedMessage({self.id})"  # members' words stay out of logs


class CaseAlert(NamedTuple):
    """One alert's way to one channel, or to none."""

    alert_id: int
    case_id: int
    at: datetime  # when the case joined it
    kind: str
    sent_to_removed: int | None
    sent_to_removed_at: datetime | None
    channel: str | None
    sent_at: datetime | None


def messages_around(session: Session, person_id: int) -> list[RecordedMessage]:
    """Their own, others' that their cases are about, and the replies to their flagged ones."""
    flagged = select(FlagRow.message_id).join(CaseRow).where(CaseRow.person_id == person_id)
    their_flagged = flagged.join(MessageRow, MessageRow.id == FlagRow.message_id).where(
        MessageRow.person_id == person_id
    )
    # On many forums, a reply to the opening post names no parent.
    in_their_threads = (
        their_flagged.join(_Reply, _Reply.thread_id == MessageRow.thread_id)
        .where(MessageRow.opens, _Reply.parent_id.is_(None))
        .with_only_columns(_Reply.id)
    )
    ids = union(
        select(_Reply.id).where(_Reply.person_id == person_id),
        flagged.correlate(None),
        select(_Reply.id).where(_Reply.parent_id.in_(their_flagged.correlate(None))),
        in_their_threads.correlate(None),
    )
    message = MessageRow
    rows = session.execute(
        select(message.id, message.external_id, message.person_id, PersonRow.name)
        .add_columns(message.author_role, WRITTEN_AT, message.created_at, message.arrived_at)
        .add_columns(message.edited_at, message.community, message.opens, message.url)
        .add_columns(message.deleted, message.revision, FORGOTTEN, FirstLabelRow.triage)
        .add_columns(message.triage_human, TextRow.title, TextRow.body)
        .join_from(message, PersonRow)
        .outerjoin(TextRow, TextRow.message_id == message.id)
        .outerjoin(FirstLabelRow, FirstLabelRow.message_id == message.id)
        .where(message.id.in_(ids))
        .order_by(WRITTEN_AT, message.id)
    )
    return [RecordedMessage(*row) for row in rows]


def alerts_about(session: Session, person_id: int) -> list[CaseAlert]:
    rows = session.execute(
        select(AlertRow.id, CaseAlertRow.case_id, CaseAlertRow.at, AlertRow.kind)
        .add_columns(AlertRow.sent_to_removed, AlertRow.sent_to_removed_at)
        .add_columns(ChannelRow.name, DeliveryRow.sent_at)
        .join_from(CaseRow, CaseAlertRow, CaseAlertRow.case_id == CaseRow.id)
        .join(AlertRow, AlertRow.id == CaseAlertRow.alert_id)
        .outerjoin(DeliveryRow, DeliveryRow.alert_id == AlertRow.id)
        .outerjoin(ChannelRow, ChannelRow.id == DeliveryRow.channel_id)
        .where(CaseRow.person_id == person_id)
        .order_by(AlertRow.id, CaseAlertRow.case_id, ChannelRow.id)
    )
    return [CaseAlert(*row) for row in rows]


def notes_on(session: Session, person_id: int) -> Sequence[tuple[NoteRow, str]]:
    """Oldest first, each with its writer's name."""
    query = select(NoteRow, AccountRow.name).join(AccountRow)
    return session.execute(query.where(NoteRow.person_id == person_id).order_by(NoteRow.id)).all()


def escalations_about(session: Session, person_id: int) -> Sequence[EscalationRow]:
    """Oldest first."""
    query = select(EscalationRow).join(CaseRow).where(CaseRow.person_id == person_id)
    return session.scalars(query.order_by(EscalationRow.id)).all()


def reports_about(session: Session, person_id: int) -> Sequence[ReportRow]:
    query = select(ReportRow).join(MessageRow).where(MessageRow.person_id == person_id)
    return session.scalars(query.order_by(ReportRow.id)).all()
