"""Putting misread messages right in place, so that their cases and labels stay theirs."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy.orm import Session

from core import clock
from core.accounts.access import SYSTEM
from core.cases.events import on_scored
from core.cases.transaction import CaseTransaction
from core.ingest import authors, scoring_queue, thread_order
from core.ingest.intake import Intake
from core.ingest.thread_moves import move, reunite, thread_named
from core.ingest.wordings import Wording, replace_texts
from core.message import Message, key_of
from db.cases.rows import follow_communities
from db.ingest import lookup
from db.ingest.lookup import StoredMessage
from db.ingest.thread_order import by_thread
from db.reporting.counts import tally, untally
from db.scoring.scores import scored_among
from db.sources.imports import carry_decisions_forward, cases_in
from db.statements import Values, update_rows
from db.tables.forum import MessageRow


class Correction(NamedTuple):
    """A stored message, a better reading of its row, and what is to be taken from that."""

    stored: StoredMessage
    copy: Message
    identity: bool = False
    time: bool = False
    place: bool = False
    author: bool = False
    words: bool = False

    @property
    def changes_anything(self) -> bool:
        return any(self[2:])


def correct(session: Session, intake: Intake, corrections: Sequence[Correction]) -> None:
    update_rows(
        session, MessageRow, [_identity(each, intake) for each in corrections if each.identity]
    )
    update_rows(session, MessageRow, [_times(each) for each in corrections if each.time])
    _move(session, intake, [each for each in corrections if each.place])
    _name_authors(session, intake, [each for each in corrections if each.author])
    _reword(session, [each for each in corrections if each.words])
    rearrange(session, dict.fromkeys(by_thread(session, _ids(corrections))))
    _follow_times(session, intake, [each for each in corrections if each.time])


def rearrange(session: Session, threads: Mapping[int, int | None]) -> None:
    """Order threads afresh and rerank their cases. Each may name a position to judge again from."""
    if not threads:
        return
    stale_from = {id_: position for id_, position in threads.items() if position is not None}
    thread_order.rearrange(session, scoring_queue.reruns_in(threads), stale_from)
    tx = CaseTransaction(session, SYSTEM)
    tx.track(cases_in(session, threads))
    tx.finish()


def _identity(correction: Correction, intake: Intake) -> Values:
    kind, external_id = key_of(correction.copy)
    identity = {"kind": kind, "external_id": external_id, "import_id": intake.import_id}
    return {"key": correction.stored.id, **identity}


def _times(correction: Correction) -> Values:
    """The time of its last edit was misread too, and would make later edits look older."""
    stored, copy = correction.stored, correction.copy
    edited_at = stored.edited_at
    if edited_at and copy.edited_at and (copy.title, copy.body) == (stored.title, stored.body):
        edited_at = copy.edited_at
    elif edited_at and copy.created_at and stored.created_at:
        edited_at += copy.created_at - stored.created_at
    calm_until = edited_at if stored.calm_until == stored.edited_at else stored.calm_until
    times = {"created_at": copy.created_at, "edited_at": edited_at, "calm_until": calm_until}
    return {"key": stored.id, **times}


def _move(session: Session, intake: Intake, corrections: Sequence[Correction]) -> None:
    """To where they would stand, had they been read rightly the first time."""
    if not corrections:
        return
    rows = [
        {
            "key": stored.id,
            "community": copy.community or stored.community,
            "parent_kind": copy.parent_kind,
            "parent_external_id": copy.parent_id,
            "parent_number": copy.parent_number,
            "parent_id": None,
            "thread_given": copy.thread_id is not None or stored.thread_given,
            "opens_given": copy.opens,
        }
        for stored, copy, *_ in corrections
    ]
    update_rows(session, MessageRow, rows)
    source_id, ids = intake.source_id, {key_of(c.copy): c.stored.id for c in corrections}
    named = {(c.copy.parent_kind, c.copy.parent_id) for c in corrections if c.copy.parent_id}
    parents = lookup.locate_messages(session, source_id, named)
    orphans = lookup.orphans_of(session, source_id, ids)
    replies = {
        row.id: ids[row.parent_kind, row.parent_external_id]
        for row in orphans
        if not row.thread_given
    }
    targets = {}
    for stored, copy, *_ in corrections:
        given = copy.thread_id or (stored.thread if stored.thread_given else None)
        if given is None and (parent := parents.get((copy.parent_kind, copy.parent_id or ""))):
            replies[stored.id] = parent.message_id
        else:
            name = given or copy.parent_id or key_of(copy)[1]
            targets[stored.id] = thread_named(session, source_id, name, stored)
    priority = scoring_queue.archive(corrections[0].stored.id, may_open_case=True)
    move(session, targets, priority)
    reunite(session, list(replies.items()), priority)
    follow_communities(session, ids.values())


def _name_authors(session: Session, intake: Intake, corrections: Sequence[Correction]) -> None:
    """What moderators wrote about the unknown writer is now about the named one."""
    names = {each.copy.author for each in corrections if each.copy.author}
    named = authors.ensure_people(session, intake.source_id, names)
    authors.give_messages(session, {c.stored.id: named[c.copy.author] for c in corrections})
    for stored, copy, *_ in corrections:
        if stored.author is None:
            lookup.merge(session, stored.person_id, named[copy.author])


def _reword(session: Session, corrections: Sequence[Correction]) -> None:
    """They are scored again. Decisions hold unless there is a title that nobody has seen."""
    wordings = [
        Wording.of(stored)._replace(title=copy.title, body=copy.body)
        for stored, copy, *_ in corrections
    ]
    replace_texts(session, wordings)
    if seen := [each for each in corrections if each.stored.title or not each.copy.title]:
        carry_decisions_forward(session, _ids(seen))


def _follow_times(session: Session, intake: Intake, corrections: Sequence[Correction]) -> None:
    """Count them under their right hours, and queue those that only seemed old."""
    if not corrections:
        return
    tally(session, untally(session, _ids(corrections)))
    now = clock.now()
    recent = [
        stored.id
        for stored, copy, *_ in corrections
        if not stored.may_open_case and intake.may_open_case(copy.created_at, now)
    ]
    admitted = {"may_open_case": True, "import_id": intake.import_id, "arrived_at": now}
    update_rows(session, MessageRow, [{"key": id_, **admitted} for id_ in recent])
    if recent and (scored := scored_among(session, recent)):
        on_scored(session, scored)


def _ids(corrections: Collection[Correction]) -> list[int]:
    return [each.stored.id for each in corrections]
