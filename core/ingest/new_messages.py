"""Storing messages that the store has not seen before, with their people and threads."""

from collections import defaultdict
from collections.abc import Mapping
from datetime import datetime

from sqlalchemy.orm import Session

from core import clock
from core.ingest import scoring_queue
from core.ingest.intake import IngestResult, Intake
from core.ingest.thread_moves import find_threads, rename_waiting_threads, reunite
from core.ingest.thread_order import arrange, fit_in, new_placement, summarise
from core.message import HELD_KIND, Message, has_text
from db.ingest import lookup
from db.ingest.lookup import Key
from db.ingest.thread_order import Placement
from db.scoring import queue
from db.statements import Values, insert_rows, next_id
from db.tables.forum import MessageRow, PersonRow, TextRow, ThreadRow


def store_new(
    session: Session, intake: Intake, messages: Mapping[Key, Message], result: IngestResult
) -> dict[int, str]:
    """Returns the labels that came with the messages, by their new ids."""
    now = clock.now()
    placements = _assign_ids(session, intake, messages, now)
    named = {(m.parent_kind, m.parent_id) for m in messages.values() if m.parent_id is not None}
    parents = lookup.locate_messages(session, intake.source_id, named - messages.keys())
    orphans = lookup.orphans_of(session, intake.source_id, messages)

    threads = find_threads(messages, parents)
    rename_waiting_threads(session, intake.source_id, threads, orphans)
    joining = _start_threads(session, intake, placements, threads)
    changes = fit_in(session, joining, parents, orphans)
    soonest = _insert(session, intake, messages, placements, now, result)
    changes.save(session, {id_: scoring_queue.rerun_after(soonest[id_]) for id_ in joining})

    if astray := [
        (orphan.id, placements[orphan.parent_key].id)
        for orphan in orphans
        if not orphan.thread_given
    ]:
        reunite(session, astray, scoring_queue.rerun_after(min(soonest.values())))
    if intake.live:
        with_live_work = [
            id_ for id_, priority in soonest.items() if priority == scoring_queue.LIVE
        ]
        queue.hasten_threads(session, with_live_work)  # their earlier messages are context
    return {placements[key].id: m.label for key, m in messages.items() if m.label and has_text(m)}


def _assign_ids(
    session: Session, intake: Intake, messages: Mapping[Key, Message], now: datetime
) -> dict[Key, Placement]:
    """Give each message an id and a person, adding the people who are new."""
    names = {message.author for message in messages.values() if message.author is not None}
    people = lookup.person_ids(session, intake.source_id, names)
    first_person = next_id(session, PersonRow)
    newcomers: list[Values] = []
    placements = {}
    for message_id, (key, message) in enumerate(messages.items(), next_id(session, MessageRow)):
        name = message.author
        if name is None or name not in people:
            people[name] = first_person + len(newcomers)
            newcomers.append({"id": people[name], "source_id": intake.source_id, "name": name})
        placements[key] = new_placement(message_id, key, message, people[name], now)
    insert_rows(session, PersonRow, newcomers)
    return placements


def _start_threads(
    session: Session,
    intake: Intake,
    placements: Mapping[Key, Placement],
    threads: Mapping[Key, int | str],
) -> dict[int, list[Placement]]:
    """Add the threads that are new. Returns the messages that join stored threads instead."""
    names = {thread for thread in threads.values() if isinstance(thread, str)}
    stored = lookup.thread_ids(session, intake.source_id, names)
    joining: dict[int, list[Placement]] = defaultdict(list)
    starting: dict[str, list[Placement]] = defaultdict(list)
    for key, placement in placements.items():
        thread = threads[key]
        if isinstance(thread, str) and thread not in stored:
            starting[thread].append(placement)
        else:
            placement.thread_id = stored[thread] if isinstance(thread, str) else thread
            joining[placement.thread_id].append(placement)
    rows = []
    for thread_id, (name, members) in enumerate(starting.items(), next_id(session, ThreadRow)):
        ordered = arrange(members, name)
        for placement in members:
            placement.thread_id = thread_id
        identity = {"id": thread_id, "source_id": intake.source_id, "external_id": name}
        rows.append({**identity, **summarise(ordered), "version": 0})
    insert_rows(session, ThreadRow, rows)
    return joining


def _insert(
    session: Session,
    intake: Intake,
    messages: Mapping[Key, Message],
    placements: Mapping[Key, Placement],
    now: datetime,
    result: IngestResult,
) -> dict[int, queue.Priority]:
    """Write and queue the messages. Returns the soonest priority in each thread."""
    rows, texts, queued = [], [], {}
    soonest: dict[int, queue.Priority] = {}
    for key, message in messages.items():
        placement = placements[key]
        written_at = message.created_at and max(
            message.created_at, message.edited_at or message.created_at
        )
        may_open_case = intake.may_open_case(written_at, now)
        rows.append(
            {
                **vars(placement),
                "source_id": intake.source_id,
                "author_role": message.author_role,
                "url": message.url,
                "edited_at": message.edited_at,
                "deleted": message.deleted,
                "held": message.held,
                "held_as": key[1] if key[0] == HELD_KIND else None,
                "revision": 0,
                "import_id": intake.import_id,
                "may_open_case": may_open_case,
            }
        )
        priority = intake.priority(placement.thread_id, may_open_case=may_open_case)
        soonest[placement.thread_id] = min(priority, soonest.get(placement.thread_id, priority))
        if placement.has_text:
            texts.append({"message_id": placement.id, "title": message.title, "body": message.body})
            queued[placement.id] = priority
            result.too_old += not may_open_case
    insert_rows(session, MessageRow, rows)
    insert_rows(session, TextRow, texts)
    queue.enqueue(session, queued, now)
    result.new += len(rows)
    return soonest
