"""Checks of the store itself."""

from collections.abc import Iterator
from datetime import timedelta

from sqlalchemy.orm import Session

from core import clock
from core.doctor.problems import Problem, warning
from core.forgetting.register import BACKED_UP
from db.doctor import integrity
from db.doctor.queries import last_audited

BACKUP_EVERY = timedelta(days=8)
_REBUILD = "Someone has changed its schema. Undo that, or restore a backup from before."


def check_structure(session: Session) -> Iterator[Problem]:
    connection = session.connection()
    if not integrity.may_write(connection):
        yield Problem(
            "PostgreSQL does not let this user write to the store.",
            "Connect as the database's owner, and to the primary server.",
        )
    if missing := integrity.missing_parts(connection):
        yield Problem(f"The store lacks: {', '.join(missing)}.", _REBUILD)
    elif behind := integrity.sequences_behind(connection):
        yield Problem(
            f"New rows would be given ids that are taken, in: {', '.join(behind)}.",
            "Back up, and restore to a new store, which sets the sequences.",
        )


def check_integrity(session: Session) -> Iterator[Problem]:
    if not integrity.is_undamaged(session.connection()):
        yield Problem(
            "The store is damaged.",
            "Stop `lightkeeper serve`, keep the store's files, and restore a backup.",
        )


def check_backups(session: Session) -> Iterator[Problem]:
    last = last_audited(session, BACKED_UP)
    remedy = "Run `lightkeeper backup` each night: see docs/operating.md."
    if last is None:
        yield warning("`lightkeeper backup` has never been run on this store.", remedy)
    elif clock.now() - last > BACKUP_EVERY:
        yield warning(f"The last backup was made on {last:%Y-%m-%d}.", remedy)
