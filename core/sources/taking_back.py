"""Taking an import back: its messages go as if they had never come, unless they are needed."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass, field
from datetime import datetime

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import Actor, Permission, require
from core.accounts.audit import record
from core.cases.transaction import is_open_and_urgent
from core.errors import NotFoundError
from core.ingest.corrections import rearrange
from core.store import Store
from db.cases.rows import cases_by_id
from db.ingest.erasure import erase_findings_before, flush_old_pages
from db.sources import imports
from db.tables.forum import PersonRow, ThreadRow

_REMOVED_AT_ONCE = 200  # keeps each write short
_COUNTED_AT_ONCE = 5_000


@dataclass(frozen=True)
class PastImport:
    id: int
    source: str
    started_at: datetime
    taken_back_at: datetime | None
    new: int
    changed: int  # edits, deletions and corrections of messages that were already there
    unchanged: int


@dataclass
class TakeBackEffects:
    """What becomes of an import's messages, by their ids, and of their cases."""

    going: set[int] = field(default_factory=set)
    unscored: set[int] = field(default_factory=set)  # of those that go
    shared: set[int] = field(default_factory=set)  # another import or a live source brought them
    worked_on: set[int] = field(default_factory=set)
    forgotten: set[int] = field(default_factory=set)  # their empty rows keep the words out
    in_cases: set[int] = field(default_factory=set)  # kept for a case that stays
    cases_going: set[int] = field(default_factory=set)
    urgent_going: set[int] = field(default_factory=set)
    urgent_staying: set[int] = field(default_factory=set)
    urgent_unattended: set[int] = field(default_factory=set)  # which go only if they are named

    def add(self, other: "TakeBackEffects") -> None:
        for name, ids in vars(other).items():
            getattr(self, name).update(ids)


def list_imports(store: Store, actor: Actor, limit: int = 20) -> list[PastImport]:
    """Newest first."""
    require(store, actor, Permission.IMPORT)
    with store.read() as session:
        return _past_imports(session, limit)


def preview_take_back(
    store: Store, actor: Actor, import_id: int, *, urgent_cases: Collection[int] = ()
) -> tuple[PastImport, TakeBackEffects]:
    """What `take_back` would do now. Nothing is changed."""
    require(store, actor, Permission.IMPORT)
    effects = TakeBackEffects()
    with store.read() as session:
        past = _find(session, import_id)
        for ids in _batches(imports.messages_of(session, import_id), _COUNTED_AT_ONCE):
            effects.add(_decide(session, import_id, ids, urgent_cases))
    return past, effects


def take_back(
    store: Store,
    actor: Actor,
    import_id: int,
    *,
    urgent_cases: Collection[int] = (),
    on_progress: Callable[[int, int], None] | None = None,
) -> tuple[PastImport, TakeBackEffects]:
    """If it is stopped, running it again finishes it.

    An open urgent case goes only if it is among `urgent_cases`, so one that opens after the
    question was asked stays.
    """
    require(store, actor, Permission.IMPORT)
    with store.write() as session:
        past = _find(session, import_id)
        imports.update_import(session, import_id, taken_back_at=clock.now())
        record(session, actor, "import.take_back", source=past.source, number=import_id)
    with store.read() as session:
        # The newest first, so that few of the replies that are about to go are rearranged.
        brought = imports.messages_of(session, import_id)[::-1]
    effects = TakeBackEffects()
    for number, ids in enumerate(_batches(brought, _REMOVED_AT_ONCE)):
        with store.write() as session:
            batch = _decide(session, import_id, ids, urgent_cases)
            _remove(session, actor, batch)
            imports.disown_changes(session, import_id, batch.shared)
        effects.add(batch)
        if on_progress:
            on_progress(number * _REMOVED_AT_ONCE, len(brought))
    if effects.going:
        with store.write() as session:
            erase_findings_before(session, clock.now())  # which may quote them
        flush_old_pages(store.engine)
    return past, effects


def _decide(
    session: Session, import_id: int, ids: Collection[int], urgent_cases: Collection[int]
) -> TakeBackEffects:
    """A case goes or stays whole, with every message that it is about."""
    about = _cases_around(session, ids)
    messages = imports.existing_messages(session, {*ids}.union(*about.values()))
    present = {message.id for message in messages}
    alone = imports.brought_by_it_alone(session, import_id, present)
    effects = TakeBackEffects(shared=present.intersection(ids) - alone)
    effects.forgotten = {message.id for message in messages if message.forgotten_at} & alone
    alone -= effects.forgotten
    effects.worked_on = imports.messages_worked_on(session, alone)
    for case_id in imports.cases_worked_on(session, about):
        effects.worked_on |= about[case_id] & alone

    urgent = {case.id for case in cases_by_id(session, about) if is_open_and_urgent(case)}
    free = _without_split_cases(alone - effects.worked_on, about.values())
    needed = set().union(*(about[case_id] for case_id in urgent.difference(urgent_cases)))
    effects.going = _without_split_cases(free - needed, about.values())
    effects.in_cases = alone - effects.worked_on - effects.going
    effects.unscored = {message.id for message in messages if message.unscored} & effects.going
    effects.cases_going = {case_id for case_id in about if about[case_id] <= effects.going}
    effects.urgent_going = urgent & effects.cases_going
    effects.urgent_staying = urgent - effects.cases_going
    effects.urgent_unattended = {case_id for case_id in urgent if about[case_id] <= free}
    return effects


def _cases_around(session: Session, ids: Collection[int]) -> dict[int, set[int]]:
    """By case, its messages: for the cases of these, the other cases of theirs, and so on."""
    about: defaultdict[int, set[int]] = defaultdict(set)
    new, seen = set(ids), set(ids)
    while new:
        cases = {case for case, _ in imports.case_links(session, message_ids=new)} - about.keys()
        links = imports.case_links(session, case_ids=cases) if cases else set()
        for case_id, message_id in links:
            about[case_id].add(message_id)
        new = {message_id for _, message_id in links} - seen
        seen |= new
    return about


def _without_split_cases(going: set[int], cases: Collection[set[int]]) -> set[int]:
    while split := [ids for ids in cases if not (ids <= going or ids.isdisjoint(going))]:
        going = going.difference(*split)
    return going


def _remove(session: Session, actor: Actor, effects: TakeBackEffects) -> None:
    if not effects.going:
        return
    messages = imports.existing_messages(session, effects.going)
    for case_id in sorted(effects.urgent_going):
        record(session, actor, "case.take_back", case_id=case_id)
    imports.remove_cases(session, effects.cases_going)
    imports.remove_messages(session, effects.going)
    imports.remove_unused(session, PersonRow, {message.person_id for message in messages})
    gaps = {m.thread_id: m.position for m in sorted(messages, key=lambda m: -m.position)}
    rearrange(
        session, {id_: gaps[id_] for id_ in imports.remove_unused(session, ThreadRow, {*gaps})}
    )


def _find(session: Session, import_id: int) -> PastImport:
    for past in _past_imports(session, 1, import_id) if 0 < import_id < 2**31 else ():
        return past
    raise NotFoundError(f"There is no import {import_id} to take back.")


def _past_imports(session: Session, limit: int, import_id: int | None = None) -> list[PastImport]:
    return [
        PastImport(row.id, source, row.started_at, row.taken_back_at, **row.counts or {})
        for row, source in imports.recent_imports(session, limit, import_id)
    ]


def _batches(ids: list[int], size: int) -> Iterator[list[int]]:
    return (ids[start : start + size] for start in range(0, len(ids), size))
