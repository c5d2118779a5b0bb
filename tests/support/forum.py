"""Filling a store with messages, and with scores of a test's own choosing."""

from dataclasses import replace
from datetime import UTC, datetime, timedelta

from sqlalchemy import select

from classifiers.labels import TRIAGE_LABELS
from classifiers.records import Judgement
from core import clock
from core.cases.watch_phrases import WatchPhrases
from core.ingest import scoring_queue
from core.ingest.forgetting.erasure import erase_author, plan_erasure
from core.ingest.intake import begin_import, live_intake
from core.ingest.storing import ingest
from core.message import Message, key_of
from core.scoring.batches import JudgedAgainst, save_batch, score_values
from core.scoring.context import texts_of
from core.scoring.work_item import WorkItem
from db.ingest.lookup import locate_messages
from db.scoring import queue as queue_queries
from db.tables.forum import ThreadRow


def take_in(store, *messages, source="forum", live=True, queue=False):
    """Ingest the messages, and return the result."""
    intake = live_intake(store, source) if live else begin_import(store, source, queue=queue)
    with store.write() as session:
        return ingest(session, intake, messages)


def add(store, *messages, source="forum", **intake):
    """Ingest the messages, and return their ids by their source's ids."""
    result = take_in(store, *messages, source=source, **intake)
    assert not result.refusals
    source_id = live_intake(store, source).source_id
    with store.read() as session:
        found = locate_messages(session, source_id, [key_of(message) for message in messages])
    return {external_id: id_ for (_, external_id), (id_, _) in found.items()}


def judgement(triage="green", **fields):
    probabilities = tuple(0.85 if label == triage else 0.05 for label in TRIAGE_LABELS)
    reason = "language" if triage == "unread" else None
    if reason and not fields.get("language"):
        probabilities = ()
    plain = Judgement(triage, probabilities, reason, (), (), None, None, None, (), 0.0, None)
    if fields.get("reply") in ("specific", "generic"):
        plain = replace(plain, helpfulness=0.9, p_harmful=0.0)
    return replace(plain, **fields)


def judge(store, judgements, rescore=False):
    """Store labels or Judgements, by message id, as the scorer would."""
    priority = scoring_queue.RESCORE_FIRST if rescore else scoring_queue.LIVE
    with store.write() as session:
        queue_queries.enqueue(session, dict.fromkeys(judgements, priority), clock.now())
        items = [
            WorkItem(*row)
            for row in queue_queries.lease(session, "test", judgements, clock.now(), "")
        ]
        texts = texts_of(session, items)
        for item in items:
            item.text = texts[item.message_id]
            given = judgements[item.message_id]
            item.judgement = judgement(given) if isinstance(given, str) else given
        watch = WatchPhrases.load(session)
        scores = [score_values(item, watch, "test", "test") for item in items]
        versions = dict(session.execute(select(ThreadRow.id, ThreadRow.version)).all())
        save_batch(session, items, scores, JudgedAgainst(versions))


START = datetime(2026, 3, 1, 12, tzinfo=UTC)


def post(id, minute=0, body="Some words.", thread="t", parent=None, author="ann", **fields):
    """A message written `minute` minutes after START, or with `None` at no known time."""
    created_at = None if minute is None else START + timedelta(minutes=minute)
    known = {"thread_id": thread, "parent_id": parent, "author": author, "created_at": created_at}
    return Message(id=id, body=body, **known | fields)


def erase_regardless(store, actor, name, **options):
    """As an admin does who agrees to every warning."""
    holds = plan_erasure(store, actor, name, options.get("source")).holds
    return erase_author(
        store, actor, name, despite_urgent_case=True, despite_holds=holds, **options
    )
