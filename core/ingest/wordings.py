"""Changing or removing a stored message's words, with all that was made from them."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, Self

from sqlalchemy.orm import Session

from core import clock
from core.cases.events import before_change
from core.ingest import authors, scoring_queue
from core.ingest.scoring_queue import on_arrival, rerun_dependents
from core.message import wording_digest
from db.ingest import lookup, wordings
from db.ingest.labels import refresh_thread_labels
from db.ingest.lookup import StoredMessage
from db.ingest.thread_order import by_thread, mark_changed
from db.scoring import queue
from db.scoring.scores import scored_among
from db.statements import insert_rows, update_rows
from db.tables.forum import Aside, MessageRow, OtherWordingRow, TextRow


class Wording(NamedTuple):
    message_id: int
    title: str
    body: str
    edited_at: datetime | None
    may_open_case: bool
    import_id: int | None
    author: str | None = None  # where that is not the message's

    @classmethod
    def of(cls, message: StoredMessage) -> Self:
        words = (message.title or "", message.body or "")
        return cls(message.id, *words, message.edited_at, message.may_open_case, message.import_id)

    @property
    def has_text(self) -> bool:
        return bool(self.title.strip() or self.body.strip())

    @property
    def digest(self) -> bytes:
        return wording_digest(self.title, self.body)

    def __repr__(self) -> str:
        return f"Wording({self.message_id})"  # members' words stay out of logs


def replace_texts(session: Session, new: Sequence[Wording]) -> None:
    if not new:
        return
    now, ids = clock.now(), [wording.message_id for wording in new]
    before_change(session, ids, [])
    wordings.note_calm(session, {each.message_id: each.edited_at or now for each in new})
    wordings.clear_texts(session, ids)
    changed = by_thread(session, ids)
    wordings.take_back(session, {wording.message_id: wording.digest for wording in new})
    threads = {id_: thread_id for thread_id, among in changed.items() for id_ in among}
    rows, new_texts, queued, reruns = [], [], {}, {}
    for wording in new:
        id_, thread_id = wording.message_id, threads[wording.message_id]
        rows.append(
            {
                "key": id_,
                "deleted": False,
                "has_text": wording.has_text,
                "may_open_case": wording.may_open_case,
                "import_id": wording.import_id,
            }
        )
        priority = on_arrival(thread_id, wording.import_id, may_open_case=wording.may_open_case)
        reruns[thread_id] = scoring_queue.rerun_after(priority)
        if wording.has_text:
            new_texts.append({"message_id": id_, "title": wording.title, "body": wording.body})
            queued[id_] = priority
    update_rows(session, MessageRow, rows)
    insert_rows(session, TextRow, new_texts)
    queue.enqueue(session, queued, now)
    _rerun(session, changed, reruns)


def remove_texts(session: Session, message_ids: Collection[int], why: str = "deleted") -> None:
    """Delete messages. Their rows stay, for their places in their threads."""
    if not message_ids:
        return
    before_change(session, [], list(message_ids), why)
    wordings.note_calm(session, dict.fromkeys(message_ids, clock.now()))
    wordings.clear_texts(session, message_ids)
    wordings.drop_tags(session, message_ids)
    wordings.on_deletion(session, message_ids)
    gone = {"deleted": True, "has_text": False}
    update_rows(session, MessageRow, [{"key": id_, **gone} for id_ in message_ids])
    _rerun_replies(session, message_ids)


def forget_texts(session: Session, message_ids: Collection[int], why: str) -> None:
    """Delete messages with every wording that they have had, so that no copy brings them back."""
    remove_texts(session, message_ids, why)
    wordings.forget(session, message_ids)
    gone = {"forgotten_at": clock.now(), "edited_at": None}
    update_rows(session, MessageRow, [{"key": id_, **gone} for id_ in message_ids])


def set_aside(session: Session, source_id: int, others: Sequence[tuple[Wording, Aside]]) -> None:
    """Keep words for the scorer that are not their messages' present ones."""
    if not others:
        return
    now = clock.now()
    people = authors.ensure_people(session, source_id, {w.author for w, _ in others if w.author})
    rows = [
        {
            "message_id": wording.message_id,
            "digest": wording.digest,
            "person_id": people.get(wording.author),
            "title": wording.title,
            "body": wording.body,
            "why": why,
            "may_open_case": wording.may_open_case,
            "import_id": wording.import_id,
            "arrived_at": now,
            "attempts": 0,
        }
        for wording, why in others
    ]
    wordings.put_aside(session, rows)
    # A rival waits for its message's own score, which may be far back in an archive.
    rivals = {w.message_id: w for w, why in others if why == Aside.RIVAL and w.may_open_case}
    for thread_id, ids in by_thread(session, rivals.keys() - scored_among(session, rivals)).items():
        soonest = {i: on_arrival(thread_id, rivals[i].import_id, may_open_case=True) for i in ids}
        queue.enqueue(session, soonest, now)


def let_lead(session: Session, rival: OtherWordingRow) -> None:
    """Exchange a message's present words, which have been scored, for those of a graver rival."""
    message = lookup.stored_message(session, rival.message_id)
    present, label = Wording.of(message), message.triage_model
    graver = present._replace(
        title=rival.title,
        body=rival.body,
        edited_at=None,
        may_open_case=present.may_open_case or rival.may_open_case,
        import_id=rival.import_id,
    )
    person_id = rival.person_id
    replace_texts(session, [graver])
    if present.has_text:
        wordings.remember(session, {message.id: {present.digest}})
        set_aside(session, message.source_id, [(present, Aside.RIVAL)])
        wordings.mark_scored(session, message.id, present.digest, label)
    if person_id is not None:
        wordings.pin_writer(session, message.id, message.person_id)
        authors.give_messages(session, {message.id: person_id}, with_cases=False)


def note_calm_past(session: Session, until: Mapping[int, datetime]) -> None:
    """Older wordings of these messages have come late. Replies from `until` back answered those."""
    if until:
        wordings.set_calm_until(session, until)
        _rerun_replies(session, until)


def note_urgent_past(session: Session, message_id: int) -> None:
    """Another wording has proved urgent, so its replies may have answered someone at risk."""
    if lookup.stored_message(session, message_id).calm_until:
        wordings.set_calm_until(session, {message_id: None})
        _rerun_replies(session, [message_id])


def _rerun_replies(session: Session, message_ids: Collection[int]) -> None:
    changed = by_thread(session, message_ids)
    _rerun(session, changed, scoring_queue.reruns_in(changed))


def _rerun(
    session: Session, changed: Mapping[int, list[int]], soonest: Mapping[int, queue.Priority]
) -> None:
    mark_changed(session, changed)
    refresh_thread_labels(session, changed)
    for thread_id, message_ids in changed.items():
        rerun_dependents(session, message_ids, soonest[thread_id])
