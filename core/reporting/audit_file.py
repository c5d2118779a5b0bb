"""The audit trail as a CSV file, with names where the store has ids."""

from collections.abc import Iterator
from dataclasses import asdict

from core.accounts.access import Actor, Permission, require
from core.accounts.audit import AuditEntry, TrailFilter, read_trail, record
from core.cases.log import describe
from core.reporting.files import csv_rows
from core.store import Store

_COLUMNS = ("entry", "time", "who", "action", "what", "case", "members", "details")
_READ_AT_ONCE = 500
NO_NAME = "(erased or unnamed)"


def trail_as_csv(store: Store, actor: Actor, wanted: TrailFilter) -> Iterator[bytes]:
    """Newest first, piece by piece. It is checked and audited before the first is asked for."""
    require(store, actor, Permission.READ_AUDIT)
    with store.write() as session:
        record(
            session,
            actor,
            "export.audit",
            person_id=wanted.person_id,
            account=wanted.actor_id,
            case=wanted.case_id,
            topic=wanted.topic,
        )
    return _pieces(store, actor, wanted)


def _pieces(store: Store, actor: Actor, wanted: TrailFilter) -> Iterator[bytes]:
    yield csv_rows([_COLUMNS])
    before = None
    while entries := read_trail(store, actor, before=before, limit=_READ_AT_ONCE, **asdict(wanted)):
        yield csv_rows(map(_row, entries))
        before = entries[-1].id


def _row(entry: AuditEntry) -> tuple[object, ...]:
    return (
        entry.id,
        entry.at.isoformat(timespec="seconds"),
        entry.actor_name,
        entry.action,
        describe(entry, lambda time: time.isoformat(timespec="minutes")),
        entry.case_id,
        "; ".join(name or NO_NAME for name in entry.members.values()),
        "; ".join(f"{name}: {value}" for name, value in entry.readable_details),
    )
