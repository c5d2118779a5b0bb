"""Storing messages that the store has not seen before."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import fields
from datetime import datetime

from sqlalchemy.orm import Session

from core import clock
from core.ingest import ordering
from core.ingest.identity import has_text
from core.ingest.intake import Intake
from core.ingest.layout import lay_out, summarise
from core.ingest.parentage import find_threads, reunite
from core.ingest.result import IngestResult
from core.message import HELD_KIND, Message
from core.scoring import priorities
from db.bulk import Values, insert_rows, next_id
from db.forum import lookup
from db.forum.lookup import Key
from db.forum.places import Place
from db.forum.tables import MessageRow, PersonRow, TextRow, ThreadRow
from db.scoring import work

_PLACE_COLUMNS = [field.name for field in fields(Place)]


def store_new(
    session: Session, intake: Intake, messages: Mapping[Key, Message], result: IngestResult
) -> dict[int, str]:
    """Returns the labels that came with the messages, by their new ids."""
    now = clock.now()
    places = _number(session, intake, messages, now)
    named = {(m.parent_kind, m.parent_id) for m in messages.values() if m.parent_id is not None}
    parents = lookup.locate_messages(session, intake.source_id, named - messages.keys())
    orphans = lookup.orphans_of(session, intake.source_id, messages)

    joining = _start_threads(session, intake, places, find_threads(messages, parents))
    layout = lay_out(session, joining, parents, orphans)
    soonest = _insert(session, intake, messages, places, now, result)
    layout.save(session, {id_: priorities.rerun_after(soonest[id_]) for id_ in joining})

    if astray := [
        (row.id, places[row.parent_kind, row.parent_external_id].id)
        for row in orphans
        if not row.thread_given
    ]:
        reunite(session, astray, priorities.rerun_after(min(soonest.values())))
    if intake.live:
        lively = [id_ for id_, priority in soonest.items() if priority == priorities.LIVE]
        work.hasten_threads(session, lively)  # their earlier messages are context
    return {places[key].id: m.label for key, m in messages.items() if m.label and has_text(m)}


def _number(
    session: Session, intake: Intake, messages: Mapping[Key, Message], now: datetime
) -> dict[Key, Place]:
    """Give each message an id and a person, adding the people who are new."""
    names = {message.author for message in messages.values() if message.author is not None}
    people = lookup.person_ids(session, intake.source_id, names)
    first_person = next_id(session, PersonRow)
    newcomers: list[Values] = []
    places = {}
    for message_id, (key, message) in enumerate(messages.items(), next_id(session, MessageRow)):
        name = message.author
        if name is None or name not in people:
            people[name] = first_person + len(newcomers)
            newcomers.append({"id": people[name], "source_id": intake.source_id, "name": name})
        places[key] = Place(
            id=message_id,
            kind=key[0],
            external_id=key[1],
            person_id=people[name],
            community=message.community,
            created_at=message.created_at,
            arrived_at=now,
            parent_kind=message.parent_kind,
            parent_external_id=message.parent_id,
            number=message.number,
            parent_number=message.parent_number,
            thread_given=message.thread_id is not None,
            opens_given=message.opens,
            has_text=has_text(message),
        )
    insert_rows(session, PersonRow, newcomers)
    return places


def _start_threads(
    session: Session, intake: Intake, places: Mapping[Key, Place], threads: Mapping[Key, int | str]
) -> dict[int, list[Place]]:
    """Add the threads that are new. Returns the places that join stored threads instead."""
    names = {thread for thread in threads.values() if isinstance(thread, str)}
    stored = lookup.thread_ids(session, intake.source_id, names)
    joining: dict[int, list[Place]] = defaultdict(list)
    starting: dict[str, list[Place]] = defaultdict(list)
    for key, place in places.items():
        thread = threads[key]
        if isinstance(thread, str) and thread not in stored:
            starting[thread].append(place)
        else:
            place.thread_id = stored[thread] if isinstance(thread, str) else thread
            joining[place.thread_id].append(place)
    rows = []
    for thread_id, (name, members) in enumerate(starting.items(), next_id(session, ThreadRow)):
        ordering.arrange(members, name)
        for place in members:
            place.thread_id = thread_id
        identity = {"id": thread_id, "source_id": intake.source_id, "external_id": name}
        rows.append({**identity, **summarise(members), "version": 0})
    insert_rows(session, ThreadRow, rows)
    return joining


def _insert(
    session: Session,
    intake: Intake,
    messages: Mapping[Key, Message],
    places: Mapping[Key, Place],
    now: datetime,
    result: IngestResult,
) -> dict[int, work.Priority]:
    """Write and queue the messages. Returns the soonest priority in each thread."""
    rows, texts, queued = [], [], {}
    soonest: dict[int, work.Priority] = {}
    for key, message in messages.items():
        place = places[key]
        written_at = message.created_at and max(
            message.created_at, message.edited_at or message.created_at
        )
        may_open_case = intake.may_open_case(written_at, now)
        row = {column: getattr(place, column) for column in _PLACE_COLUMNS}
        row.update(
            source_id=intake.source_id,
            author_role=message.author_role,
            url=message.url,
            edited_at=message.edited_at,
            deleted=message.deleted,
            held=message.held,
            held_as=key[1] if key[0] == HELD_KIND else None,
            revision=0,
            import_id=intake.import_id,
            may_open_case=may_open_case,
        )
        rows.append(row)
        priority = intake.priority(place.thread_id, may_open_case=may_open_case)
        soonest[place.thread_id] = min(priority, soonest.get(place.thread_id, priority))
        if place.has_text:
            texts.append({"message_id": place.id, "title": message.title, "body": message.body})
            queued[place.id] = priority
            result.too_old += not may_open_case
    insert_rows(session, MessageRow, rows)
    insert_rows(session, TextRow, texts)
    work.enqueue(session, queued, now)
    result.new += len(rows)
    return soonest
