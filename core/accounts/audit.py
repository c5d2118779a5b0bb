"""The audit trail: writing to it, and reading it, as an admin or as a case's moderator."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import SYSTEM, Actor, Permission, require
from core.store import Store
from db import audit
from db.audit import TrailFilter
from db.tables.accounts import AuditExportRow, AuditRow
from db.tables.forum import MessageRow

__all__ = ["TrailFilter"]  # a type that pages need

Detail = str | int | float | bool | Sequence[str] | Sequence[int] | None

_CASE_TRAIL_LIMIT = 500
_MEMBER_DETAILS = ("person_id", "person")  # the details that hold a member's id


@dataclass(frozen=True, slots=True)
class AuditEntry:
    id: int
    at: datetime
    actor_name: str  # at the time
    action: str
    case_id: int | None
    message_id: int | None
    details: dict[str, Any]
    actor_name_now: str
    account_name: str | None  # of the account that it is about, if that has been renamed since
    # Only `read_trail` fills these.
    members: Mapping[int, str | None] = field(default_factory=dict, repr=False)  # names, by id
    thread_id: int | None = None  # of its message
    readable_details: Sequence[tuple[str, str]] = ()  # with names in place of ids


def record(
    session: Session,
    actor: Actor | None,
    action: str,
    /,
    *,
    case_id: int | None = None,
    message_id: int | None = None,
    members: Collection[int] = (),
    **details: Detail,
) -> AuditRow:
    """Add a row, such as "case.claim", in the transaction that makes the change.

    It is about the members of its case and its message, the one in a detail `person_id`, and any
    other `members`. Details are ids, codes and numbers. Nothing can be erased from here, so never
    pass a member's words or name.
    """
    row = new_entry(actor, action, clock.now(), case_id, message_id, details)
    named = (details.get(name) for name in _MEMBER_DETAILS)
    add_entry(session, row, {*members, *(id_ for id_ in named if isinstance(id_, int))})
    return row


def new_entry(
    actor: Actor | None,
    action: str,
    at: datetime,
    case_id: int | None,
    message_id: int | None,
    details: Mapping[str, Detail],
) -> AuditRow:
    actor = actor or SYSTEM
    return AuditRow(
        at=at,
        actor_id=actor.id,
        agent=actor.name if actor.id is None else None,
        action=action,
        topic=action.partition(".")[0],
        case_id=case_id,
        message_id=message_id,
        details={name: value for name, value in details.items() if value is not None},
    )


def add_entry(session: Session, row: AuditRow, members: Collection[int]) -> None:
    session.add(row)
    if members:
        session.flush()
        audit.tie_to_members(session, row.id, members)


def note_exported(session: Session, entry: AuditRow, members: Collection[int]) -> None:
    """Whose words the export of this entry holds, however many they are."""
    session.flush()
    session.add(AuditExportRow(audit_id=entry.id, members=audit.as_bits(members)))


def case_trail(store: Store, actor: Actor, case_id: int) -> list[AuditEntry]:
    """The latest things that were done on one case, oldest first."""
    require(store, actor, Permission.WORK_CASES)
    with store.read() as session:
        wanted = TrailFilter(case_id=case_id)
        rows = audit.newest_entries(session, wanted, _CASE_TRAIL_LIMIT, with_reads=False)
        return _entries(session, rows[::-1])


def member_trail(session: Session, person_id: int) -> list[AuditEntry]:
    """Every entry about one member, oldest first. The caller checks the permission."""
    rows = audit.newest_entries(session, TrailFilter(person_id=person_id), None)
    return _entries(session, rows[::-1])


def read_trail(
    store: Store,
    actor: Actor,
    *,
    before: int | None = None,
    case_id: int | None = None,
    actor_id: int | None = None,
    person_id: int | None = None,
    topic: str | None = None,
    limit: int = 50,
) -> list[AuditEntry]:
    """Newest first. For the next page, pass the last entry's id as `before`."""
    require(store, actor, Permission.READ_AUDIT)
    wanted = TrailFilter(actor_id, person_id, case_id, topic)
    with store.read() as session:
        rows = audit.newest_entries(session, wanted, limit, before=before)
        return _with_names(session, _entries(session, rows))


def list_topics(store: Store, actor: Actor) -> list[str]:
    require(store, actor, Permission.READ_AUDIT)
    with store.read() as session:
        return audit.topics(session)


def _entries(session: Session, rows: list[tuple[AuditRow, str]]) -> list[AuditEntry]:
    renamings = audit.entries_of(session, audit.RENAME)

    def name_then(account_id: int | None, row: AuditRow) -> str | None:
        later = (each.details for each in renamings if each.id >= row.id)
        return next((each["was"] for each in later if each["account"] == account_id), None)

    return [
        AuditEntry(
            id=row.id,
            at=row.at,
            actor_name=name_then(row.actor_id, row) or name_now,
            action=row.action,
            case_id=row.case_id,
            message_id=row.message_id,
            details=row.details,
            actor_name_now=name_now,
            account_name=name_then(row.details.get("account"), row),
        )
        for row, name_now in rows
    ]


def _with_names(session: Session, entries: Sequence[AuditEntry]) -> list[AuditEntry]:
    """Names are looked up and never stored, so an erased member's is gone from here too."""
    about = audit.members_of(session, [entry.id for entry in entries])
    members = audit.member_names(session, {id_ for ids in about.values() for id_ in ids})
    messages = filter(None, (entry.message_id for entry in entries))
    threads = audit.look_up(session, MessageRow.thread_id, messages)
    names = {
        detail: audit.look_up(session, column, ids)
        for detail, column in audit.NAMED_BY.items()
        if (ids := [id_ for each in entries if isinstance(id_ := each.details.get(detail), int)])
    }
    return [
        replace(
            entry,
            members={id_: members.get(id_) for id_ in about.get(entry.id, ())},
            thread_id=threads.get(entry.message_id or 0),
            readable_details=tuple(_readable(entry, names)),
        )
        for entry in entries
    ]


def _readable(
    entry: AuditEntry, names: Mapping[str, Mapping[int, str]]
) -> Iterator[tuple[str, str]]:
    for detail, value in entry.details.items():
        if detail == "account" and entry.account_name:
            value = entry.account_name
        elif isinstance(value, bool):
            value = "yes" if value else "no"
        elif isinstance(value, list):
            value = ", ".join(map(str, value)) or "none"
        elif detail in names and isinstance(value, int):
            value = names[detail].get(value, f"number {value}, since removed")
        if value != "" and detail not in (*_MEMBER_DETAILS, "thread"):  # those have links
            yield detail.replace("_", " "), str(value)
