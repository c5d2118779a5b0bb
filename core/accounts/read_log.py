"""Putting in the audit trail who was shown members' words, without making any page wait."""

import logging
from collections import deque
from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import StrEnum

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor, Permission
from core.accounts.audit import Detail, add_entry, new_entry
from core.logs import explain, summarise
from core.store import Store
from db import audit
from db.audit import TrailFilter
from db.ingest.lookup import writers_of

log = logging.getLogger(__name__)

ONE_SITTING = timedelta(minutes=30)  # seeing the same thing again within this is no new entry
_LOOKED_BACK = 200  # entries of one person


class Shown(StrEnum):
    """Where the words were shown. These are audit codes."""

    CASE = "read.case"
    THREAD = "read.thread"
    MEMBER = "read.member"
    NAME_SEARCH = "read.name_search"
    SEARCH = "read.search"
    SAMPLE = "read.sample"
    SPOT_CHECK = "read.spot_check"


@dataclass(frozen=True, slots=True)
class _Read:
    actor: Actor
    shown: Shown
    at: datetime
    case_id: int | None
    message_id: int | None
    messages: Collection[int]
    members: Collection[int]
    details: dict[str, Detail]


class ReadLog:
    """Writes on a thread of its own, since a write may wait for an import's to end.

    What the store cannot take is tried again with the next read. A crisis is shown regardless.
    """

    def __init__(self, store: Store) -> None:
        self._store = store
        self._unwritten: deque[_Read] = deque()
        self._writer = ThreadPoolExecutor(1, "read-log")  # a process that stops waits for it

    def note(
        self,
        actor: Actor,
        shown: Shown,
        *,
        case_id: int | None = None,
        message_id: int | None = None,
        messages: Collection[int] = (),
        members: Collection[int] = (),
        **details: Detail,
    ) -> Future[None]:
        """`messages` were on the page, and so the entry is about their writers too."""
        if actor.can(Permission.READ_TEXT) and (messages or members):
            if not actor.can(Permission.SEE_IDENTITIES):
                details["masked"] = True
            self._unwritten.append(
                _Read(actor, shown, clock.now(), case_id, message_id, messages, members, details)
            )
        return self._writer.submit(self._write_all)

    def _write_all(self) -> None:
        try:
            while self._unwritten:
                self._write(self._unwritten[0])
                self._unwritten.popleft()
        except Exception as error:  # nobody waits for this thread, so it must say so itself
            log.warning("A read is not in the trail yet. %s", explain(error) or summarise(error))

    def _write(self, read: _Read) -> None:
        with self._store.read() as session:
            members = {*read.members, *writers_of(session, read.messages).values()}
            if members <= _shown_in_this_sitting(session, read):
                return
        with self._store.write() as session:
            about = (read.case_id, read.message_id, read.details)
            add_entry(session, new_entry(read.actor, read.shown, read.at, *about), members)


def _shown_in_this_sitting(session: Session, read: _Read) -> set[int]:
    """The members whose words this person has lately seen in the same place."""
    same = [
        row.id
        for row, _ in audit.newest_entries(session, TrailFilter(read.actor.id), _LOOKED_BACK)
        if (row.action, row.case_id, row.message_id, row.details)
        == (read.shown, read.case_id, read.message_id, read.details)
        and row.at > read.at - ONE_SITTING
    ]
    return {id_ for ids in audit.members_of(session, same).values() for id_ in ids}
