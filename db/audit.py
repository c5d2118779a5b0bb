"""Queries on the audit trail: its entries, whom they are about, and the names behind their ids."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from sqlalchemy import CompoundSelect, LargeBinary, func, select, union
from sqlalchemy.orm import InstrumentedAttribute, Session

from db.statements import insert_rows
from db.tables.accounts import AccountRow, AuditExportRow, AuditMemberRow, AuditRow
from db.tables.alerts import ChannelRow
from db.tables.cases import CaseRow
from db.tables.forum import MergedPersonRow, MessageRow, PersonRow
from db.tables.reporting import CohortListRow
from db.tables.threads import SampleRow

RENAME = "account.rename"  # an audit code
READ = "read"  # the topic of entries that say who saw members' words

# The details that hold an id, each with the column that names it.
NAMED_BY: dict[str, InstrumentedAttribute[Any]] = {
    "account": AccountRow.name,
    "to": AccountRow.name,
    "channel": ChannelRow.name,
    "list": CohortListRow.name,
    "sample": SampleRow.name,
}


@dataclass(frozen=True, slots=True)
class TrailFilter:
    actor_id: int | None = None
    person_id: int | None = None  # a member
    case_id: int | None = None
    topic: str | None = None


def tie_to_members(session: Session, audit_id: int, person_ids: Collection[int]) -> None:
    rows = [{"audit_id": audit_id, "person_id": id_} for id_ in person_ids]
    insert_rows(session, AuditMemberRow, rows)


def as_bits(person_ids: Collection[int]) -> bytes:
    """For `AuditExportRow.members`."""
    bits = bytearray(max(person_ids, default=0) // 8 + 1)
    for id_ in person_ids:
        bits[id_ // 8] |= 1 << id_ % 8
    return bytes(bits)


def newest_entries(
    session: Session,
    wanted: TrailFilter,
    limit: int | None,
    *,
    before: int | None = None,
    with_reads: bool = True,
) -> list[tuple[AuditRow, str]]:
    """Each row with the present name of whoever acted."""
    query = select(AuditRow, func.coalesce(AccountRow.name, AuditRow.agent, "")).outerjoin(
        AccountRow, AccountRow.id == AuditRow.actor_id
    )
    equal = (
        (AuditRow.case_id, wanted.case_id),
        (AuditRow.actor_id, wanted.actor_id),
        (AuditRow.topic, wanted.topic),
    )
    query = query.where(*(column == value for column, value in equal if value is not None))
    if wanted.person_id is not None:
        query = query.where(AuditRow.id.in_(_about(session, wanted.person_id)))
    if before is not None:
        query = query.where(AuditRow.id < before)
    if not with_reads:
        query = query.where(AuditRow.topic != READ)
    rows = session.execute(query.order_by(AuditRow.id.desc()).limit(limit))
    return [(row, name) for row, name in rows]


def members_of(session: Session, audit_ids: Collection[int]) -> dict[int, list[int]]:
    """By entry: the member of its case, the writer of its message, then any others."""
    these = AuditRow.id.in_(audit_ids)
    present = func.coalesce(MergedPersonRow.person_id, AuditMemberRow.person_id)
    members: defaultdict[int, dict[int, None]] = defaultdict(dict)
    for query in (
        select(AuditRow.id, CaseRow.person_id).where(these, CaseRow.id == AuditRow.case_id),
        select(AuditRow.id, MessageRow.person_id).where(
            these, MessageRow.id == AuditRow.message_id
        ),
        select(AuditMemberRow.audit_id, present)
        .outerjoin(MergedPersonRow, MergedPersonRow.former_id == AuditMemberRow.person_id)
        .where(AuditMemberRow.audit_id.in_(audit_ids))
        .order_by(present),
    ):
        for audit_id, person_id in session.execute(query):
            members[audit_id][person_id] = None
    return {audit_id: list(ids) for audit_id, ids in members.items()}


def look_up(
    session: Session, column: InstrumentedAttribute[Any], ids: Iterable[int]
) -> dict[int, Any]:
    """A column's values, by the ids of their rows."""
    key = column.class_.id
    return dict(iter(session.execute(select(key, column).where(key.in_(set(ids))))))


def member_names(session: Session, person_ids: Iterable[int]) -> dict[int, str | None]:
    return look_up(session, PersonRow.name, person_ids)


def _about(session: Session, person_id: int) -> CompoundSelect[int]:
    former = select(MergedPersonRow.former_id).where(MergedPersonRow.person_id == person_id)
    ids = [person_id, *session.scalars(former)]
    exports = [
        audit_id
        for id_ in ids
        for audit_id, byte in session.execute(
            select(
                AuditExportRow.audit_id,
                func.substr(AuditExportRow.members, id_ // 8 + 1, 1, type_=LargeBinary),
            )
        )
        if byte and byte[0] >> id_ % 8 & 1
    ]
    cases = select(CaseRow.id).where(CaseRow.person_id == person_id)
    messages = select(MessageRow.id).where(MessageRow.person_id == person_id)
    entries = select(AuditRow.id).correlate(None)
    return union(
        entries.where(AuditRow.case_id.in_(cases)),
        entries.where(AuditRow.message_id.is_not(None), AuditRow.message_id.in_(messages)),
        entries.where(AuditRow.id.in_(exports)),
        select(AuditMemberRow.audit_id).where(AuditMemberRow.person_id.in_(ids)),
    )


def entries_of(session: Session, action: str) -> Sequence[AuditRow]:
    """Oldest first. For an action whose topic has few entries."""
    these = (AuditRow.topic == action.partition(".")[0], AuditRow.action == action)
    return session.scalars(select(AuditRow).where(*these).order_by(AuditRow.id)).all()


def latest_id(session: Session, topic: str) -> int:
    return session.scalar(select(func.max(AuditRow.id)).where(AuditRow.topic == topic)) or 0


def anyone_acted_since(session: Session, moment: datetime) -> bool:
    """Anyone with an account."""
    their_last = select(AuditRow.at).where(AuditRow.actor_id == AccountRow.id)
    acted_at = their_last.order_by(AuditRow.id.desc()).limit(1).scalar_subquery()
    return session.scalar(select(AccountRow.id).where(acted_at > moment).limit(1)) is not None


def topics(session: Session) -> list[str]:
    """One step along the index for each topic: DISTINCT would read all of it."""
    found = [""]
    while topic := session.scalar(
        select(func.min(AuditRow.topic)).where(AuditRow.topic > found[-1])
    ):
        found.append(topic)
    return found[1:]
